package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Penalties.Register("scad", "smoothly clipped absolute deviation: the 1-norm up to lambda, and flat beyond gamma × lambda", func() Penalty { return &SCAD{Lambda: 0.1, Gamma: 3.7} })
}

// SCAD is the smoothly clipped absolute deviation (Fan and Li, 2001): Σ λm − max(m − λ, 0)²/2(γ − 1),
// with m = min(|x|, γλ). Its slope is λ up to λ, and then falls to nothing at γλ.
type SCAD struct {
	Lambda float64 `option:"lambda" help:"the slope at 0, and the size up to which it holds" above:"0"`
	Gamma  float64 `option:"gamma" help:"the penalty is flat beyond gamma × lambda" above:"1"`
}

// Build implements Penalty.
func (p *SCAD) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	lambda := b.Scalar(p.Lambda)
	m := b.Minimum(b.Abs(of.Node), b.Scalar(p.Gamma*p.Lambda))
	past := b.Relu(b.Sub(m, lambda))
	return b.Sum(b.Sub(b.Mul(lambda, m), b.Div(b.Square(past), b.Scalar(2*(p.Gamma-1)))), of.Axis()), nil
}

// Formula returns the penalty as text.
func (p *SCAD) Formula(of Operand) string {
	m := fmt.Sprintf("minimum(abs(%s), %.12g)", of.Name, p.Gamma*p.Lambda)
	return of.call("sum", fmt.Sprintf("%g * %s - relu(%[2]s - %[1]g)^2 / %.12[3]g", p.Lambda, m, 2*(p.Gamma-1)))
}
