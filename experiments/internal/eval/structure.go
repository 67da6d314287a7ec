package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("structure", "F1 of the (unit, view) edges against the planted ones", func() evaluate.Evaluator {
		return &Structure{Threshold: recoveredAbove}
	})
}

// Structure scores which views each hidden unit reaches. A unit should have the edges of the factor
// that it is matched with, and a surplus unit none.
type Structure struct {
	Threshold float64 `option:"threshold" min:"0" max:"1" help:"the |correlation| that every factor needs for the run to count as solved"`
}

func (*Structure) checkRows(in *evaluate.Input) error { return checkPlanted(in) }

// Check implements evaluate.Checker.
func (*Structure) Check(_ context.Context, in *evaluate.Input) error {
	m, ok := in.Model.(models.Structured)
	if !ok {
		return fault.Inputf("a model of type %s has no structure to score; remove this evaluator, or use `latents`", in.Model.About().Kind.Name)
	}
	_, err := m.Structure()
	return err
}

// Evaluate implements Evaluator.
func (e *Structure) Evaluate(_ context.Context, in *evaluate.Input) (*models.Findings, error) {
	s, err := in.Model.(models.Structured).Structure()
	if err != nil {
		return nil, err
	}
	links := s.Links
	if _, features := in.Train.Features.Dims(); len(links) != features {
		return nil, fault.Inputf("the structure score needs one feature for each of the %d hidden units, and there are %d; use the default features", len(links), features)
	}
	m, err := match(in)
	if err != nil {
		return nil, err
	}
	norms := edgeF1(links, m.units, in.Truth.Edges, func(l models.Link) bool { return l.Connected })
	switches := edgeF1(links, m.units, in.Truth.Edges, func(l models.Link) bool { return l.Gate > 0.5 })
	return &models.Findings{
		Metrics: map[string]float64{
			"f1": norms, "exact": indicator(norms == 1),
			"switches.f1": switches, "switches.exact": indicator(switches == 1),
			"solved": indicator(switches == 1 && slices.Min(m.correlation) > e.Threshold),
		},
		Summary: []string{fmt.Sprintf("%s: F1 against the planted edges is %.3f from the variance explained, and %.3f from the switches.", in.Name, norms, switches)},
	}, nil
}

// edgeF1 returns 2 × (edges both found and planted) / (edges found + edges planted).
func edgeF1(links [][]models.Link, units []int, planted [][]bool, on func(models.Link) bool) float64 {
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
