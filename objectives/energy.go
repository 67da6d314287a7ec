package objectives

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// HiddenName is what formulas call the hidden block.
const HiddenName = "h"

// Spec describes an Energy or a Loss.
type Spec struct {
	Views       []layers.Block
	Hidden      *layers.Block // nil for a model of the views alone; its Name is HiddenName
	Parameters  []layers.Declaration
	Definitions []Definition
	Formula     string       // one value a row
	States      []Recurrence // only for an Energy

	// Sizes names further sizes for the parameters' shapes, beside the views' names and hidden.
	Sizes map[string]int
	// Symbols gives the name by which formulas know a view, where that is not the view's own.
	Symbols map[string]string
}

// Definition names a sub-expression, for other definitions and the formula to use.
type Definition struct {
	Name    string `option:"name,required" help:"what formulas call it"`
	Formula string `option:"formula,required" help:"a formula in the views, h, the parameters and other definitions"`
}

// Energy is a checked Spec with its parameters.
type Energy struct {
	declared
	blocks  []layers.Block
	centers []*graph.Parameter // see Centers
	next    []*formula.Formula // of each state
	form    form
}

// NewEnergy checks spec, and returns its energy with every parameter at 0. An error about a formula points
// at the sub-expression. The energy must treat each row alone, and be affine in the statistics of h.
func NewEnergy(spec Spec, dtype tensor.Dtype) (*Energy, error) {
	e := &Energy{declared: declared{spec: spec, dtype: dtype, views: slices.Concat(spec.Views, impliedViews(spec))}}
	if err := e.declareBlocks(); err != nil {
		return nil, err
	}
	if err := e.declare(map[string]string{HiddenName: "the hidden units"}, "energy"); err != nil {
		return nil, err
	}
	if spec.Hidden != nil {
		e.symbols = append(e.symbols, HiddenName)
	}
	if err := e.analyze(); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Energy) declareBlocks() error {
	for _, view := range e.views {
		if err := view.Validate(); err != nil {
			return err
		}
		if _, isCounts := view.Family.(*layers.Multinomial); isCounts && view.Role == layers.Latent {
			return fault.Inputf("%s is never observed, so it has no total for multinomial units to share out; use categorical", view.Name)
		}
		e.blocks = append(e.blocks, view)
	}
	if len(e.views) > 0 && e.Having(layers.Observed) == nil {
		return fault.Inputf("no view is observed, so there is nothing to model; take given: true off one")
	}
	if e.spec.Hidden == nil {
		return nil
	}
	hidden := *e.spec.Hidden
	hidden.Name = HiddenName
	if err := hidden.Validate(); err != nil {
		return fault.At("hidden_unit", err)
	}
	if hidden.Conditional() == nil {
		return fault.Atf("hidden_unit", "hidden units are summed out, which needs a family with a log-partition; use gaussian in place of real")
	}
	if _, isCounts := hidden.Family.(*layers.Multinomial); isCounts {
		return fault.Atf("hidden_unit", "hidden units have no total for multinomial units to share out; use categorical")
	}
	e.blocks = append(e.blocks, hidden)
	return nil
}

// Blocks returns the views and then, if there is one, the hidden block. Methods know a block by its index here.
func (e *Energy) Blocks() []layers.Block { return e.blocks }

// Views returns every block but the hidden one: the Spec's views, its states, and the total of each multinomial view.
func (e *Energy) Views() []layers.Block { return e.views }

// Hidden returns the index of the hidden block, or −1.
func (e *Energy) Hidden() int {
	if e.spec.Hidden == nil {
		return -1
	}
	return len(e.views)
}

// Copy returns an energy with its own copy of e's values, in the given type.
func (e *Energy) Copy(dtype tensor.Dtype) *Energy {
	other := *e
	other.dtype, other.parameters, other.centers = dtype, copies(e.parameters, dtype), copies(e.centers, dtype)
	return &other
}

// The standard deviations of starting values. Near 0, a product of parameters has a saddle that gradients are slow
// to leave, so an energy with one gets the wider.
const smallSpread, wideSpread = 0.01, 0.1

// Initialize gives every parameter its declared start. means holds the data's column means for each view,
// which only a bias that starts from the data needs. A parameter's draws depend on the stream and its name alone.
func (e *Energy) Initialize(stream *random.Stream, means [][]float64) error {
	spread := smallSpread
	if !e.affineInDrawnParameters() {
		spread = wideSpread
	}
	return e.initialize(stream, means, func(*dense.Matrix) float64 { return spread },
		func(view int) ([]float64, error) { return e.blocks[view].Natural(means[view]) })
}
