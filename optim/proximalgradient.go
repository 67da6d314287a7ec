package optim

import "cmp"

const proximalGradientName = "proximal gradient"

func init() {
	CodeMethods.Register("proximal-gradient", "monotone proximal gradient with backtracking, whatever the penalties", func() CodeMethod {
		return &ProximalGradient{Tolerance: defaultCodeTolerance, MaxSteps: defaultCodeSteps}
	})
}

// ProximalGradient finds codes under any penalties that are smooth but for kinks where a coefficient
// is 0. It takes their slopes from the graph, and shortens each step until the objective falls.
// At a kink elsewhere, or one shared by several coefficients, it may stop as Stalled, unless the penalty is an
// objectives.Proximal.
//
// The other methods turn to it by themselves when a penalty is not concave, or the loss not convex and smooth.
// The zero value is ready to use.
type ProximalGradient struct {
	Tolerance float64 `option:"tolerance" help:"the KKT violation to reach, as a share of the row's length" above:"0"`
	MaxSteps  int     `option:"max_steps" help:"the most steps for a row" min:"1"`
}

var _ CodeMethod = ProximalGradient{}

// BindCodes implements CodeMethod.
func (m ProximalGradient) BindCodes(p SparseProblem) (SparseSolver, error) {
	return newCodeSolver(p, codePlan{
		name:      proximalGradientName,
		options:   m,
		tolerance: cmp.Or(m.Tolerance, defaultCodeTolerance),
		maxSteps:  cmp.Or(m.MaxSteps, defaultCodeSteps),
	})
}
