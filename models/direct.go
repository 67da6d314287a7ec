package models

import (
	"context"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/dataset"
)

// Direct returns the Trainer of a model that is fitted in one go. solve fills the model in, and may return findings.
func Direct(model Model, solve func(ctx context.Context) (*Findings, error)) Trainer {
	return &direct{model: model, solve: solve}
}

type direct struct {
	model    Model
	solve    func(ctx context.Context) (*Findings, error)
	solved   bool
	findings *Findings
}

func (*direct) Schedule() Schedule { return Schedule{Epochs: 1} }

func (d *direct) Step(ctx context.Context, _ Batch) (err error) {
	d.findings, err = d.solve(ctx)
	d.solved = err == nil
	return err
}

func (*direct) EndEpoch(int) (Epoch, error) { return Epoch{Stopped: "solved directly"}, nil }

// Measure refuses a monitor.
func (*direct) Measure(string, *dataset.Data) (*Measure, error) {
	return nil, fault.Inputf("this model is solved in one step, so there is nothing to stop; remove train.monitor")
}

func (d *direct) Model() (Model, error) { return d.model, nil }

// A checkpoint holds nothing, since solving again costs no more than the one step did.
func (*direct) Store(*Archive) error   { return nil }
func (*direct) Restore(*Archive) error { return nil }

func (d *direct) Review(ctx context.Context, _ Model, _ Progress) (*Findings, error) {
	if !d.solved {
		if err := d.Step(ctx, Batch{}); err != nil {
			return nil, err
		}
	}
	found := &Findings{Metrics: map[string]float64{stepsMetric: 0}}
	found.Add(d.findings)
	return found, nil
}
