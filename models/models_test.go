package models_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/harmonium"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/models/linear"
	"github.com/harmonium/harmonium/models/loss"
	"github.com/harmonium/harmonium/models/sparsecoding"
	"github.com/harmonium/harmonium/models/stack"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// A hook sees every step. This one prints the history, and could as well save a checkpoint or end training.
func ExampleWithHook() {
	options := harmonium.DWH(2)
	options.Epochs = new(2)
	hook := models.WithHook(func(t *models.Training) error {
		p := t.Progress()
		fmt.Println("step", p.Step, "of", p.Steps, p.History.Columns)
		return nil
	})
	if _, err := options.Fit(context.Background(), dataset.Of(mat.NewDense(2, 2, []float64{0, 1, 1, 0})), random.New(1), hook); err != nil {
		log.Fatal(err)
	}
	// Output:
	// step 1 of 2 [epoch step reconstruction_error free_energy]
	// step 2 of 2 [epoch step reconstruction_error free_energy]
}

// twoViews returns the views a and b, which have named columns and share a factor.
func twoViews(rows int) *dataset.Data {
	a, b, r := mat.NewDense(rows, 3, nil), mat.NewDense(rows, 2, nil), random.New(5).Rand()
	for i := range rows {
		factor := float64(r.IntN(2))
		a.SetRow(i, []float64{factor + r.NormFloat64(), 2*factor + r.NormFloat64(), r.NormFloat64()})
		b.SetRow(i, []float64{factor, float64(r.IntN(2))})
	}
	return dataset.Of(dataset.View{Name: "a", Rows: a, Columns: []string{"p", "q", "r"}}, dataset.View{Name: "b", Rows: b, Columns: []string{"s", "t"}})
}

// reversed returns the same data with the views, and each one's columns, in the opposite order.
func reversed(data *dataset.Data) *dataset.Data {
	out := new(dataset.Data)
	for _, view := range slices.Backward(data.Views) {
		var order []int
		for j := range slices.Backward(view.Columns) {
			order = append(order, j)
		}
		view.Rows, view.Columns = dense.From(view.Rows).TakeColumns(order), slices.Clone(view.Columns)
		slices.Reverse(view.Columns)
		out.Views = append(out.Views, view)
	}
	return out
}

// quick returns a registered kind with options that make it train in a moment.
func quick(name string) registry.Choice[models.Kind] {
	kind := models.Kinds.Default(name)
	switch o := kind.Part.(type) {
	case *harmonium.Options:
		o.Hidden, o.Epochs, o.Batch, o.Specific = 4, new(3), 16, 0.25
		o.Energy, o.Parameters = "-sum((a @ W) * h, 1) - sum(b * c, 1)", []layers.Declaration{{Name: "W", Shape: []string{"a", "hidden"}}, {Name: "c", Shape: []string{"1", "b"}}}
		if tempering, ok := o.Solver.Part.(*optim.TrajectoryTempering); ok {
			tempering.K, tempering.Reservoir, tempering.Start, o.Penalties = 1, 50, 0.3, []objectives.Term{}
		}
	case *loss.Options:
		o.Hidden, o.Epochs, o.Batch, o.Average = 2, new(3), 16, 0.5
		o.Loss, o.Features, o.Parameters = "sum((b - (a + normal(a)) @ W)^2, 1)", "sum(b * (a @ W), 1)", []layers.Declaration{{Name: "W", Shape: []string{"a", "b"}}}
	case *sparsecoding.Options:
		o.Hidden, o.Epochs, o.Batch = 4, 3, 16
	case *linear.Options:
		o.Hidden, o.Epochs = 2, 9
	case *stack.Options:
		o.Layers = []stack.Layer{{Name: "low", Model: quick("dwh")}, {Name: "top", Model: quick("sparse-coding")}}
	}
	return kind
}

func features(t *testing.T, m models.Model, data *dataset.Data) mat.Matrix {
	return modeltest.Must(m.Encode(t.Context(), data))
}

var errEnough = errors.New("enough")

// Every kind keeps the contract.
func TestEveryKind(t *testing.T) {
	data := twoViews(40)
	for _, name := range models.Kinds.Names() {
		t.Run(name, func(t *testing.T) {
			kind := quick(name)
			before := options.Root(&kind).Flow()
			m := modeltest.Must(models.Fit(t.Context(), kind, data, random.New(1)))
			want := features(t, m, data)
			if after := options.Root(&kind).Flow(); after != before {
				t.Errorf("fitting changed the caller's options to %s", after)
			}
			if !mat.Equal(features(t, modeltest.Reloaded(t, m), reversed(data)), want) {
				t.Error("the saved model gives other features, or does not match views and columns by name")
			}

			path := filepath.Join(t.TempDir(), "checkpoint.npz")
			interrupt := models.WithHook(func(training *models.Training) error {
				if p := training.Progress(); p.Step >= p.Steps/2 {
					return errors.Join(errEnough, training.Checkpoint(path))
				}
				return nil
			})
			if _, err := models.Fit(t.Context(), kind, data, random.New(1), interrupt); !errors.Is(err, errEnough) {
				t.Fatal(err)
			}
			resumed := modeltest.Must(models.Fit(t.Context(), kind, data, random.New(1), models.FromCheckpoint(path)))
			if !mat.Equal(features(t, resumed, data), want) {
				t.Error("the resumed run ends elsewhere")
			}
		})
	}
}

func TestStartingValuesAreMatchedByName(t *testing.T) {
	data := twoViews(40)
	for _, name := range []string{"sa-mvh", "mvh", "energy", "loss", "sparse-coding", "sparse-filtering"} {
		first, path := modeltest.Must(models.Fit(t.Context(), quick(name), data, random.New(1))), filepath.Join(t.TempDir(), "first.npz")
		modeltest.Must(0, models.Save(path, first))
		kind := quick(name)
		switch o := kind.Part.(type) {
		case *harmonium.Options:
			o.InitFrom, o.Epochs = path, new(0)
		case *loss.Options:
			o.InitFrom, o.Epochs = path, new(0)
		case *sparsecoding.Options:
			o.InitFrom, o.Epochs = path, 0
		case *linear.Options:
			o.InitFrom, o.Epochs = path, 0
		}
		second := modeltest.Must(models.Fit(t.Context(), kind, reversed(data), random.New(2)))
		if !mat.EqualApprox(features(t, second, data), features(t, first, data), 1e-5) {
			t.Errorf("%s: the order of the views and columns changed the model", name)
		}
		renamed := reversed(data)
		renamed.Views[1].Columns[1] = "other"
		_, err := models.Fit(t.Context(), kind, renamed, random.New(2))
		modeltest.Mentions(t, err, "model.init_from", `lacks "other"`)
	}
}

func TestACheckpointOfAnotherJobIsRefused(t *testing.T) {
	data, path := twoViews(40), filepath.Join(t.TempDir(), "checkpoint.npz")
	modeltest.Must(0, modeltest.Must(models.Prepare(quick("dwh"), data, random.New(1))).Checkpoint(path))
	longer, other := quick("dwh"), twoViews(40)
	longer.Part.(*harmonium.Options).Epochs = new(4)
	other.Views[0].Rows.(*mat.Dense).Set(3, 1, 0.5)
	refusal := func(kind registry.Choice[models.Kind], data *dataset.Data, seed uint64) error {
		_, err := models.Fit(t.Context(), kind, data, random.New(seed), models.FromCheckpoint(path))
		return err
	}
	modeltest.Mentions(t, refusal(longer, data, 1), "train.epochs was 3, and is now 4")
	modeltest.Mentions(t, refusal(quick("dwh"), other, 1), "the data have changed")
	modeltest.Mentions(t, refusal(quick("dwh"), data, 2), "the seed has changed")
}

func TestOptionsFromGoAreCompletedOrRefused(t *testing.T) {
	data := twoViews(20)
	fit := func(edit func(o *harmonium.Options)) (*harmonium.Model, error) {
		o := harmonium.SAMVH(3)
		o.Epochs = new(2)
		edit(o)
		return o.Fit(t.Context(), data, random.New(1))
	}
	want := features(t, modeltest.Must(fit(func(*harmonium.Options) {})), data)
	zeroed := modeltest.Must(fit(func(o *harmonium.Options) {
		o.Precision, o.Features, o.Batch, o.StartSD, o.Missing, o.Convergence = "", "", 0, 0, harmonium.Missing{}, harmonium.Convergence{}
		o.HiddenUnit, o.Optimizer.Part = registry.Choice[layers.Family]{}, nil
		o.Solver = registry.Choice[optim.Solver]{Part: &optim.CD{}}
	}))
	if !mat.Equal(features(t, modeltest.Reloaded(t, zeroed), data), want) {
		t.Error("options left at zero did not get their defaults")
	}
	for want, edit := range map[string]func(o *harmonium.Options){
		"model.hidden: -1 is out of range":     func(o *harmonium.Options) { o.Hidden = -1 },
		"train.epochs: -1 is out of range":     func(o *harmonium.Options) { o.Epochs = new(-1) },
		`precision: "half" is not allowed`:     func(o *harmonium.Options) { o.Precision = "half" },
		`train.solver.visible: "means" is not`: func(o *harmonium.Options) { o.Solver.Part = &optim.CD{Visible: "means"} },
		"train.optimizer.rate: -1 is out of":   func(o *harmonium.Options) { o.Optimizer.Part = optim.NewMomentum(-1, 0) },
		"model.switch_start: NaN":              func(o *harmonium.Options) { o.SwitchStart = math.NaN() },
		"model.penalties.0":                    func(o *harmonium.Options) { o.Penalties = []objectives.Term{{Of: "s"}} },
		`unknown unit "gausian"`:               func(o *harmonium.Options) { o.HiddenUnit = registry.Choice[layers.Family]{Name: "gausian"} },
		`options for a view "c"`:               func(o *harmonium.Options) { o.Views = map[string]*harmonium.View{"c": {}} },
		"no registered kind":                   func(o *harmonium.Options) { *o = harmonium.Options{} },
	} {
		_, err := fit(edit)
		if modeltest.Mentions(t, err, want); !errors.Is(err, models.ErrInput) {
			t.Errorf("%v is no input error", err)
		}
	}
}

func TestAStoredModelOwesNothingToThePresetsOrDefaults(t *testing.T) {
	data := twoViews(40)
	m := modeltest.Must(models.Fit(t.Context(), quick("dwh"), data, random.New(1))).(*harmonium.Model)
	a := store.New()
	modeltest.Must(0, (*models.Archive)(a).PutModel(m))
	// This is the file of a release whose preset had the opposite sign for h, and which had no option center.
	a.PutText("energy.formula", strings.ReplaceAll(modeltest.Must(a.Text("energy.formula")), "h,", "(1 - h),"))
	a.PutText("meta.config", strings.Replace(modeltest.Must(a.Text("meta.config")), "  center: true\n", "", 1))
	old := modeltest.Must((*models.Archive)(a).Model())
	var sum mat.Dense
	sum.Add(features(t, old, data), features(t, m, data))
	if math.Abs(mat.Min(&sum)-1) > 1e-6 || math.Abs(mat.Max(&sum)-1) > 1e-6 {
		t.Error("the stored formula was not the one used")
	}
	if old.About().Kind.Part.(*harmonium.Options).Center {
		t.Error("a key that the file lacks took today's default")
	}
}

// A deep Boltzmann machine's top layer is a view that is missing from every row.
func TestATwoLayerMachineTrainsThroughTheSameLoop(t *testing.T) {
	pairs := mat.NewDense(200, 6, nil)
	noise := random.New(1).Rand()
	pairs.Apply(func(i, _ int, _ float64) float64 { return float64((i + noise.IntN(10)/9) % 2) }, pairs)
	data := dataset.Of(pairs, dense.Missing(200, 2)).Named("x", "g")
	declare := func(name, rows, columns string) layers.Declaration {
		return layers.Declaration{Name: name, Shape: []string{rows, columns}, SD: new(0.3)}
	}
	o := harmonium.Energy(3, "-sum((x @ W + g @ V + c) * h, 1) - sum(b * x, 1)", declare("W", "x", "hidden"), declare("V", "g", "hidden"), declare("b", "1", "x"), declare("c", "1", "hidden"))
	o.Epochs, o.Solver.Part = new(500), &optim.CD{K: 5, Persistent: true}
	m := modeltest.Reloaded(t, modeltest.Must(o.Fit(t.Context(), data, random.New(1))))
	likelihood := modeltest.Must(m.LogLikelihood(t.Context(), dataset.Of(pairs).Named("x"), nil, nil))
	if independent := -6 * math.Ln2; !likelihood.Exact || likelihood.Mean < independent+0.5 {
		t.Errorf("got %.3f nats, against %.3f for independent units", likelihood.Mean, independent)
	}
}
