package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("mcp", "the minimax concave penalty: like the 1-norm near 0, and flat beyond gamma × lambda", func() Penalty { return &MCP{Lambda: 0.1, Gamma: 3} })
}

// MCP is the minimax concave penalty (Zhang, 2010): Σ λm − m²/2γ, with m = min(|x|, γλ).
// Its slope falls from λ at 0 to nothing at γλ, so large coefficients are not shrunk.
type MCP struct {
	Lambda float64 `option:"lambda" help:"the slope at 0" above:"0"`
	Gamma  float64 `option:"gamma" help:"the penalty is flat beyond gamma × lambda" above:"0"`
}

// Build implements Penalty.
func (p *MCP) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	m := b.Minimum(b.Abs(of.Node), b.Scalar(p.Gamma*p.Lambda))
	return b.Sum(b.Mul(m, b.Sub(b.Scalar(p.Lambda), b.Div(m, b.Scalar(2*p.Gamma)))), of.Axis()), nil
}

// Formula returns the penalty as text.
func (p *MCP) Formula(of Operand) string {
	m := fmt.Sprintf("minimum(abs(%s), %.12g)", of.Name, p.Gamma*p.Lambda)
	return of.call("sum", fmt.Sprintf("%g * %s - %[2]s^2 / %g", p.Lambda, m, 2*p.Gamma))
}
