package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

// fixedModel returns an untrained dwh of twoViews, with 3 hidden units and weights that matter.
func fixedModel(t *testing.T, sets ...string) *Model {
	t.Helper()
	m, _ := setup{sets: append([]string{"model.type=dwh", "model.hidden=3", "train.epochs=0", "precision=float64"}, sets...)}.train(t)
	for _, p := range m.energy.Parameters() {
		random.FillNormal(random.New(4).Fork(p.Name()), p.Tensor().Float64s())
		floats.Scale(0.5, p.Tensor().Float64s())
	}
	floats.AddConst(1.5, m.values("b_x")) // so that a missing x is far from 0
	return m
}

// byEnumeration sums a fixedModel over h, in plain Go. row holds x and then y, with NaN for what is missing.
// It returns log p(observed) + log Z, and the expectations of h and of the row.
func byEnumeration(m *Model, row []float64) (logMass float64, hidden, cells []float64) {
	weights, biases := slices.Concat(m.values("W_x"), m.values("W_y")), slices.Concat(m.values("b_x"), m.values("b_y"))
	hidden, cells = make([]float64, 3), make([]float64, len(row))
	total := 0.0
	for state := range 8 {
		h, means := []float64{float64(state & 1), float64(state >> 1 & 1), float64(state >> 2)}, slices.Clone(row)
		mass := math.Exp(floats.Dot(h, m.values("c")))
		for j, v := range row {
			switch eta, gaussian := biases[j]+floats.Dot(h, weights[3*j:3*j+3]), j < 5; {
			case math.IsNaN(v) && gaussian:
				mass, means[j] = mass*math.Exp(eta*eta/2), eta
			case math.IsNaN(v):
				mass, means[j] = mass*(1+math.Exp(eta)), 1/(1+math.Exp(-eta))
			case gaussian:
				mass *= math.Exp(eta*v-v*v/2) / math.Sqrt(2*math.Pi)
			default:
				mass *= math.Exp(eta * v)
			}
		}
		total += mass
		floats.AddScaled(hidden, mass, h)
		floats.AddScaled(cells, mass, means)
	}
	floats.Scale(1/total, hidden)
	floats.Scale(1/total, cells)
	return math.Log(total), hidden, cells
}

var nan = math.NaN()

// blanked returns row with NaN in the listed cells, or in all if none is.
func blanked(row []float64, cells ...int) []float64 {
	row = slices.Clone(row)
	for j := range row {
		if cells == nil || slices.Contains(cells, j) {
			row[j] = nan
		}
	}
	return row
}

func asViews(rows ...[]float64) []*dense.Matrix {
	x, y := dense.New(dense.Float64, len(rows), 5), dense.New(dense.Float64, len(rows), 3)
	for i, row := range rows {
		x.SetRow(i, row)
		y.SetRow(i, row[5:])
	}
	return []*dense.Matrix{x, y}
}

var someRow = []float64{0.3, -1, 2, 0.5, 1, 1, 0, 1}

func TestFeaturesOfIncompleteRowsMatchEnumeration(t *testing.T) {
	rows := [][]float64{someRow, blanked(someRow, 5, 6, 7), blanked(someRow, 0, 1, 2, 3, 4), blanked(someRow, 2, 3, 6)}
	for method, tolerance := range map[string]float64{"gibbs": 0.02, "mean-field": 0.15} {
		m := fixedModel(t, "model.missing="+method)
		features := encoded(t, m, asViews(rows...))
		for i, row := range rows {
			_, want, _ := byEnumeration(m, row)
			allowed := tolerance
			if i < 2 { // These have few enough states to be summed over.
				allowed = 1e-12
			}
			if got := features.Slice(i, i+1).F64; !floats.EqualApprox(got, want, allowed) {
				t.Errorf("%s, row %d: got %.4f, want %.4f", method, i, got, want)
			}
		}
		_, want, _ := byEnumeration(m, rows[2])
		if zeros := encoded(t, m, asViews([]float64{0, 0, 0, 0, 0, 1, 0, 1})).F64; floats.EqualApprox(zeros, want, 0.15) {
			t.Errorf("zeros give %.3f, too near %.3f for this test to tell them apart", zeros, want)
		}
	}
}

func TestPredictionMatchesEnumerationAndIgnoresTheTarget(t *testing.T) {
	m := reloaded(t, fixedModel(t))
	for target, cells := range [][]int{{0, 1, 2, 3, 4}, {5, 6, 7}} {
		got, err := m.Predict(t.Context(), asBlocks(asViews(someRow)), target)
		if err != nil {
			t.Fatal(err)
		}
		if _, _, want := byEnumeration(m, blanked(someRow, cells...)); !floats.EqualApprox(got.F64, want[cells[0]:][:len(cells)], 0.03) {
			t.Errorf("view %d: got %.3f, want %.3f", target, got.F64, want)
		}
	}
}

func TestOneMissingCellMakesItsOneHotGroupMissing(t *testing.T) {
	// With a cell of x lost too, the row is drawn and not summed over.
	data := asViews([]float64{0, 1, 0, 2, 1, 0, 0, 1}, []float64{1, 0, 0, 1, 1, 1, 0, 0})
	m, _ := setup{data: data, sets: []string{"data.views.1.unit=categorical", "precision=float64", "train.epochs=20"}}.train(t)
	for _, lost := range [][]int{{}, {0}} {
		row := joinRow(nil, data, 0)
		part, whole := blanked(row, append(lost, 5)...), blanked(row, append(lost, 5, 6, 7)...)
		if a, b := encoded(t, m, asViews(part)).F64, encoded(t, m, asViews(whole)).F64; !floats.Equal(a, b) {
			t.Errorf("%v gives %v, and %v gives %v", part, a, whole, b)
		}
	}
}

func TestSamplesHaveTheModelsMeans(t *testing.T) {
	m := fixedModel(t)
	samples, err := m.Sample(t.Context(), mostChains+500, 40, 1)
	if err != nil {
		t.Fatal(err)
	}
	joined := dense.Join(samples...)
	_, _, want := byEnumeration(m, blanked(someRow))
	if got := newSurvey(joined).means; !floats.EqualApprox(got, want, 0.08) || joined.Rows != mostChains+500 {
		t.Errorf("got %.3f, want %.3f", got, want)
	}
}

func TestTrainingWithAViewMissingFromAWholeBatch(t *testing.T) {
	data := asViews(blanked(someRow, 5, 6, 7), blanked(someRow, 5, 6, 7), someRow, blanked(someRow, 0, 6))
	for _, set := range []string{"model.missing=gibbs", "model.missing=mean-field", "train.engine=tape", "train.solver.persistent=true"} {
		m, _ := setup{data: data, sets: []string{set, "train.batch=2", "train.shuffle=false", "train.epochs=2"}}.train(t)
		if features := encoded(t, m, asViews(someRow, blanked(someRow, 5))); notFinite(floats.Sum(features.F64)) {
			t.Errorf("%s: the features are %v", set, features.F64)
		}
	}
}

// scores runs the config's evaluators on a model.
func scores(m *Model, train, test *dataset.Split) (*model.Findings, error) {
	in := &eval.Input{Train: eval.Rows{Split: train}, Test: eval.Rows{Split: test}, Fitted: m, Stream: random.New(1)}
	return eval.Run(context.Background(), m.cfg.Evaluate, in)
}

func mustScore(t *testing.T, m *Model, data []*dense.Matrix) map[string]float64 {
	t.Helper()
	split := &dataset.Split{Views: asBlocks(data)}
	found, err := scores(m, split, split)
	if err != nil {
		t.Fatal(err)
	}
	return found.Metrics
}

func TestLikelihoodsMatchEnumeration(t *testing.T) {
	m := fixedModel(t, "evaluate=[loglik, {type: loglik, name: ais, method: ais, steps: 400}, pseudo-likelihood]")
	rows := [][]float64{someRow, blanked(someRow, 6), {1, 1, 0, -2, 0, 0, 0, 1}}
	logZ, _, _ := byEnumeration(m, blanked(someRow))
	var likelihood, pseudo float64
	for _, row := range rows {
		logMass, _, _ := byEnumeration(m, row)
		likelihood += (logMass - logZ) / 3
		for j := range row {
			rest, _, _ := byEnumeration(m, blanked(row, j))
			pseudo += (logMass - rest) / 3
		}
	}
	// The last row is left out, as its missing cell is continuous.
	split := &dataset.Split{Views: asBlocks(asViews(append(rows, blanked(someRow, 0))...))}
	found, err := scores(m, split, split)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][2]float64{
		"loglik.train": {likelihood, 1e-10}, "loglik.test": {likelihood, 1e-10}, "loglik.exact": {1, 0},
		"ais.test": {likelihood, 0.05}, "ais.exact": {0, 0}, "pseudo-likelihood.test": {pseudo, 1e-4},
	} {
		if got, ok := found.Metrics[name]; !ok || math.Abs(got-want[0]) > want[1] {
			t.Errorf("%s is %v, want %v", name, got, want[0])
		}
	}
	if low, high := found.Metrics["ais.test.low"], found.Metrics["ais.test.high"]; !(low < found.Metrics["ais.test"] && found.Metrics["ais.test"] < high) {
		t.Errorf("the interval is %v to %v", low, high)
	}
	assertMentions(t, found.Summary, "exact, by summing over the 8 states of h", "estimated by AIS")
	assertMentions(t, found.Warnings, "leaves out 1 of the 4 test rows")
}

func TestEachSolverRaisesTheExactLikelihood(t *testing.T) {
	data := twoViews(100)
	for i := range data[1].F64 { // Score matching needs continuous views.
		data[1].F64[i] += 0.3 * math.Sin(float64(i))
	}
	common := []string{"model.type=dwh", "model.hidden=2", "data.views.1.unit=gaussian", "train.batch=30", "evaluate=[loglik]",
		"train.optimizer={type: adam, rate: 0.03, schedule: cosine}"}
	likelihood := func(sets ...string) float64 {
		m, _ := setup{data: data, sets: append(slices.Clone(common), sets...)}.train(t)
		return mustScore(t, m, data)["loglik.train"]
	}
	untrained, best := likelihood("train.epochs=0"), likelihood("train.epochs=100", "train.solver=exact")
	if best < untrained+1 {
		t.Errorf("exact training went from %.3f to %.3f", untrained, best)
	}
	for _, solver := range []string{"{type: tempering, temperatures: 4}", "score-matching"} {
		if got := likelihood("train.epochs=100", "train.solver="+solver); got < best-0.25 {
			t.Errorf("%s went from %.3f to %.3f, and exact training to %.3f", solver, untrained, got, best)
		}
	}
}

func TestExactSolverStopsWhereTheModelStopsBeingNormalisable(t *testing.T) {
	tr := setup{sets: []string{"model.type=dwh", "model.hidden_unit=gaussian", "data.views.1.unit=gaussian", "train.batch=2",
		"train.solver=exact", "train.optimizer={type: adam, rate: 0.1}"}}.mustPrepare(t)
	assertMentions(t, runToEnd(tr), "diverged", "not normalisable")
	fitted, _, err := tr.Finish()
	if err != nil {
		t.Fatal(err)
	}
	if err := fitted.(*Model).needNormalizable("it is not a good one to keep"); err != nil {
		t.Error(err)
	}
}

func TestSolversResumeToTheSameBits(t *testing.T) {
	data := twoViews(33)
	data[0].Set(3, 1, nan)
	for _, solver := range []string{"exact", "{type: tempering, temperatures: 3, k: 2}", "score-matching"} {
		s := setup{data: data, sets: []string{"data.views.1.unit=gaussian", "train.epochs=3", "train.optimizer.rate=0.01", "train.solver=" + solver}}
		first, second := s.mustPrepare(t), s.mustPrepare(t)
		for range 5 {
			if _, err := first.Step(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if err := second.Restore(throughFile(t, first.Save)); err != nil {
			t.Fatal(err)
		}
		whole, _ := finish(t, first)
		resumed, _ := finish(t, second)
		assertSameParameters(t, whole, resumed, 0)
	}
}

func TestWhatCannotBeScoredIsRefusedBeforeTraining(t *testing.T) {
	for _, c := range []struct {
		sets      []string
		key, want string
	}{
		{[]string{"data.views.1.unit=poisson", "model.hidden_unit=gaussian", "evaluate=[loglik]"}, "evaluate.0", "not normalisable"},
		{[]string{"model.hidden=30", "evaluate=[{type: loglik, method: exact}]"}, "evaluate.0.method", "2^30 states"},
		{[]string{"model.hidden=30", "train.solver=exact"}, "train.solver", "fewer hidden units"},
		{[]string{"train.solver=score-matching"}, "train.solver", "the units of y"},
		{[]string{"evaluate=[{type: predict, target: z}]"}, "evaluate.0.target", "the views are x, y"},
		{[]string{"evaluate=[free-energy]"}, "evaluate.0", "model.label_view"},
		{[]string{"model.label_view=digit"}, "model.label_view", "add data.labels"},
	} {
		_, err := setup{sets: c.sets}.prepare()
		if !fault.IsInput(err) || fault.Key(err) != c.key {
			t.Errorf("%v: blamed %q for %v", c.sets, fault.Key(err), err)
		}
		assertMentions(t, err, c.want)
	}
}

func TestLabelViewClassifiesWithoutSeeingLabels(t *testing.T) {
	data := twoViews(200)
	split := &dataset.Split{Views: asBlocks(data)}
	for i := range split.Len() {
		split.Labels = append(split.Labels, int(min(max(stat.Mean(data[0].Slice(i, i+1).F64, nil), 0), 1.5)))
	}
	cfg := setup{sets: []string{"model.type=dwh", "train.epochs=20", "train.optimizer.rate=0.03"}}.mustPrepare(t).cfg
	cfg.Model.LabelView = "class"
	for _, name := range []string{"free-energy", "loglik"} {
		cfg.Evaluate = append(cfg.Evaluate, eval.Spec{Choice: eval.Evaluators.Default(name)})
	}
	views := []learn.View{{Name: "x", Columns: 5}, {Name: "y", Columns: 3}}
	tr, err := kind{}.Prepare(&learn.Job{Config: cfg, Views: views, Data: &dataset.Set{Train: split, Classes: []string{"low", "high"}}, Stream: random.New(1)})
	if err != nil {
		t.Fatal(err)
	}
	trained, _ := finish(t, tr.(*trainer))
	loaded, err := kind{}.Load(cfg, views, throughFile(t, trained.Save))
	if err != nil {
		t.Fatal(err)
	}
	flipped := *split
	flipped.Labels = nil
	for _, label := range split.Labels {
		flipped.Labels = append(flipped.Labels, 1-label)
	}
	right, err := scores(loaded.(*Model), split, split)
	if err != nil {
		t.Fatal(err)
	}
	wrong, err := scores(trained, split, &flipped)
	if err != nil {
		t.Fatal(err)
	}
	if a, b := right.Metrics, wrong.Metrics; a["free-energy"] < 0.97 || math.Abs(a["free-energy"]+b["free-energy"]-1) > 1e-12 || a["loglik.test"] != b["loglik.test"] {
		t.Errorf("with the true test labels: %v; with flipped ones: %v", a, b)
	}
	if name, classes := loaded.(model.Labelled).LabelView(); fmt.Sprint(name, classes) != "class[low high]" {
		t.Errorf("the label view is %s of %v", name, classes)
	}
}
