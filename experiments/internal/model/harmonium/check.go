package harmonium

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

var _ learn.Checker = (*trainer)(nil)

// checkup gathers the items of a learn.Checkup.
type checkup struct{ learn.Checkup }

func (c *checkup) note(topic, format string, args ...any) {
	c.Items = append(c.Items, learn.Item{Topic: topic, Text: fmt.Sprintf(format, args...)})
}

func (c *checkup) fail(topic, format string, args ...any) {
	c.Items = append(c.Items, learn.Item{Topic: topic, Text: fmt.Sprintf(format, args...), Failed: true})
}

// Check implements learn.Checker. It works on copies, and leaves the trainer as it was.
func (t *trainer) Check(ctx context.Context) (*learn.Checkup, error) {
	c := &checkup{}
	for _, check := range []func(context.Context, *checkup) error{t.checkShapes, t.checkGradients, t.checkSamplers, t.checkDistribution, t.model.checkChains} {
		if err := cmp.Or(ctx.Err(), check(ctx, c)); err != nil {
			return nil, err
		}
	}
	for _, warning := range t.warnings {
		c.note("note", "%s", warning)
	}
	step, err := t.steps.Batch(t.batch)
	if err != nil {
		return nil, err
	}
	c.DOT = step.DOT()
	return &c.Checkup, nil
}

func (t *trainer) checkShapes(_ context.Context, c *checkup) error {
	e := t.model.energy
	for k, block := range e.Blocks() {
		unit := "categorical"
		if k == e.Hidden() {
			unit = t.cfg.Model.HiddenUnit.Name
		} else if k < len(t.cfg.Data.Views) {
			unit = t.cfg.Data.Views[k].Unit.Name
		}
		c.note("shape", "%s: %d × %d, %s units", block.Name, t.batch, block.Size, unit)
	}
	for i, p := range e.Parameters() {
		role := "learned"
		if e.Spec().Parameters[i].Fixed {
			role = "fixed"
		}
		c.note("shape", "%s: %d × %d, %s", p.Name(), matrix(p).Rows, matrix(p).Cols, role)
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
		c.note("shape", "%s: %d × %d, defined", d.Name, rows, cols)
	}
	rows, cols := graph.Shape(f.Energy(s))
	c.note("shape", "the energy: %d × %d", rows, cols)
	features, _ := t.model.features(f, s) // checkFeatures has built them before.
	rows, cols = graph.Shape(features)
	c.note("shape", "the features: %d × %d", rows, cols)
	return b.Err()
}

// gradientRows is the batch on which gradients are compared with finite differences.
const gradientRows = 4

var stopCall = regexp.MustCompile(`\bstop\s*\(`)

func (t *trainer) checkGradients(ctx context.Context, c *checkup) error {
	e := t.model.energy.Copy(tensor.Float64)
	// At their starting values, many terms of a gradient are too small to show a fault.
	if t.given == nil {
		jitter(e, 0.02, random.New(1))
	}
	b := graph.NewBuilder(tensor.Float64)
	f := e.On(b)
	var views, parameters []*gorgonia.Node
	for k, x := range spread(t.data, gradientRows) {
		views = append(views, b.Shared(t.model.views[k].Name, t.model.withMeans(k, x).Tensor()))
	}
	for _, p := range e.Trainable() {
		parameters = append(parameters, b.Param(p))
	}
	s := f.Observe(views...)
	compare := func(what, text string, value *gorgonia.Node, inputs []*gorgonia.Node) {
		inputs = slices.DeleteFunc(slices.Clone(inputs), func(input *gorgonia.Node) bool { return !graph.DependsOn(value, input) })
		if ctx.Err() != nil || len(inputs) == 0 {
			return
		}
		if stopCall.MatchString(text) {
			c.note("gradient", "%s: not compared, since stop() makes a gradient differ from finite differences on purpose", what)
		} else if worst, err := graph.CheckGradient(b, b.Mean(value, graph.All), inputs...); err != nil {
			c.fail("gradient", "%s: %v", what, err)
		} else {
			c.note("gradient", "%s: within %.1e of finite differences", what, worst)
		}
	}
	text := e.Spec().Formula
	for _, d := range e.Spec().Definitions {
		text += " " + d.Formula
	}
	compare("the free energy, in the parameters", text, f.FreeEnergy(s), parameters)
	for k, view := range e.Views() {
		if e.Conjugate(k) != nil && !view.Family.Support().Discrete {
			compare("the free energy, in "+view.Name, text, f.FreeEnergy(s), views[k:k+1])
		}
	}
	scope := f.PenaltyScope(s)
	for i, term := range t.cfg.Model.Penalties {
		value, err := term.Build(b, scope)
		if err != nil {
			return err
		}
		compare(fmt.Sprintf("penalty %d, %s", i, term.Formula(scope)), term.Formula(scope), value, parameters)
	}
	return cmp.Or(ctx.Err(), b.Err())
}

// jitter adds normal noise to the trainable elements that lie near 0. Others, such as scales, may need to keep their sign.
func jitter(e *objectives.Energy, sd float64, stream *random.Stream) {
	noise := stream.Rand()
	for _, p := range e.Trainable() {
		values := p.Tensor().Float64s()
		for i, x := range values {
			if math.Abs(x) < 0.3 {
				values[i] += sd * noise.NormFloat64()
			}
		}
	}
}

// withMeans returns a float64 copy of rows of view k, with the training means in its missing cells.
func (m *Model) withMeans(k int, x *dense.Matrix) *dense.Matrix {
	x = x.As(dense.Float64).Clone()
	for at, value := range x.F64 {
		if math.IsNaN(value) {
			x.F64[at] = m.means[k][at%x.Cols]
		}
	}
	return x
}

func (t *trainer) checkSamplers(_ context.Context, c *checkup) error {
	e := t.model.energy
	for k, block := range e.Blocks() {
		name, how := "", "the energy is affine in it, so it is drawn exactly"
		if k < len(t.cfg.Data.Views) && t.model.samplers[k] != nil {
			name, how = t.cfg.Data.Views[k].Sampler.Name, "the config says so"
		} else if choice, err := samplers.Choose(e, k); err != nil {
			c.fail("sampler", "%s: %s", block.Name, firstLine(err))
			continue
		} else if name = choice.Name; e.Conjugate(k) != nil {
			how = firstLine(e.Conjugate(k))
		}
		c.note("sampler", "%s: %s; %s", block.Name, name, how)
	}
	return nil
}

// firstLine leaves out the formula and the caret under it.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (t *trainer) checkDistribution(_ context.Context, c *checkup) error {
	e := t.model.energy
	verdict, reason, err := e.Normalizable()
	if err != nil {
		return err
	}
	if verdict == objectives.No {
		c.fail("normalisable", "%s: %s", verdict, reason)
		return nil
	}
	c.note("normalisable", "%s: %s", verdict, reason)
	if exact, inexact := objectives.NewPartition(e); inexact != nil {
		c.note("likelihood", "by AIS, as %v", inexact)
	} else {
		c.note("likelihood", "exact, %v", exact)
	}
	return nil
}

// movable reports whether some sampler suits every one of the blocks.
func (m *Model) movable(blocks ...int) bool {
	return !slices.ContainsFunc(blocks, func(k int) bool {
		_, err := samplers.Choose(m.energy, k)
		return err != nil && (k >= len(m.samplers) || m.samplers[k] == nil)
	})
}

// unbounded reports whether a block's values cannot be listed.
func unbounded(block layers.Block) bool {
	block.Size = block.Group()
	return math.IsInf(block.States(), 0)
}
