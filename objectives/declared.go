package objectives

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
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

// declared is what an Energy and a Loss have in common: a Spec with its parameters made and its formulas parsed.
type declared struct {
	spec        Spec
	dtype       tensor.Dtype
	views       []layers.Block // the spec's, and any that those imply
	symbols     []string       // of each view, and then of any hidden block
	sizes       map[string]int
	parameters  []*graph.Parameter
	definitions map[string]*formula.Formula
	formula     *formula.Formula
}

// declare checks the spec's names, none of which may be taken, and blames a slip in its formula on key.
func (d *declared) declare(taken map[string]string, key string) error {
	if d.dtype != tensor.Float32 && d.dtype != tensor.Float64 {
		return fault.Inputf("the elements of a model are float32 or float64, not %v", d.dtype)
	}
	if len(d.spec.Views) == 0 {
		return fault.Inputf("a model needs at least one view")
	}
	d.sizes = map[string]int{}
	maps.Copy(d.sizes, d.spec.Sizes)
	if d.spec.Hidden != nil {
		d.sizes["hidden"] = d.spec.Hidden.Size
	}
	for k, view := range d.views {
		symbol := cmp.Or(d.spec.Symbols[view.Name], view.Name)
		if err := claim(taken, symbol, d.nounOf(k)); err != nil {
			return err
		}
		d.symbols, d.sizes[symbol] = append(d.symbols, symbol), view.Size
	}
	if err := d.declareParameters(taken); err != nil {
		return err
	}
	return d.parse(taken, key)
}

// nounOf says in a message what view k is.
func (d *declared) nounOf(k int) string {
	switch {
	case k >= len(d.spec.Views)+len(d.spec.States):
		return "the total of a multinomial view"
	case k >= len(d.spec.Views):
		return "a state"
	case d.views[k].Role == layers.Latent:
		return "a latent block"
	}
	return "a view"
}

// maxElements bounds one parameter, so that a slip in a shape is an error and not a failed allocation.
const maxElements = 1 << 31

func (d *declared) declareParameters(taken map[string]string) error {
	for i, p := range d.spec.Parameters {
		rows, cols, err := p.Size(d.sizes)
		err = cmp.Or(err, registry.Validate(p))
		if err == nil {
			err = fault.At("name", claim(taken, p.Name, "a parameter"))
		}
		if err == nil && p.Init == "data" && (rows != 1 || d.biasedView(p) < 0) {
			err = fault.Atf("init", "only a view's bias can start from the data, so the shape of %s must be [1, that view's name]", p.Name)
		}
		if err == nil && float64(rows)*float64(cols) > maxElements {
			err = fault.Atf("shape", "%s is %d×%d, above the limit of %d elements", p.Name, rows, cols, int64(maxElements))
		}
		if err != nil {
			return fault.At(fmt.Sprint("parameters.", i), err)
		}
		zeros, err := dense.Allocate(dense.PrecisionOf(d.dtype), rows, cols, p.Name)
		if err != nil {
			return err
		}
		d.parameters = append(d.parameters, graph.NewParameter(p.Name, zeros.Tensor()))
	}
	return nil
}

func (d *declared) biasedView(p layers.Declaration) int {
	return slices.Index(d.symbols[:len(d.spec.Views)], p.Shape[1])
}

func (d *declared) parse(taken map[string]string, key string) (err error) {
	d.definitions = map[string]*formula.Formula{}
	for i, definition := range d.spec.Definitions {
		if err := claim(taken, definition.Name, "a definition"); err != nil {
			return fault.At(fmt.Sprintf("define.%d.name", i), err)
		}
		if d.definitions[definition.Name], err = formula.Parse(definition.Formula); err != nil {
			return fault.At(definitionKey(i), err)
		}
	}
	d.formula, err = formula.Parse(d.spec.Formula)
	return fault.At(key, err)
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

// Spec returns what the model was made from.
func (d *declared) Spec() Spec { return d.spec }

// Dtype returns the type of the parameters.
func (d *declared) Dtype() tensor.Dtype { return d.dtype }

// Parameters returns all the parameters, in the order of their declarations.
func (d *declared) Parameters() []*graph.Parameter { return d.parameters }

// Trainable returns the parameters that are not fixed.
func (d *declared) Trainable() []*graph.Parameter {
	var free []*graph.Parameter
	for i, p := range d.parameters {
		if !d.spec.Parameters[i].Fixed {
			free = append(free, p)
		}
	}
	return free
}

// Parameter returns the named parameter, or nil.
func (d *declared) Parameter(name string) *graph.Parameter {
	for _, p := range d.parameters {
		if p.Name() == name {
			return p
		}
	}
	return nil
}

// nodes returns the node of each parameter in b, by name.
func (d *declared) nodes(b *graph.Builder) map[string]*gorgonia.Node {
	nodes := map[string]*gorgonia.Node{}
	for _, p := range d.parameters {
		nodes[p.Name()] = b.Param(p)
	}
	return nodes
}

// unusedSize returns a number of rows that no block or parameter has as a side, so that shapes show the batch.
func (d *declared) unusedSize() int {
	sides := slices.Collect(maps.Values(d.sizes))
	for _, p := range d.parameters {
		sides = append(sides, p.Tensor().Shape()...)
	}
	rows := 7
	for slices.Contains(sides, rows) {
		rows++
	}
	return rows
}

// initialize gives every parameter its declared start. spread is the default for a parameter's normal draws, and bias
// turns the means of a view into its bias.
func (d *declared) initialize(stream *random.Stream, means [][]float64, spread func(*dense.Matrix) float64, bias func(view int) ([]float64, error)) (err error) {
	defer memory.Recover(&err)
	for i, p := range d.spec.Parameters {
		m := matrix(d.parameters[i])
		values := memory.Make[float64](m.Rows * m.Cols)
		switch {
		case len(p.Values) > 0:
			values = p.Values
		case p.Init == "ones":
			floats.AddConst(1, values)
		case p.Init == "data":
			k := d.biasedView(p)
			if k >= len(means) || len(means[k]) != m.Cols {
				return fault.Inputf("objectives: %s starts from the data, but the means of %s were not given", p.Name, d.spec.Views[k].Name)
			}
			if values, err = bias(k); err != nil {
				return fault.At(fmt.Sprintf("parameters.%d.init", i), err)
			}
		case isDrawn(p):
			random.FillNormal(stream.Fork(p.Name), values)
			floats.Scale(*cmp.Or(p.SD, new(spread(m))), values)
			floats.AddConst(p.Mean, values)
		}
		m.CopyFrom(dense.Of(m.Rows, m.Cols, values))
	}
	return nil
}

func isDrawn(p layers.Declaration) bool {
	return len(p.Values) == 0 && cmp.Or(p.Init, "normal") == "normal"
}

// copies returns parameters with the same names and values, in the given type.
func copies(parameters []*graph.Parameter, dtype tensor.Dtype) (converted []*graph.Parameter) {
	for _, p := range parameters {
		from := matrix(p)
		to := layers.Filled(p.Name(), dtype, from.Rows, from.Cols, 0)
		matrix(to).CopyFrom(from)
		converted = append(converted, to)
	}
	return converted
}

func matrix(p *graph.Parameter) *dense.Matrix { return dense.FromTensor(p.Tensor()) }
