package objectives

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

const defaultLambda, defaultMCPGamma = 0.1, 3

func init() {
	Penalties.Register("mcp", "the minimax concave penalty: like the 1-norm near 0, and flat beyond gamma × lambda", func() Penalty { return &MCP{Lambda: defaultLambda, Gamma: defaultMCPGamma} })
}

// MCP is the minimax concave penalty (Zhang, 2010): Σ λm − m²/2γ, with m = min(|x|, γλ).
// Its slope falls from λ at 0 to nothing at γλ, so large coefficients are not shrunk. A zero option stands for its default.
type MCP struct {
	Lambda float64 `option:"lambda" help:"the slope at 0" above:"0"`
	Gamma  float64 `option:"gamma" help:"the penalty is flat beyond gamma × lambda" above:"0"`
}

// Build implements Penalty.
func (p *MCP) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (p *MCP) Formula(of Operand) string {
	lambda, gamma := cmp.Or(p.Lambda, defaultLambda), cmp.Or(p.Gamma, defaultMCPGamma)
	m := fmt.Sprintf("minimum(abs(%s), %g * %g)", of.Name, gamma, lambda)
	return of.call("sum", fmt.Sprintf("%s * (%g - %[1]s / (2 * %[3]g))", m, lambda, gamma))
}
