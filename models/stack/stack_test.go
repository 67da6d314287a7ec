package stack_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/harmonium"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/models/linear"
	_ "github.com/harmonium/harmonium/models/loss"
	"github.com/harmonium/harmonium/models/stack"
	"github.com/harmonium/harmonium/random"
)

func Example() {
	low := harmonium.EFH(4)
	low.Epochs = new(10)
	options := stack.New(stack.NewLayer("low", "efh", low, "x"), stack.NewLayer("top", "pca", linear.PCA(2), "low", "y"))
	model, err := options.Fit(context.Background(), pairs(20), random.New(1))
	if err != nil {
		log.Fatal(err)
	}
	features, err := model.Encode(context.Background(), pairs(5))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(features.Dims())
	// Output: 5 2
}

// pairs returns a binary view x, and a view y of large numbers that goes with it.
func pairs(rows int) *dataset.Data {
	x, y, r := mat.NewDense(rows, 3, nil), mat.NewDense(rows, 2, nil), random.New(2).Rand()
	for i := range rows {
		bit := float64(r.IntN(2))
		x.SetRow(i, []float64{bit, 1 - bit, float64(r.IntN(2))})
		y.SetRow(i, []float64{100 + 50*bit + r.NormFloat64(), 20 * r.NormFloat64()})
	}
	return dataset.Of(x, y).Named("x", "y")
}

const twoBranches = `
precision: float64
data: {views: [{name: x}, {name: y}]}
model:
  type: stack
  layers:
    - {name: a, views: [x], model: {type: efh, hidden: 4}, train: {epochs: 50, batch: 8, monitor: {patience: 0}}}
    - {name: b, views: [y], model: {type: pca, hidden: 2}}
    - {name: top, views: [{name: a, unit: gaussian}, b], model: {type: dwh, hidden: 3}, train: {epochs: 7, batch: 16}}
`

func prepare(t *testing.T, sets ...string) (*modeltest.Run, error) {
	return modeltest.Job{Config: twoBranches, Sets: sets, Data: pairs(40)}.Prepare(t)
}

func encode(t *testing.T, m models.Model, views ...any) mat.Matrix {
	return modeltest.Must(m.Encode(t.Context(), dataset.Of(views...)))
}

func TestTheFeaturesAreThoseOfTheLayersInTurn(t *testing.T) {
	fitted := modeltest.Must(prepare(t)).End().(*stack.Model)
	m, data := modeltest.Reloaded(t, fitted), pairs(40)
	a := dataset.View{Name: "a", Rows: encode(t, m.Layer("a"), data.Views[0])}
	b := dataset.View{Name: "b", Rows: mat.DenseCopyOf(encode(t, m.Layer("b"), data.Views[1]))}
	means, variances := b.Moments() // The components are far too large for Gaussian units.
	b.Rows.(*mat.Dense).Apply(func(_, j int, x float64) float64 { return (x - means[j]) / math.Sqrt(variances[j]) }, b.Rows)
	if !mat.EqualApprox(encode(t, m, data.Views[1], data.Views[0]), encode(t, m.Layer("top"), a, b), 1e-12) {
		t.Error("the features are not the top layer's of the others'")
	}
	if !mat.Equal(encode(t, m, data.Views[0]), encode(t, m.Layer("top"), a)) {
		t.Error("a view that is left out is not inferred by the top layer")
	}
	gap := dense.From(data.Views[1].Rows).Clone()
	gap.SetRow(0, []float64{math.NaN(), math.NaN()})
	if got, want := mat.Row(nil, 0, encode(t, m, data.Views[0].Rows, gap)), mat.Row(nil, 0, encode(t, m, data.Views[0])); fmt.Sprintf("%.9f", got) != fmt.Sprintf("%.9f", want) {
		t.Errorf("a row without y has the features %v, want %v", got, want)
	}
	top := m.Layer("top").About().Kind.Part.(*harmonium.Options)
	if top.Views["a"].Unit.Name != "gaussian" || top.Precision != "float64" || fitted.Training.Metrics["layer.a.best_epoch"] == 0 {
		t.Errorf("a layer's options were lost: %+v, %v", top, fitted.Training.Metrics)
	}
}

func TestFullPCAsReconstructExactly(t *testing.T) {
	m := modeltest.Must(prepare(t, "model.layers=[{name: a, views: [{name: y, standardize: true}], model: {type: pca, hidden: 2}}, {name: b, model: {type: pca, hidden: 2}}]")).End().(*stack.Model)
	data := pairs(10)
	if y := modeltest.Must(m.Reconstruct(t.Context(), data, "y")); !mat.EqualApprox(y.Rows, data.Views[1].Rows, 1e-9) {
		t.Errorf("got %v", y.Rows)
	}
	_, err := m.Reconstruct(t.Context(), data, "x")
	modeltest.Mentions(t, err, "no layer reads the view x")
	modeltest.Mentions(t, m.Training.Warnings, "No layer reads the view x")
}

func TestResumingWithinAndBetweenLayersGivesTheSameBits(t *testing.T) {
	digest := func(m models.Model) string {
		return fmt.Sprint(encode(t, m, pairs(9).Views[0], pairs(9).Views[1]), m.About().Training)
	}
	run := modeltest.Must(prepare(t))
	want := digest(modeltest.Must(prepare(t)).End())
	for _, steps := range []int{37, 63, 50, 90} {
		run.Steps(steps)
		run = run.HandOver(modeltest.Must(prepare(t)))
	}
	if got := digest(run.End()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestTheCompletedOptionsRepeatTheFit(t *testing.T) {
	first := modeltest.Must(prepare(t)).End()
	again := modeltest.Must(models.Fit(t.Context(), first.About().Kind, pairs(40), random.New(1)))
	if y := pairs(9).Views[1]; !mat.Equal(encode(t, first, y), encode(t, again, y)) {
		t.Error("the features differ")
	}
}

func TestAnUpperLayerIsRefusedBeforeAnyIsTrained(t *testing.T) {
	for set, want := range map[string]string{
		"model.layers=null":                 "needs model.layers",
		"model.layers.top.views=[a, bb]":    `"bb" is neither a view nor an earlier layer`,
		"model.layers.top.views=[a]":        "no later layer reads b",
		"model.layers.top.views=[a, b, a]":  "reads a twice",
		"model.layers.b.name=x":             "already names",
		"model.layers.top.model.features=q": "unknown name q",
		"model.layers.top.model={type: loss, loss: 'sum(a @ W, 1)', parameters: [{name: W, shape: [3, 1]}]}": "×4 and 3×1",
	} {
		_, err := prepare(t, set)
		if modeltest.Mentions(t, err, want); !errors.Is(err, models.ErrInput) {
			t.Errorf("%s: %v is no input error", set, err)
		}
	}
}

func TestAFailureNamesItsLayerAndLeavesNoModel(t *testing.T) {
	run := modeltest.Must(prepare(t, "model.layers.top.train.optimizer={type: momentum, rate: 1e9}"))
	modeltest.Mentions(t, run.Run(t.Context()), "in the layer top", "diverged")
	_, err := run.Finish(t.Context())
	modeltest.Mentions(t, err, "2 of the stack's 3 layers")
	modeltest.Must(0, run.Checkpoint(filepath.Join(t.TempDir(), "checkpoint.npz")))
}

func TestEachLayerChecksItself(t *testing.T) {
	run := modeltest.Must(prepare(t, "model.layers=[{name: a, model: {type: pca, hidden: 3}}, {name: b, model: {type: loss, loss: 'sum((a @ W)^2, 1)', parameters: [{name: W, shape: [a, 1]}]}}]"))
	report := modeltest.Must(run.Trainer().(checkup.Checker).Check(t.Context()))
	modeltest.Mentions(t, report.Items, "a: pca on x, y", "W: 3 × 1", "the loss: within")
}
