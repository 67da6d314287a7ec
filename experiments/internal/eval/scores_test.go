package eval

import (
	"math"
	"testing"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

var (
	on     = models.Link{Gate: 0.9, Connected: true}
	off    = models.Link{Gate: 0.1}
	unused = models.Link{Gate: 0.9} // switched on, with weights too small to count
)

// planted has the orthogonal factors f, in both views, and g, in the second.
func planted(features *dense.Matrix, links ...[]models.Link) *evaluate.Input {
	factors := dense.Of(4, 2, []float64{1, 1, 1, -1, -1, 1, -1, -1})
	return &evaluate.Input{
		Train: evaluate.Rows{Data: dataset.Of(factors), Features: features, Factors: factors}, Stream: random.New(1),
		Truth: &evaluate.Truth{Factors: []string{"f", "g"}, Edges: [][]bool{{true, true}, {false, true}}},
		Model: described{findings: models.Findings{Structure: &models.Structure{Links: links}}},
	}
}

func TestPlantedScores(t *testing.T) {
	specs := []Spec{spec[*Structure]("structure", "", nil), spec[*Latents]("latents", "", nil)}
	// The units are a constant, 5 − g and 3f + g.
	three := dense.Of(4, 3, []float64{0.1, 4, 4, 0.1, 6, 2, 0.1, 4, -2, 0.1, 6, -4})
	in := planted(three, []models.Link{unused, off}, []models.Link{off, on}, []models.Link{on, on})
	in.Validation = in.Train
	wantMetrics(t, run(t, in, specs...), map[string]float64{
		"structure.f1": 1, "structure.exact": 1, "structure.switches.f1": 6.0 / 7, "structure.switches.exact": 0, "structure.solved": 0,
		"latents.min": 3 / math.Sqrt(10), "latents.mean": (1 + 3/math.Sqrt(10)) / 2, "latents.recovered": 1, "validation.structure.f1": 1,
	})
	in = planted(three, []models.Link{off, off}, []models.Link{off, on}, []models.Link{on, on})
	wantMetrics(t, run(t, in, specs...), map[string]float64{"structure.solved": 1})

	// One unit, which is g, leaves both of f's edges unfound.
	in = planted(dense.Of(4, 1, []float64{1, 0, 1, 0}), []models.Link{off, on})
	wantMetrics(t, run(t, in, specs...), map[string]float64{"structure.f1": 0.5, "latents.min": 0, "latents.mean": 0.5})
}

type sharedOnly struct{ described }

func (sharedOnly) FeatureUnits() []int { return []int{4, 7} }

func TestRecoveredFactorsGoByTheirUnitsNumbers(t *testing.T) {
	in := planted(dense.Of(4, 2, []float64{1, 1, -1, 1, 1, -1, -1, -1})) // g, and then f
	in.Model = sharedOnly{}
	for _, row := range run(t, in, spec[*Latents]("latents", "", nil)).Tables[0].Rows {
		if want := map[any]int{"f": 7, "g": 4}[row[0]]; row[1] != want {
			t.Errorf("%v is matched with unit %v, want %d", row[0], row[1], want)
		}
	}
}

func TestLineScores(t *testing.T) {
	columns, rows, checks := []float64{3, 0, 0, 3, 0, 0}, []float64{1, 1, 1, 3, 3, 3}, []float64{1, -1, 0, -1, 1, 0} // energies 12, 6, 4
	filters := func(view string, units ...[]float64) models.Filters {
		f := models.Filters{View: view, Shape: []int{2, 3}, Weights: dense.New(dense.Float32, len(units), 6)}
		for i, unit := range units {
			dense.From(f.Weights).SetRow(i, unit)
		}
		return f
	}
	in := &evaluate.Input{
		Stream: random.New(1),
		Train:  evaluate.Rows{Data: &dataset.Data{Views: []dataset.View{{Name: "a"}, {Name: "r"}}}},
		Model: described{findings: models.Findings{
			Structure: &models.Structure{Links: [][]models.Link{{on, on}, {on, off}, {off, on}}},
			Filters:   []models.Filters{filters("a", checks, columns, rows), filters("r", rows, checks, columns)},
		}},
	}
	wantMetrics(t, run(t, in, spec[*Lines]("lines", "", nil)), map[string]float64{
		"lines.shared": 0.6, "lines.shared.a": 0, "lines.shared.r": 1, "lines.specific.a": 1, "lines.specific.r": 0, "lines.all": 18.0 / 44,
	})
}
