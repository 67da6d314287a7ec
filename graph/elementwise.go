package graph

import (
	"math"
	"sync/atomic"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

type binaryFunc func(x, y *gorgonia.Node) (*gorgonia.Node, error)

// Add returns x + y.
func (b *Builder) Add(x, y *gorgonia.Node) *gorgonia.Node {
	return b.arithmetic("add", gorgonia.Add, func(x, y float64) float64 { return x + y }, x, y)
}

// Sub returns x − y.
func (b *Builder) Sub(x, y *gorgonia.Node) *gorgonia.Node {
	return b.arithmetic("subtract", gorgonia.Sub, func(x, y float64) float64 { return x - y }, x, y)
}

// Mul returns the elementwise product.
func (b *Builder) Mul(x, y *gorgonia.Node) *gorgonia.Node {
	return b.arithmetic("multiply", gorgonia.HadamardProd, func(x, y float64) float64 { return x * y }, x, y)
}

// Div returns the elementwise quotient.
func (b *Builder) Div(x, y *gorgonia.Node) *gorgonia.Node {
	return b.arithmetic("divide", gorgonia.HadamardDiv, func(x, y float64) float64 { return x / y }, x, y)
}

// Pow returns x to the power y. With a constant whole y ≥ 0, derivatives of every order are right for negative x
// and at 0.
func (b *Builder) Pow(x, y *gorgonia.Node) *gorgonia.Node {
	if x = b.matrix(x); !b.usable(x, y) {
		return nil
	}
	_, constantBase := stock.Number(x)
	if p, ok := stock.Number(y); ok && !constantBase {
		switch p {
		case -1:
			return b.unary(gorgonia.Inverse, x)
		case 0:
			return b.filled(1, x)
		case 0.5:
			return b.Sqrt(x)
		case 1:
			return x
		case 2:
			return b.Square(x)
		case 3:
			return b.unary(gorgonia.Cube, x)
		}
	}
	return b.arithmetic("take the power of", gorgonia.Pow, math.Pow, x, y)
}

// Minimum returns the smaller of x and y. At a tie the derivative goes to x.
func (b *Builder) Minimum(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.broadcast("compare", x, y)
	return b.binary(gorgonia.MinBetween, x, y)
}

// Maximum returns the larger of x and y. At a tie the derivative goes to x.
func (b *Builder) Maximum(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.broadcast("compare", x, y)
	return b.binary(gorgonia.MaxBetween, x, y)
}

// Less returns 1 where x < y and 0 elsewhere. Its derivative is 0. If either is NaN, Fast gives NaN and Tape 0;
// Where takes both as false.
func (b *Builder) Less(x, y *gorgonia.Node) *gorgonia.Node { return b.compare(gorgonia.Lt, x, y) }

// Equal returns 1 where x = y and 0 elsewhere. Its derivative is 0, and it treats NaN as Less does.
func (b *Builder) Equal(x, y *gorgonia.Node) *gorgonia.Node { return b.compare(gorgonia.Eq, x, y) }

// Scale returns factor × x.
func (b *Builder) Scale(x *gorgonia.Node, factor float64) *gorgonia.Node {
	return b.Mul(x, b.Scalar(factor))
}

// Neg returns −x.
func (b *Builder) Neg(x *gorgonia.Node) *gorgonia.Node {
	if !b.usable(x) {
		return nil
	}
	if value, ok := stock.Number(x); ok {
		return b.Scalar(-value)
	}
	return b.unary(gorgonia.Neg, x)
}

// Abs returns |x|, whose derivative at 0 is 0.
func (b *Builder) Abs(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Abs, x) }

// Sign returns −1, 0 or 1. Its derivative is 0.
func (b *Builder) Sign(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Sign, x) }

// Floor rounds down. Its derivative is 0.
func (b *Builder) Floor(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Floor, x) }

// Square returns x².
func (b *Builder) Square(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Square, x) }

// Sqrt returns √x, whose derivative at 0 is infinite. Norm2 has no such fault.
func (b *Builder) Sqrt(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Sqrt, x) }

// Exp returns eˣ.
func (b *Builder) Exp(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Exp, x) }

// Log returns the natural logarithm.
func (b *Builder) Log(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Log, x) }

// Log1p returns log(1 + x), accurately for small x.
func (b *Builder) Log1p(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Log1p, x) }

// Sigmoid returns 1 / (1 + e⁻ˣ).
func (b *Builder) Sigmoid(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Sigmoid, x) }

// Softplus returns log(1 + eˣ), without overflow.
func (b *Builder) Softplus(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Softplus, x) }

// Tanh returns the hyperbolic tangent.
func (b *Builder) Tanh(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Tanh, x) }

// Relu returns max(0, x), whose derivative at 0 is 0.
func (b *Builder) Relu(x *gorgonia.Node) *gorgonia.Node { return b.Maximum(b.Scalar(0), x) }

// Sin returns the sine.
func (b *Builder) Sin(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Sin, x) }

// Cos returns the cosine.
func (b *Builder) Cos(x *gorgonia.Node) *gorgonia.Node { return b.unary(gorgonia.Cos, x) }

// Stop returns x as a value that derivatives do not pass through.
func (b *Builder) Stop(x *gorgonia.Node) *gorgonia.Node {
	return b.apply(stock.Pass{Stops: true}, x)
}

var aliases atomic.Uint64

// Alias returns a new node with the value of x, at no cost when run. Gorgonia merges equal expressions; the
// derivative with respect to an alias counts only the uses of that alias, which makes it a partial derivative.
func (b *Builder) Alias(x *gorgonia.Node) *gorgonia.Node {
	return b.apply(stock.Pass{Serial: aliases.Add(1)}, x)
}

func (b *Builder) unary(f func(*gorgonia.Node) (*gorgonia.Node, error), x *gorgonia.Node) *gorgonia.Node {
	return b.call(func(in gorgonia.Nodes) (*gorgonia.Node, error) { return f(in[0]) }, b.matrix(x))
}

func (b *Builder) binary(f binaryFunc, x, y *gorgonia.Node) *gorgonia.Node {
	return b.call(func(in gorgonia.Nodes) (*gorgonia.Node, error) { return f(in[0], in[1]) }, x, y)
}

func (b *Builder) compare(f func(x, y *gorgonia.Node, same bool) (*gorgonia.Node, error), x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.broadcast("compare", x, y)
	return b.binary(func(x, y *gorgonia.Node) (*gorgonia.Node, error) { return f(x, y, true) }, x, y)
}

// arithmetic applies f, or fold if both operands are constants. One constant stays a scalar, which f takes as it is.
func (b *Builder) arithmetic(verb string, f binaryFunc, fold func(x, y float64) float64, x, y *gorgonia.Node) *gorgonia.Node {
	return b.once(request{verb, x, y}, func() *gorgonia.Node {
		if !b.usable(x, y) {
			return nil
		}
		left, constantLeft := stock.Number(x)
		right, constantRight := stock.Number(y)
		switch {
		case constantLeft && constantRight:
			return b.Scalar(fold(left, right))
		case constantLeft:
			return b.binary(f, b.number(left), b.matrix(y))
		case constantRight:
			return b.binary(f, b.matrix(x), b.number(right))
		}
		x, y = b.broadcast(verb, x, y)
		return b.binary(f, x, y)
	})
}
