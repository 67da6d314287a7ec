package sparsecoding

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

func TestAViewIsRebuiltFromItsOwnColumnsOfTheAtoms(t *testing.T) {
	x := smallData()
	data := modeltest.Data(x.SliceColumns(0, 3), x.SliceColumns(3, x.Cols)).Named("a", "b")
	m := modeltest.Must(New(6).Fit(t.Context(), data, random.New(1)))
	var whole mat.Dense
	whole.Mul(modeltest.Must(m.Encode(t.Context(), data)), m.atoms)
	got := modeltest.Must(m.Reconstruct(t.Context(), data, "b")).Rows
	if want := dense.From(&whole).SliceColumns(3, x.Cols); !mat.EqualApprox(got, want, 1e-5) || want.Largest() == 0 {
		t.Errorf("the second row is %v, want %v", mat.Row(nil, 1, got), mat.Row(nil, 1, want))
	}
}

func TestMissingCellsAreLearnedAroundAndFilledIn(t *testing.T) {
	x, _ := planted(2, 300, 6, 16)
	holed, rng := x.Clone(), random.New(3).Rand()
	for i := range holed.F64 {
		if rng.Float64() < 0.3 {
			holed.F64[i] = math.NaN()
		}
	}
	tr := prepare(t, newJob(holed, nil, "model.hidden=6", "model.beta=0.05", "train.epochs=15", "model.encoder={type: feature-sign, refit: true, noise: 0}"))
	m := modeltest.Reloaded(t, tr.End().(*Model))
	filled := dense.From(modeltest.Must(m.Reconstruct(t.Context(), modeltest.Data(holed), "x")).Rows)
	var missed, trivial float64
	for i, value := range x.F64 {
		if math.IsNaN(holed.F64[i]) {
			missed, trivial = missed+(filled.F64[i]-value)*(filled.F64[i]-value), trivial+value*value
		} else if filled.F64[i] != value {
			t.Fatalf("the observed cell %d went from %v to %v", i, value, filled.F64[i])
		}
	}
	if missed > 0.05*trivial {
		t.Errorf("the hidden cells have %.3f of the squared error of zeros", missed/trivial)
	}
}

func TestNonNegativeAtomsAndCodesFindTheParts(t *testing.T) {
	const parts, width = 4, 3
	x, rng := dense.New(dense.Float64, 100, parts*width), random.New(1).Rand()
	for part := range slices.Chunk(x.F64, width) {
		floats.AddConst(max(0, rng.NormFloat64()), part)
	}
	tr := prepare(t, newJob(x, nil, "model.hidden=4", "model.beta=0", "model.non_negative=true", "model.constraints=[{type: non-negative, of: B}]", "train.epochs=40"))
	objective := finish(t, tr).Metrics["objective"]
	for atom := range slices.Chunk(tr.model.atoms.F64, x.Cols) {
		if own := atom[floats.MaxIdx(atom)/width*width:][:width]; floats.Min(atom) < 0 || floats.Sum(own) < 0.99*floats.Sum(atom) || objective > 1e-4 {
			t.Errorf("at an objective of %g, an atom is %.3f", objective, atom)
		}
	}
}

func TestPoissonCodesDecodeToRates(t *testing.T) {
	rates, _ := planted(1, 200, 4, 12)
	x, rng := rates.Clone(), random.New(1).Rand()
	for i, y := range rates.F64 {
		rates.F64[i] = math.Exp(2 + y)
		x.F64[i] = distuv.Poisson{Lambda: rates.F64[i], Src: rng}.Rand()
	}
	for _, offset := range []string{"model.offset=false", "model.offset=true"} {
		m := modeltest.Reloaded(t, prepare(t, newJob(x, nil, offset, "model.hidden=5", "model.beta=1", "model.loss=poisson", "train.epochs=12")).End().(*Model))
		rebuilt := dense.From(modeltest.Must(m.Reconstruct(t.Context(), modeltest.Data(x), "x")).Rows)
		if ours, counts := floats.Distance(rebuilt.F64, rates.F64, 1), floats.Distance(x.F64, rates.F64, 1); ours > 0.85*counts {
			t.Errorf("%s: the reconstruction is %.0f from the rates, and the counts themselves %.0f", offset, ours, counts)
		}
	}
}

func TestTheNoiseIsEstimatedBeneathAStrongerSignal(t *testing.T) {
	x, _ := planted(1, 2000, 8, 36)
	if got := modeltest.Must(estimateNoise(x)); math.Abs(got/0.01-1) > 0.03 {
		t.Errorf("noise of 0.01 is estimated at %v", got)
	}
}
