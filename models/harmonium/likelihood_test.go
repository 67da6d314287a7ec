package harmonium

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

func annealed(t *testing.T, m *Model, steps int, rows ...*dense.Matrix) *models.Likelihood {
	t.Helper()
	how := &models.Estimation{Method: "ais", Steps: steps, Rounds: 1, Reverse: true}
	return modeltest.Must(m.LogLikelihood(t.Context(), modeltest.Data(rows...), how, random.New(1)))
}

func TestTheErrorAndTheReverseEstimateMatchEnumeration(t *testing.T) {
	m, rows := fixedModel(t), twoViews(30)
	logZ, _, _ := byEnumeration(m, blanked(someRow))
	var scores []float64
	for row := range slices.Chunk(dense.Join(rows...).F64, len(someRow)) {
		logMass, _, _ := byEnumeration(m, row)
		scores = append(scores, logMass-logZ)
	}
	mean, sd := stat.MeanStdDev(scores, nil)
	if l := annealed(t, m, 400, rows...); math.Abs(l.Reverse-mean) > 0.05 || math.Abs(l.Error-sd/math.Sqrt(30)) > 1e-10 || l.Warnings != nil {
		t.Errorf("want %v ± %v, got %+v", mean, sd/math.Sqrt(30), l)
	}
	if l := annealed(t, m, 400, rows[0].Slice(0, 1), rows[1].Slice(0, 1)); math.Abs(l.Reverse-scores[0]) > 0.05 {
		t.Errorf("one row has %v, and by reverse AIS %v", scores[0], l.Reverse)
	}
	exact := modeltest.Must(m.LogLikelihood(t.Context(), modeltest.Data(rows...), &models.Estimation{Reverse: true}, nil))
	if exact.Reverse != exact.Mean {
		t.Errorf("with an exact log Z, got %+v", exact)
	}
}

func TestReverseAISNeedsWholeRows(t *testing.T) {
	l := annealed(t, fixedModel(t), 50, asViews(blanked(someRow, 6))...)
	if modeltest.Mentions(t, l.Warnings, "Reverse AIS was not run"); !math.IsNaN(l.Reverse) || math.IsNaN(l.Mean) {
		t.Errorf("got %+v", l)
	}
	m := fixedModel(t)
	m.options.LabelView = "class"
	noRows := modeltest.Data(dense.Missing(0, 5), dense.Missing(0, 3))
	if _, err := m.LogLikelihood(t.Context(), noRows, &models.Estimation{Method: "ais", Reverse: true}, nil); fault.Key(err) != "reverse" {
		t.Errorf("with a label view, and before any work, got %v", err)
	}
}

// formulaModel returns an untrained energy over one view x, with a parameter b that is 0.
func formulaModel(t *testing.T, unit, energy string, x *dense.Matrix) *Model {
	t.Helper()
	const text = `
data: {views: [{name: x, unit: %s}]}
model: {type: energy, parameters: [{name: b, shape: [1, x], init: zeros}], energy: "%s + sum(x * b, 1)", features: x}
train: {epochs: 0}`
	m, _ := setup{text: fmt.Sprintf(text, unit, energy), data: []*dense.Matrix{x}}.train(t)
	return m
}

// twoModes returns a model of spins that are all down or all up, where down is e^-6 times as likely, and a row of each.
func twoModes(t *testing.T) (m *Model, down, up *dense.Matrix) {
	const units = 4
	x := dense.Of(2, units, slices.Concat(slices.Repeat([]float64{-1}, units), slices.Repeat([]float64{1}, units)))
	return formulaModel(t, "spin", "-0.2 * sum(x, 1)^4 - 0.75 * sum(x, 1)", x), x.Slice(0, 1), x.Slice(1, 2)
}

func TestLogZDoesNotDependOnTheRowsThatAreScored(t *testing.T) {
	m, down, up := twoModes(t)
	if a, b := annealed(t, m, 100, down), annealed(t, m, 100, up); a.LogPartition != b.LogPartition {
		t.Errorf("log Z is %v for one row, and %v for another", a.LogPartition, b.LogPartition)
	}
}

func TestAWarningSaysWhenTheEstimatesPart(t *testing.T) {
	m, down, _ := twoModes(t)
	l := annealed(t, m, 100, down)
	modeltest.Mentions(t, l.Warnings, fmt.Sprintf("Reverse AIS gives %.2f nats and AIS %.2f", l.Reverse, l.Mean), "As it is the higher")
	again := modeltest.Must(m.LogLikelihood(t.Context(), modeltest.Data(down), &models.Estimation{Method: "ais", Earlier: l}, nil))
	if strings.Contains(fmt.Sprint(again.Warnings), "Reverse") || !math.IsNaN(again.Reverse) {
		t.Errorf("other rows have inherited the reverse estimate: %+v", again)
	}

	// The chains start far too wide for this one, so a few steps leave both estimates astray, and more mend them.
	x := normalRows(50, 4, 0.1)
	m = formulaModel(t, "gaussian", "49.5 * sum(x^2, 1)", x)
	modeltest.Mentions(t, annealed(t, m, 10, x).Warnings, "Reverse AIS gives", "Raise their steps from 10")
	want := 0.0
	for _, value := range x.F64 {
		want += distuv.Normal{Sigma: 0.1}.LogProb(value) / float64(x.Rows)
	}
	if l := annealed(t, m, 1000, x); strings.Contains(fmt.Sprint(l.Warnings), "Reverse") || math.Abs(l.Mean-want) > 0.3 || math.Abs(l.Reverse-want) > 0.3 {
		t.Errorf("want %v, got %v and %v, with %q", want, l.Mean, l.Reverse, l.Warnings)
	}
}

func normalRows(rows, cols int, sd float64) *dense.Matrix {
	x := dense.New(dense.Float64, rows, cols)
	random.FillNormal(random.New(1), x.F64)
	floats.Scale(sd, x.F64)
	return x
}

func TestAWarningSaysWhenZMayBeInfinite(t *testing.T) {
	const falls, weights, remedy = "does not fall fast enough", "heavy tail", "0.01 * sum(x^2, 1)"
	x := normalRows(50, 4, 1)
	doubts := func(energy string) string {
		return fmt.Sprint(annealed(t, formulaModel(t, "real", energy, x), 300, x).Warnings)
	}
	for energy, sign := range map[string]string{
		"0.5 * sum(log1p(x^2), 1)":             falls, // Each column's integral grows as a logarithm.
		"sum(x^2, 1) - column(x, 2)^2":         falls,
		"sum(x^2 - 1e-4 * x^4, 1)":             falls, // No chain gets over the barrier.
		"sum(x, 1)^2":                          weights,
		"sum(log1p(x^2), 1)":                   "",
		"sum(exp(x) - x, 1)":                   "",
		"0.5 * sum(log1p(x^2), 1) + " + remedy: "",
		"sum(x, 1)^2 + " + remedy:              "",
	} {
		if got := doubts(energy); sign != "" {
			modeltest.Mentions(t, energy+": "+got, "Z may be infinite", sign, "such as "+remedy)
		} else if strings.Contains(got, "infinite") {
			t.Errorf("%s has an integral, and got %s", energy, got)
		}
	}
}

func TestRaysStayInsideTheSupport(t *testing.T) {
	x := dense.Of(3, 2, []float64{0, 1, 2, 1, 1, 1})
	for energy, want := range map[string]bool{"-1e-3 * sum(x^3, 1)": true, "1e-3 * sum(x^3, 1)": false} {
		if got := fmt.Sprint(annealed(t, formulaModel(t, "truncated-gaussian", energy, x), 50, x).Warnings); strings.Contains(got, "infinite") != want {
			t.Errorf("%s got %s", energy, got)
		}
	}
}

func TestAISFindsTheSpreadOfARealView(t *testing.T) {
	x := normalRows(1, 4, 1000)
	want := 0.0
	for _, value := range x.F64 {
		want += distuv.Laplace{Scale: 1000}.LogProb(value)
	}
	if l := annealed(t, formulaModel(t, "real", "0.001 * sum(abs(x), 1)", x), 1000, x); math.Abs(l.Mean-want) > 0.2 {
		t.Errorf("want %v, got %+v", want, l)
	}
}

func TestIndependentUnitsMatchTheirClosedForms(t *testing.T) {
	log := math.Log
	for unit, c := range map[string]struct {
		learning, rows, want []float64 // of two columns
	}{
		"bernoulli":   {[]float64{1, 0, 1, 0, 1, 0, 0, nan}, []float64{1, 1, 0, nan}, []float64{log(0.75) + log(0.001), log(0.25)}},
		"spin":        {[]float64{1, -1, 1, 1, 1, -1, -1, 1}, []float64{-1, 1}, []float64{log(0.25) + log(0.5)}},
		"categorical": {[]float64{1, 0, 1, 0, 1, 0, 0, 1, nan, 1}, []float64{0, 1, 1, nan}, []float64{log(0.25), 0}},
		"poisson": {[]float64{1, 0, 5, 1}, []float64{4, 2},
			[]float64{distuv.Poisson{Lambda: 3}.LogProb(4) + distuv.Poisson{Lambda: 0.5}.LogProb(2)}},
		"{type: binomial, trials: 4}": {[]float64{1, 4, 1, 2}, []float64{2, 0},
			[]float64{distuv.Binomial{N: 4, P: 0.25}.LogProb(2) + distuv.Binomial{N: 4, P: 0.75}.LogProb(0)}},
		"gaussian": {[]float64{1, 7, 5, 7}, []float64{4, 8},
			[]float64{distuv.Normal{Mu: 3, Sigma: 2}.LogProb(4) + distuv.Normal{Mu: 7, Sigma: 1}.LogProb(8)}},
	} {
		learning, rows := dense.Of(len(c.learning)/2, 2, c.learning), dense.Of(len(c.want), 2, c.rows)
		m := formulaModel(t, unit, "sum(x, 1)", learning)
		if got := modeltest.Must(m.Independent(modeltest.Data(learning), modeltest.Data(rows))); !floats.EqualApprox(got, c.want, 1e-9) {
			t.Errorf("%s: want %v, got %v", unit, c.want, got)
		}
	}
}
