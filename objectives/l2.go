package objectives

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("l2", "the sum of squares", func() Penalty { return &L2{} })
}

// L2 is Σx², with no ½.
type L2 struct{}

// Build implements Penalty.
func (p *L2) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (*L2) Formula(of Operand) string { return of.call("sum", of.Name+"^2") }
