package harmonium

import (
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/models/internal/stepper"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// clusters returns binary rows that each copy one of three patterns, with a share of their cells flipped.
func clusters(seed uint64, rows, cols int, flipped float64) *dataset.Data {
	x, r := dense.New(dense.Float64, rows, cols), random.New(seed).Rand()
	for i := range rows {
		cluster := r.IntN(3)
		for j := range cols {
			if (j%3 == cluster) != (r.Float64() < flipped) {
				x.Set(i, j, 1)
			}
		}
	}
	return dataset.Of(x)
}

func TestTheMonitorsLikelihoodIsTheExactOne(t *testing.T) {
	held := clusters(2, 100, 24, 0.15)
	for name, c := range map[string]struct {
		hidden    int
		solver    optim.Solver
		tolerance float64
	}{
		"summed":               {5, &optim.CD{K: 2, Persistent: true}, 1e-4},
		"followed":             {17, &optim.CD{K: 2, Persistent: true}, 0.4},
		"the solver's own log": {17, optim.Solvers.Default("trajectory-tempering").Part, 0.15},
	} {
		t.Run(name, func(t *testing.T) {
			o := RBM(c.hidden)
			o.Epochs, o.Penalties, o.Solver.Name, o.Solver.Part = new(60), []objectives.Term{}, "", c.solver
			m := modeltest.Must(o.Fit(t.Context(), clusters(1, 400, 24, 0.15), random.New(1), models.WithValidation(held), models.WithMonitor(&models.Monitor{})))
			exact := modeltest.Must(m.LogLikelihood(t.Context(), held, &models.Estimation{Method: "exact"}, nil)).Mean
			// The rows' own distribution scores about −log 3 − 24 H(0.15) = −11.2, and independent units −16.
			if got := m.Training.Metrics["monitor.loglik"]; math.Abs(got-exact) > c.tolerance || exact < -13 {
				t.Errorf("the monitor has %.4f, and enumeration %.4f", got, exact)
			}
		})
	}
}

func TestGapsAreFilledAsWellAsTheRowsAllow(t *testing.T) {
	for flipped, want := range map[float64]float64{0.1: 0.09 / (11.0 / 30 * 19 / 30), 0.5: 1} { // the noise's variance over the columns'
		o := DWH(6)
		o.Epochs = new(30)
		m := modeltest.Must(o.Fit(t.Context(), clusters(1, 2000, 30, flipped), random.New(1), models.WithValidation(clusters(2, 1000, 30, flipped)), models.WithMonitor(&models.Monitor{})))
		if got := m.Training.Metrics["monitor.impute"]; math.Abs(got-want) > 0.04 {
			t.Errorf("with %g flipped, the error is %.3f of the mean's, want %.3f", flipped, got, want)
		}
	}
}

func TestAnRBMChoosesByHeldOutRowsAndResumesInTheMiddleOfThat(t *testing.T) {
	o, data := RBM(12), clusters(1, 40, 24, 0.25)
	o.Epochs, o.Solver = new(150), optim.Solvers.Default("cd")
	whole := modeltest.Must(o.Fit(t.Context(), data, random.New(1)))
	tried, chosen := whole.Training.Tables[0].Rows, whole.options.Penalties[0]
	for _, row := range tried {
		if row[1] == chosen.Weight && row[0] == chosen.Penalty.Name {
			for _, other := range tried {
				if other[3].(float64) > row[3].(float64) {
					t.Errorf("%v was chosen over %v", row, other)
				}
			}
		}
	}
	if whole.Training.Metrics["chosen."+chosen.Penalty.Name] != chosen.Weight || chosen.Weight == tried[0][1] {
		t.Errorf("so few rows call for more than the usual penalty, on record; got %v of %v", whole.Training.Metrics, tried)
	}
	given := modeltest.Must(whole.options.Fit(t.Context(), data, random.New(1)))
	if assertSameParameters(t, whole, given, 0); given.Training.Tables != nil {
		t.Error("a penalty that is given was chosen again")
	}

	path, enough := filepath.Join(t.TempDir(), "checkpoint.npz"), errors.New("enough")
	for _, step := range []int{0, 70} {
		_, err := o.Fit(t.Context(), data, random.New(1), models.WithHook(func(t *models.Training) error {
			if t.Progress().Step < step {
				return nil
			}
			return errors.Join(enough, t.Checkpoint(path))
		}))
		if !errors.Is(err, enough) {
			t.Fatal(err)
		}
		assertSameParameters(t, whole, modeltest.Must(o.Fit(t.Context(), data, random.New(1), models.FromCheckpoint(path))), 0)
	}
}

func TestAnRBMStartsAtItsActivity(t *testing.T) {
	for _, center := range []bool{true, false} {
		o, data := RBM(6), clusters(1, 50, 12, 0.1)
		o.Epochs, o.Center, o.Activity, o.StartSD = new(0), center, 0.3, 1e-6
		h := modeltest.Must(modeltest.Must(o.Fit(t.Context(), data, random.New(1))).Encode(t.Context(), data))
		if low, high := mat.Min(h), mat.Max(h); low < 0.2999 || high > 0.3001 {
			t.Errorf("with center %v, the hidden means are from %g to %g", center, low, high)
		}
	}
}

// Centring at the activity makes the weights cancel, in the views' natural parameters, when the hidden units are at that mean.
func TestAnRBMIsCentredAtItsActivity(t *testing.T) {
	o, data := RBM(6), clusters(1, 50, 12, 0.1)
	o.Epochs, o.StartSD = new(0), 1
	parameters := func() (weights, bias *dense.Matrix) {
		e := modeltest.Must(o.Fit(t.Context(), data, random.New(1))).energy
		return matrix(e.Parameter("W_" + e.Views()[0].Name)), matrix(e.Parameter("b_" + e.Views()[0].Name))
	}
	weights, bias := parameters()
	o.Center = false
	_, plain := parameters()
	for i := range weights.Rows {
		if got := bias.At(0, i) + o.Activity*mat.Sum(weights.Slice(i, i+1)); math.Abs(got-plain.At(0, i)) > 1e-5 {
			t.Errorf("column %d has the natural parameter %g, want %g", i, got, plain.At(0, i))
		}
	}
}

func TestAnRBMsRateSuitsItsSizeUnlessItIsGiven(t *testing.T) {
	// Each column has the variance 1/4, so the rule gives 1.6 / √(100 × 400) for the wide model.
	for _, c := range []struct {
		columns int
		given   *float64
		want    float64
	}{{400, nil, 0.008}, {4, nil, rbmFastest}, {400, new(0.003), 0.003}} {
		o := RBM(400)
		o.Epochs, o.Penalties, o.Optimizer.Part.(*optim.Adam).Rate = new(1), []objectives.Term{}, c.given
		m := modeltest.Must(o.Fit(t.Context(), clusters(1, 200, c.columns, 0.5), random.New(1)))
		if got := *m.options.Optimizer.Part.(*optim.Adam).Rate; got != c.want {
			t.Errorf("with %d columns the rate is %g, want %g", c.columns, got, c.want)
		}
	}
}

func TestAnRBMWithAGivenViewTrainsByChainsFromTheRows(t *testing.T) {
	o, data := RBM(4), dataset.Of(clusters(1, 60, 9, 0.1).Views[0].Rows, clusters(1, 60, 9, 0.1).Views[0].Rows)
	o.Epochs, o.Penalties, data.Views[1].Given = new(1), []objectives.Term{}, true
	m := modeltest.Must(o.Fit(t.Context(), data, random.New(1)))
	if cd, ok := m.options.Solver.Part.(*optim.CD); !ok || cd.Persistent || cd.K != conditionalSweeps {
		t.Errorf("the solver is %+v", m.options.Solver.Part)
	}
}

func TestAStuckTrialGetsABoundedBenefitOfTheDoubt(t *testing.T) {
	c := &contest{try: func(...models.Trial) ([]models.Outcome, error) {
		return []models.Outcome{{Low: -34, High: -15}, {Low: -31, High: -25}, {Low: -29.5, High: -28.5}}, nil
	}}
	for restart, want := range map[float64]float64{0: 2, stuckRestart: 1} {
		o, entries := RBM(8), make([]entry, 3)
		for i := range entries {
			entries[i].term.Weight = float64(i)
		}
		o.Solver.Part.(*optim.TrajectoryTempering).Restart = restart
		if err := c.run(*o, entries, 1); err != nil || winner(entries).term.Weight != want {
			t.Errorf("with a restart of %g, entry %g was to win: %v, %v", restart, want, entries, err)
		}
	}
}

func TestChainsRestartOnlyWhereClustersHoldThem(t *testing.T) {
	for flipped, want := range map[float64]float64{0.03: stuckRestart, 0.35: 0} {
		o := RBM(8)
		o.Epochs = new(100)
		m := modeltest.Must(o.Fit(t.Context(), clusters(1, 300, 30, flipped), random.New(1)))
		if got := m.options.Solver.Part.(*optim.TrajectoryTempering).Restart; got != want || m.Training.Metrics["chosen.restart"] != want {
			t.Errorf("with %g flipped, the chance of a restart is %g, want %g; the metrics are %v", flipped, got, want, m.Training.Metrics)
		}
		// The rows' own distribution scores −log 3 − 30 H(0.03) = −5.14.
		if got := modeltest.Must(m.LogLikelihood(t.Context(), clusters(2, 1000, 30, flipped), nil, nil)).Mean; want > 0 && got < -6.5 {
			t.Errorf("with restarts the likelihood is %.2f", got)
		}
	}
}

func TestOverfittingIsAvoidedByDefaultAndOtherwiseNamed(t *testing.T) {
	data, test := clusters(1, 60, 90, 0.3), models.WithTest(clusters(2, 300, 90, 0.3))
	o := EFH(40)
	m := modeltest.Must(o.Fit(t.Context(), data, random.New(1), test))
	if epochs := m.Training.Metrics["chosen.epochs"]; epochs == 0 || epochs != m.Training.Metrics["epochs"] || m.Verdicts != nil {
		t.Errorf("with every default: %v, %v", m.Training.Metrics, m.Verdicts)
	}
	o.Epochs = new(stepper.UsualEpochs(1))
	m = modeltest.Reloaded(t, modeltest.Must(o.Fit(t.Context(), data, random.New(1), test)))
	modeltest.Mentions(t, m.Verdicts, "overfitted", "train.monitor")
	if m = modeltest.Must(o.Fit(t.Context(), data, random.New(1), test, models.WithMonitor(&models.Monitor{Patience: 50}))); m.Verdicts != nil {
		t.Errorf("the remedy leaves %v", m.Verdicts)
	}

	// Where nothing overfits, the trial changes nothing.
	data, o = clusters(1, 300, 12, 0.1), EFH(7)
	m = modeltest.Must(o.Fit(t.Context(), data, random.New(1)))
	o.Epochs = new(667)
	assertSameParameters(t, m, modeltest.Must(o.Fit(t.Context(), data, random.New(1))), 0)
}

func TestVerdicts(t *testing.T) {
	faint := twoViews(200)
	for _, x := range faint {
		for i, value := range x.F64 {
			x.F64[i] = 0.1 + 0.001*value
		}
	}
	for want, s := range map[string]setup{
		"are saturated":        {sets: []string{"model.type=dwh", "model.penalties=[{type: l1, of: h, weight: 100}]"}},
		"not normalisable":     {sets: []string{"model.hidden_unit=gaussian", "data.views.1.unit=poisson", "train.optimizer.rate=0.001"}},
		"one row from another": {sets: []string{"model.type=dwh"}, data: faint},
	} {
		m, findings := s.train(t)
		if modeltest.Mentions(t, modeltest.Reloaded(t, m).Verdicts, want); strings.Contains(strings.Join(findings.Warnings, ""), want) {
			t.Errorf("%q is a warning as well", want)
		}
	}
}
