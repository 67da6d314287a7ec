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
	sizes, squares := b.Norm1(of.Node, of.Axis()), b.Sum(b.Square(of.Node), of.Axis())
	return b.Add(b.Scale(sizes, p.Ratio), b.Scale(squares, 1-p.Ratio)), nil
}

// Formula returns the penalty as text.
func (p *ElasticNet) Formula(of Operand) string {
	return of.call("sum", fmt.Sprintf("%g * abs(%s) + (1 - %[1]g) * %[2]s^2", p.Ratio, of.Name))
}
