package harmonium

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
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
	// The formula h gives the means too, but is not known to, and so is left to the chains.
	for set, tolerance := range map[[2]string]float64{{"means", "gibbs"}: 1e-12, {"h", "gibbs"}: 0.02, {"h", "mean-field"}: 0.15} {
		m := fixedModel(t, "model.features="+set[0], "model.missing="+set[1])
		features := encoded(t, m, asViews(rows...))
		for i, row := range rows {
			_, want, _ := byEnumeration(m, row)
			allowed := tolerance
			if i < 2 { // These have few enough states to be summed over.
				allowed = 1e-12
			}
			if got := features.Slice(i, i+1).F64; !floats.EqualApprox(got, want, allowed) {
				t.Errorf("%s, row %d: got %.4f, want %.4f", set, i, got, want)
			}
		}
		_, want, _ := byEnumeration(m, rows[2])
		if zeros := encoded(t, m, asViews([]float64{0, 0, 0, 0, 0, 1, 0, 1})).F64; floats.EqualApprox(zeros, want, 0.15) {
			t.Errorf("zeros give %.3f, too near %.3f for this test to tell them apart", zeros, want)
		}
	}
}

func TestPredictionMatchesEnumerationAndIgnoresTheTarget(t *testing.T) {
	m := modeltest.Reloaded(t, fixedModel(t))
	for target, cells := range [][]int{{0, 1, 2, 3, 4}, {5, 6, 7}} {
		for _, row := range [][]float64{someRow, blanked(someRow, 1, 6)} {
			got := dense.From(modeltest.Must(m.Predict(t.Context(), modeltest.Data(asViews(row)...), m.Views[target].Name)))
			if _, _, want := byEnumeration(m, blanked(row, cells...)); !floats.EqualApprox(got.F64, want[cells[0]:][:len(cells)], 1e-12) {
				t.Errorf("view %d: got %.3f, want %.3f", target, got.F64, want)
			}
		}
	}
}

// The sum over h has several chunks and a last one that is short. It meets one-hot groups, a second statistic and centres.
func TestSumOverHiddenStatesAgreesWithChains(t *testing.T) {
	data := twoViews(60)
	classes := dense.New(dense.Float64, 60, 4)
	for i := range classes.Rows {
		classes.Set(i, int(data[1].At(i, 0)), 1)
		classes.Set(i, 2+int(data[1].At(i, 1)), 1)
	}
	classes.Set(0, 0, nan)
	data[1] = classes
	m, _ := setup{data: data, sets: []string{"model.hidden=7", "model.hidden_unit={type: binomial, trials: 2}", "model.type=dwh", "train.epochs=30",
		"data.views.0.unit=gaussian-variance", "data.views.1.unit={type: categorical, classes: 2}", "model.missing.sweeps=1000"}}.train(t)
	rows := modeltest.Must(m.matrices(modeltest.Data(data[0].Slice(0, 8), classes.Slice(0, 8)), "x"))
	mean := func(_ *samplers.Chain, s objectives.State) *gorgonia.Node { return s[0][0] }
	exact, drawn := modeltest.Must(m.joint().Expect(t.Context(), rows, mean, 0)), modeltest.Must(m.joint().Expect(t.Context(), rows, mean, inference.NoBlock))
	if !floats.EqualApprox(exact.F64, drawn.F64, 0.06) || floats.Equal(exact.F64, drawn.F64) || floats.Max(exact.F64)-floats.Min(exact.F64) < 1 {
		t.Errorf("the sum gives %.2f, and the chains %.2f", exact.F64, drawn.F64)
	}
}

func TestPredictionByChainsHasLittleNoiseOrSaysSo(t *testing.T) {
	data := twoViews(256)
	m, _ := setup{data: data, sets: []string{"model.type=dwh", "model.hidden=30", "train.epochs=10", "model.missing.sweeps=20"}}.train(t)
	predict := func(rows ...*dense.Matrix) *dense.Matrix {
		return dense.From(modeltest.Must(m.Predict(t.Context(), modeltest.Data(rows...), "x"))).As(dense.Float64)
	}
	// The second copy of a row gets other noise than the first.
	both := predict(dense.Missing(512, 5), dense.Of(512, 3, slices.Repeat(data[1].F64, 2)))
	noise := math.Pow(floats.Distance(both.Slice(0, 256).F64, both.Slice(256, 512).F64, 2), 2) / 2 / 256
	if share := noise / floats.Sum(data[0].Statistics().Variances); share > inference.SmallNoise || share == 0 || m.Audit().Warnings != nil {
		t.Errorf("the noise is %.4f of the view's variance; %v", share, m.Audit().Warnings)
	}
	m.options.Missing.Sweeps = 1
	predict(data...)
	modeltest.Mentions(t, m.Audit().Warnings, "model.missing.sweeps")
}

// With one unit in all, the pseudo-likelihood is the likelihood.
func TestPseudoLikelihoodFindsDistributionsFarFromItsFirstGrid(t *testing.T) {
	for _, c := range []struct {
		unit, energy string
		x, want      float64
	}{
		{"poisson", "-log(1000) * x", 1040, distuv.Poisson{Lambda: 1000}.LogProb(1040)},
		{"poisson", "-log(300) * x", 2, distuv.Poisson{Lambda: 300}.LogProb(2)},
		{"real", "(x - 3)^2 / 0.0002", 3.05, distuv.Normal{Mu: 3, Sigma: 0.01}.LogProb(3.05)},
		{"real", "x^2 / 2e6", 5, distuv.Normal{Sigma: 1000}.LogProb(5)},
	} {
		o, data := Energy(0, "w * ("+c.energy+")", layers.Declaration{Name: "w", Shape: []string{"1", "1"}, Init: "ones"}), dataset.Of(mat.NewDense(1, 1, []float64{c.x})).Named("x")
		o.Epochs, o.Precision, o.Views = new(0), "float64", map[string]*View{"x": {Unit: layers.Families.Default(c.unit)}}
		got := modeltest.Must(modeltest.Must(o.Fit(t.Context(), data, random.New(1))).PseudoLikelihood(t.Context(), data, 0, 64, random.New(1)))
		if math.Abs(got.Mean-c.want) > 1e-3 || got.Warnings != nil {
			t.Errorf("%s: got %+v, want %v", c.energy, got, c.want)
		}
	}
}

func TestOneMissingCellMakesItsOneHotGroupMissing(t *testing.T) {
	// With a cell of x lost too, the row is drawn and not summed over.
	data := asViews([]float64{0, 1, 0, 2, 1, 0, 0, 1}, []float64{1, 0, 0, 1, 1, 1, 0, 0})
	m, _ := setup{data: data, sets: []string{"data.views.1.unit=categorical", "precision=float64", "train.epochs=20"}}.train(t)
	for _, lost := range [][]int{{}, {0}} {
		row := dense.Join(data...).Slice(0, 1).F64
		part, whole := blanked(row, append(lost, 5)...), blanked(row, append(lost, 5, 6, 7)...)
		if a, b := encoded(t, m, asViews(part)).F64, encoded(t, m, asViews(whole)).F64; !floats.Equal(a, b) {
			t.Errorf("%v gives %v, and %v gives %v", part, a, whole, b)
		}
	}
}

func TestSamplesHaveTheModelsMeans(t *testing.T) {
	m := fixedModel(t)
	samples, err := m.Sample(t.Context(), mostChains+500, 40, random.New(1))
	if err != nil {
		t.Fatal(err)
	}
	joined := dense.Join(dense.From(samples.Views[0].Rows), dense.From(samples.Views[1].Rows))
	_, _, want := byEnumeration(m, blanked(someRow))
	if got := summarize(joined).means; !floats.EqualApprox(got, want, 0.08) || joined.Rows != mostChains+500 {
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

func TestLikelihoodsMatchEnumeration(t *testing.T) {
	m := fixedModel(t)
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
	data := modeltest.Data(asViews(append(rows, blanked(someRow, 0))...)...)
	exact := modeltest.Must(m.LogLikelihood(t.Context(), data, nil, nil))
	first, _, _ := byEnumeration(m, rows[0])
	if !exact.Exact || math.Abs(exact.Mean-likelihood) > 1e-10 || math.Abs(exact.Rows[0]-first+logZ) > 1e-10 || exact.Skipped != 1 || !math.IsNaN(exact.Rows[3]) {
		t.Errorf("want a mean of %v, got %+v", likelihood, exact)
	}
	modeltest.Mentions(t, exact.Method, "exact, by summing over the 8 states of h")

	how := &models.Estimation{Method: "ais", Steps: 400, Within: 0.1}
	ais := modeltest.Must(m.LogLikelihood(t.Context(), data, how, random.New(1)))
	if ais.Exact || math.Abs(ais.Mean-likelihood) > 0.05 || !(ais.Low < ais.Mean && ais.Mean < ais.High) {
		t.Errorf("want a mean of %v, got %+v", likelihood, ais)
	}
	how.Earlier = ais
	again := modeltest.Must(m.LogLikelihood(t.Context(), modeltest.Data(asViews(rows[0])...), how, nil))
	if again.Mean != ais.Rows[0] || math.Abs(again.High-again.Mean-(ais.High-ais.Mean)) > 1e-12 {
		t.Errorf("with the log Z of %+v, the first row has %+v", ais, again)
	}

	if got := modeltest.Must(m.PseudoLikelihood(t.Context(), data, 0, 64, random.New(1))); math.Abs(got.Mean-pseudo) > 1e-4 {
		t.Errorf("want a pseudo-likelihood of %v, got %+v", pseudo, got)
	}
}

func TestEachSolverRaisesTheExactLikelihood(t *testing.T) {
	data := twoViews(100)
	for i := range data[1].F64 { // Score matching needs continuous views.
		data[1].F64[i] += 0.3 * math.Sin(float64(i))
	}
	common := []string{"model.type=dwh", "model.hidden=2", "data.views.1.unit=gaussian", "train.batch=30",
		"train.optimizer={type: adam, rate: 0.03, schedule: cosine}"}
	likelihood := func(sets ...string) float64 {
		m, _ := setup{data: data, sets: append(slices.Clone(common), sets...)}.train(t)
		return modeltest.Must(m.LogLikelihood(t.Context(), modeltest.Data(data...), nil, nil)).Mean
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
	modeltest.Mentions(t, runToEnd(tr), "diverged", "not normalisable")
	fitted, err := tr.Finish(t.Context())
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
		first.Steps(5)
		first.HandOver(second.Run)
		whole, _ := finish(t, first)
		resumed, _ := finish(t, second)
		assertSameParameters(t, whole, resumed, 0)
	}
}

func TestWhatCannotBeTrainedIsRefusedBeforeTraining(t *testing.T) {
	for _, c := range []struct {
		sets      []string
		key, want string
	}{
		{[]string{"model.hidden=30", "train.solver=exact"}, "train.solver", "fewer hidden units"},
		{[]string{"train.solver=score-matching"}, "train.solver", "the units of y"},
		{[]string{"model.label_view=digit"}, "model.label_view", "add data.labels"},
	} {
		_, err := setup{sets: c.sets}.prepare(t)
		if !fault.IsInput(err) || fault.Key(err) != c.key {
			t.Errorf("%v: blamed %q for %v", c.sets, fault.Key(err), err)
		}
		modeltest.Mentions(t, err, c.want)
	}
}

func TestLabelViewClassifiesWithoutSeeingLabels(t *testing.T) {
	views := twoViews(200)
	data := modeltest.Data(views...)
	data.Classes = []string{"low", "high"}
	for i := range data.Len() {
		data.Labels = append(data.Labels, int(min(max(stat.Mean(views[0].Slice(i, i+1).F64, nil), 0), 1.5)))
	}
	options := DWH(4)
	options.LabelView, options.Epochs, options.Batch = "class", new(20), 10
	m := modeltest.Reloaded(t, modeltest.Must(options.Fit(t.Context(), data, random.New(1))))
	if name, classes := m.LabelView(); fmt.Sprint(name, classes) != "class[low high]" {
		t.Errorf("the label view is %s of %v", name, classes)
	}
	probabilities, right := modeltest.Must(m.Predict(t.Context(), data, "class")), 0
	for i, label := range data.Labels {
		if probabilities.At(i, label) > 0.5 {
			right++
		}
	}
	unlabelled := modeltest.Must(m.Predict(t.Context(), modeltest.Data(views...), "class"))
	if right < 194 || !mat.Equal(probabilities, unlabelled) {
		t.Errorf("%d of 200 are right, or the labels were seen", right)
	}
}
