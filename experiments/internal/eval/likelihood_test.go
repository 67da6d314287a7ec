package eval

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/harmonium"
	"github.com/harmonium/harmonium/random"
)

// energyInput returns a small trained harmonium, with the fixture's rows as two views and their labels as a third.
func energyInput(t *testing.T, edit func(*harmonium.Options)) *evaluate.Input {
	in := readFixture(t).input()
	for _, rows := range []*evaluate.Rows{&in.Train, &in.Test} {
		x := dense.From(rows.Features)
		rows.Views = dataset.Of(x.SliceColumns(0, 4), x.SliceColumns(4, x.Cols)).Named("a", "b").Views
	}
	options := harmonium.DWH(6)
	options.Epochs, options.LabelView = new(100), "class"
	edit(options)
	var err error
	if in.Model, err = options.Fit(t.Context(), in.Train.Data, random.New(1)); err != nil {
		t.Fatal(err)
	}
	return in
}

func TestEvaluatorsReportWhatTheModelGives(t *testing.T) {
	in := energyInput(t, func(*harmonium.Options) {})
	dense.From(in.Test.Views[0].Rows).Set(0, 0, math.NaN())
	in.Validation = in.Train
	found := run(t, in, spec[*loglik]("loglik", "", nil), spec[*reconstruction]("reconstruction", "", nil), spec[*freeEnergy]("free-energy", "", nil),
		spec("loglik", "ais", func(e *loglik) { e.Method, e.Steps = "ais", 300 }), spec("predict", "", func(e *prediction) { e.Target = "b" }))

	m := in.Model.(*harmonium.Model)
	train, _ := m.LogLikelihood(t.Context(), in.Train.Data, nil, nil)
	test, _ := m.LogLikelihood(t.Context(), in.Test.Data, nil, nil)
	squares, _ := m.ReconstructionError(t.Context(), in.Test.Data)
	var miss mat.Dense
	guess, _ := m.Predict(t.Context(), in.Test.Data, "b")
	miss.Sub(guess, in.Test.Views[1].Rows)
	wantMetrics(t, found, map[string]float64{
		"loglik.train": train.Mean, "loglik.test": test.Mean, "validation.loglik.test": train.Mean, "loglik.exact": 1, "ais.exact": 0,
		"validation.ais.test": found.Metrics["ais.train"], "reconstruction.test": squares,
		"predict.squared_error": math.Pow(mat.Norm(&miss, 2), 2) / float64(len(miss.RawMatrix().Data)),
	})
	if got := found.Metrics; !(got["ais.test.low"] < got["ais.test"] && got["ais.test"] < got["ais.test.high"]) || got["free-energy"] < 0.5 {
		t.Errorf("got %v", got)
	}
	if !strings.Contains(strings.Join(found.Warnings, " "), "leaves out 1 of the") {
		t.Errorf("got the warnings %q", found.Warnings)
	}
}

func TestWhatAnEnergyCannotDoIsRefusedBeforeTraining(t *testing.T) {
	for _, c := range []struct {
		spec      Spec
		edit      func(*harmonium.Options)
		key, want string
	}{
		{spec[*loglik]("loglik", "", nil), func(o *harmonium.Options) { o.HiddenUnit.Name, o.HiddenUnit.Part = "poisson", nil }, "0", "not normalisable"},
		{spec("loglik", "", func(e *loglik) { e.Method = "exact" }), func(o *harmonium.Options) { o.Hidden = 30 }, "0.method", "2^30 states"},
		{spec("predict", "", func(e *prediction) { e.Target = "z" }), func(*harmonium.Options) {}, "0.target", "the views are a, b"},
		{spec[*freeEnergy]("free-energy", "", nil), func(o *harmonium.Options) { o.LabelView = "" }, "0", "model.label_view"},
	} {
		in := energyInput(t, func(o *harmonium.Options) { o.Epochs = new(0); c.edit(o) })
		if err := Check(t.Context(), []Spec{c.spec}, in); fault.Key(err) != c.key || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q at %s, got %v at %s", c.want, c.key, err, fault.Key(err))
		}
	}
}

func TestALikelihoodComesWithItsErrorAndItsBaseline(t *testing.T) {
	in := energyInput(t, func(o *harmonium.Options) { o.LabelView = "" })
	dense.From(in.Test.Views[0].Rows).Set(0, 0, math.NaN()) // The baseline too must leave this row out.
	found := run(t, in, spec("loglik", "", func(e *loglik) { e.Method, e.Steps, e.Reverse = "ais", 300, true }))

	train := dense.Join(dense.From(in.Train.Views[0].Rows), dense.From(in.Train.Views[1].Rows))
	test := dense.Join(dense.From(in.Test.Views[0].Rows), dense.From(in.Test.Views[1].Rows))
	independent := 0.0
	for j := range train.Cols {
		mean, sd := stat.PopMeanStdDev(mat.Col(nil, j, train), nil)
		for _, x := range mat.Col(nil, j, test)[1:] {
			independent += distuv.Normal{Mu: mean, Sigma: sd}.LogProb(x) / float64(test.Rows-1)
		}
	}
	exact, _ := in.Model.(*harmonium.Model).LogLikelihood(t.Context(), in.Test.Data, nil, nil)
	for name, want := range map[string][2]float64{"independent": {independent, 1e-4}, "se": {exact.Error, 1e-9}, "reverse": {exact.Mean, 0.2}} {
		if got := found.Metrics["loglik.test."+name]; !(math.Abs(got-want[0]) < want[1]) {
			t.Errorf("loglik.test.%s is %v, want %v", name, got, want[0])
		}
	}
	if _, ok := found.Metrics["loglik.train.reverse"]; ok || !strings.Contains(strings.Join(found.Summary, " "), "; reverse AIS gives -") {
		t.Errorf("got %v and %q", found.Metrics, found.Summary)
	}
}
