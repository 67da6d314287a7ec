package objectives

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("gate-cost", "the sum of the gates sigmoid(s): a price for each open switch", func() Penalty { return &GateCost{} })
}

// GateCost is Σσ(s). Since σ(s)·W fixes neither factor, use it with l2 on W.
type GateCost struct{}

// Build implements Penalty.
func (p *GateCost) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Reads returns the usual operand.
func (*GateCost) Reads() []string { return []string{"s"} }

// Formula returns the penalty as text.
func (*GateCost) Formula(of Operand) string { return of.call("sum", "sigmoid("+of.Name+")") }
