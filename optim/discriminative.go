package optim

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

func init() {
	Solvers.Register("discriminative", "maximises the probability of one view given the others, with a share of the joint likelihood if wanted",
		func() Solver { return &Discriminative{K: 1} })
}

// Discriminative minimises −log p(target | the other views) − Generative × log p(all views), after Larochelle and Bengio
// (2008). The second term is by contrastive divergence, and lets rows without a target take part.
//
// The first is exact if it takes a sum over at most 256 states, as a label does, and the other views are complete; it is then
// reported as "target_loss". Otherwise it is by contrastive divergence too, in which the other views' observed cells are held.
type Discriminative struct {
	Target     string  `option:"target,required" help:"the view to predict, which may be model.label_view"`
	Generative float64 `option:"generative" help:"the weight of the joint likelihood" min:"0"`
	K          int     `option:"k" help:"sweeps of the sampler, wherever one is needed" min:"1" max:"1000"`
}

// Loss implements Solver.
func (d *Discriminative) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	e := s.Field.Model()
	target, err := d.find(e)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(e.Having(layers.Observed), func(k int) bool { return k == target || s.hasGaps(k) })
	given := s.Holding(others...)
	isAlone := len(given.Field.Model().Having(layers.Given)) == len(e.Views())-1
	// A row without a target has nothing to teach, and what was inferred in its place would only add noise.
	weight := s.Scalar(1)
	if s.hasGaps(target) {
		weight = s.Max(given.Clamp(*s.inputs...).Observed(target), 1)
	}

	var loss *gorgonia.Node
	if isAlone {
		if logZ, inexact := given.Field.LogPartition(data); inexact == nil {
			loss = s.Mul(weight, s.Add(given.Field.FreeEnergy(data), logZ))
			s.Report("target_loss", s.Div(s.Sum(loss, graph.All), s.Maximum(s.Sum(s.Broadcast(weight, loss), graph.All), s.Scalar(1))))
		}
	}
	if loss == nil {
		sweep := given.Sweep
		if !isAlone {
			sweep = given.Clamp(*s.inputs...).Freeing(target).Sweep
		}
		chains := sweep(given.Repeated(data, d.K-1, sweep))
		loss = s.Mul(weight, s.Sub(s.Field.ExpectedEnergy(data), s.Field.ExpectedEnergy(chains)))
	}
	if loss = s.Mean(loss, graph.All); d.Generative == 0 {
		return loss, nil
	}
	joint, err := (&CD{K: max(d.K, 1)}).Loss(s, data)
	return s.Add(loss, s.Scale(joint, d.Generative)), err
}

// find returns the index of the target.
func (d *Discriminative) find(e *objectives.Energy) (int, error) {
	var names []string
	for _, k := range e.Having(layers.Observed) {
		names = append(names, e.Views()[k].Name)
	}
	switch {
	case !slices.Contains(names, d.Target):
		return 0, fault.Atf("target", "%q is no observed view; %s. To predict the labels, name them with model.label_view", d.Target, options.Suggest(d.Target, names, "those are"))
	case len(names) == 1 && !e.IsConditional():
		return 0, fault.Atf("target", "%s is the only view, so there is nothing to predict it from; add model.label_view, or another view", d.Target)
	}
	return e.Index(d.Target), nil
}
