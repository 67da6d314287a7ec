package objectives

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Penalties.Register("formula", "any formula in the parameters, the views, h or a", func() Penalty { return &FormulaPenalty{} })
}

// FormulaPenalty is a penalty written in the formula language.
type FormulaPenalty struct {
	Text string `option:"formula,required" help:"a scalar in the parameters, or one value a row in the views, h or a"`
}

// Validate reports a slip of syntax.
func (p *FormulaPenalty) Validate() error {
	_, err := formula.Parse(p.Text)
	return fault.At("formula", err)
}

// Build implements Penalty.
func (p *FormulaPenalty) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	f, err := formula.Parse(p.Text)
	if err != nil {
		return nil, fault.At("formula", err)
	}
	scope := formula.Scope{Values: of.Scope, Sizes: of.sizes}
	if of.circuit != nil {
		scope.Noise, scope.Progress = of.circuit, of.circuit.Progress()
	}
	value, err := f.Build(b, scope)
	return value, fault.At("formula", err)
}

// Reads returns the names in the formula.
func (p *FormulaPenalty) Reads() []string {
	f, err := formula.Parse(p.Text)
	if err != nil {
		return nil // Build reports it.
	}
	return f.Names()
}

// Formula returns the penalty as text.
func (p *FormulaPenalty) Formula(Operand) string { return p.Text }
