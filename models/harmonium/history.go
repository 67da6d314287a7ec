package harmonium

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/inference"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// The history is measured on this share of the rows, but on no fewer and no more than these.
const trackedShare, leastTracked, mostTracked = 0.05, 64, 1000

// tracker measures the model after each epoch, always on the same few rows and without noise, so that the history
// is smooth and costs about a fiftieth of training.
type tracker struct {
	*inference.Pass
	rows          []*dense.Matrix
	refresh       func() error // works their states out anew
	reconstructed []int        // the views whose means are the first outputs
	names         []string     // of the outputs after those
}

func (t *trainer) newTracker() (*tracker, error) {
	count := min(max(int(trackedShare*float64(t.data[0].Rows)), leastTracked), mostTracked)
	p := &tracker{rows: spread(t.data, count)}
	states, err := t.model.newScanner()
	if err != nil {
		return nil, err
	}
	if t.options.HasStates() { // A row needs all those before it, so the first ones are taken.
		p.rows = take(t.data, indices.UpTo(p.rows[0].Rows))
	}
	p.refresh = func() error { return states.fill(p.rows, t.sequences) }
	p.Pass, err = t.model.joint().For(t.data).NewPass(p.rows[0].Rows, t.incomplete, func(c *samplers.Chain, data objectives.State) (outputs []*gorgonia.Node) {
		p.reconstructed, outputs = reconstruct(c.Field, data)
		add := func(name string, value *gorgonia.Node) {
			p.names, outputs = append(p.names, name), append(outputs, c.Mean(value, graph.All))
		}
		add("free_energy", c.Field.FreeEnergy(data))
		if t.model.switches() != nil {
			add("mean_gate", c.Sigmoid(c.Param(t.model.energy.Parameter(objectives.SwitchName))))
		}
		scope := c.Field.PenaltyScope(data)
		scope.Circuit = c.Circuit
		for i, term := range t.options.Penalties {
			value, _ := term.Build(c.Builder, scope) // It was built for the step already.
			add(fmt.Sprint("penalty.", i), value)
		}
		return outputs
	})
	return p, err
}

// measure returns the figures, or an error that points at where one stopped being finite.
func (p *tracker) measure() ([]models.Figure, error) {
	if err := p.refresh(); err != nil {
		return nil, err
	}
	var squares squaredErrors
	err := p.Over(context.Background(), p.rows, func(first, count int) error {
		squares.add(p.rows, p.reconstructed, p.Outputs, first, count)
		return nil
	})
	if err != nil {
		return nil, err
	}
	var figures []models.Figure
	if p.reconstructed != nil {
		figures = append(figures, models.Figure{Name: reconstructionMetric, Value: squares.mean()})
	}
	for i, name := range p.names {
		figures = append(figures, models.Figure{Name: name, Value: p.Outputs[len(p.reconstructed)+i].At(0, 0)})
	}
	if i := slices.IndexFunc(figures, func(f models.Figure) bool { return notFinite(f.Value) }); i >= 0 {
		return nil, p.Explain(figures[i].Name)
	}
	return figures, nil
}

// spreadCells bounds the rows that are copied out of wide views to judge a model by, unless fewer than leastSpread would be left.
const spreadCells, leastSpread = 1 << 22, 200

// spread returns at most limit rows, evenly spaced.
func spread(views []*dense.Matrix, limit int) []*dense.Matrix {
	columns := 0
	for _, x := range views {
		columns += x.Cols
	}
	n := views[0].Rows
	if limit = min(limit, max(spreadCells/columns, leastSpread)); n <= limit && !slices.ContainsFunc(views, (*dense.Matrix).IsLazy) {
		return views
	}
	return take(views, indices.Spaced(n, limit))
}
