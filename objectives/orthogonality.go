package objectives

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("orthogonality", "the squared inner products of different columns", func() Penalty { return &Orthogonality{} })
}

// Orthogonality is Σ_{i≠j} (wᵢ·wⱼ)² over the columns of a parameter. It leaves their lengths free.
type Orthogonality struct{}

// Build implements Penalty.
func (*Orthogonality) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	if of.PerRow {
		return nil, errors.New("it is taken of a parameter, such as W, and not of " + of.Name)
	}
	gram := b.MatMul(b.T(of.Node), of.Node)
	diagonal := b.Sum(b.Mul(of.Node, of.Node), 0)
	return b.Sub(b.Sum(b.Mul(gram, gram), graph.All), b.Sum(b.Mul(diagonal, diagonal), graph.All)), nil
}

// Reads returns the usual operand.
func (*Orthogonality) Reads() []string { return []string{"W"} }

// Formula returns the penalty as text.
func (*Orthogonality) Formula(of Operand) string {
	return fmt.Sprintf("sum((T(%[1]s) @ %[1]s)^2) - sum(sum(%[1]s^2, 0)^2)", of.Name)
}
