package stock

import (
	"errors"
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
)

// Func is the op that applies a Go function to the matching elements of matrices of one shape.
type Func struct {
	Name    string
	Args    int
	Eval    func(args []float64) float64
	Owner   any  // A pointer that tells this function from others.
	Selects bool // Eval is: the second argument if the first is neither 0 nor NaN, and otherwise the third.
}

var _ gorgonia.Op = (*Func)(nil)

// Arity implements gorgonia.Op.
func (f *Func) Arity() int { return f.Args }

// Type implements gorgonia.Op.
func (f *Func) Type() hm.Type {
	types := make([]hm.Type, f.Args+1)
	for i := range types {
		types[i] = hm.TypeVariable('a')
	}
	return hm.NewFnType(types...)
}

// InferShape implements gorgonia.Op.
func (f *Func) InferShape(in ...gorgonia.DimSizer) (tensor.Shape, error) {
	return Pass{}.InferShape(in...)
}

// Do implements gorgonia.Op.
func (f *Func) Do(in ...gorgonia.Value) (gorgonia.Value, error) {
	operands := make([]*dense.Matrix, len(in))
	for k, v := range in {
		if t, ok := v.(*tensor.Dense); ok {
			v = t.Materialize()
		}
		if operands[k] = dense.FromValue(v); operands[k] == nil {
			return nil, errors.New("an operand does not hold floats")
		}
	}
	out, args := operands[0].Clone(), make([]float64, len(in))
	for i := range out.Cols {
		for k, operand := range operands {
			args[k] = operand.At(0, i)
		}
		out.Set(0, i, f.Eval(args))
	}
	t := out.Tensor()
	return t, t.Reshape(in[0].Shape()...)
}

// ReturnsPtr implements gorgonia.Op.
func (*Func) ReturnsPtr() bool { return false }

// CallsExtern implements gorgonia.Op.
func (*Func) CallsExtern() bool { return false }

// OverwritesInput implements gorgonia.Op.
func (*Func) OverwritesInput() int { return -1 }

// WriteHash implements gorgonia.Op.
func (f *Func) WriteHash(h hash.Hash) { fmt.Fprintf(h, "%s %p", f.Name, f.Owner) }

// Hashcode implements gorgonia.Op.
func (f *Func) Hashcode() uint32 {
	h := fnv.New32a()
	f.WriteHash(h)
	return h.Sum32()
}

func (f *Func) String() string { return f.Name }
