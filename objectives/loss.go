package objectives

import (
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// Loss is a formula that is minimised as it stands, with its parameters. It defines no distribution, so it may draw
// noise and read the progress of training.
type Loss struct {
	declared
	perRow []string // the views, and the definitions that have a row for each sample
}

// NewLoss checks spec, which has no hidden block and whose views need no family. It returns the loss with every
// parameter at 0. The formula must give each row a value from that row alone.
func NewLoss(spec Spec, dtype tensor.Dtype) (*Loss, error) {
	if spec.Hidden != nil || spec.States != nil {
		return nil, fault.Inputf("a loss has no states, and no hidden block to sum out; compute hidden values in a definition")
	}
	l := &Loss{declared: declared{spec: spec, dtype: dtype, views: spec.Views}}
	if err := l.declare(map[string]string{}, "loss"); err != nil {
		return nil, err
	}
	c, rows := layers.NewCircuit(dtype, nil), l.unusedSize()
	views := l.Inputs(c.Builder, rows)
	value, scope, err := l.Build(c, views)
	if err != nil {
		return nil, err
	}
	for name, node := range scope.Nodes {
		if height, _ := graph.Shape(node); height == rows {
			l.perRow = append(l.perRow, name)
		}
	}
	if err := checkOneValueARow(c.Builder, "loss", value, views); err != nil {
		return nil, fault.Atf("loss", "a term in the parameters alone, or in several rows, belongs in model.penalties; %w", err)
	}
	if !graph.DependsOn(value, views...) {
		return nil, fault.Atf("loss", "the loss reads the values of no view")
	}
	return l, nil
}

// Inputs returns a new input of the given rows for each view.
func (l *Loss) Inputs(b *graph.Builder, rows int) (inputs []*gorgonia.Node) {
	for _, view := range l.spec.Views {
		inputs = append(inputs, b.Input("data."+view.Name, rows, view.Size))
	}
	return inputs
}

// Names returns the scope of any formula in the views, the parameters and the definitions. It has no noise.
func (l *Loss) Names(c *layers.Circuit, views []*gorgonia.Node) formula.Scope {
	scope := formula.Scope{Values: l.nodes(c.Builder), Definitions: l.definitions, Sizes: l.sizes, Progress: c.Progress()}
	for k, view := range views {
		scope.Values[l.symbols[k]] = view
	}
	return scope
}

// Build returns the loss of each row, and what penalties may read. That includes the definitions, with the same draws of
// noise as the loss has.
func (l *Loss) Build(c *layers.Circuit, views []*gorgonia.Node) (*gorgonia.Node, Scope, error) {
	scope, begun := l.Names(c, views), map[string]bool{}
	scope.Noise = c
	// define builds a definition after those that it uses, so that each is built once. A circle is left to formula.Build.
	var define func(name string) error
	define = func(name string) (err error) {
		i := slices.IndexFunc(l.spec.Definitions, func(d Definition) bool { return d.Name == name })
		if i < 0 || begun[name] {
			return nil
		}
		begun[name] = true
		for _, used := range l.definitions[name].Names() {
			if err := define(used); err != nil {
				return err
			}
		}
		byName, _ := formula.Parse(name) // It is a name. Going by it puts that in any message.
		scope.Values[name], err = byName.Build(c.Builder, scope)
		return fault.At(definitionKey(i), err)
	}
	for _, d := range l.spec.Definitions {
		if err := define(d.Name); err != nil {
			return nil, Scope{}, err
		}
	}
	value, err := l.formula.Build(c.Builder, scope)
	return value, Scope{Nodes: scope.Values, PerRow: l.perRow, Views: l.symbols, Sizes: l.sizes, Circuit: c}, fault.At("loss", err)
}

// Copy returns a loss with its own copy of l's values, in the given type.
func (l *Loss) Copy(dtype tensor.Dtype) *Loss {
	other := *l
	other.dtype, other.parameters = dtype, copies(l.parameters, dtype)
	return &other
}

// Initialize is like Energy.Initialize, but a bias that starts from the data is the means themselves. A matrix is by
// default drawn with the standard deviation 1/√rows, at which x @ W keeps the scale of x.
func (l *Loss) Initialize(stream *random.Stream, means [][]float64) error {
	spread := func(m *dense.Matrix) float64 {
		if m.Rows == 1 {
			return smallSpread
		}
		return 1 / math.Sqrt(float64(m.Rows))
	}
	return l.initialize(stream, means, spread, func(view int) ([]float64, error) { return means[view], nil })
}
