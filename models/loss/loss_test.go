package loss_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/models/loss"
	"github.com/harmonium/harmonium/random"
)

func Example() {
	x, y := mat.NewDense(3, 1, []float64{1, 2, 3}), mat.NewDense(3, 1, []float64{2, 4, 6})
	options := loss.New("sum((y - x @ W)^2, 1)", "x @ W", layers.Declaration{Name: "W", Shape: []string{"x", "y"}})
	options.Epochs = new(5000)
	model, err := options.Fit(context.Background(), dataset.Of(x, y).Named("x", "y"), random.New(1))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", model.Parameters()["W"].At(0, 0))
	// Output: 2.00
}

const regression = `
precision: float64
data: {views: [{name: x}, {name: y}]}
model:
  type: loss
  parameters: [{name: W, shape: [x, y]}]
  loss: sum((y - x @ W)^2, 1)
  features: x @ W
train: {epochs: 3, batch: 16, optimizer: {type: momentum, rate: 0.05, momentum: 0.5}}
`

// pairs returns rows of x (3 columns) and y (2), whose class is the sign of x's first column.
func pairs(rows int) (x, y *mat.Dense, data *dataset.Data) {
	x, y = mat.NewDense(rows, 3, nil), mat.NewDense(rows, 2, nil)
	data = dataset.Of(x, y).Named("x", "y")
	data.Classes = []string{"below", "above"}
	r := random.New(3).Rand()
	for i := range rows {
		x.SetRow(i, []float64{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()})
		y.SetRow(i, []float64{x.At(i, 0) - x.At(i, 2) + r.NormFloat64(), 2 * x.At(i, 1)})
		data.Labels = append(data.Labels, int(math.Copysign(0.5, x.At(i, 0))+0.5))
	}
	return x, y, data
}

func prepare(t *testing.T, data *dataset.Data, sets ...string) (*modeltest.Run, error) {
	return modeltest.Job{Config: regression, Sets: sets, Data: data}.Prepare(t)
}

func fit(t *testing.T, data *dataset.Data, sets ...string) *loss.Model {
	return modeltest.Must(prepare(t, data, sets...)).End().(*loss.Model)
}

// Noise of variance λ on the inputs, and a penalty of weight λ, both give ridge regression.
func TestRidgeRegressionHasItsClosedForm(t *testing.T) {
	const rows, lambda = 50, 0.25
	x, y, data := pairs(rows)
	var gram, cross, want mat.Dense
	gram.Mul(x.T(), x)
	gram.Add(&gram, mat.NewDiagDense(3, slices.Repeat([]float64{rows * lambda}, 3)))
	cross.Mul(x.T(), y)
	modeltest.Must(0, want.Solve(&gram, &cross))
	for tolerance, sets := range map[float64][]string{
		1e-8: {"train.epochs=300", "model.penalties=[{type: l2, of: W, weight: 0.25}]"},
		0.02: {"train.epochs=1500", "train.average=0.5", "model.loss=sum((y - (x + 0.5 * normal(x)) @ W)^2, 1)"},
	} {
		m := fit(t, data, append(sets, "train.batch=50")...)
		if got := m.Parameters()["W"]; !mat.EqualApprox(got, &want, tolerance) {
			t.Errorf("%v: got %v, want %v", sets, got, want)
		}
	}
}

func TestLossesAndFeaturesAreThoseOfEachRow(t *testing.T) {
	x, y, data := pairs(300)
	m := modeltest.Reloaded(t, fit(t, data, "model.loss=sum((y - x @ W)^2, 1) * (1 + progress)"))
	var fitted, miss mat.Dense
	fitted.Mul(x, m.Parameters()["W"])
	miss.Sub(y, &fitted)
	for i, got := range modeltest.Must(m.Loss(t.Context(), data, random.New(1))) {
		if want := 2 * floats.Dot(miss.RawRowView(i), miss.RawRowView(i)); math.Abs(got-want) > 1e-10 {
			t.Fatalf("row %d has the loss %g, want %g", i, got, want)
		}
	}
	onlyX := dataset.Of(x).Named("x")
	if !mat.EqualApprox(modeltest.Must(m.Encode(t.Context(), onlyX)), &fitted, 1e-12) {
		t.Error("the features are not x @ W")
	}
	_, err := m.Loss(t.Context(), onlyX, random.New(1))
	modeltest.Mentions(t, err, "the view y was not given")
}

func TestTheEnginesAgreeUnderNoiseAndConstraints(t *testing.T) {
	_, _, data := pairs(40)
	sets := []string{"model.loss=sum((y - tanh(x * uniform(x)) @ W)^2, 1)", "model.constraints=[{type: max-norm, of: W, norm: 0.5}]"}
	fast, tape := fit(t, data, sets...).Parameters()["W"], fit(t, data, append(sets, "train.engine=tape")...).Parameters()["W"]
	if norm := mat.Norm(fast.ColView(1), 2); !mat.EqualApprox(fast, tape, 1e-10) || math.Abs(norm-0.5) > 1e-10 {
		t.Errorf("got %v and %v", fast, tape)
	}
}

// If each use of a definition had noise of its own, these terms would not cancel.
func TestADefinitionIsOneDrawForTheLossAndThePenalties(t *testing.T) {
	_, _, data := pairs(40)
	m := fit(t, data, "model.define=[{name: again, formula: z}, {name: z, formula: normal(y) * (x @ W)}]",
		"model.loss=sum((y - x @ W)^2 + z, 1)", `model.penalties=[{formula: "-sum(again, 1)"}]`)
	if !mat.EqualApprox(m.Parameters()["W"], fit(t, data).Parameters()["W"], 1e-10) {
		t.Error("the draws differ")
	}
}

func TestLabelsAsAViewAndTheMonitor(t *testing.T) {
	_, _, data := pairs(60)
	_, _, validation := pairs(160)
	validation.Classes = []string{"above", "below"} // The classes are matched by name.
	for i, label := range validation.Labels {
		if validation.Labels[i] = label; i%4 != 0 { // A quarter are wrong, so sureness soon costs more than it gains.
			validation.Labels[i] = 1 - label
		}
	}
	o := loss.New("logsumexp(x @ W, 1) - sum(class * (x @ W), 1)", "softmax(x @ W)", layers.Declaration{Name: "W", Shape: []string{"x", "class"}})
	o.LabelView = "class"
	m := modeltest.Must(o.Fit(t.Context(), data, random.New(1), models.WithValidation(validation), models.WithMonitor(&models.Monitor{Patience: 20})))
	metrics := m.Training.Metrics
	got := stat.Mean(modeltest.Must(modeltest.Reloaded(t, m).Loss(t.Context(), validation, random.New(1))), nil)
	if math.Abs(got-metrics["monitor.loss"]) > 1e-6 || got > 0.65 || metrics["best_epoch"] >= metrics["epochs"] {
		t.Errorf("the validation rows have the loss %g; the metrics are %v", got, metrics)
	}
	validation.Labels = nil
	_, err := m.Loss(t.Context(), validation, random.New(1))
	modeltest.Mentions(t, err, "without labels")
}

func TestWhatCannotBeRightIsRefusedBeforeTraining(t *testing.T) {
	x, _, data := pairs(40)
	for set, want := range map[string]string{
		"model.loss=null":                                 "needs model.loss",
		"model.loss=sum((y - x @ W)^2)":                   "belongs in model.penalties",
		"model.loss=(y - x @ W)^2":                        "is rows × 2",
		"model.loss=sum((y - mean(x, 0) @ W)^2, 1)":       "`mean(x, 0)`",
		"model.loss=sum(normal(x) @ W, 1)":                "reads the values of no view",
		"model.loss=sum(log(x @ W), 1)":                   "`log(x @ W)`",
		"model.define=[{name: a, formula: 'a + x'}]":      "a → a",
		"model.features=(x + normal(x)) @ W":              "draws noise",
		"model.features=x - mean(x, 0)":                   "mixed by",
		"model.features=W":                                "must read a view",
		"model.features=class":                            "would read the labels",
		"model.penalties=[{formula: 'sum(x * eye(16))'}]": "cannot multiply",
	} {
		_, err := prepare(t, data, "model.label_view=class", set)
		if modeltest.Mentions(t, err, want); !errors.Is(err, models.ErrInput) {
			t.Errorf("%s: %v is no input error", set, err)
		}
	}
	data.Labels[2] = dataset.NoLabel
	_, err := prepare(t, data, "model.label_view=class")
	modeltest.Mentions(t, err, "row 3 has no label")
	x.Set(4, 1, math.NaN())
	_, err = prepare(t, data)
	modeltest.Mentions(t, err, "row 5, column 2", "fill")
}

func TestDivergenceNamesTheTermAndKeepsTheLastGoodModel(t *testing.T) {
	_, _, data := pairs(40)
	r := modeltest.Must(prepare(t, data, "model.loss=sum(x @ W, 1) * 0.1 + sqrt(0.5 - progress) * sum(x @ W, 1)"))
	modeltest.Mentions(t, r.Run(t.Context()), "diverged at step 6", "`sqrt(0.5 - progress)`")
	if W := modeltest.Must(r.Finish(t.Context())).(*loss.Model).Parameters()["W"]; math.IsNaN(mat.Sum(W)) {
		t.Error("the parameters that were kept are not finite")
	}
}

func TestCheckComparesGradientsAndNotesWhatIsUnused(t *testing.T) {
	_, _, data := pairs(40)
	r := modeltest.Must(prepare(t, data, "model.features=null", "model.parameters.1={name: idle, shape: [1, 1]}",
		"model.loss=sum((y - sin(x + normal(x)) @ W)^2, 1)", `model.penalties=[{formula: "sum(W * stop(W))"}]`))
	report := modeltest.Must(r.Trainer().(checkup.Checker).Check(t.Context()))
	modeltest.Mentions(t, report.Items, "the features: 16 × 1", "the loss: within", "penalty 0, sum(W * stop(W)): not compared", "does not depend on idle")
}
