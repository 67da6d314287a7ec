package optim

import (
	"cmp"

	"github.com/harmonium/harmonium/optim/internal/lasso"
)

// What a zero option of a method for codes stands for.
const (
	defaultCodeTolerance = 1e-6
	defaultCodeSteps     = 10000
)

func init() {
	CodeMethods.Register("feature-sign", "exact active-set search; the fastest while codes are sparse", func() CodeMethod {
		return &FeatureSign{Tolerance: defaultCodeTolerance, Rounds: defaultCodeSteps}
	})
}

// FeatureSign finds codes by the feature-sign search of Lee, Battle, Raina and Ng (2007), which is
// exact to rounding. The atoms may be dependent, repeated, zero or of any length, and β may be 0.
// A row costs about the cube of its number of non-zeros, so FISTA is better for codes with many hundreds.
//
// If the objective's penalties are together concave in |a|, each row is solved again and again under
// their tangent. Under any other penalties the search gives a start, and ProximalGradient goes on from it.
// A loss that is convex and smooth is minimised by Newton steps, each of which is a weighted search. A penalty that is an
// objectives.Proximal goes to FISTA.
//
// The zero value is ready to use.
type FeatureSign struct {
	MaxSteps  int     `option:"max_steps" help:"the most linear systems solved in one search; 0 allows far more than a row needs" min:"0"`
	Tolerance float64 `option:"tolerance" help:"with penalties or a loss: the KKT violation to reach, as a share of the row's length" above:"0"`
	Rounds    int     `option:"rounds" help:"with penalties or a loss: the most reweightings or proximal steps for a row" min:"1"`
}

var _ CodeMethod = FeatureSign{}

// BindCodes implements CodeMethod.
func (m FeatureSign) BindCodes(p SparseProblem) (SparseSolver, error) {
	return newCodeSolver(p, m.plan(p.Objective.NonNegative))
}

func (m FeatureSign) plan(nonNegative bool) codePlan {
	return codePlan{
		name:      "feature-sign search",
		options:   m,
		tolerance: cmp.Or(m.Tolerance, defaultCodeTolerance),
		maxSteps:  cmp.Or(m.Rounds, defaultCodeSteps),
		lasso:     func(g *lasso.Gram, _ float64) lasso.Solver { return lasso.NewFeatureSign(g, nonNegative, m.MaxSteps) },
	}
}
