package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Evaluators.Register("structure", "F1 of the (unit, view) edges against the planted ones", func() Evaluator {
		return &Structure{Threshold: recoveredAbove}
	})
}

// Structure scores which views each hidden unit reaches. A unit should have the edges of the factor
// that it is matched with, and a surplus unit none.
type Structure struct {
	Threshold float64 `option:"threshold" min:"0" max:"1" help:"the |correlation| that every factor needs for the run to count as solved"`
}

var errNoStructure = fault.Inputf("only a harmonium has a structure to score; remove this evaluator, or use `latents`")

// Check implements Checker.
func (*Structure) Check(plan Plan) error {
	if slices.Contains([]string{"raw", "pca", "cca", "sparse-coding", "sparse-filtering"}, plan.Model) {
		return errNoStructure
	}
	return checkPlanted(plan)
}

// Evaluate implements Evaluator.
func (e *Structure) Evaluate(_ context.Context, in *Input) (*model.Findings, error) {
	described, err := describe(in.Fitted)
	if err != nil {
		return nil, err
	}
	if described.Structure == nil {
		return nil, errNoStructure
	}
	links := described.Structure.Links
	if len(links) != in.Train.Features.Cols {
		return nil, fault.Inputf("the structure score needs one feature for each of the %d hidden units, and there are %d; use the default features",
			len(links), in.Train.Features.Cols)
	}
	m, err := match(in)
	if err != nil {
		return nil, err
	}
	norms := edgeF1(links, m.units, in.Truth.Edges, func(l model.Link) bool { return l.Connected })
	switches := edgeF1(links, m.units, in.Truth.Edges, func(l model.Link) bool { return l.Gate > 0.5 })
	return &model.Findings{
		Metrics: map[string]float64{
			"f1": norms, "exact": indicator(norms == 1),
			"switches.f1": switches, "switches.exact": indicator(switches == 1),
			"solved": indicator(switches == 1 && slices.Min(m.correlation) > e.Threshold),
		},
		Summary: []string{fmt.Sprintf("%s: F1 against the planted edges is %.3f from the gated norms, and %.3f from the switches.", in.Name, norms, switches)},
	}, nil
}

// edgeF1 returns 2 × (edges both found and planted) / (edges found + edges planted).
func edgeF1(links [][]model.Link, units []int, planted [][]bool, on func(model.Link) bool) float64 {
	both, total := 0.0, 0.0
	for _, unit := range links {
		for _, link := range unit {
			total += indicator(on(link))
		}
	}
	for f, edges := range planted {
		for view, edge := range edges {
			total += indicator(edge)
			both += indicator(edge && units[f] >= 0 && on(links[units[f]][view]))
		}
	}
	return 2 * both / total
}

// describe returns what the model says of itself, which may be nothing.
func describe(fitted model.Fitted) (*model.Findings, error) {
	if describer, ok := fitted.(model.Describer); ok {
		return describer.Describe()
	}
	return &model.Findings{}, nil
}
