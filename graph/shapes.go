package graph

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

// MatMul returns the matrix product of x and y.
func (b *Builder) MatMul(x, y *gorgonia.Node) *gorgonia.Node {
	if x, y = b.matrix(x), b.matrix(y); b.err != nil {
		return nil
	}
	if x.Shape()[1] != y.Shape()[0] {
		return b.failf("cannot take the matrix product of %s and %s: the inner sizes differ", shapeText(x), shapeText(y))
	}
	b.fits("a product", x.Shape()[0], y.Shape()[1])
	return b.once(request{"@", x, y}, func() *gorgonia.Node { return b.binary(gorgonia.Mul, x, y) })
}

// T returns the transpose of x.
func (b *Builder) T(x *gorgonia.Node) *gorgonia.Node {
	if rows, cols := Shape(x); rows == 1 || cols == 1 {
		return b.reshape(b.matrix(x), cols, rows)
	}
	return b.unary(func(x *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Transpose(x) }, x)
}

// Reshape returns the elements of x, in row-major order, as a rows×cols matrix.
func (b *Builder) Reshape(x *gorgonia.Node, rows, cols int) *gorgonia.Node {
	if r, c := Shape(x); b.usable(x) && b.fits("a matrix", rows, cols) && r*c != rows*cols {
		return b.failf("cannot reshape %s to %d×%d", shapeText(x), rows, cols)
	}
	return b.reshape(x, rows, cols)
}

// Broadcast repeats x along each axis where it has length 1 and like does not. Only the shape of like is used.
func (b *Builder) Broadcast(x, like *gorgonia.Node) *gorgonia.Node {
	x, _ = b.broadcast("broadcast", x, like)
	return x
}

// SliceRows returns rows from up to to of x.
func (b *Builder) SliceRows(x *gorgonia.Node, from, to int) *gorgonia.Node {
	return b.slice(x, 0, from, to)
}

// SliceCols returns columns from up to to of x.
func (b *Builder) SliceCols(x *gorgonia.Node, from, to int) *gorgonia.Node {
	return b.slice(x, 1, from, to)
}

// Concat joins matrices: one above the next along axis 0, side by side along axis 1.
func (b *Builder) Concat(axis int, parts ...*gorgonia.Node) *gorgonia.Node {
	if len(parts) == 0 || axis != 0 && axis != 1 {
		return b.failf("cannot join %d matrices along axis %d", len(parts), axis)
	}
	parts = slices.Clone(parts)
	for i := range parts {
		if parts[i] = b.matrix(parts[i]); b.err != nil {
			return nil
		}
		if parts[i].Shape()[1-axis] != parts[0].Shape()[1-axis] {
			return b.failf("cannot join %s and %s along axis %d", shapeText(parts[0]), shapeText(parts[i]), axis)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return b.call(func(in gorgonia.Nodes) (*gorgonia.Node, error) { return gorgonia.Concat(axis, in...) }, parts...)
}

func (b *Builder) slice(x *gorgonia.Node, axis, from, to int) *gorgonia.Node {
	if x = b.matrix(x); x == nil {
		return nil
	}
	shape := x.Shape()
	switch {
	case from < 0 || to <= from || to > shape[axis]:
		return b.failf("cannot take %s %d:%d of %s", [2]string{"rows", "columns"}[axis], from, to, shapeText(x))
	case to-from == shape[axis]:
		return x
	}
	part := b.call(func(in gorgonia.Nodes) (*gorgonia.Node, error) {
		bounds := make([]tensor.Slice, axis+1)
		bounds[axis] = gorgonia.S(from, to)
		n, err := gorgonia.Slice(in[0], bounds...)
		if err != nil {
			return nil, err
		}
		return gorgonia.ApplyOp(n.Op(), in[0]) // Without the copy that Slice makes for a whole axis.
	}, x)
	shape[axis] = to - from
	return b.reshape(part, shape...)
}

// reshape compares shapes itself: tensor.Shape.Eq takes a vector for a column.
func (b *Builder) reshape(x *gorgonia.Node, shape ...int) *gorgonia.Node {
	if !b.usable(x) {
		return nil
	}
	if slices.Equal(x.Shape(), shape) {
		return x
	}
	return b.once(request{verb: fmt.Sprint("reshape", shape), x: x}, func() *gorgonia.Node {
		return b.call(func(in gorgonia.Nodes) (*gorgonia.Node, error) {
			if len(shape) == 0 {
				return gorgonia.Sum(in[0]) // Reshape would leave a tensor where ops expect a scalar.
			}
			return gorgonia.Reshape(in[0], slices.Clone(shape))
		}, x)
	})
}

// shapedAs returns x, which has as many elements as like, with like's dimensions.
func (b *Builder) shapedAs(x, like *gorgonia.Node) *gorgonia.Node {
	return b.reshape(x, like.Shape()...)
}

// flat returns x, of any number of dimensions, as a matrix.
func (b *Builder) flat(x *gorgonia.Node) *gorgonia.Node {
	rows, cols := Shape(x)
	return b.reshape(x, rows, cols)
}

// filled returns a constant with the dimensions of like.
func (b *Builder) filled(value float64, like *gorgonia.Node) *gorgonia.Node {
	return b.shapedAs(b.Broadcast(b.Scalar(value), b.flat(like)), like)
}

// broadcast returns x and y with one shape.
func (b *Builder) broadcast(verb string, x, y *gorgonia.Node) (_, _ *gorgonia.Node) {
	if x, y = b.matrix(x), b.matrix(y); b.err != nil {
		return nil, nil
	}
	xs, ys := x.Shape(), y.Shape()
	for axis := range 2 {
		if xs[axis] != ys[axis] && xs[axis] != 1 && ys[axis] != 1 {
			return b.failf("cannot %s %s and %s: along each axis the sizes must be equal, or one of them 1", verb, shapeText(x), shapeText(y)), nil
		}
	}
	b.fits("a result", max(xs[0], ys[0]), max(xs[1], ys[1]))
	for axis := range 2 {
		if xs[axis] < ys[axis] {
			x = b.repeat(x, y, axis)
		} else if xs[axis] > ys[axis] {
			y = b.repeat(y, x, axis)
		}
	}
	return x, y
}

func (b *Builder) repeat(x, like *gorgonia.Node, axis int) *gorgonia.Node {
	return b.binary(func(x, like *gorgonia.Node) (*gorgonia.Node, error) {
		n, _, err := gorgonia.Broadcast(x, like, gorgonia.NewBroadcastPattern([]byte{byte(axis)}, nil))
		if err != nil {
			return nil, err
		}
		return gorgonia.ApplyOp(n.Op(), x, stock.Children(n)[1]) // Without Broadcast's idle reshape.
	}, x, like)
}
