package optim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// lossCase is a data term, with its derivative worked out by hand, and a way to draw a cell near y.
type lossCase struct {
	loss  string
	slope func(x, y float64) float64
	draw  func(rng *rand.Rand, y float64) float64
}

func noisy(rng *rand.Rand, y float64) float64 { return y + 0.3*rng.NormFloat64() }

func logistic(y float64) float64 { return 1 / (1 + math.Exp(-y)) }

var (
	squaredCase = lossCase{"squared", func(x, y float64) float64 { return 2 * (y - x) }, noisy}
	cauchyCase  = lossCase{"log(1 + (x - y)^2)", func(x, y float64) float64 { return 2 * (y - x) / (1 + (x-y)*(x-y)) }, noisy}

	convexCases = []lossCase{
		squaredCase,
		{"poisson", func(x, y float64) float64 { return math.Exp(y) - x }, func(rng *rand.Rand, y float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(y), Src: rng}.Rand()
		}},
		{"bernoulli", func(x, y float64) float64 { return logistic(y) - x }, func(rng *rand.Rand, y float64) float64 {
			return distuv.Bernoulli{P: logistic(3 * y), Src: rng}.Rand()
		}},
		{"huber", func(x, y float64) float64 { return 2 * max(-1, min(1, y-x)) }, func(rng *rand.Rand, y float64) float64 {
			return y + 0.3*rng.NormFloat64()/rng.NormFloat64()
		}},
		{"sqrt(1 + (x - y)^2)", func(x, y float64) float64 { return (y - x) / math.Hypot(1, x-y) }, noisy},
	}
)

// problem mixes three atoms in each row, and hides a share of the cells.
func (l lossCase) problem(seed uint64, objective objectives.SparseCoding, hidden float64) *coding {
	const rows, atoms, columns = 8, 24, 16
	rng := rand.New(rand.NewPCG(seed, 1))
	x, b := dense.New(dense.Float64, rows, columns), unitRows(rng, atoms, columns)
	for row := range slices.Chunk(x.F64, columns) {
		for range 3 {
			j := rng.IntN(atoms)
			floats.AddScaled(row, 2*rng.NormFloat64(), b.Slice(j, j+1).F64)
		}
		for c, y := range row {
			if row[c] = l.draw(rng, y); rng.Float64() < hidden {
				row[c] = math.NaN()
			}
		}
	}
	objective.Loss, objective.Missing = l.loss, hidden > 0
	return newCoding(objective, x, b)
}

// slopes returns the data term's gradient in the codes, with none of the solvers' code.
func (l lossCase) slopes(c *coding) *mat.Dense {
	var y, slopes mat.Dense
	y.Mul(gonumOf(c.codes), gonumOf(c.atoms))
	y.Apply(func(i, j int, y float64) float64 {
		if math.IsNaN(c.x.At(i, j)) {
			return 0
		}
		return l.slope(c.x.At(i, j), y)
	}, &y)
	slopes.Mul(&y, gonumOf(c.atoms).T())
	return &slopes
}

// kkt bounds the least subgradient under the 1-norm and some groups, of which none comes before a part of it.
// From the smallest group up, each cancels as much of the slope as its own subgradient can.
func (l lossCase) kkt(c *coding, groups [][]int, weight float64) (worst float64) {
	slopes := l.slopes(c)
	for i := range c.codes.Rows {
		code, left := c.codes.Slice(i, i+1).F64, slopes.RawRowView(i)
		for j, a := range code {
			switch beta := c.Objective.Beta; {
			case a != 0:
				left[j] += math.Copysign(beta, a)
			case c.Objective.NonNegative:
				left[j] = min(0, left[j]+beta)
			default:
				left[j] = math.Copysign(max(0, math.Abs(left[j])-beta), left[j])
			}
		}
		for _, group := range groups {
			var length, pull float64
			for _, j := range group {
				length, pull = math.Hypot(length, code[j]), math.Hypot(pull, left[j])
			}
			for _, j := range group {
				if length > 0 {
					left[j] += weight * code[j] / length
				} else if pull > 0 {
					left[j] *= max(0, 1-weight/pull)
				}
			}
		}
		worst = max(worst, floats.Norm(left, math.Inf(1)))
	}
	return worst
}

func groupTerm(members [][]int, weight float64) objectives.Term {
	term := namedTerm("groups", weight)
	term.Penalty.Part = &objectives.Groups{Members: members}
	return term
}

// blocks cuts 24 columns into groups of each size in turn.
func blocks(sizes ...int) (groups [][]int) {
	for _, size := range sizes {
		for from := 0; from < 24; from += size {
			group := make([]int, size)
			for i := range group {
				group[i] = from + i
			}
			groups = append(groups, group)
		}
	}
	return groups
}

func TestCodesAreOptimalUnderEveryLossMaskAndGrouping(t *testing.T) {
	for _, l := range convexCases {
		for name, groups := range map[string][][]int{"lasso": nil, "groups": blocks(3), "tree": blocks(2, 4, 12)} {
			worst := 0.0
			for seed := range uint64(8) {
				const weight = 0.2
				objective := objectives.SparseCoding{Beta: []float64{0.4, 0.05}[seed%2], NonNegative: seed%4 == 3}
				if groups != nil {
					shuffled := slices.Clone(groups)
					slices.Reverse(shuffled)
					objective.Beta, objective.Penalties = float64(seed%2)/10, []objectives.Term{groupTerm(shuffled, weight)}
				}
				c := l.problem(seed, objective, float64(seed/4)*0.4)
				report := c.encode(t, optim.FeatureSign{})
				kkt := l.kkt(c, groups, weight)
				if worst = max(worst, kkt); !(kkt <= 1e-6) || report.Unconverged > 0 || report.Method == "proximal gradient" || !slices.Contains(c.codes.F64, 0) {
					t.Errorf("%s, %s, seed %d: a violation of %g; %+v", l.loss, name, seed, kkt, report)
				}
			}
			t.Logf("%s, %s: %.1g", l.loss, name, worst)
		}
	}
}

func TestEveryMethodTakesALossAndGroups(t *testing.T) {
	for _, l := range []lossCase{squaredCase, convexCases[1], cauchyCase} {
		for _, method := range []optim.CodeMethod{optim.FeatureSign{}, optim.FISTA{}, optim.ProximalGradient{}} {
			for _, groups := range [][][]int{nil, blocks(4)} {
				objective := objectives.SparseCoding{Beta: 0.3}
				if groups != nil {
					objective.Penalties = []objectives.Term{groupTerm(groups, 0.3)}
				}
				c := l.problem(1, objective, 0.2)
				report := c.encode(t, method)
				if kkt := l.kkt(c, groups, 0.3); !(kkt <= 1e-4) || report.Unconverged > 0 || l.loss == cauchyCase.loss && report.Method != "proximal gradient" {
					t.Errorf("%s by %T with groups %v: a violation of %g; %+v", l.loss, method, groups != nil, kkt, report)
				}
			}
		}
	}
}

func TestNewtonStepsAreKeptForSmoothConvexLosses(t *testing.T) {
	for loss, newton := range map[string]bool{
		"(x - y)^4": true, "sum(exp(y) - x * y, 1)": true, "y - x * log(y + 0.01)": true,
		"abs(x - y)": false, "(x - sigmoid(y))^2": false, "logsumexp(y, 1) * sum(x, 1) - sum(x * y, 1)": false,
	} {
		solver, err := optim.FeatureSign{}.BindCodes(randomCoding(1, objectives.SparseCoding{Loss: loss}, 2, 4, 5).SparseProblem)
		if err != nil || strings.HasPrefix(solver.Report().Method, "reweighted") != newton {
			t.Errorf("%s: %v, %v", loss, solver, err)
		}
	}
}

func TestRefittingLeavesNoSlopeOnTheSupport(t *testing.T) {
	for _, l := range convexCases[:2] {
		shrunk, c := l.problem(1, objectives.SparseCoding{Beta: 1.5}, 0.1), l.problem(1, objectives.SparseCoding{Beta: 1.5}, 0.1)
		c.Refit = true
		shrunk.encode(t, optim.FeatureSign{})
		report, slopes := c.encode(t, optim.FeatureSign{}), l.slopes(c).RawMatrix().Data
		for at, a := range c.codes.F64 {
			if (a == 0) != (shrunk.codes.F64[at] == 0) || a != 0 && math.Abs(slopes[at]) > 1e-6 || report.Unconverged > 0 {
				t.Fatalf("%s: coefficient %d went from %v to %v, with a slope of %v; %+v", l.loss, at, shrunk.codes.F64[at], a, slopes[at], report)
			}
		}
	}
}

// pursue is orthogonal matching pursuit as a textbook has it, on a row's observed cells.
func pursue(x []float64, atoms *dense.Matrix, nonZeros int, bound float64) []float64 {
	var cells, chosen []int
	for c, value := range x {
		if !math.IsNaN(value) {
			cells = append(cells, c)
		}
	}
	b, target := atoms.TakeColumns(cells), dense.Of(1, len(x), x).TakeColumns(cells)
	code, residual := make([]float64, atoms.Rows), target.Clone().F64
	for len(chosen) < nonZeros && floats.Dot(residual, residual) > bound*float64(len(cells))/float64(len(x)) {
		var cosines []float64
		for atom := range slices.Chunk(b.F64, b.Cols) {
			cosines = append(cosines, math.Abs(floats.Dot(atom, residual))/floats.Norm(atom, 2))
		}
		chosen = append(chosen, floats.MaxIdx(cosines))
		var fit mat.Dense
		if err := fit.Solve(b.Take(chosen).T(), target.T()); err != nil {
			panic(err)
		}
		copy(residual, target.F64)
		for i, j := range chosen {
			code[j] = fit.At(i, 0)
			floats.AddScaled(residual, -code[j], b.Slice(j, j+1).F64)
		}
	}
	return code
}

func TestOMPMakesTheTextbooksChoices(t *testing.T) {
	for i, method := range []optim.OMP{{NonZeros: 5}, {Error: 1}, {NonZeros: 3, Error: 4}, {NonZeros: 5}, {Error: 1}, {Error: 1e3}} {
		c := squaredCase.problem(uint64(i), objectives.SparseCoding{Beta: 9}, float64(i/3)*0.3)
		floats.Scale(0.2, c.atoms.Slice(0, 9).F64)
		report := c.encode(t, method)
		for i := range c.x.Rows {
			want := pursue(c.x.Slice(i, i+1).F64, c.atoms, method.NonZeros+99*(1-min(method.NonZeros, 1)), method.Error)
			if got := c.codes.Slice(i, i+1).F64; !floats.EqualApprox(got, want, 1e-9) || report.Unconverged > 0 || report.Violation > 1e-9 {
				t.Fatalf("%+v, row %d: got %v, want %v; %+v", method, i, got, want, report)
			}
		}
	}
}

func TestOMPStopsAtDependentAtoms(t *testing.T) {
	atoms := dense.Of(4, 3, []float64{1, 0, 0, 1, 0, 0, 0, 0, 0, 0.6, 0.8, 0})
	for method, want := range map[optim.OMP]optim.Termination{{NonZeros: 4}: optim.Converged, {Error: 0.5}: optim.Stalled} {
		c := newCoding(objectives.SparseCoding{}, dense.Of(2, 3, []float64{2, 1, 1, 0, 0, 0}), atoms)
		if report := c.encode(t, method); report.Termination != want || !floats.EqualApprox(c.rowValues(t), []float64{1, 0}, 1e-12) {
			t.Errorf("%+v: codes %v; %+v", method, c.codes.F64, report)
		}
	}
}

func TestBadLossesAndGroupsAreRefused(t *testing.T) {
	grouped := func(members ...[]int) objectives.SparseCoding { return penalised(0, groupTerm(members, 1)) }
	for want, tc := range map[string]struct {
		objective objectives.SparseCoding
		method    optim.CodeMethod
	}{
		"unknown loss":      {objective: objectives.SparseCoding{Loss: "poison"}},
		"does not read y":   {objective: objectives.SparseCoding{Loss: "x^2"}},
		"coded by itself":   {objective: objectives.SparseCoding{Loss: "(x - mean(y, 0))^2"}},
		"remove the sum":    {objective: objectives.SparseCoding{Loss: "sum((x - y)^2, 1)", Missing: true}},
		"where y = 0":       {objective: objectives.SparseCoding{Loss: "y - x * log(y)"}},
		"bounded below":     {objective: objectives.SparseCoding{Loss: "-(x - y)^2"}},
		"overlaps":          {objective: grouped([]int{0, 1}, []int{1, 2})},
		"each once":         {objective: grouped([]int{0, 0})},
		"no column 4":       {objective: grouped([]int{3, 4})},
		"in one penalty":    {objective: penalised(0, groupTerm(nil, 1), groupTerm(nil, 1))},
		"no other loss":     {objectives.SparseCoding{Loss: "huber"}, optim.OMP{}},
		"of either sign":    {objectives.SparseCoding{NonNegative: true}, optim.OMP{}},
		"takes no penalty ": {grouped(), optim.OMP{}},
	} {
		c := randomCoding(1, tc.objective, 5, 4, 6)
		if tc.method == nil {
			tc.method = optim.FeatureSign{}
		}
		solver, err := tc.method.BindCodes(c.SparseProblem)
		if err == nil {
			err = solver.Step([]gorgonia.ValueGrad{c.Codes})
		}
		if !fault.IsInput(err) || fault.Key(err) == "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v at %q, want an input error with %q", err, fault.Key(err), want)
		}
	}
}

func ofAtoms(term objectives.Term) objectives.Term {
	term.Of = objectives.Atoms
	return term
}

// The graph's values alone are the judge: no nearby dictionary that is allowed does better.
func TestAtomsAreOptimalUnderAnyTerms(t *testing.T) {
	nonNegative := []optim.Constraint{{Projection: optim.Constraints.Default("non-negative"), Of: "B"}}
	for name, tc := range map[string]struct {
		loss        lossCase
		hidden      float64
		terms       []objectives.Term
		constraints []optim.Constraint
	}{
		"masked":  {loss: squaredCase, hidden: 0.3},
		"poisson": {loss: convexCases[1]},
		"l1":      {loss: squaredCase, terms: []objectives.Term{ofAtoms(namedTerm("l1", 0.02)), formulaTerm("sum(B^2)", 0.01)}},
		"views":   {loss: squaredCase, terms: []objectives.Term{ofAtoms(namedTerm("groups", 0.1))}, constraints: nonNegative},
	} {
		c := tc.loss.problem(1, objectives.SparseCoding{Beta: 0.5, Penalties: tc.terms, Views: []int{6, 10}}, tc.hidden)
		c.Constraints = tc.constraints
		c.encode(t, optim.FeatureSign{})
		var report optim.SparseReport
		for i, last := 0, math.Inf(1); i < 8; i++ {
			report = c.fitAtoms(t, optim.LagrangeDual{AtomOptions: optim.AtomOptions{MaxSteps: 500, Relax: 1}})
			if now := c.value(t); now > last+1e-12 || report.Termination == optim.Stalled {
				t.Errorf("%s: from %v to %v; %+v", name, last, now, report)
			} else {
				last = now
			}
		}
		best, value, rng := c.atoms.Clone(), c.value(t), rand.New(rand.NewPCG(1, 2))
		if tc.terms != nil && !slices.Contains(best.F64, 0) || tc.constraints != nil && floats.Min(best.F64) < 0 {
			t.Errorf("%s: the atoms are %v", name, best.F64)
		}
		for range 60 {
			const h = 1e-4
			j := rng.IntN(best.Rows)
			c.atoms.CopyFrom(best)
			atom := c.atoms.Slice(j, j+1).F64
			if column := rng.IntN(len(atom)); tc.constraints == nil || atom[column] > h {
				atom[column] += math.Copysign(h, rng.NormFloat64())
			} else {
				atom[column] += h
			}
			floats.Scale(1/max(1, floats.Norm(atom, 2)), atom)
			if slope := (c.value(t) - value) / h; slope < -1e-4 {
				t.Errorf("%s: the objective falls at %g along atom %d; %+v", name, slope, j, report)
			}
		}
	}
}
