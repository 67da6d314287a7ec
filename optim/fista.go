package optim

import (
	"cmp"

	"github.com/harmonium/harmonium/optim/internal/lasso"
)

func init() {
	CodeMethods.Register("fista", "accelerated proximal gradient; for dense codes, or rough ones", func() CodeMethod {
		return &FISTA{Tolerance: defaultCodeTolerance, MaxSteps: defaultCodeSteps}
	})
}

// FISTA finds codes by the accelerated proximal gradient method of Beck and Teboulle (2009), with
// backtracking, and with restarts that keep it monotone. It is slow when atoms are much alike.
// It treats penalties and losses as FeatureSign does.
//
// The zero value is ready to use.
type FISTA struct {
	Tolerance float64 `option:"tolerance" help:"the KKT violation to reach, as a share of the row's length" above:"0"`
	MaxSteps  int     `option:"max_steps" help:"the most steps for a row" min:"1"`
}

var _ CodeMethod = FISTA{}

// BindCodes implements CodeMethod.
func (m FISTA) BindCodes(p SparseProblem) (SparseSolver, error) {
	tolerance, maxSteps := cmp.Or(m.Tolerance, defaultCodeTolerance), cmp.Or(m.MaxSteps, defaultCodeSteps)
	return newCodeSolver(p, codePlan{
		name: "FISTA", options: m, tolerance: tolerance, maxSteps: maxSteps,
		lasso: func(g *lasso.Gram, tolerance float64) lasso.Solver {
			return lasso.NewFISTA(g, p.Objective.NonNegative, nil, tolerance, maxSteps)
		},
	})
}
