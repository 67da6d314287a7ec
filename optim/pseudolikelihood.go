package optim

import (
	"cmp"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

const defaultCells = 8

func init() {
	Solvers.Register("pseudo-likelihood", "predicts each unit from the rest of its row: no sampler is needed", func() Solver { return &PseudoLikelihood{Cells: defaultCells} })
}

// PseudoLikelihood maximises objectives.Field.PseudoLikelihood, which it reports as "pseudo_likelihood". It is consistent
// and needs no chains, and is the usual way to fit Ising and Potts models. It looks only at states next to the data, so it
// can leave mass far from them. Zero Cells stand for the default.
type PseudoLikelihood struct {
	Cells int `option:"cells" help:"the variables of each view that are drawn in each row, where all cannot be had at once, as with hidden units" min:"1" max:"1000"`
}

// Loss implements Solver.
func (p *PseudoLikelihood) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	for k, view := range s.Field.Model().Views() {
		switch {
		case view.Role == layers.Latent:
			return nil, fault.Inputf("a pseudo-likelihood needs the rest of the row, and %s is never observed; train by cd", view.Name)
		case s.hasGaps(k):
			return nil, fault.Inputf("a pseudo-likelihood needs the rest of the row, and %s has missing cells; give the gaps a class of their own, drop those rows, or train by cd", view.Name)
		}
	}
	value := s.Field.PseudoLikelihood(data, cmp.Or(p.Cells, defaultCells), s.Circuit)
	s.Report("pseudo_likelihood", value)
	return s.Neg(value), nil
}
