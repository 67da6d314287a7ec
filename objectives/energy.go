package objectives

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// HiddenName is what formulas call the hidden block.
const HiddenName = "h"

// Spec describes an energy-based model.
type Spec struct {
	Views       []layers.Block
	Hidden      *layers.Block // nil for a model of the views alone; its Name is HiddenName
	Parameters  []layers.Declaration
	Definitions []Definition
	Formula     string // one value a row

	// Sizes names further sizes for the parameters' shapes, beside the views' names and hidden.
	Sizes map[string]int
	// Symbols gives the name by which formulas know a view, where that is not the view's own.
	Symbols map[string]string
}

// Definition names a sub-expression, for other definitions and the energy to use.
type Definition struct {
	Name    string `option:"name,required" help:"what formulas call it"`
	Formula string `option:"formula,required" help:"a formula in the views, h, the parameters and other definitions"`
}

// Energy is a checked Spec with its parameters.
type Energy struct {
	spec        Spec
	dtype       tensor.Dtype
	blocks      []layers.Block
	symbols     []string // of each block
	sizes       map[string]int
	parameters  []*graph.Parameter
	centers     []*graph.Parameter // see Centers
	definitions map[string]*formula.Formula
	formula     *formula.Formula
	form        form
}

// NewEnergy checks spec, and returns its energy with every parameter at 0. An error about a formula points
// at the sub-expression. The energy must treat each row alone, and be affine in the statistics of h.
func NewEnergy(spec Spec, dtype tensor.Dtype) (*Energy, error) {
	if dtype != tensor.Float32 && dtype != tensor.Float64 {
		return nil, fault.Inputf("an energy's elements are float32 or float64, not %v", dtype)
	}
	e := &Energy{spec: spec, dtype: dtype, definitions: map[string]*formula.Formula{}}
	taken := map[string]string{HiddenName: "the hidden units"}
	for _, step := range []func(map[string]string) error{e.declareBlocks, e.declareParameters, e.parse} {
		if err := step(taken); err != nil {
			return nil, err
		}
	}
	if err := e.analyze(); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Energy) declareBlocks(taken map[string]string) error {
	if len(e.spec.Views) == 0 {
		return fault.Inputf("an energy needs at least one view")
	}
	for _, view := range e.spec.Views {
		symbol := cmp.Or(e.spec.Symbols[view.Name], view.Name)
		if err := errors.Join(view.Validate(), claim(taken, symbol, "a view")); err != nil {
			return err
		}
		e.blocks, e.symbols = append(e.blocks, view), append(e.symbols, symbol)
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
	e.blocks, e.symbols = append(e.blocks, hidden), append(e.symbols, HiddenName)
	return nil
}

// maxElements bounds one parameter, so that a slip in a shape is an error and not a failed allocation.
const maxElements = 1 << 31

func (e *Energy) declareParameters(taken map[string]string) error {
	sizes := map[string]int{}
	e.sizes = sizes
	maps.Copy(sizes, e.spec.Sizes)
	if e.spec.Hidden != nil {
		sizes["hidden"] = e.spec.Hidden.Size
	}
	for k, view := range e.spec.Views {
		sizes[e.symbols[k]] = view.Size
	}
	for i, d := range e.spec.Parameters {
		rows, cols, err := d.Size(sizes)
		err = cmp.Or(err, registry.Validate(d))
		if err == nil {
			err = fault.At("name", claim(taken, d.Name, "a parameter"))
		}
		if err == nil && d.Init == "data" && (rows != 1 || e.biasedView(d) < 0) {
			err = fault.Atf("init", "only a view's bias can start from the data, so the shape of %s must be [1, that view's name]", d.Name)
		}
		if err == nil && float64(rows)*float64(cols) > maxElements {
			err = fault.Atf("shape", "%s is %d×%d, above the limit of %d elements", d.Name, rows, cols, int64(maxElements))
		}
		if err != nil {
			return fault.At(fmt.Sprint("parameters.", i), err)
		}
		zeros, err := dense.Allocate(dense.PrecisionOf(e.dtype), rows, cols, d.Name)
		if err != nil {
			return err
		}
		e.parameters = append(e.parameters, graph.NewParameter(d.Name, zeros.Tensor()))
	}
	return nil
}

func (e *Energy) biasedView(d layers.Declaration) int {
	return slices.Index(e.symbols[:len(e.spec.Views)], d.Shape[1])
}

func (e *Energy) parse(taken map[string]string) (err error) {
	for i, d := range e.spec.Definitions {
		if err := claim(taken, d.Name, "a definition"); err != nil {
			return fault.At(fmt.Sprintf("define.%d.name", i), err)
		}
		f, err := formula.Parse(d.Formula)
		if err != nil {
			return fault.At(definitionKey(i), err)
		}
		e.definitions[d.Name] = f
	}
	e.formula, err = formula.Parse(e.spec.Formula)
	return fault.At("energy", err)
}

func definitionKey(i int) string { return fmt.Sprintf("define.%d.formula", i) }

// isName reports whether a formula can use text as a name.
func isName(text string) bool {
	f, err := formula.Parse(text)
	return err == nil && slices.Equal(f.Names(), []string{text})
}

// claim gives a name to one thing only.
func claim(taken map[string]string, name, what string) error {
	if !isName(name) {
		return fault.Inputf("%q cannot name %s: use letters, digits and _, starting with a letter", name, what)
	}
	if other, ok := taken[name]; ok {
		return fault.Inputf("%q names both %s and %s; rename one", name, other, what)
	}
	taken[name] = what
	return nil
}

// Spec returns what e was made from.
func (e *Energy) Spec() Spec { return e.spec }

// Dtype returns the type of e's parameters.
func (e *Energy) Dtype() tensor.Dtype { return e.dtype }

// Blocks returns the views and then, if there is one, the hidden block. Methods know a block by its index here.
func (e *Energy) Blocks() []layers.Block { return e.blocks }

// Views returns the visible blocks.
func (e *Energy) Views() []layers.Block { return e.spec.Views }

// Hidden returns the index of the hidden block, or −1.
func (e *Energy) Hidden() int {
	if e.spec.Hidden == nil {
		return -1
	}
	return len(e.spec.Views)
}

// Parameters returns all the parameters, in the order of their declarations.
func (e *Energy) Parameters() []*graph.Parameter { return e.parameters }

// Trainable returns the parameters that are not fixed.
func (e *Energy) Trainable() []*graph.Parameter {
	var free []*graph.Parameter
	for i, p := range e.parameters {
		if !e.spec.Parameters[i].Fixed {
			free = append(free, p)
		}
	}
	return free
}

// Parameter returns the named parameter, or nil.
func (e *Energy) Parameter(name string) *graph.Parameter {
	for _, p := range e.parameters {
		if p.Name() == name {
			return p
		}
	}
	return nil
}

// Copy returns an energy with its own copy of e's values, in the given type.
func (e *Energy) Copy(dtype tensor.Dtype) *Energy {
	convert := func(parameters []*graph.Parameter) (copies []*graph.Parameter) {
		for _, p := range parameters {
			from := matrix(p)
			to := layers.Filled(p.Name(), dtype, from.Rows, from.Cols, 0)
			matrix(to).CopyFrom(from)
			copies = append(copies, to)
		}
		return copies
	}
	other := *e
	other.dtype, other.parameters, other.centers = dtype, convert(e.parameters), convert(e.centers)
	return &other
}

// The standard deviations of starting values. Near 0, a product of parameters has a saddle that gradients are slow
// to leave, so an energy with one gets the wider.
const smallSpread, wideSpread = 0.01, 0.1

// Initialize gives every parameter its declared start. means holds the data's column means for each view,
// which only a bias that starts from the data needs. A parameter's draws depend on the stream and its name alone.
func (e *Energy) Initialize(stream *random.Stream, means [][]float64) (err error) {
	defer memory.Recover(&err)
	spread := smallSpread
	if !e.affineInDrawnParameters() {
		spread = wideSpread
	}
	for i, d := range e.spec.Parameters {
		m := matrix(e.parameters[i])
		values := memory.Make[float64](m.Rows * m.Cols)
		switch {
		case len(d.Values) > 0:
			values = d.Values
		case d.Init == "ones":
			floats.AddConst(1, values)
		case d.Init == "data":
			k := e.biasedView(d)
			if k >= len(means) || len(means[k]) != m.Cols {
				return fault.Inputf("objectives: %s starts from the data, but the means of %s were not given", d.Name, e.blocks[k].Name)
			}
			if values, err = e.blocks[k].Natural(means[k]); err != nil {
				return fault.At(fmt.Sprintf("parameters.%d.init", i), err)
			}
		case isDrawn(d):
			random.FillNormal(stream.Fork(d.Name), values)
			floats.Scale(*cmp.Or(d.SD, &spread), values)
			floats.AddConst(d.Mean, values)
		}
		m.CopyFrom(dense.Of(m.Rows, m.Cols, values))
	}
	return nil
}

func isDrawn(d layers.Declaration) bool {
	return len(d.Values) == 0 && cmp.Or(d.Init, "normal") == "normal"
}

func matrix(p *graph.Parameter) *dense.Matrix { return dense.FromTensor(p.Tensor()) }
