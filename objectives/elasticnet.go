package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("elastic-net", "a blend of the 1-norm and the sum of squares", func() Penalty { return &ElasticNet{Ratio: 0.5} })
}

// ElasticNet is Σ ρ|x| + (1 − ρ)x², with no ½ (Zou and Hastie, 2005). The squares make it strictly
// convex, so atoms that are alike share a coefficient where the lasso would pick one of them.
type ElasticNet struct {
	Ratio float64 `option:"ratio" help:"ρ, the share of the 1-norm" min:"0" max:"1"`
}

// Build implements Penalty.
func (p *ElasticNet) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (p *ElasticNet) Formula(of Operand) string {
	return fmt.Sprintf("%g * %s + (1 - %[1]g) * %[3]s", p.Ratio, of.call("norm1", of.Name), of.call("sum", of.Name+"^2"))
}
