package optim

import (
	"cmp"
	"math"

	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim/internal/cellloss"
	"github.com/harmonium/harmonium/optim/internal/codepenalty"
	"github.com/harmonium/harmonium/optim/internal/lasso"
)

// Newton steps and proximal maps keep their pace far beyond the tolerance, so they aim at this share of it.
const exactAim = 1e-3

// codeRecipe is what the solvers of single rows are made from.
type codeRecipe struct {
	codePlan
	objective objectives.SparseCoding // without the penalty that has a proximal map
	newMap    func() objectives.ProximalMap
	shape     codepenalty.Shape
	newton    bool // the loss is squared error, or can be approximated by that
}

func newCodeRecipe(objective objectives.SparseCoding, plan codePlan, atoms, columns int) (r codeRecipe, err error) {
	r = codeRecipe{codePlan: plan, shape: codepenalty.Shape{Concave: true}, newton: true}
	if r.objective, r.newMap = objective.SplitProximal(objectives.Codes); r.objective.Penalises(objectives.Codes) {
		if r.shape, err = codepenalty.Examine(r.objective, atoms); err != nil {
			return r, err
		}
	}
	if !objective.Squared() {
		r.newton, err = cellloss.SuitsNewton(objective, columns)
	}
	return r, err
}

// method names the algorithm that does most of the work.
func (r codeRecipe) method() string {
	name := r.name
	if r.newMap != nil {
		name = "FISTA with an exact proximal map"
	}
	switch {
	case r.lasso == nil || !r.shape.Concave || !r.newton:
		return proximalGradientName
	case r.objective.Penalises(objectives.Codes) || !r.objective.Squared():
		return "reweighted " + name
	}
	return name
}

// refitting returns the recipe for the data term alone. Weights of 0 and of infinity then hold a code to its atoms.
func (r codeRecipe) refitting() codeRecipe {
	r.codePlan = FeatureSign{Tolerance: r.tolerance, Rounds: r.maxSteps}.plan(r.objective.NonNegative)
	r.objective.Penalties, r.newMap, r.shape = nil, nil, codepenalty.Shape{Concave: true}
	return r
}

func (r codeRecipe) isExact() bool { return r.newMap != nil || !r.objective.Squared() }

// solver puts together the parts that the objective needs.
func (r codeRecipe) solver(g *lasso.Gram) (_ lasso.Solver, err error) {
	o := r.objective
	settings := lasso.Settings{Concave: r.shape.Concave, NonNegative: o.NonNegative, Tolerance: r.tolerance, MaxSteps: r.maxSteps}
	if r.isExact() {
		settings.Tolerance *= exactAim
	}
	if r.newMap != nil {
		settings.Map = r.newMap()
	}
	switch {
	case r.lasso == nil || !r.newton:
	case r.newMap != nil:
		settings.Lasso = lasso.NewFISTA(g, o.NonNegative, settings.Map, settings.Tolerance, r.maxSteps)
	default:
		settings.Lasso = r.lasso(g, settings.Tolerance)
	}
	if o.Penalises(objectives.Codes) {
		if settings.Penalty, err = codepenalty.NewEvaluator(o.Penalty, 1, g.Atoms, r.shape.Even); err != nil {
			return nil, err
		}
	}
	if !o.Squared() {
		if settings.Loss, err = cellloss.New(o, 1, g.Columns); err != nil {
			return nil, err
		}
	}
	if settings.Lasso != nil && settings.Penalty == nil && settings.Loss == nil {
		return settings.Lasso, nil
	}
	return lasso.NewPenalised(g, settings), nil
}

// codeWorker solves rows on one thread, under one Gram.
type codeWorker struct {
	recipe         codeRecipe
	gram           *lasso.Gram
	solver, refit  lasso.Solver // refit may be nil
	weights, holds []float64
	code           []float64 // for codes that are stored in float32
}

func newCodeWorker(r codeRecipe, g *lasso.Gram, refit bool) (w *codeWorker, err error) {
	vector := func() []float64 { return make([]float64, g.Atoms) }
	w = &codeWorker{recipe: r, gram: g, weights: vector(), holds: vector(), code: vector()}
	if w.solver, err = r.solver(g); err == nil && refit {
		w.refit, err = r.refitting().solver(g)
	}
	return w, err
}

func (w *codeWorker) solve(row lasso.Row, code []float64) lasso.Outcome {
	out := w.solver.Solve(row, code)
	if w.refit != nil && out.Err == nil {
		for j, a := range code {
			if w.holds[j] = 0; a == 0 {
				w.holds[j] = math.Inf(1)
			}
		}
		w.refit.SetWeights(w.holds)
		again := w.refit.Solve(row, code)
		out = lasso.Outcome{End: max(out.End, again.End), Steps: out.Steps + again.Steps, Violation: max(out.Violation, again.Violation), Err: again.Err}
	}
	if w.recipe.isExact() && out.Violation <= w.recipe.tolerance*cmp.Or(row.Length, 1) {
		out.End = lasso.Converged
	}
	return out
}
