package optim

import (
	"cmp"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim/internal/lasso"
)

// defaultOMPShare is the number of atoms for each one that is chosen, if no limit is given. It is scikit-learn's.
const defaultOMPShare = 10

func init() {
	CodeMethods.Register("omp", "orthogonal matching pursuit, to a number of non-zeros or a bound on the error", func() CodeMethod { return &OMP{} })
}

// OMP finds codes by batch orthogonal matching pursuit (Rubinstein, Zibulevsky and Elad 2008). It chooses atoms greedily and
// fits them by least squares, until it meets either limit. It takes no notice of β, and refuses penalties on the codes.
// A start that is within the limit on non-zeros and fits better is kept, so that alternation never raises the error.
//
// It gives the codes of scikit-learn's orthogonal_mp, except that atoms need not have length 1, and that a row which
// is within the bound already gets no atom. The zero value chooses a tenth of the atoms.
type OMP struct {
	NonZeros int     `option:"nonzeros" help:"the most atoms in a code; without this or error, a tenth of them" min:"1"`
	Error    float64 `option:"error" help:"stop once ‖x − aB‖² is at most this; a row with missing cells gets its observed share of it" above:"0"`
}

var _ CodeMethod = OMP{}

// BindCodes implements CodeMethod.
func (m OMP) BindCodes(p SparseProblem) (SparseSolver, error) {
	const remedy = "remove it, or code by feature-sign"
	switch o := p.Objective; {
	case !o.Squared():
		return nil, fault.Atf("loss", "omp fits by least squares, and takes no other loss; %s", remedy)
	case o.NonNegative:
		return nil, fault.Atf("non_negative", "omp gives coefficients of either sign; %s", remedy)
	case o.Penalises(objectives.Codes):
		return nil, fault.Atf("penalties", "omp takes no penalty on the codes; %s", remedy)
	}
	return newCodeSolver(p, codePlan{
		name: "orthogonal matching pursuit", options: m,
		lasso: func(g *lasso.Gram, _ float64) lasso.Solver {
			most := g.Atoms
			if m.Error == 0 {
				most = max(g.Atoms/defaultOMPShare, 1)
			}
			return lasso.NewPursuit(g, cmp.Or(m.NonZeros, most), m.Error)
		},
	})
}
