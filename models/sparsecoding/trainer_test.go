package sparsecoding

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/assign"
	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/modeltest"
)

// planted returns rows that each mix three of some random unit atoms, and those atoms.
func planted(seed uint64, rows, atoms, columns int) (x, b *dense.Matrix) {
	rng := rand.New(rand.NewPCG(seed, 0))
	x, b = dense.New(dense.Float64, rows, columns), dense.New(dense.Float64, atoms, columns)
	for atom := range slices.Chunk(b.F64, columns) {
		for i := range atom {
			atom[i] = rng.NormFloat64()
		}
		floats.Scale(1/floats.Norm(atom, 2), atom)
	}
	for row := range slices.Chunk(x.F64, columns) {
		for _, j := range rng.Perm(atoms)[:3] {
			floats.AddScaled(row, rng.NormFloat64(), b.Slice(j, j+1).F64)
		}
		for i := range row {
			row[i] += 0.01 * rng.NormFloat64()
		}
	}
	return x, b
}

func smallData() *dense.Matrix {
	x, _ := planted(1, 53, 10, 8)
	return x
}

func newJob(x, start *dense.Matrix, sets ...string) modeltest.Job {
	const text = "data: {views: [{name: x}]}\nmodel: {type: sparse-coding, hidden: 12, beta: 0.2}\ntrain: {epochs: 6}"
	job := modeltest.Job{Config: text, Sets: sets, Data: modeltest.Data(x)}
	if start != nil {
		job.Start = store.New()
		job.Start.Put("B", start)
	}
	return job
}

// run is a training with its trainer.
type run struct {
	*modeltest.Run
	*trainer
}

func prepare(t *testing.T, job modeltest.Job) run {
	r := modeltest.Must(job.Prepare(t))
	return run{r, r.Trainer().(*trainer)}
}

type outcome struct {
	*models.Findings
	objectives []float64
	stopped    string
}

func finish(t *testing.T, tr run) outcome {
	t.Helper()
	return outcome{tr.End().About().Training, tr.Curve(), tr.Progress().Stopped}
}

func encode(t *testing.T, m *Model, x *dense.Matrix) *dense.Matrix {
	return dense.From(modeltest.Must(m.Encode(t.Context(), modeltest.Data(x))))
}

func TestPlantedDictionaryIsRecovered(t *testing.T) {
	for _, sets := range [][]string{
		{"train.epochs=60"},
		{"train.epochs=60", "train.atoms=projected-gradient", "precision=float32"},
		{"train.epochs=15", "train.batch=100", "train.atoms={type: block-descent, max_steps: 1}"},
	} {
		x, truth := planted(1001, 1500, 30, 20)
		tr := prepare(t, newJob(x, nil, append(sets, "seed=1001", "model.hidden=30", "model.beta=0.5")...))
		finish(t, tr)
		learned, cosines := tr.model.atoms.As(dense.Float64), make([][]float64, truth.Rows)
		for i := range cosines {
			for atom := range slices.Chunk(learned.F64, learned.Cols) {
				cosines[i] = append(cosines[i], math.Abs(floats.Dot(truth.Slice(i, i+1).F64, atom)))
			}
		}
		// A single sweep for each mini-batch can end in a local minimum, with one atom shared among its neighbours.
		least, spared := 0.99, 0
		if tr.batches != nil {
			least, spared = 0.95, 1
		}
		for i, j := range assign.Best(cosines) {
			if cosines[i][j] >= least {
				continue
			}
			if spared--; spared < 0 {
				t.Errorf("%v: atom %d is matched with a cosine of only %.3f", sets, i, cosines[i][j])
			}
		}
	}
}

func TestObjectiveNeverRisesOnFullBatches(t *testing.T) {
	for _, sets := range [][]string{
		{"model.beta=0"},
		{"model.non_negative=true", "train.atoms.relax=2"},
		{"train.codes={type: fista, max_steps: 3}", "train.atoms={type: projected-gradient, max_steps: 2}"},
		{"model.penalties=[{type: l1-l2, weight: 0.2}]"},
		{"model.penalties=[{type: elastic-net, of: a, weight: 0.2}]"},
		{"model.penalties=[{formula: 'sum(log(1 + 25 * a^2), 1)', weight: 0.05}]"},
		{"model.penalties=[{type: groups, members: [[0, 1], [2, 3, 4], [0, 1, 2, 3, 4]], weight: 0.2}]"},
		{"model.penalties=[{type: groups, of: B, members: [[0, 1, 2], [3, 4, 5, 6, 7]], weight: 0.01}, {type: l1, of: B, weight: 0.001}]"},
		{"train.codes={type: omp, nonzeros: 2}"},
	} {
		wantDescent(t, smallData(), sets...)
	}
	counts := smallData()
	for i, value := range counts.F64 {
		if counts.F64[i] = math.Floor(3 * math.Abs(value)); i%5 == 0 {
			counts.F64[i] = math.NaN()
		}
	}
	for _, set := range []string{"model.loss=squared", "model.loss=poisson", "model.loss=huber", "model.loss=log(1 + (x - y)^2)", "train.codes={type: omp, nonzeros: 2}",
		"model.constraints=[{type: non-negative, of: B}]"} {
		wantDescent(t, counts, set)
	}
}

func wantDescent(t *testing.T, x *dense.Matrix, sets ...string) {
	t.Helper()
	curve := finish(t, prepare(t, newJob(x, nil, append(sets, "train.tolerance=0")...))).objectives
	for i, now := range curve[1:] {
		if now > curve[i]+1e-14 || curve[len(curve)-1] == curve[0] && now > 1e-14 {
			t.Fatalf("%v: the objective went %v", sets, curve)
		}
	}
}

func TestReportedObjectiveIsThatOfTheSavedAtoms(t *testing.T) {
	x, _ := planted(1, 503, 10, 8)
	for _, set := range []string{"train.engine=fast", "train.engine=tape", "train.batch=50", "train.epochs=0"} {
		tr := prepare(t, newJob(x, nil, set))
		out := finish(t, tr)
		a, r, err := tr.model.Decompose(t.Context(), modeltest.Data(x))
		if err != nil {
			t.Fatal(err)
		}
		codes, residuals := dense.From(a), dense.From(r)
		want := (floats.Dot(residuals.F64, residuals.F64) + 0.2*floats.Norm(codes.F64, 1)) / 503
		if got := out.Metrics["objective"]; math.Abs(got-want) > 1e-12 || out.Metrics["kkt"] > 1e-12 || out.Warnings != nil {
			t.Errorf("%s: want an objective of %v; got %v and %q", set, want, out.Metrics, out.Warnings)
		}
	}
}

func TestResumingGivesTheSameBits(t *testing.T) {
	for _, sets := range [][]string{
		{"model.beta=2.5"}, // so that atoms die
		{"train.batch=20", "train.epochs=3", "model.beta=2.5", "precision=float32"},
		{"train.epochs=4", "model.penalties=[{type: mcp, start: 0.5}]"},
	} {
		whole := prepare(t, newJob(smallData(), nil, sets...))
		want := finish(t, whole)
		for _, steps := range []int{1, 2, whole.Progress().Step - 1} {
			first, second := prepare(t, newJob(smallData(), nil, sets...)), prepare(t, newJob(smallData(), nil, sets...))
			first.Steps(steps)
			first.HandOver(second.Run)
			if got := finish(t, second); !reflect.DeepEqual(got.Findings, want.Findings) || !reflect.DeepEqual(second.model.atoms, whole.model.atoms) {
				t.Errorf("%v, resumed after %d steps: got %v, want %v", sets, steps, got.Findings, want.Findings)
			}
		}
	}
}

// countdown is a context that is cancelled once it has been asked so many times.
type countdown struct {
	context.Context
	left *int
}

func (c countdown) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAStepOnAllRowsIsInterruptedAndTakenUp(t *testing.T) {
	x, start := planted(1, 2*windowRows+50, 10, 8)
	clear(start.Slice(4, 5).F64) // so that an atom is redrawn
	begin := func() run { return prepare(t, newJob(x, start, "model.hidden=10", "train.epochs=2")) }
	whole := begin()
	want := finish(t, whole)
	for _, asks := range []int{2, 4, 6, 9} { // within the first coding, after the atoms' step, and within each pass that follows
		first, second := begin(), begin()
		if err := first.Training.Run(countdown{t.Context(), &asks}); !errors.Is(err, context.Canceled) || first.Coded == 0 && !first.Moved {
			t.Fatalf("no step was interrupted: %v", err)
		}
		first.HandOver(second.Run)
		if got := finish(t, second); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(second.model.atoms, whole.model.atoms) ||
			!reflect.DeepEqual(second.Progress().History, whole.Progress().History) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestDeadAtomIsRedrawnAndCounted(t *testing.T) {
	for _, batch := range []string{"53", "20"} {
		x, start := planted(1, 53, 10, 8)
		clear(start.Slice(4, 5).F64)
		tr := prepare(t, newJob(x, start, "model.hidden=10", "train.batch="+batch))
		out := finish(t, tr)
		if length := floats.Norm(tr.model.atoms.Slice(4, 5).F64, 2); out.Metrics["redrawn"] != 1 || math.Abs(length-1) > 1e-5 {
			t.Errorf("batch %s: the zero atom has length %v; %v", batch, length, out.Metrics)
		}
	}
}

func TestShortBatches(t *testing.T) {
	x := smallData().Slice(0, 13)
	for batch, steps := range map[string]float64{"10": 12, "50": 6, "1": 78} {
		tr := prepare(t, newJob(x, nil, "train.batch="+batch, "train.tolerance=0", "model.hidden=20"))
		out := finish(t, tr)
		if codes := encode(t, tr.model, x); codes.Rows != 13 || out.Metrics["steps"] != steps || !(out.Metrics["objective"] < 0.5) {
			t.Errorf("batch %s: %d rows encoded; %v", batch, codes.Rows, out.Metrics)
		}
	}
}

func TestRowsAreEncodedAlikeInAnyCompany(t *testing.T) {
	x, atoms := planted(1, 2*windowRows+3, 10, 8)
	m := prepare(t, newJob(x, atoms, "model.hidden=10", "train.epochs=0")).model
	all := encode(t, m, x)
	for _, i := range []int{0, windowRows, x.Rows - 1} {
		if alone := encode(t, m, x.Slice(i, i+1)); !floats.EqualApprox(alone.F64, all.Slice(i, i+1).F64, 1e-12) {
			t.Errorf("row %d has the code %v alone, and %v with the others", i, alone.F64, all.Slice(i, i+1).F64)
		}
	}
}

func TestReasonsToStop(t *testing.T) {
	for _, tc := range []struct {
		sets  []string
		want  string
		steps float64
	}{
		{[]string{"train.tolerance=0"}, "all epochs", 6},
		{[]string{"train.tolerance=0.9"}, "converged", 2},
		{[]string{"train.target=10"}, "train.target", 1},
		{[]string{"train.target=10", "train.batch=20"}, "train.target", 3},
		{[]string{"train.epochs=0"}, "epochs is 0", 0},
		{[]string{"train.tolerance=0.9", "model.penalties=[{type: l1, weight: 0.1, start: 0.5}]"}, "converged", 5},
		{[]string{"train.target=10", "model.penalties=[{type: l1, weight: 0.1, start: 1}]"}, "train.target", 6},
	} {
		if out := finish(t, prepare(t, newJob(smallData(), nil, tc.sets...))); !strings.Contains(out.stopped, tc.want) || out.Metrics["steps"] != tc.steps {
			t.Errorf("%v: stopped with %q after %v steps", tc.sets, out.stopped, out.Metrics["steps"])
		}
	}
}

func TestWarnings(t *testing.T) {
	for set, want := range map[string]string{
		"model.beta=1000": "every code is 0",
		"model={type: sparse-coding, hidden: 30, beta: 4}": "nearly all zero",
		"train.codes.max_steps=1":                          "out of steps",
		"train.atoms={type: block-descent, max_steps: 1}":  "train.atoms",
		"train.target=0":                                   "did not reach train.target",
	} {
		if out := finish(t, prepare(t, newJob(smallData(), nil, set))); !strings.Contains(strings.Join(append(out.Verdicts, out.Warnings...), "\n"), want) {
			t.Errorf("%s: got %q, want a warning with %q", set, out.Warnings, want)
		}
	}
	m := prepare(t, newJob(smallData(), nil, "train.codes.max_steps=1")).model
	encode(t, m, smallData())
	if audit := m.Audit(); len(audit.Warnings) != 1 || audit.Metrics["kkt.encode"] < 0.01 {
		t.Errorf("an encoding that was cut short gives %+v", audit)
	}
}

func TestBadJobsAreBlamedOnAKey(t *testing.T) {
	holed, infinite := smallData(), smallData()
	infinite.Set(6, 2, math.Inf(1))
	holed.Set(6, 2, math.NaN())
	for _, tc := range []struct {
		job       modeltest.Job
		key, text string
	}{
		{newJob(infinite, nil), "data.views.0", "row 7, column 3"},
		{newJob(smallData(), nil, "model.loss=poisson"), "model.loss", "takes values from 0"},
		{newJob(smallData(), nil, "model.encoder=omp", "model.non_negative=true"), "model.non_negative", "either sign"},
		{newJob(smallData(), nil, "model.encoder={type: omp, estimate_noise: true}"), "model.encoder.estimate_noise", "53 whole rows"},
		{newJob(smallData(), nil, "model.hidden=1000000"), "model.hidden", "atoms"},
		{newJob(smallData(), smallData()), "model.init_from", "53×8"},
		{newJob(smallData(), holed.Slice(0, 12)), "model.init_from", "atom 7"},
		{newJob(smallData(), nil, "model.patches={size: 2}"), "model.patches", "shape"},
		{newJob(smallData(), nil, "model.penalties=[{type: l2}, {formula: 'sum(a^2)', start: 0.9}]"), "model.penalties.1", "couples rows"},
		{newJob(smallData(), nil, "model.penalties=[{formula: 'sum(a @ B, 1)'}]"), "model.penalties.0", "only the codes"},
	} {
		if _, err := tc.job.Prepare(t); fault.Key(err) != tc.key || !strings.Contains(err.Error(), tc.text) {
			t.Errorf("got %v at %q, want %q at %q", err, fault.Key(err), tc.text, tc.key)
		}
	}
}

func TestCheckNamesTheSolverAndTestsGradients(t *testing.T) {
	for set, solver := range map[string]string{
		"model.penalties=[{type: scad}]":             "codes by reweighted feature-sign",
		"model.penalties=[{formula: 'sum(a^4, 1)'}]": "codes by proximal gradient",
		"precision=float32":                          "codes by feature-sign",
	} {
		report, texts := modeltest.Must(prepare(t, newJob(smallData(), nil, set)).Check(t.Context())), map[string]string{}
		for _, item := range report.Items {
			if texts[item.Topic] = item.Text; item.Failed {
				t.Errorf("%s: %+v", set, item)
			}
		}
		if !strings.HasPrefix(texts["solver"], solver) || texts["gradient"] == "" || !strings.Contains(report.DOT, "digraph") {
			t.Errorf("%s: %v", set, texts)
		}
	}
	report := modeltest.Must(prepare(t, newJob(smallData(), nil, "model.penalties=[{formula: 'sum(a * stop(a), 1)'}]")).Check(t.Context()))
	if !slices.ContainsFunc(report.Items, func(item checkup.Item) bool { return item.Topic == "gradient" && item.Failed }) {
		t.Errorf("half of a gradient passes: %v", report.Items)
	}
}

func TestOneWildCellDoesNotSetBeta(t *testing.T) {
	wild := smallData()
	wild.Set(6, 2, 9999)
	clean, tr := prepare(t, newJob(smallData(), nil, "model.beta=null")), prepare(t, newJob(wild, nil, "model.beta=null"))
	out := finish(t, tr)
	if modeltest.Mentions(t, out.Warnings, "row 7 is"); math.Abs(*tr.options.Beta / *clean.options.Beta - 1) > 0.05 || out.Metrics["nonzeros"] < 1 {
		t.Errorf("β is %v, against %v without that cell; %v", *tr.options.Beta, *clean.options.Beta, out.Metrics)
	}
}
