package machine

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

func (m *Machine[T]) locateAll(nodes []*ir.Node) []place[T] {
	places := make([]place[T], len(nodes))
	for i, n := range nodes {
		if !n.Opaque {
			places[i] = m.locate(n)
		}
	}
	return places
}

// newMove returns the step for a node that only rearranges elements.
func (m *Machine[T]) newMove(n *ir.Node) func() error {
	to, from := m.locate(n), m.locateAll(n.Args)
	return func() error {
		dst := to.slice()
		for i, arg := range n.Args {
			switch src := from[i].slice(); {
			case n.Op == ir.Transpose:
				kernel.Transpose(dst, n.Cols, src, arg.Cols, arg.Rows, arg.Cols)
			case n.Op == ir.Columns:
				copyRows(dst, n.Cols, src[n.Fn:], arg.Cols, n.Rows, n.Cols)
			case n.Fn == 0:
				dst = dst[copy(dst, src[:arg.Size()]):]
			default:
				copyRows(dst, n.Cols, src, arg.Cols, arg.Rows, arg.Cols)
				dst = dst[arg.Cols:]
			}
		}
		return nil
	}
}

func copyRows[T kernel.Float](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

// newForeign returns the step for an op without a kernel. It is the only kind that allocates.
func (m *Machine[T]) newForeign(n *ir.Node) func() error {
	to, from, children := m.locateAll([]*ir.Node{n})[0], m.locateAll(n.Args), stock.Children(n.Source)
	return func() error {
		operands := make([]gorgonia.Value, len(n.Args))
		for i, arg := range n.Args {
			switch {
			case !arg.Opaque:
				operands[i] = stock.Wrap(dense.Of(arg.Rows, arg.Cols, from[i].slice()[:arg.Size()]), children[i])
			case arg.Op == ir.Input:
				if err := stock.CheckInput(arg.Source); err != nil {
					return err
				}
				operands[i] = arg.Source.Value()
			default:
				operands[i] = m.opaque[arg]
			}
		}
		value, err := stock.Do(n.Source, operands...)
		if n.Opaque {
			m.opaque[n] = value
		} else if err == nil {
			copy(to.slice(), dense.Elements[T](value))
		}
		return err
	}
}
