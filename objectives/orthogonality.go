package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Penalties.Register("orthogonality", "the squared inner products of different columns", func() Penalty { return &Orthogonality{} })
}

// Orthogonality is Σ_{i≠j} (wᵢ·wⱼ)² over the columns of a parameter. It leaves their lengths free.
type Orthogonality struct{}

// Build implements Penalty.
func (p *Orthogonality) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	if of.PerRow {
		return nil, fault.Inputf("it is taken of a parameter, such as W, and not of %s", of.Name)
	}
	return of.build(b, p)
}

// Reads returns the usual operand.
func (*Orthogonality) Reads() []string { return []string{"W"} }

// Formula returns the penalty as text.
func (*Orthogonality) Formula(of Operand) string {
	return fmt.Sprintf("sum((T(%[1]s) @ %[1]s)^2) - sum(sum(%[1]s^2, 0)^2)", of.Name)
}
