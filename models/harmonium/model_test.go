package harmonium

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

// typedOut is SA-MVH with all its defaults, as a user would write it.
const typedOut = `
data:
  views:
    - {name: x, unit: gaussian}
    - {name: y, unit: bernoulli}
model:
  type: energy
  hidden: 4
  center: true
  parameters:
    - {name: W_x, shape: [x, hidden]}
    - {name: W_y, shape: [y, hidden]}
    - {name: b_x, shape: [1, x], init: data}
    - {name: b_y, shape: [1, y], init: data}
    - {name: c, shape: [1, hidden], init: zeros}
    - {name: s, shape: [2, hidden], mean: -2}
  define:
    - {name: drive, formula: "(x @ W_x) * sigmoid(row(s, 0)) + (y @ W_y) * sigmoid(row(s, 1))"}
  energy: -sum(drive * h, 1) - sum(b_x * x, 1) - sum(b_y * y, 1) - sum(c * h, 1)
  penalties: [{type: l1-l2, of: s, weight: -0.01, start: 0.5}]
train: {epochs: 6, batch: 10}
`

func TestTypedOutFormulaIsThePreset(t *testing.T) {
	var fitted []*Model
	var plans []graph.Plan
	for _, text := range []string{base, typedOut} {
		tr := setup{text: text, sets: []string{"train.epochs=50"}}.mustPrepare(t)
		batch, _ := tr.steps.Batch(10)
		m, _ := finish(t, tr)
		fitted, plans = append(fitted, m), append(plans, batch.Machine().Program().Plan())
	}
	assertSameParameters(t, fitted[0], fitted[1], 1e-5)
	if a, b := plans[0], plans[1]; a.MultiplyAdds != b.MultiplyAdds || strings.Count(a.Listing, "\n") != strings.Count(b.Listing, "\n") {
		t.Errorf("the preset's plan is\n%s\nand the formula's\n%s", a.Listing, b.Listing)
	}
}

func TestSavedParametersObeyThePlainEquations(t *testing.T) {
	for _, name := range []string{"efh", "dwh", "mvh", "sa-mvh"} {
		data := twoViews(33)
		tr := setup{sets: []string{"model.type=" + name, "model.features=pre-activations", "precision=float64", "train.epochs=30"}}.mustPrepare(t)
		m, _ := finish(t, tr)
		m = modeltest.Reloaded(t, m)
		want := mat.NewDense(33, 4, slices.Repeat(m.values("c"), 33))
		findings, err := m.Describe()
		if err != nil {
			t.Fatal(err)
		}
		for k, view := range []string{"x", "y"} {
			W := mat.NewDense(data[k].Cols, 4, slices.Clone(m.values("W_"+view)))
			if name == "sa-mvh" {
				W.Apply(func(_, j int, w float64) float64 { return w / (1 + math.Exp(-m.values("s")[4*k+j])) }, W)
			}
			var drive mat.Dense
			drive.Mul(mat.NewDense(33, data[k].Cols, data[k].F64), W)
			want.Add(want, &drive)
			for j, links := range findings.Structure.Links {
				if norm := mat.Norm(W.ColView(j), 2); math.Abs(links[k].Norm-norm) > 1e-10 {
					t.Errorf("%s: unit %d has the norm %g in %s, want %g", name, j, links[k].Norm, view, norm)
				}
			}
		}
		// The centred model that was trained, and the plain one that was saved.
		for _, version := range []*Model{tr.model, m} {
			if got := encoded(t, version, data).F64; !floats.EqualApprox(got, want.RawMatrix().Data, 1e-10) {
				t.Errorf("%s: pre-activations %v, want %v", name, got[:4], want.RawRowView(0))
			}
		}
	}
}

func TestStructureIsReadFromGatedNorms(t *testing.T) {
	start := store.New()
	// Shared; x alone, since y's gate is shut; y alone; and dead.
	start.Put("W_x", dense.Of(5, 4, slices.Repeat([]float64{1, 1, 0.1, 0.05}, 5)))
	start.Put("W_y", dense.Of(3, 4, slices.Repeat([]float64{0.5, 1, 1, 0.05}, 3)))
	start.Put("s", dense.Of(2, 4, []float64{3, 3, 3, 3, 3, -3, 3, 3}))
	m, _ := setup{start: start, sets: []string{"train.epochs=0", "model.shared_only=true"}}.train(t)
	findings, err := m.Describe()
	if err != nil {
		t.Fatal(err)
	}
	modeltest.Mentions(t, findings.Summary, "1 are shared, 2 view-specific (1 x, 1 y) and 1 dead")
	modeltest.Mentions(t, findings.Objective, "sigmoid(row(s, 1))", "- 0.01 * (sum(norm1(s, 0) - norm2(s, 0))), from 50%")
	if got := encoded(t, modeltest.Reloaded(t, m), twoViews(3)).Cols; got != 1 {
		t.Errorf("%d shared features", got)
	}
	start.Put("s", dense.Of(2, 4, []float64{3, 3, 3, 3, -3, 3, 3, 3}))
	m, _ = setup{start: start, sets: []string{"train.epochs=0", "model.shared_only=true"}}.train(t)
	if got := m.FeatureUnits(); !slices.Equal(got, []int{1}) {
		t.Errorf("with the gates exchanged, the features are of the units %v", got)
	}
}

func TestInitFromKeepsAModelExactly(t *testing.T) {
	first, _ := setup{}.train(t)
	kept, findings := setup{start: archiveOf(first), sets: []string{"train.epochs=0"}}.train(t)
	if assertSameParameters(t, first, kept, 0); findings.Warnings != nil {
		t.Error(findings.Warnings)
	}
	still, _ := setup{start: archiveOf(first), sets: []string{"train.optimizer.rate=0"}}.train(t)
	assertSameParameters(t, first, still, 1e-6)
}

func TestReconstructionErrorSurvivesReloadingAtAnyBatch(t *testing.T) {
	data := twoViews(20)
	floats.AddConst(100, data[0].F64)
	m, findings := setup{data: data}.train(t)
	want := findings.Metrics[reconstructionMetric]
	if !(want > 0 && want < 2) {
		t.Errorf("the error is %g", want)
	}
	m = modeltest.Reloaded(t, m)
	for _, batch := range []int{1, 7, 20} {
		got := 0.0
		for first := 0; first < 20; first += batch {
			last := min(first+batch, 20)
			part, err := m.ReconstructionError(context.Background(), modeltest.Data(data[0].Slice(first, last), data[1].Slice(first, last)))
			if err != nil {
				t.Fatal(err)
			}
			got += part * float64(last-first) / 20
		}
		if math.Abs(got-want) > 1e-12 {
			t.Errorf("batch %d: %v, but training ended at %v", batch, got, want)
		}
	}
}

func TestViewsMayHaveThePresetsOwnNames(t *testing.T) {
	for _, names := range [][2]string{{"b", "c"}, {"h", "s"}, {"W_c", "c"}, {"hidden", "sum"}} {
		m, _ := setup{sets: []string{"data.views.0.name=" + names[0], "data.views.1.name=" + names[1], "model.penalties=[{type: l2, of: b, weight: 0.1}]"}}.train(t)
		if got := len(modeltest.Reloaded(t, m).values("W_" + names[1])); got != 3*4 {
			t.Errorf("%v: %d weights", names, got)
		}
	}
}

func TestCenteringThatCannotFoldIsSaved(t *testing.T) {
	tr := setup{text: typedOut, sets: []string{"model.define.0.formula=(x @ W_x) * (y @ W_y) * row(s, 0)"}}.mustPrepare(t)
	m, findings := finish(t, tr)
	modeltest.Mentions(t, findings.Warnings, "center.NAME")
	if got, want := encoded(t, modeltest.Reloaded(t, m), twoViews(5)), encoded(t, tr.model, twoViews(5)); !slices.Equal(got.F64, want.F64) {
		t.Errorf("got %v, want %v", got.F64, want.F64)
	}
}

func TestEnergyWithoutHiddenUnitsLearnsAGaussian(t *testing.T) {
	x := dense.New(dense.Float64, 1000, 2)
	random.FillNormal(random.New(4), x.F64)
	floats.Scale(0.5, x.F64)
	m, findings := setup{data: []*dense.Matrix{x}, text: `
data: {views: [{name: x, unit: real}]}
model: {type: energy, parameters: [{name: p, shape: [1, x], init: zeros}], energy: "sum(exp(p) * x^2, 1) / 2", features: x * exp(p / 2)}
train: {epochs: 60, optimizer: {schedule: linear}}
`}.train(t)
	if got := stat.Variance(encoded(t, m, []*dense.Matrix{x}).F64, nil); math.Abs(got-1) > 0.08 {
		t.Errorf("rows times the learned root precision have the variance %g", got)
	}
	if got := findings.Metrics["acceptance.x"]; math.Abs(got-0.574) > 0.05 {
		t.Errorf("acceptance %g", got)
	}
}

func TestEveryFamilyTrainsAsViewAndAsHidden(t *testing.T) {
	data := twoViews(40)
	for i := range data[1].Rows { // One-hot rows suit every family.
		class := 2 * data[1].At(i, 0)
		data[1].SetRow(i, make([]float64, 3))
		data[1].Set(i, int(class), 1)
	}
	for _, name := range layers.Families.Names() {
		if name == "real" {
			continue
		}
		for _, key := range []string{"data.views.1.unit=", "model.hidden_unit="} {
			if name == "multinomial" && !strings.HasPrefix(key, "data") { // Hidden units have no total.
				continue
			}
			data := slices.Clone(data)
			if values := layers.Families.Default(name).Part.Support().Values; len(values) == 2 && strings.HasPrefix(key, "data") {
				data[1] = data[1].Clone()
				floats.Scale(values[1]-values[0], data[1].F64)
				floats.AddConst(values[0], data[1].F64)
			}
			tr := setup{data: data, sets: []string{key + name, "model.type=dwh", "train.epochs=200", "train.batch=40"}}.mustPrepare(t)
			if err := runToEnd(tr); err != nil {
				t.Errorf("%s%s: %v", key, name, err)
			} else if last := tr.Curve()[len(tr.Curve())-1]; !(last < 0.8*tr.startingError) {
				t.Errorf("%s%s: the error went from %g to %g", key, name, tr.startingError, last)
			}
		}
	}
}
