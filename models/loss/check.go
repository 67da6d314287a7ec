package loss

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/internal/gradient"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// sample is all that training minimises, built on the first rows of the data with one draw of the noise.
type sample struct {
	circuit *layers.Circuit
	scope   objectives.Scope
	terms   []*gorgonia.Node // the loss, and then each penalty
}

func (m *Model) sample(data []*dense.Matrix, rows int) (*sample, error) {
	c := layers.NewCircuit(m.loss.Dtype(), nil)
	var views []*gorgonia.Node
	for k, x := range data {
		views = append(views, c.Constant(m.views[k].Name, x.Slice(0, rows).Tensor()))
	}
	value, scope, err := m.loss.Build(c, views)
	s := &sample{c, scope, []*gorgonia.Node{value}}
	for i := 0; i < len(m.options.Penalties) && err == nil; i++ {
		value, err = m.options.Penalties[i].Build(c.Builder, scope)
		s.terms = append(s.terms, value)
	}
	c.Draw(random.New(1))
	return s, err
}

// Check implements checkup.Checker. It compares gradients in float64, with the noise held still.
func (t *trainer) Check(ctx context.Context) (*checkup.Report, error) {
	m, o := *t.model, t.model.options
	m.loss = m.loss.Copy(tensor.Float64)
	s, err := m.sample(t.data, t.batch)
	if err != nil {
		return nil, err
	}
	c := &checkup.Report{DOT: t.Full.DOT()}
	shape := func(name string, node *gorgonia.Node) {
		rows, cols := graph.Shape(node)
		c.Note("shape", "%s: %d × %d", name, rows, cols)
	}
	for _, view := range m.views {
		shape(view.Name, s.scope.Nodes[view.Name])
	}
	for _, d := range o.Parameters {
		shape(d.Name, s.scope.Nodes[d.Name])
	}
	texts := []string{o.Loss}
	for _, d := range o.Define {
		shape(d.Name, s.scope.Nodes[d.Name])
		texts = append(texts, d.Formula)
	}
	features, err := m.featuresPass(t.batch)
	if err != nil {
		return nil, err
	}
	shape("the features", features.output)

	for i, term := range s.terms {
		what, texts := "the loss", texts
		if i > 0 {
			text := o.Penalties[i-1].Formula(s.scope)
			what, texts = fmt.Sprintf("penalty %d, %s", i-1, text), slices.Concat(texts[1:], []string{text})
		}
		var parameters []*gorgonia.Node
		for _, p := range m.loss.Trainable() {
			parameters = append(parameters, s.circuit.Param(p))
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		gradient.Compare(c, s.circuit.Builder, what, texts, term, parameters)
	}
	for _, warning := range t.warnings {
		c.Note("note", "%s", warning)
	}
	return c, s.circuit.Err()
}
