package eval

import (
	"math"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/random"
)

var (
	on     = model.Link{Gate: 0.9, Connected: true}
	off    = model.Link{Gate: 0.1}
	unused = model.Link{Gate: 0.9} // switched on, with weights too small to count
)

// planted has the orthogonal factors f, in both views, and g, in the second.
func planted(features *dense.Matrix, links ...[]model.Link) *Input {
	split := &dataset.Split{Latents: dense.Of(4, 2, []float64{1, 1, 1, -1, -1, 1, -1, -1})}
	return &Input{
		Train: Rows{features, split}, Stream: random.New(1),
		Truth:  &dataset.Truth{Factors: []string{"f", "g"}, Edges: [][]bool{{true, true}, {false, true}}},
		Fitted: described{model.Findings{Structure: &model.Structure{Links: links}}},
	}
}

func TestPlantedScores(t *testing.T) {
	specs := []Spec{spec[*Structure]("structure", "", nil), spec[*Latents]("latents", "", nil)}
	// The units are a constant, 5 − g and 3f + g.
	three := dense.Of(4, 3, []float64{0.1, 4, 4, 0.1, 6, 2, 0.1, 4, -2, 0.1, 6, -4})
	in := planted(three, []model.Link{unused, off}, []model.Link{off, on}, []model.Link{on, on})
	in.Validation = in.Train
	wantMetrics(t, run(t, in, specs...), map[string]float64{
		"structure.f1": 1, "structure.exact": 1, "structure.switches.f1": 6.0 / 7, "structure.switches.exact": 0, "structure.solved": 0,
		"latents.min": 3 / math.Sqrt(10), "latents.mean": (1 + 3/math.Sqrt(10)) / 2, "latents.recovered": 1, "validation.structure.f1": 1,
	})
	in = planted(three, []model.Link{off, off}, []model.Link{off, on}, []model.Link{on, on})
	wantMetrics(t, run(t, in, specs...), map[string]float64{"structure.solved": 1})

	// One unit, which is g, leaves both of f's edges unfound.
	in = planted(dense.Of(4, 1, []float64{1, 0, 1, 0}), []model.Link{off, on})
	wantMetrics(t, run(t, in, specs...), map[string]float64{"structure.f1": 0.5, "latents.min": 0, "latents.mean": 0.5})
}

func TestLineScores(t *testing.T) {
	columns, rows, checks := []float64{3, 0, 0, 3, 0, 0}, []float64{1, 1, 1, 3, 3, 3}, []float64{1, -1, 0, -1, 1, 0} // energies 12, 6, 4
	filters := func(view string, units ...[]float64) model.Filters {
		f := model.Filters{View: view, Shape: []int{2, 3}, Weights: dense.New(dense.Float32, len(units), 6)}
		for i, unit := range units {
			f.Weights.SetRow(i, unit)
		}
		return f
	}
	in := &Input{
		Views: []string{"a", "r"}, Stream: random.New(1),
		Train: Rows{Split: &dataset.Split{Views: []dataset.Block{{Shape: []int{2, 3}}, {Shape: []int{2, 3}}}}},
		Fitted: described{model.Findings{
			Structure: &model.Structure{Links: [][]model.Link{{on, on}, {on, off}, {off, on}}},
			Filters:   []model.Filters{filters("a", checks, columns, rows), filters("r", rows, checks, columns)},
		}},
	}
	wantMetrics(t, run(t, in, spec[*Lines]("lines", "", nil)), map[string]float64{
		"lines.shared": 0.6, "lines.shared.a": 0, "lines.shared.r": 1, "lines.specific.a": 1, "lines.specific.r": 0, "lines.all": 18.0 / 44,
	})
}
