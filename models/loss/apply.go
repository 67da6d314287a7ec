package loss

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/models/internal/labelview"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/random"
)

// pass is a formula of the model, built for one batch.
type pass struct {
	*Model
	what    string // its name in messages
	circuit *layers.Circuit
	inputs  []*gorgonia.Node // for each view
	output  *gorgonia.Node
	machine *layers.Machine // made on first use
}

func (m *Model) newPass(what string, rows int) *pass {
	c := layers.NewCircuit(m.loss.Dtype(), nil)
	return &pass{Model: m, what: what, circuit: c, inputs: m.loss.Inputs(c.Builder, rows)}
}

func (m *Model) lossPass() (p *pass, err error) {
	p = m.newPass("the loss", inference.PassRows)
	p.output, _, err = m.loss.Build(p.circuit, p.inputs)
	return p, fault.At("model", err)
}

func (m *Model) featuresPass(rows int) (*pass, error) {
	p := m.newPass("a feature", rows)
	scope := m.loss.Names(p.circuit, p.inputs)
	if m.options.Features == "" {
		scope.Noise = meanNoise{p.circuit.Builder}
	}
	f, err := formula.Parse(cmp.Or(m.options.Features, m.options.Loss))
	if err == nil {
		p.output, err = f.Build(p.circuit.Builder, scope)
	}
	return p, err
}

// meanNoise gives the mean in place of each draw.
type meanNoise struct{ *graph.Builder }

func (n meanNoise) Normal(like *gorgonia.Node) *gorgonia.Node { return n.Broadcast(n.Scalar(0), like) }
func (n meanNoise) Uniform(like *gorgonia.Node) *gorgonia.Node {
	return n.Broadcast(n.Scalar(0.5), like)
}

// checkFeatures refuses features that do not come from their own row's views alone.
func (m *Model) checkFeatures() error {
	// A second size of batch exposes a parameter that was matched to the rows by their position.
	for _, rows := range []int{inference.PassRows, inference.PassRows + 1} {
		p, err := m.featuresPass(rows)
		if err != nil {
			return err
		}
		if mixer := graph.MixesRows(p.output, p.inputs...); mixer != nil {
			return fault.Inputf("a row's features come from that row alone, so reduce along axis 1, as in sum(..., 1); the rows of a batch are mixed by %s", p.circuit.Describe(mixer))
		}
		if graph.DependsOn(p.output, p.inputs[len(m.Views):]...) {
			return fault.Inputf("the features would read the labels, %s, which new rows do not have; give model.features a formula in the other views", m.options.LabelView)
		}
		if height, _ := graph.Shape(p.output); height != rows || !graph.DependsOn(p.output, p.inputs...) {
			return fault.Inputf("a formula for the features must read a view, and give a row for each of its rows")
		}
	}
	return nil
}

// read returns the inputs that p's formula reads, and their rows in the data.
func (p *pass) read(data *dataset.Data) (inputs, rows []*dense.Matrix, err error) {
	if data, err = p.Derive(data); err != nil {
		return nil, nil, err
	}
	whole := &dataset.Data{Views: slices.Clone(data.Views)}
	for k, view := range p.Views {
		isGiven := slices.ContainsFunc(data.Views, func(given dataset.View) bool { return given.Name == view.Name })
		if !isGiven && graph.DependsOn(p.output, p.inputs[k]) {
			return nil, nil, fault.Inputf("the view %s was not given, and %s is computed from it", view.Name, p.what)
		} else if !isGiven {
			whole.Views = append(whole.Views, dataset.View{Name: view.Name, Rows: dense.Missing(data.Len(), view.Width)})
		}
	}
	aligned, err := p.Align(whole)
	if err != nil {
		return nil, nil, err
	}
	for k, input := range p.inputs {
		if !graph.DependsOn(p.output, input) {
			continue
		}
		var x *dense.Matrix
		if k < len(aligned) {
			x, err = p.options.complete(k, aligned[k])
		} else if err = checkLabeled(data); err == nil {
			x, err = labelview.Of(data, p.views[k].Columns, p.options.precision())
		}
		if err != nil {
			return nil, nil, err
		}
		storage := dense.FromValue(input.Value())
		storage.Rows, storage.Cols = graph.Shape(input)
		inputs, rows = append(inputs, storage), append(rows, x)
	}
	return inputs, rows, nil
}

// complete returns view k in the model's precision. It refuses a missing cell, which a loss has no way to infer.
func (o *Options) complete(k int, view dataset.View) (*dense.Matrix, error) {
	x := dense.Lazily(view.Rows).As(o.precision())
	if !notFinite(x.Largest()) {
		return x, nil
	}
	row, col, _ := x.Find(notFinite)
	return nil, fault.Atf(fmt.Sprint("data.views.", k), "the view %s has no value in row %d, column %d, or an infinite one, and a loss cannot infer it; "+
		"add fill to its preprocess, or drop such rows", view.Name, row+1, col+1)
}

func checkLabeled(data *dataset.Data) error {
	if i := slices.Index(data.Labels, dataset.NoLabel); i >= 0 {
		return fault.Inputf("row %d has no label, and a loss cannot infer it; drop such rows", i+1)
	}
	return nil
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

// over returns the formula's value at every row of the data.
func (p *pass) over(ctx context.Context, data *dataset.Data, stream *random.Stream) (_ *dense.Matrix, err error) {
	defer memory.Recover(&err)
	inputs, rows, err := p.read(data)
	if err == nil && p.machine == nil {
		p.machine, err = p.circuit.Compile(setting.Engine(p.options.Engine), p.output)
	}
	if err != nil {
		return nil, err
	}
	batch := dense.FromTensor(p.machine.Value(p.output))
	values, err := dense.Allocate(batch.Precision(), data.Len(), batch.Cols, "the matrix of features")
	if err != nil {
		return nil, err
	}
	return values, dense.Windows(ctx, inputs, rows, func(first, count int) error {
		if err := p.machine.Run(stream); err != nil {
			return err
		}
		if notFinite(batch.Slice(0, count).Largest()) {
			return p.explain(first + slices.IndexFunc(dense.Values[float64](batch), notFinite)/batch.Cols)
		}
		values.Slice(first, first+count).CopyFrom(batch.Slice(0, count))
		return nil
	})
}

// explain returns the error for a row of the last batch whose value is not finite.
func (p *pass) explain(row int) error {
	if source := p.circuit.CheckFinite(p.output); source != nil {
		return fmt.Errorf("%s of row %d is not finite: %w", p.what, row+1, source)
	}
	return fmt.Errorf("%s of row %d is not finite", p.what, row+1)
}

// Accepts implements models.Model.
func (m *Model) Accepts(data *dataset.Data) error {
	p, err := m.featuresPass(inference.PassRows)
	if err == nil {
		_, _, err = p.read(data)
	}
	return err
}

// Encode implements models.Model.
func (m *Model) Encode(ctx context.Context, data *dataset.Data) (mat.Matrix, error) {
	p, err := m.featuresPass(inference.PassRows)
	if err != nil {
		return nil, err
	}
	features, err := p.over(ctx, data, nil)
	if err != nil {
		return nil, err
	}
	return features, nil
}

// Loss implements models.LossScorer. Each row gets one draw of any noise. With a label view, the data need labels.
func (m *Model) Loss(ctx context.Context, data *dataset.Data, stream *random.Stream) ([]float64, error) {
	if stream == nil {
		return nil, fault.Inputf("a loss may draw noise, so it needs a stream such as random.New(1)")
	}
	p, err := m.lossPass()
	if err != nil {
		return nil, err
	}
	values, err := p.over(ctx, data, stream)
	if err != nil {
		return nil, err
	}
	return dense.Values[float64](values), nil
}
