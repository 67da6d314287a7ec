package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/gradient"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// Check implements checkup.Checker. It works on copies, and leaves the trainer as it was.
func (t *trainer) Check(ctx context.Context) (*checkup.Report, error) {
	c := &checkup.Report{}
	for _, check := range []func(context.Context, *checkup.Report) error{t.checkShapes, t.checkGradients, t.checkSamplers, t.model.checkDistribution, t.model.checkChains} {
		if err := cmp.Or(ctx.Err(), check(ctx, c)); err != nil {
			return nil, err
		}
	}
	for _, warning := range t.warnings {
		c.Note("note", "%s", warning)
	}
	c.DOT = t.Full.DOT()
	return c, nil
}

func (t *trainer) checkShapes(_ context.Context, c *checkup.Report) error {
	e := t.model.energy
	for k, block := range e.Blocks() {
		units := "categorical units"
		switch {
		case block.Role == layers.Given:
			units = "given"
		case block.Role == layers.Latent:
			units = "latent " + t.options.Latent[k-len(t.model.views)].Unit.Name + " units"
		case k == e.Hidden():
			units = t.options.HiddenUnit.Name + " units"
		case k < len(t.model.Views):
			units = t.options.view(block.Name).Unit.Name + " units"
		}
		c.Note("shape", "%s: %d × %d, %s", block.Name, t.batch, block.Size, units)
	}
	for i, p := range e.Parameters() {
		role := "learned"
		if e.Spec().Parameters[i].Fixed {
			role = "fixed"
		}
		c.Note("shape", "%s: %d × %d, %s", p.Name(), matrix(p).Rows, matrix(p).Cols, role)
	}
	b := graph.NewBuilder(e.Dtype())
	f := e.On(b)
	s := f.Observe(f.Inputs("data", t.batch)...)
	for _, d := range e.Spec().Definitions {
		name, err := formula.Parse(d.Name)
		if err != nil {
			return err
		}
		value, err := f.Build(name, s)
		if err != nil {
			return err
		}
		rows, cols := graph.Shape(value)
		c.Note("shape", "%s: %d × %d, defined", d.Name, rows, cols)
	}
	rows, cols := graph.Shape(f.Energy(s))
	c.Note("shape", "the energy: %d × %d", rows, cols)
	features, _ := t.model.features(f, s) // checkFeatures has built them before.
	rows, cols = graph.Shape(features)
	c.Note("shape", "the features: %d × %d", rows, cols)
	return b.Err()
}

// gradientRows is the batch on which gradients are compared with finite differences.
const gradientRows = 4

// Parameters within nearZero of 0 are moved by noise of the sd gradientJitter for that comparison.
const nearZero, gradientJitter = 0.3, 0.02

func (t *trainer) checkGradients(ctx context.Context, c *checkup.Report) error {
	e := t.model.energy.Copy(tensor.Float64)
	// At their starting values, many terms of a gradient are too small to show a fault.
	if t.given == nil {
		jitter(e, gradientJitter, random.New(1))
	}
	circuit := layers.NewCircuit(tensor.Float64, nil)
	b := circuit.Builder
	f := e.On(b)
	var views, parameters []*gorgonia.Node
	for k, x := range spread(t.data, gradientRows) {
		views = append(views, b.Shared(e.Views()[k].Name, t.model.withMeans(k, x).Tensor()))
	}
	for _, p := range e.Trainable() {
		parameters = append(parameters, b.Param(p))
	}
	formulas := []string{e.Spec().Formula}
	if e.States() != nil { // The rows are taken for one sequence, so the gradients flow through the states too.
		var start []*gorgonia.Node
		for _, r := range e.Spec().States {
			start, formulas = append(start, b.Input("start", 1, r.Size)), append(formulas, r.Next)
		}
		rows, _ := graph.Shape(views[0])
		views, _ = f.Unroll(views, start, b.Input("restarts", rows, 1))
	}
	s := f.Observe(views...)
	compare := func(what string, formulas []string, value *gorgonia.Node, inputs []*gorgonia.Node) {
		if ctx.Err() == nil {
			gradient.Compare(c, b, what, formulas, value, inputs)
		}
	}
	for _, d := range e.Spec().Definitions {
		formulas = append(formulas, d.Formula)
	}
	compare("the free energy, in the parameters", formulas, f.FreeEnergy(s), parameters)
	for k, view := range e.Views() {
		if view.Role != layers.Given && e.Conjugate(k) != nil && !view.Family.Support().Discrete {
			compare("the free energy, in "+view.Name, formulas, f.FreeEnergy(s), views[k:k+1])
		}
	}
	scope := f.PenaltyScope(s)
	scope.Circuit = circuit
	for i, term := range t.options.Penalties {
		value, err := term.Build(b, scope)
		if circuit.Draw(random.New(1)); err != nil {
			return err
		}
		compare(fmt.Sprintf("penalty %d, %s", i, term.Formula(scope)), []string{term.Formula(scope)}, value, parameters)
	}
	return cmp.Or(ctx.Err(), b.Err())
}

// jitter adds normal noise to the trainable elements that lie near 0. Others, such as scales, may need to keep their sign.
func jitter(e *objectives.Energy, sd float64, stream *random.Stream) {
	noise := stream.Rand()
	for _, p := range e.Trainable() {
		values := p.Tensor().Float64s()
		for i, x := range values {
			if math.Abs(x) < nearZero {
				values[i] += sd * noise.NormFloat64()
			}
		}
	}
}

func (t *trainer) checkSamplers(_ context.Context, c *checkup.Report) error {
	e := t.model.energy
	for k, block := range e.Blocks() {
		if block.Role == layers.Given {
			continue
		}
		name, how := "", "the energy is affine in it, so it is drawn exactly"
		if k < len(t.model.Views) && t.model.samplers[k] != nil {
			name, how = t.options.view(block.Name).Sampler.Name, "the config says so"
		} else if choice, err := samplers.Choose(e, k); err != nil {
			c.Fail("sampler", "%s: %s", block.Name, firstLine(err))
			continue
		} else if name = choice.Name; e.Conjugate(k) != nil {
			how = firstLine(e.Conjugate(k))
		}
		c.Note("sampler", "%s: %s; %s", block.Name, name, how)
	}
	return nil
}

// firstLine leaves out the formula and the caret under it.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (m *Model) checkDistribution(_ context.Context, c *checkup.Report) error {
	verdict, reason, err := m.normalizable()
	if err != nil {
		return err
	}
	if verdict == objectives.No {
		c.Fail("normalisable", "%s: %s", verdict, reason)
		return nil
	}
	c.Note("normalisable", "%s: %s", verdict, reason)
	how := new(models.Estimation)
	how.SetDefaults()
	byRow, err := m.newRowwise(how)
	if err != nil {
		return err
	}
	if byRow.latent != nil && !byRow.latent.IsExact() {
		c.Note("likelihood", "a lower bound on average, as the sum over %s in each row is by AIS", m.names(layers.Latent))
	}
	if byRow.whole != nil {
		c.Note("likelihood", "given %s, with a log Z for each row, which is %s", m.names(layers.Given), map[bool]string{true: "exact", false: "by AIS"}[byRow.whole.IsExact()])
		return nil
	}
	f, err := m.factors()
	switch exact, inexact := objectives.NewPartition(m.energy); {
	case f != nil && f.IsGaussian():
		c.Note("likelihood", "%s", closedForm)
	case f != nil:
		c.Note("likelihood", "by importance sampling of each row's factors")
	case inexact != nil:
		c.Note("likelihood", "by AIS, as %v", inexact)
	default:
		c.Note("likelihood", "exact, %v", exact)
	}
	return err
}
