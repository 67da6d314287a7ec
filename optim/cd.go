package optim

import (
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

func init() {
	Solvers.Register("cd", "contrastive divergence, from the data or from persistent chains", func() Solver { return &CD{K: 1, Visible: "sample"} })
}

// CD is contrastive divergence (Hinton, 2002), or its persistent form (Tieleman, 2008). It follows the gradient of
//
//	mean F(data) − mean F(chains),
//
// where F is the free energy and the chains have made K sweeps. From the data, it learns features quickly but
// is biased; persistent chains give a better density, and need a smaller rate.
type CD struct {
	K          int    `option:"k" help:"sweeps of the sampler in each step" min:"1" max:"1000"`
	Visible    string `option:"visible" help:"whether the views are drawn, or reconstructed by their means" choices:"sample,mean"`
	Persistent bool   `option:"persistent" help:"chains go on from step to step, and do not restart at the data"`
}

// Loss implements Solver.
func (cd *CD) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	if cd.K < 1 {
		return nil, fault.Atf("k", "contrastive divergence needs at least one sweep")
	}
	s.Means = cd.Visible == "mean"
	if !cd.Persistent {
		return s.contrast(data, s.Sweeps(data, cd.K)), nil
	}
	// Ending on the hidden block lets its draw share a product with the gradient.
	chains := s.MoveHidden(s.Sweeps(s.MoveViews(s.RecallState("chains", s.Batch, data)), cd.K-1))
	s.RememberState("chains", chains)
	return s.contrast(data, chains), nil
}

// contrast has the gradient of mean F(data) − mean F(chains).
func (s *Step) contrast(data, chains objectives.State) *gorgonia.Node {
	return s.Sub(s.Mean(s.Field.ExpectedEnergy(data), graph.All), s.Mean(s.Field.ExpectedEnergy(chains), graph.All))
}

// Bind returns cd as a gorgonia.Solver. data holds a node for each view, of any graph. Each Step reads their
// present values, stores the gradient in e's parameters, and passes its argument on to inner.Step; nil stands
// for all of e's trainable parameters.
func (cd *CD) Bind(e *objectives.Energy, inner gorgonia.Solver, stream *random.Stream, data ...*gorgonia.Node) (gorgonia.Solver, error) {
	if e == nil || inner == nil || stream == nil || len(data) != len(e.Views()) {
		return nil, fault.Inputf("optim: Bind needs an energy, an inner solver, a stream and a node for each view")
	}
	bound := &boundCD{inner: inner, stream: stream, data: data}
	rows, _ := graph.Shape(data[0])
	trainer, err := NewTrainer(Problem{Energy: e, Solver: cd, Optimizer: relay{bound}, Batch: rows})
	if err != nil {
		return nil, err
	}
	bound.batch = trainer.batches[rows]
	return bound, nil
}

type boundCD struct {
	inner  gorgonia.Solver
	stream *random.Stream
	data   []*gorgonia.Node
	batch  *Batch
	model  []gorgonia.ValueGrad // of the Step in progress
}

func (b *boundCD) Step(model []gorgonia.ValueGrad) error {
	for k, node := range b.data {
		into := b.batch.Views[k]
		value, ok := node.Value().(*tensor.Dense)
		if !ok || !slices.Equal(value.Shape(), into.Shape()) || value.Dtype() != into.Dtype() {
			return fault.Inputf("optim: the node %s needs a %v value of shape %v; set it with gorgonia.Let", node.Name(), into.Dtype(), into.Shape())
		}
		if err := tensor.Copy(into, value.Materialize()); err != nil {
			return err
		}
	}
	b.model = model
	return b.batch.Step(0, b.stream)
}

// relay is the optimiser of a boundCD's trainer.
type relay struct{ *boundCD }

func (r relay) Step(all []gorgonia.ValueGrad) error {
	if r.model != nil {
		all = r.model
	}
	return r.inner.Step(all)
}
