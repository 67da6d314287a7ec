package objectives

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("l1", "the sum of absolute values", func() Penalty { return &L1{} })
}

// L1 is Σ|x|. Its subgradient at 0 is 0.
type L1 struct{}

// Build implements Penalty.
func (p *L1) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (*L1) Formula(of Operand) string { return of.call("norm1", of.Name) }
