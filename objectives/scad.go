package objectives

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

const defaultSCADGamma = 3.7

func init() {
	Penalties.Register("scad", "smoothly clipped absolute deviation: the 1-norm up to lambda, and flat beyond gamma × lambda", func() Penalty { return &SCAD{Lambda: defaultLambda, Gamma: defaultSCADGamma} })
}

// SCAD is the smoothly clipped absolute deviation (Fan and Li, 2001): Σ λm − max(m − λ, 0)²/2(γ − 1),
// with m = min(|x|, γλ). Its slope is λ up to λ, and then falls to nothing at γλ. A zero option stands for its default.
type SCAD struct {
	Lambda float64 `option:"lambda" help:"the slope at 0, and the size up to which it holds" above:"0"`
	Gamma  float64 `option:"gamma" help:"the penalty is flat beyond gamma × lambda" above:"1"`
}

// Build implements Penalty.
func (p *SCAD) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (p *SCAD) Formula(of Operand) string {
	lambda, gamma := cmp.Or(p.Lambda, defaultLambda), cmp.Or(p.Gamma, defaultSCADGamma)
	m := fmt.Sprintf("minimum(abs(%s), %g * %g)", of.Name, gamma, lambda)
	return of.call("sum", fmt.Sprintf("%g * %s - relu(%[2]s - %[1]g)^2 / (2 * (%[3]g - 1))", lambda, m, gamma))
}
