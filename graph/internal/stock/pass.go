package stock

import (
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Pass is the op that hands on its operand's value. Gorgonia has none that stops a derivative, and none that
// gives a second, distinct node for one value.
type Pass struct {
	Stops  bool
	Serial uint64 // Passes with different serials never merge.
}

var _ gorgonia.SDOp = Pass{}

// Arity implements gorgonia.Op.
func (Pass) Arity() int { return 1 }

// Type implements gorgonia.Op.
func (Pass) Type() hm.Type { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }

// InferShape implements gorgonia.Op.
func (Pass) InferShape(in ...gorgonia.DimSizer) (tensor.Shape, error) {
	if shape, ok := in[0].(tensor.Shape); ok {
		return shape.Clone(), nil
	}
	return tensor.ScalarShape(), nil
}

// Do copies its operand, since a TapeMachine may overwrite either value later.
func (Pass) Do(in ...gorgonia.Value) (gorgonia.Value, error) { return gorgonia.CloneValue(in[0]) }

// ReturnsPtr implements gorgonia.Op.
func (Pass) ReturnsPtr() bool { return false }

// CallsExtern implements gorgonia.Op.
func (Pass) CallsExtern() bool { return false }

// OverwritesInput implements gorgonia.Op.
func (Pass) OverwritesInput() int { return -1 }

// WriteHash implements gorgonia.Op.
func (p Pass) WriteHash(h hash.Hash) { fmt.Fprintf(h, "%v %d", p, p.Serial) }

// Hashcode implements gorgonia.Op.
func (p Pass) Hashcode() uint32 {
	h := fnv.New32a()
	p.WriteHash(h)
	return h.Sum32()
}

func (p Pass) String() string {
	if p.Stops {
		return "stop"
	}
	return "alias"
}

// DiffWRT implements gorgonia.SDOp.
func (p Pass) DiffWRT(int) []bool { return []bool{!p.Stops} }

// SymDiff implements gorgonia.SDOp.
func (Pass) SymDiff(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	return gorgonia.Nodes{grad}, nil
}
