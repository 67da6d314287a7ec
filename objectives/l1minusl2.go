package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("l1-l2", "the 1-norm less the 2-norm, of each column of a parameter or each row of codes", func() Penalty { return &L1MinusL2{} })
}

// L1MinusL2 is ‖x‖₁ − ‖x‖₂, summed over the columns of a parameter, or for each row of codes or hidden means.
// It is 0 where at most one element is not, so a positive weight makes x sparse.
//
// Kang, Jang and Choi (eq. 24) add it to the likelihood, to push each unit's switches away from 0:
// in a loss, that is a negative weight. It then holds each switch at its sign, so start it late.
type L1MinusL2 struct{}

// Build implements Penalty.
func (p *L1MinusL2) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (*L1MinusL2) Formula(of Operand) string {
	if of.PerRow {
		return fmt.Sprintf("norm1(%[1]s, 1) - norm2(%[1]s, 1)", of.Name)
	}
	return fmt.Sprintf("sum(norm1(%[1]s, 0) - norm2(%[1]s, 0))", of.Name)
}
