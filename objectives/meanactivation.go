package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Penalties.Register("mean-activation", "the squared distance of each hidden unit's mean over the batch from a target", func() Penalty { return &MeanActivation{Target: 0.1} })
}

// MeanActivation is Σⱼ (mean over the batch of hⱼ − Target)². It couples the rows, so it does not suit codes.
type MeanActivation struct {
	Target float64 `option:"target" help:"the mean that each unit should have"`
}

// Build implements Penalty.
func (p *MeanActivation) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	if !of.PerRow {
		return nil, fault.Inputf("it is taken of h, and not of the parameter %s", of.Name)
	}
	return of.build(b, p)
}

// Reads returns the usual operand.
func (*MeanActivation) Reads() []string { return []string{"h"} }

// Formula returns the penalty as text.
func (p *MeanActivation) Formula(of Operand) string {
	return fmt.Sprintf("sum((mean(%s, 0) - %g)^2)", of.Name, p.Target)
}
