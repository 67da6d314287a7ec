package optim_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

func namedTerm(name string, weight float64) objectives.Term {
	return objectives.Term{Penalty: objectives.Penalties.Default(name), Weight: weight}
}

func formulaTerm(text string, weight float64) objectives.Term {
	term := namedTerm("formula", weight)
	term.Penalty.Part = &objectives.FormulaPenalty{Text: text}
	return term
}

func penalised(beta float64, terms ...objectives.Term) objectives.SparseCoding {
	return objectives.SparseCoding{Beta: beta, Penalties: terms}
}

var codePenalties = []struct {
	objective objectives.SparseCoding
	concave   bool
}{
	{penalised(0.05, namedTerm("l1", 0.1)), true},
	{penalised(0.05, namedTerm("l1-l2", 0.2)), true},
	{penalised(0.05, namedTerm("l1-l2", 5)), true},
	{penalised(0.05, formulaTerm("abs(column(a, 0)) + abs(column(a, 1)) - sqrt(column(a, 0)^2 + column(a, 1)^2)", 9)), true},
	{penalised(0.05, namedTerm("log-sum", 0.03)), true},
	{penalised(0, namedTerm("mcp", 2)), true},
	{penalised(0, namedTerm("scad", 2)), true},
	{penalised(0.05, formulaTerm("sum(sqrt(abs(a)), 1)", 0.05)), true},
	{penalised(0.1, formulaTerm("sum(1 - exp(-5 * abs(a)), 1)", 0.05)), true},
	{penalised(0.3, formulaTerm("norm2(a, 1)", -0.2)), true},
	{penalised(0.1, namedTerm("l2", 0.1)), false},
	{penalised(0.05, namedTerm("elastic-net", 0.3)), false},
	{penalised(0.3, namedTerm("l1-l2", -0.1)), false},
	{penalised(0.1, namedTerm("log-sum", 0.02), namedTerm("l2", 0.05)), false},
	{penalised(0.05, formulaTerm("sum(log(1 + 100 * a^2), 1)", 0.02)), false},
	{penalised(0.05, formulaTerm("sum(relu(-a), 1)", 0.3)), false},
	{penalised(0.05, formulaTerm("sum(abs(a)^1.5, 1)", 0.3)), false},
	{penalised(0.1, formulaTerm("sum(relu(abs(a) - 50)^2, 1)", 1)), false},
}

// The graph's values alone are the judge: no coefficient can be moved either way to lower its row.
func TestPenalisedCodesAreStationary(t *testing.T) {
	for _, tc := range codePenalties {
		t.Run(tc.objective.Formula(), func(t *testing.T) {
			c := randomCoding(1, tc.objective, 4, 12, 8)
			report := c.encode(t, optim.FeatureSign{})
			want := map[bool]string{true: "reweighted feature-sign search", false: "proximal gradient"}[tc.concave]
			if report.Method != want || report.Termination != optim.Converged || report.Violation > 1e-6 {
				t.Errorf("got %+v, want convergence by %s", report, want)
			}
			t.Log(report)
			const h = 1e-6
			values := c.rowValues(t)
			if slices.Max(values) >= 1 {
				t.Errorf("objectives %v; a code of zeros has 1", values)
			}
			for j := range c.codes.Cols {
				for _, by := range []float64{h, -h} {
					before := c.codes.Clone()
					for i := range values {
						c.codes.Set(i, j, c.codes.At(i, j)+by)
					}
					for i, moved := range c.rowValues(t) {
						if slope := (moved - values[i]) / h; slope < -1e-5 {
							t.Errorf("row %d falls at %g along atom %d", i, slope, j)
						}
					}
					c.codes.CopyFrom(before)
				}
			}
		})
	}
}

func TestPenalisedAlternationNeverRises(t *testing.T) {
	for i, tc := range codePenalties {
		objective := tc.objective
		objective.NonNegative = i%3 == 2
		c := randomCoding(2, objective, 20, 10, 6)
		method := []optim.CodeMethod{optim.FeatureSign{Rounds: 4}, optim.FISTA{MaxSteps: 4}}[i%2]
		last := c.value(t)
		for range 3 {
			for _, step := range []func(){func() { c.encode(t, method) }, func() { c.fitAtoms(t, optim.LagrangeDual{}) }} {
				step()
				if now := c.value(t); now > last+1e-14 {
					t.Errorf("%s rose from %v to %v", objective.Formula(), last, now)
				} else {
					last = now
				}
			}
		}
		if objective.NonNegative && floats.Min(c.codes.F64) < 0 {
			t.Errorf("%s gave a negative code", objective.Formula())
		}
	}
}

// Under orthonormal atoms, each coefficient is a known function of its own correlation.
func TestPenalisedCodesMatchClosedForms(t *testing.T) {
	x := []float64{0.04, -0.12, 0.25, 2}
	for _, tc := range []struct {
		objective objectives.SparseCoding
		want      []float64
	}{
		{penalised(0, namedTerm("mcp", 2)), []float64{0, -0.02 * 1.5, 0.15 * 1.5, 2}},
		{penalised(0, namedTerm("scad", 2)), []float64{0, -0.02, (2.7*0.25 - 0.37) / 1.7, 2}},
		{penalised(0, namedTerm("elastic-net", 0.4)), []float64{0, -0.02 / 1.2, 0.15 / 1.2, 1.9 / 1.2}},
		{penalised(0, formulaTerm("sum(relu(-a), 1)", 0.2)), []float64{0.04, -0.02, 0.25, 2}},
	} {
		identity := dense.New(dense.Float64, 4, 4)
		for j := range 4 {
			identity.Set(j, j, 1)
		}
		for _, name := range lassoMethods {
			c := newCoding(tc.objective, dense.Of(1, 4, x), identity)
			if c.encode(t, optim.CodeMethods.Default(name).Part); !floats.EqualApprox(c.codes.F64, tc.want, 1e-5) {
				t.Errorf("%s by %s: got %v, want %v", tc.objective.Formula(), name, c.codes.F64, tc.want)
			}
		}
	}
}

// This penalty is 0 wherever its shape is examined, and convex where the data are.
func TestConcavityIsTestedAgainAtEachStep(t *testing.T) {
	objective := penalised(0, formulaTerm("sum(relu(abs(a) - 1e7)^2, 1)", 4))
	c := newCoding(objective, dense.Of(1, 1, []float64{6e7}), dense.Of(1, 1, []float64{1}))
	report := c.encode(t, optim.FeatureSign{})
	if !strings.HasPrefix(report.Method, "reweighted") || report.Termination != optim.Converged || math.Abs(c.codes.F64[0]-2e7) > 100 {
		t.Errorf("code %v, want 2e7; %+v", c.codes.F64, report)
	}
}

// The group norm has one kink for all its coefficients, which slopes along single ones do not show.
func TestSharedKinkStallsWithoutRising(t *testing.T) {
	c := randomCoding(1, penalised(0, formulaTerm("norm2(a, 1)", 3)), 20, 12, 8)
	before := c.value(t)
	if report := c.encode(t, optim.FeatureSign{}); report.Termination == optim.OutOfSteps || c.value(t) > before {
		t.Errorf("from %v to %v; %+v", before, c.value(t), report)
	}
}

func TestSteepPenaltyEscapesZero(t *testing.T) {
	c := newCoding(penalised(0.1, namedTerm("log-sum", 1)), dense.Of(1, 1, []float64{4}), dense.Of(1, 1, []float64{1}))
	if c.encode(t, optim.FeatureSign{}); c.codes.F64[0] < 3 {
		t.Errorf("code %v: 0 is a local minimum, but the one near 3.8 is far lower", c.codes.F64)
	}
}

// Under orthonormal atoms, the best code with one non-zero is found by hand.
func TestZeroIsKeptOnlyIfNoCoefficientDoesBetter(t *testing.T) {
	x := []float64{0.1, -0.35, 0.2, 0}
	for _, tc := range []struct {
		objective objectives.SparseCoding
		want      float64 // of the second coefficient; the others are 0
	}{
		{penalised(0.2, namedTerm("l1-l2", 3)), -0.25},
		{penalised(0.2, formulaTerm("norm1(a, 1) - max(abs(a), 1)", 3)), -0.25},
		{penalised(0, formulaTerm("norm1(a, 1) - 0.8 * norm2(a, 1)", 3)), -0.05},
		{penalised(0.2, namedTerm("l1-l2", 3), namedTerm("l2", 4)), -0.05},
		{penalised(0, formulaTerm("sum(minimum(abs(a), 0.01), 1)", 5)), -0.35},
		{penalised(0, formulaTerm("sum(minimum(abs(a), 0.01), 1)", 13)), 0},
		{penalised(0.8, namedTerm("l1-l2", 3)), 0},
	} {
		identity := dense.New(dense.Float64, 4, 4)
		for j := range 4 {
			identity.Set(j, j, 1)
		}
		for _, name := range lassoMethods {
			c := newCoding(tc.objective, dense.Of(1, 4, x), identity)
			report := c.encode(t, optim.CodeMethods.Default(name).Part)
			if !floats.EqualApprox(c.codes.F64, []float64{0, tc.want, 0, 0}, 1e-5) || report.Termination != optim.Converged {
				t.Errorf("%s by %s: got %v, want %v second; %+v", tc.objective.Formula(), name, c.codes.F64, tc.want, report)
			}
		}
	}
}

func TestBadCodePenaltiesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"sum(abs(a))":                    "couples rows",
		"sum((a - mean(a, 0))^2, 1)":     "couples rows",
		"sum(a @ T(a), 1)":               "couples rows",
		"sum(a * relu(max(a) - 100), 1)": "couples rows",
		"sum(a * relu(max(a) - 1e9), 1)": "couples rows",
		"abs(a)":                         "sum(..., 1)",
		"sum(abs(a), 0)":                 "sum(..., 1)",
		"sum(a @ B, 1)":                  "only the codes",
		"3":                              "does not read the codes",
		"sum(log(abs(a)), 1)":            "must be finite",
		"sum(sqrt(a), 1)":                "must be finite",
		"-2 * sum(a^2, 1)":               "no minimum",
	} {
		c := randomCoding(1, penalised(0.1, formulaTerm(text, 1)), 5, 3, 3)
		solver, err := optim.FeatureSign{}.BindCodes(c.SparseProblem)
		if err == nil {
			err = solver.Step([]gorgonia.ValueGrad{c.Codes})
		}
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(fault.Key(err), "penalties") {
			t.Errorf("%s: got %v at %q, want an input error with %q", text, err, fault.Key(err), want)
		}
	}
}
