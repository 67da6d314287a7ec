package eval

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/linear"
	"github.com/harmonium/harmonium/random"
)

// With scikit-learn's predictions as the test labels, accuracy is the share of rows on which we agree.
func TestClassifiersAgreeWithScikitLearn(t *testing.T) {
	f := readFixture(t)
	shrunk := func(by ...float64) Spec { return spec("gda", "x", func(e *GDA) { e.Shrinkage = by }) }
	machine := func(kernel string, c float64, gamma []float64, degree ...int) Spec {
		return spec("svm", "x", func(e *SVM) { e.Kernel, e.C, e.Gamma, e.Degree = kernel, []float64{c}, gamma, degree })
	}
	for name, s := range map[string]Spec{
		"knn":        spec("knn", "x", func(e *KNN) { e.K = []int{4} }),
		"linear":     machine("linear", 0.5, nil),
		"polynomial": machine("polynomial", 2, []float64{0.05}, 3),
		"gaussian":   machine("gaussian", 3, []float64{0.04}),
		"gda":        shrunk(0.2), "gda-unshrunk": shrunk(0), "gda-ledoit-wolf": shrunk(),
		"gda-few": shrunk(0.2), "gda-few-ledoit-wolf": shrunk(),
	} {
		in := f.input()
		if strings.Contains(name, "few") { // fewer rows than columns
			in.Train = f.rows(0, 10)
		}
		in.Test.Labels = nil
		for _, digit := range f.Predictions[name] {
			in.Test.Labels = append(in.Test.Labels, int(digit-'0'))
		}
		agreed := slices.Collect(maps.Values(run(t, in, s).Metrics))
		if len(agreed) != 1 || agreed[0] < 0.9975 {
			t.Errorf("%s: agreement %v", name, agreed)
		}
	}
}

func tunedClassifiers() []Spec {
	return []Spec{
		spec[*KNN]("knn", "", nil), spec[*SVM]("svm", "", nil),
		spec("svm", "rbf", func(e *SVM) { e.Kernel, e.TuningRows = "gaussian", 100 }),
		spec("gda", "", func(e *GDA) { e.Shrinkage = []float64{1, 0.1} }),
	}
}

func TestDefaultsIgnoreScaleOriginAndThreads(t *testing.T) {
	defer kernel.SetThreads(kernel.Threads())
	f := readFixture(t)
	kernel.SetThreads(1)
	plain := run(t, f.input(), tunedClassifiers()...)
	if gain := plain.Metrics["gda"] - run(t, f.input(), spec("gda", "", func(e *GDA) { e.Shrinkage = []float64{1} })).Metrics["gda"]; gain < 0.03 {
		t.Errorf("cross-validation gained %g over the worse shrinkage", gain)
	}
	kernel.SetThreads(3)
	wantMetrics(t, run(t, f.input(), tunedClassifiers()...), plain.Metrics)
	kernel.Affine(f.X, f.X, 1.0/1024, 1e5)
	for name, accuracy := range run(t, f.input(), tunedClassifiers()...).Metrics {
		if math.Abs(accuracy-plain.Metrics[name]) > 0.006 || accuracy < 0.5 {
			t.Errorf("%s: %g when moved, and %g as it was", name, accuracy, plain.Metrics[name])
		}
	}
}

func TestConstantFeaturesGiveTheLargestClass(t *testing.T) {
	f := readFixture(t)
	clear(f.X)
	share := float64(classSizes(f.Labels[f.Train:])[0]) / float64(len(f.Labels)-f.Train)
	wantMetrics(t, run(t, f.input(), tunedClassifiers()[1:]...), map[string]float64{"svm": share, "rbf": share, "gda": share})
}

func TestValidationRowsAreScoredApart(t *testing.T) {
	f := readFixture(t)
	in := f.input()
	in.Validation, in.Test = f.rows(f.Train, 300), f.rows(300, len(f.Labels))
	both := run(t, in, tunedClassifiers()...)
	in.Test, in.Validation = in.Validation, evaluate.Rows{}
	for name, accuracy := range run(t, in, tunedClassifiers()...).Metrics {
		wantMetrics(t, both, map[string]float64{"validation." + name: accuracy})
	}
	if len(both.Metrics) != 8 {
		t.Errorf("metrics: %v", both.Metrics)
	}
}

func TestLabelCurvesShareTheirDraws(t *testing.T) {
	in := readFixture(t).input()
	curve := func(name string, labels ...int) Spec {
		return spec("knn", name, func(e *KNN) { e.K, e.Labels = []int{1, 3}, labels })
	}
	single := spec("svm", "", func(e *SVM) { e.Labels, e.PerClass, e.Draws = []int{1}, true, 2 })
	found := run(t, in, curve("a", 8, 160), curve("b", 40, 8), spec("knn", "", func(e *KNN) { e.K = []int{3} }), single)
	m := found.Metrics
	wantMetrics(t, found, map[string]float64{"b.1.labels.8": m["a.1.labels.8"], "a.3.labels.160": m["knn.3"], "a.3.labels.160.sd": 0})
	if m["a.1.labels.8.sd"] == 0 || m["a.3.labels.8"] >= m["a.3.labels.160"] || m["svm.labels.1"] < 0.15 {
		t.Errorf("metrics: %v", m)
	}
	if last := found.Tables[len(found.Tables)-2]; last.Name != "svm.labels" || last.Rows[0][0] != 4 {
		t.Errorf("one label a class gives %+v", last)
	}
}

func TestConfusionCountsEveryTestRow(t *testing.T) {
	in := readFixture(t).input()
	found := run(t, in, spec[*GDA]("gda", "", nil))
	right := 0
	for class, row := range found.Tables[0].Rows {
		total := 0
		for _, count := range row[1:] {
			total += count.(int)
		}
		if want := classSizes(in.Test.Labels)[class]; total != want {
			t.Errorf("class %v has %d rows, want %d", row[0], total, want)
		}
		right += row[1+class].(int)
	}
	wantMetrics(t, found, map[string]float64{"gda": float64(right) / float64(in.Test.Len())})
}

func TestJoinedBlocksAreScaledByTheTrainingRows(t *testing.T) {
	rows := func(raw, code []float64) evaluate.Rows {
		return evaluate.Rows{Features: dense.Of(2, 1, code), Data: dataset.Of(dense.Of(2, 2, raw))}
	}
	in := &evaluate.Input{Train: rows([]float64{3, 4, 0, 5}, []float64{2, -2}), Test: rows([]float64{10, math.NaN(), 0, 0}, []float64{1, 0}), Stream: random.New(1)}
	out := *in
	if _, err := (&featureShelf{in: in}).supply(t.Context(), Spec{}.on("raw", "model").Features, &out); err != nil {
		t.Fatal(err)
	}
	if got, want := dense.From(out.Test.Features).F64, []float64{2, 0.9, 0.5, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCheckRefusals(t *testing.T) {
	f := readFixture(t)
	knn := spec[*KNN]("knn", "", nil)
	fisher := spec("svm", "", func(e *SVM) { e.Kernel = "fisher" })
	drawn := func(perClass bool, n ...int) []Spec {
		return []Spec{spec("knn", "", func(e *KNN) { e.Labels, e.PerClass = n, perClass })}
	}
	for _, c := range []struct {
		specs     []Spec
		edit      func(*evaluate.Input)
		key, says string
	}{
		{[]Spec{knn, spec[*GDA]("gda", "KNN", nil)}, nil, "1", "two evaluators"},
		{[]Spec{spec[*GDA]("gda", "../x", nil)}, nil, "0.name", "letters"},
		{[]Spec{spec[*GDA]("gda", "validation", nil)}, nil, "0.name", "own metrics"},
		{[]Spec{knn}, func(s *evaluate.Input) { s.Train.Labels = nil }, "0", "data.labels.train"},
		{[]Spec{knn}, func(s *evaluate.Input) { s.Test.Labels = nil }, "0", "data.labels.test"},
		{[]Spec{knn}, func(s *evaluate.Input) { s.Test.Data = nil }, "0", "data.split.test"},
		{[]Spec{knn}, func(s *evaluate.Input) { s.Train.Labels = make([]int, 160) }, "0", "same label"},
		{[]Spec{spec("knn", "", func(e *KNN) { e.K = []int{1, 161} })}, nil, "0.k", "160 labelled"},
		{drawn(false, 100, 9), nil, "0.k", "9 labelled"},
		{drawn(false, 161), nil, "0.labels.0", "160 training rows"},
		{drawn(false, 3), nil, "0.labels.0", "4 classes"},
		{drawn(false, 30, 30), nil, "0.labels.1", "twice"},
		{drawn(true, 50), nil, "0.labels.0", "smallest"},
		{[]Spec{knn.on("model", "raw")}, func(s *evaluate.Input) {
			s.Train.Data = dataset.Of(make([]dataset.Image, 160)).Named("x")
			s.Train.Labels, s.Train.Classes = f.Labels[:160], s.Test.Classes
		}, "0.features.1", "resize"},
		{[]Spec{fisher}, nil, "0.kernel", "sparse-coding"},
		{[]Spec{fisher.on("raw")}, nil, "0.features", "remove"},
		{[]Spec{spec[*Latents]("latents", "", nil)}, nil, "0", "true factors"},
		{[]Spec{spec[*Structure]("structure", "", nil)}, func(s *evaluate.Input) { s.Truth, s.Train.Factors = &evaluate.Truth{}, s.Train.Features }, "0", "no structure"},
		{[]Spec{spec[*loglik]("loglik", "", nil)}, nil, "0", "has a likelihood"},
		{[]Spec{spec[*prediction]("predict", "", nil)}, nil, "0", "predicts views"},
		{[]Spec{spec[*Lines]("lines", "", nil)}, nil, "0", "two views"},
	} {
		in := f.input()
		in.Model, _ = linear.PCA(2).Fit(t.Context(), in.Train.Data, in.Stream)
		if c.edit != nil {
			c.edit(in)
		}
		if err := Check(t.Context(), c.specs, in); fault.Key(err) != c.key || !strings.Contains(err.Error(), c.says) {
			t.Errorf("want %q at %s, got %v at %s", c.says, c.key, err, fault.Key(err))
		}
	}
}

func TestNaNFeaturesAndCancellingAreErrors(t *testing.T) {
	f := readFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, s := range tunedClassifiers() {
		in := f.input()
		if _, err := Run(ctx, []Spec{s}, in); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", s.Heading(), err)
		}
		dense.From(in.Test.Features).Set(6, 0, math.NaN())
		if _, err := Run(t.Context(), []Spec{s}, in); err == nil || !strings.Contains(err.Error(), "row 7") {
			t.Errorf("%s, NaN: %v", s.Heading(), err)
		}
	}
}
