package harmonium

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

func TestShortBatchesTrain(t *testing.T) {
	data := twoViews(13)
	for batch, steps := range map[int]float64{10: 12, 50: 6} {
		for _, persistent := range []bool{false, true} {
			m, findings := setup{data: data, sets: []string{fmt.Sprint("train.batch=", batch), fmt.Sprint("train.solver.persistent=", persistent)}}.train(t)
			if features := encoded(t, m, data); findings.Metrics["steps"] != steps || features.Rows != 13 || features.Cols != 4 {
				t.Errorf("batch %d: %v steps, and %d×%d features", batch, findings.Metrics["steps"], features.Rows, features.Cols)
			}
		}
	}
}

func TestShortBatchIsAveragedOverItsRows(t *testing.T) {
	// With W = 0 and mean reconstructions, a step of rate 1 moves a Gaussian bias to the batch's mean.
	x := dense.Of(5, 1, []float64{9, 9, 9, 1, 2})
	m, _ := setup{data: []*dense.Matrix{x}, text: `
data: {views: [{name: x, unit: gaussian}]}
model: {type: energy, parameters: [{name: b, shape: [1, x], init: zeros}], energy: "-sum(b * x, 1)"}
train: {epochs: 1, batch: 3, shuffle: false, solver: {visible: mean}, optimizer: {rate: 1, momentum: 0}}
`}.train(t)
	if got := m.values("b")[0]; math.Abs(got-1.5) > 1e-6 {
		t.Errorf("b is %g, want 1.5", got)
	}
}

// experts is a product of Student-t experts in x, beside hidden units on y.
const experts = `
data:
  views:
    - {name: x, unit: real}
    - {name: y, unit: bernoulli}
model:
  type: energy
  hidden: 6
  parameters: [{name: U, shape: [x, hidden], sd: 0.5}, {name: W, shape: [y, hidden]}, {name: b, shape: [1, y], init: data}]
  define: [{name: response, formula: x @ U}]
  energy: 1.5 * sum(log(1 + response^2 / 2), 1) - sum((y @ W) * h, 1) - sum(b * y, 1)
train: {epochs: 6, batch: 10}
`

func TestResumedRunHasTheSameBits(t *testing.T) {
	for name, s := range map[string]setup{
		"defaults":   {},
		"persistent": {sets: []string{"train.solver.persistent=true", "train.optimizer={type: adam, schedule: cosine}"}},
		"langevin":   {text: experts, sets: []string{"train.solver.persistent=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			want, wantFindings := s.train(t)
			tr := s.mustPrepare(t)
			for _, steps := range []int{0, 3, 1, 10, 9, 1} {
				tr.Steps(steps)
				next := s.mustPrepare(t)
				tr.HandOver(next.Run)
				tr = next
			}
			got, findings := finish(t, tr)
			assertSameParameters(t, got, want, 0)
			if !maps.Equal(findings.Metrics, wantFindings.Metrics) {
				t.Errorf("metrics %v, want %v", findings.Metrics, wantFindings.Metrics)
			}
		})
	}
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	defer kernel.SetThreads(kernel.Threads())
	data := []*dense.Matrix{dense.New(dense.Float32, 300, 700), dense.New(dense.Float32, 300, 333)}
	random.FillNormal(random.New(1), data[0].F32)
	random.FillUniform(random.New(2), data[1].F32)
	var fitted []*Model
	for _, threads := range []int{1, 2} {
		kernel.SetThreads(threads)
		m, _ := setup{data: data, sets: []string{"model.hidden=150", "train.batch=128", "train.epochs=2"}}.train(t)
		fitted = append(fitted, m)
	}
	assertSameParameters(t, fitted[0], fitted[1], 0)
}

func TestStepWithinAnEpochAllocatesNothing(t *testing.T) {
	tr := setup{data: twoViews(300)}.mustPrepare(t)
	batch := models.Batch{Rows: make([]int, 10)}
	if n := testing.AllocsPerRun(20, func() { _ = tr.Step(t.Context(), batch) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestTrainingDoesNotCopyTheData(t *testing.T) {
	data := []*dense.Matrix{dense.New(dense.Float32, 100000, 100), dense.New(dense.Float32, 100000, 100)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	setup{data: data, sets: []string{"train.batch=100", "train.epochs=1"}}.train(t)
	runtime.ReadMemStats(&after)
	if got, size := after.TotalAlloc-before.TotalAlloc, uint64(2*4*len(data[0].F32)); got > size/2 {
		t.Errorf("training on %d bytes allocated %d", size, got)
	}
}

func TestDivergenceStopsAtOnceAndKeepsGoodParameters(t *testing.T) {
	s := setup{sets: []string{"train.optimizer.rate=5", "train.epochs=1000"}}
	tr := s.mustPrepare(t)
	err := runToEnd(tr)
	var broken int
	if _, scanErr := fmt.Sscanf(fmt.Sprint(err), "training diverged at step %d:", &broken); scanErr != nil || errors.Is(err, models.ErrInput) {
		t.Fatal(err)
	}
	modeltest.Mentions(t, err, "the parameter ", "train.optimizer.rate")
	fitted := modeltest.Must(tr.Finish(t.Context())).(*Model)
	if kept := int(fitted.Training.Metrics["steps"]); kept >= broken || kept%4 != 0 || tr.Symptom() != nil {
		t.Fatalf("it broke at step %d, and kept step %d", broken, kept)
	}
	encoded(t, fitted, twoViews(3))

	// With the cheap check off, a full scan after each step finds the same one.
	tr = s.mustPrepare(t)
	tr.Alarm = math.Inf(1)
	for tr.Symptom() == nil {
		tr.Steps(1)
	}
	if got := tr.Progress().Step; got != broken {
		t.Errorf("it broke at step %d, but step %d was blamed", got, broken)
	}
	modeltest.Mentions(t, tr.Checkpoint(filepath.Join(t.TempDir(), "bad.npz")), "diverged")
}

func TestNaNPointsAtItsSubExpression(t *testing.T) {
	const text = `
data: {views: [{name: x, unit: gaussian}, {name: y}]}
model:
  type: energy
  hidden: 2
  parameters: [{name: W, shape: [x, hidden]}, {name: p, shape: [1, y], init: ones}]
  energy: -sum((x @ W) * h, 1) - sum(y * sqrt(p), 1)
train: {epochs: 500, batch: 33}
`
	_, err := setup{text: text, sets: []string{"model.parameters.1={name: p, shape: [1, y], mean: -1}"}}.prepare(t)
	modeltest.Mentions(t, err, "at the starting values", "`sqrt(p)`")

	tr := setup{text: text, sets: []string{"model.penalties=[{type: l1, of: p, weight: 3}]"}}.mustPrepare(t)
	modeltest.Mentions(t, runToEnd(tr), "diverged at step", "`sqrt(p)`")

	tr = setup{text: text, sets: []string{"model.penalties=[{formula: 'sum(log(p - 0.9))'}]", "train.optimizer.rate=0.02"}}.mustPrepare(t)
	modeltest.Mentions(t, runToEnd(tr), "diverged at step", "`log(p - 0.9)`")
}

func TestConvergenceWaitsForEveryPenalty(t *testing.T) {
	for penalties, epochs := range map[string]float64{"[]": 3, "[{type: l2, of: W, weight: 0.01, start: 0.5}]": 22} {
		tr := setup{sets: []string{"train.epochs=40", "train.convergence={tolerance: 10, patience: 2}", "model.penalties=" + penalties}}.mustPrepare(t)
		if _, findings := finish(t, tr); findings.Metrics["epochs"] != epochs || !strings.HasPrefix(tr.Progress().Stopped, "converged") {
			t.Errorf("%s: after %v epochs, %s", penalties, findings.Metrics["epochs"], tr.Progress().Stopped)
		}
	}
}

func TestSwitchesAtZeroHaveASubgradient(t *testing.T) {
	start := store.New()
	start.Put("s", dense.New(dense.Float32, 2, 4))
	m, _ := setup{start: start, sets: []string{"model.penalties.0.start=0"}}.train(t)
	if size := m.switches().Largest(); notFinite(size) || size == 0 {
		t.Errorf("s is %v", m.values("s"))
	}
}

func TestWarnings(t *testing.T) {
	for want, sets := range map[string][]string{
		"Set model.penalties.0.start to 0.5": {"model.penalties.0.start=0", "train.optimizer.rate=0.001"},
		"The switches start closed":          {"train.optimizer.rate=0.001"},
		"not converged":                      {"model.type=dwh", "train.epochs=1", "train.optimizer.rate=0.05", "model.biases=zeros"},
	} {
		_, findings := setup{sets: sets}.train(t)
		modeltest.Mentions(t, findings.Warnings, want)
	}
	if _, findings := (setup{data: twoViews(500), sets: []string{"train.epochs=null", "train.batch=null"}}).train(t); findings.Warnings != nil || findings.Metrics["steps"] < 2000 {
		t.Errorf("with every default: %v", findings)
	}
}

func TestWhatCannotFitInMemoryIsRefusedBeforeTraining(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(256 << 20))
	wide := []*dense.Matrix{dense.New(dense.Float64, 4, 2000), dense.New(dense.Float64, 4, 3)}
	for what, s := range map[string]setup{
		"W_x, which is 2000×1000000": {data: wide, sets: []string{"model.hidden=1000000"}},
		"training 10":                {data: wide, sets: []string{"model.hidden=5000"}},
		"for each of 20000 rows":     {data: twoViews(20000), sets: []string{"model.hidden=10000"}},
		"of memory":                  {data: twoViews(2000), sets: []string{"model.hidden=10000", "train.batch=2000", "train.solver.k=9"}},
	} {
		_, err := s.prepare(t)
		if modeltest.Mentions(t, err, what, "GOMEMLIMIT leaves"); !fault.IsInput(err) {
			t.Errorf("%v is no input error", err)
		}
	}
}

func TestStartSDAloneSetsTheSpreadOfTheStart(t *testing.T) {
	for _, c := range []struct {
		set  string
		want float64
	}{{"model.switch_start=0", 0.01}, {"model.type=dwh", 0.01}, {"model.start_sd=0.3", 0.3}} {
		m := setup{sets: []string{"model.hidden=200", c.set}}.mustPrepare(t).model
		if sd := floats.Norm(m.values("W_x"), 2) / math.Sqrt(5*200); math.Abs(sd/c.want-1) > 0.1 {
			t.Errorf("with %s, the weights start with an sd of %g", c.set, sd)
		}
	}
}

func TestBadInputIsBlamedOnItsKey(t *testing.T) {
	withCell := func(view int, value float64) []*dense.Matrix {
		data := twoViews(5)
		data[view].Set(2, 1, value)
		return data
	}
	wrongShape := store.New()
	wrongShape.Put("W_x", dense.New(dense.Float32, 4, 5))
	for _, c := range []struct {
		setup
		key   string
		wants []string
	}{
		{setup{data: withCell(1, 255)}, "data.views.1.unit", []string{"view y", "255", "row 3, column 2", "min-max"}},
		{setup{data: withCell(1, -2), sets: []string{"data.views.1.unit=poisson"}}, "data.views.1.unit", []string{"view y", "-2", "preprocess"}},
		{setup{data: withCell(0, math.Inf(1))}, "data.views.0.unit", []string{"+Inf"}},
		{setup{sets: []string{"data.views.1.unit=spin"}}, "data.views.1.unit", []string{"only the values 0 and 1", "factor: 2, offset: -1"}},
		{setup{sets: []string{"data.views.1.unit=categorical"}}, "data.views.1.unit", []string{"one-hot"}},
		{setup{sets: []string{"data.views.0.unit=real"}}, "data.views.0.unit", []string{"model.type: energy"}},
		{setup{sets: []string{"data.views.1.sampler=langevin"}}, "data.views.1.sampler", []string{"continuous"}},
		{setup{sets: []string{"model.type=dwh", "model.penalties=[{type: gate-cost}]"}}, "model.penalties.0.of", []string{"lacks"}},
		{setup{sets: []string{"model.type=mvh", "model.specific=0.9"}}, "model.specific", []string{"model.hidden"}},
		{setup{sets: []string{"model.features=x - mean(x, 0)"}}, "model.features", []string{"mixed by `mean(x, 0)`"}},
		{setup{sets: []string{"model.features=h / sum(h)"}}, "model.features", []string{"mixed by `sum(h)`"}},
		{setup{sets: []string{"model.features=x @ T(x)"}}, "model.features", []string{"mixed by `x @ T(x)`"}},
		{setup{sets: []string{"model.features=x * row(x, 0)"}}, "model.features", []string{"mixed by `row(x, 0)`"}},
		{setup{sets: []string{"model.features=preactivations"}}, "model.features", []string{"pre-activations"}},
		{setup{sets: []string{"train.optimizer.rates=[{of: V, rate: 1}]"}}, "train.optimizer.rates.0.of", []string{"W_x"}},
		{setup{start: wrongShape}, "model.init_from", []string{"4×5", "5×4"}},
		{setup{text: experts, sets: []string{"model.define.0.formula=x @ V"}}, "model.define.0.formula", []string{"unknown name V"}},
		{setup{text: experts, sets: []string{"model.parameters.0.shape=[z, 2]"}}, "model.parameters.0.shape", []string{"hidden, x, y"}},
		{setup{text: experts, sets: []string{"model.parameters.0.name=x"}}, "model.parameters.0.name", []string{"both a view and a parameter"}},
	} {
		_, err := c.prepare(t)
		if modeltest.Mentions(t, err, c.wants...); fault.Key(err) != c.key {
			t.Errorf("%v is blamed on %q, want %q", err, fault.Key(err), c.key)
		}
	}
}

func TestFinishWithinTheFirstEpoch(t *testing.T) {
	tr := setup{}.mustPrepare(t)
	tr.Steps(1)
	if got := modeltest.Must(tr.Finish(t.Context())).About().Training.Metrics["steps"]; got != 1 {
		t.Errorf("%v steps", got)
	}
}

func TestALearnedVarianceTrainsAlikeAtAnyOffset(t *testing.T) {
	shifted := func(offset float64, sets ...string) setup {
		data := twoViews(33)
		floats.AddConst(offset, data[0].F64)
		return setup{data: data, sets: append(sets, "precision=float64", "data.views.0.unit=gaussian-variance")}
	}
	near, _ := shifted(0).train(t)
	far, _ := shifted(500).train(t)
	for _, name := range []string{"W_x", "z_x"} {
		if !floats.EqualApprox(near.values(name), far.values(name), 1e-6) {
			t.Errorf("%s is %.4f, and with 500 added to the data, %.4f", name, near.values(name), far.values(name))
		}
	}

	// A checkpoint keeps the square's centre. One from before there was such a thing goes on without it.
	for old, sets := range map[bool][]string{false: nil, true: {"model.center=false"}} {
		tr, saved := shifted(3).mustPrepare(t), (*models.Archive)(store.New())
		modeltest.Must(0, shifted(3, sets...).mustPrepare(t).Store(saved))
		modeltest.Must(0, tr.Restore(saved))
		if center := matrix(squareCenters(tr.model.energy)[0]); (center.Largest() == 0) != old {
			t.Errorf("restored from an old checkpoint: %v; the square's centre is %v", old, center.F64)
		}
	}
}

func TestFeaturesOfAnyHiddenFamilyMayBeAFormula(t *testing.T) {
	for _, unit := range []string{"bernoulli", "gaussian-variance", "finite", "{type: categorical, classes: 2}"} {
		s := setup{sets: []string{"model.hidden_unit=" + unit, "model.features=h / sum(abs(h), 1) - max(x @ W_x, 1)"}}
		if _, err := s.prepare(t); err != nil {
			t.Errorf("%s: %v", unit, err)
		}
	}
}
