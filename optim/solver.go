package optim

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

// Solvers holds the ways of training an energy that train.solver can name.
var Solvers = registry.New[Solver]("solver")

// Solver is a way to train an energy. It has no state but what it keeps by Step.Recall and Step.Remember, which
// checkpoints then hold.
type Solver interface {
	// Loss returns a 1×1 node whose gradient in the parameters is that of the data term, averaged over the batch.
	// Its value need not mean anything. data has the views, and no hidden block. Loss is called once for each size
	// of batch, the full one first.
	Loss(s *Step, data objectives.State) (*gorgonia.Node, error)
}

// Step is one step of training under construction.
type Step struct {
	*samplers.Chain
	Batch int // rows in a full batch, of which this step's data may have fewer

	trainer *Trainer
	pace    *gorgonia.Node // a factor of every rate, if the solver sets one
}
