package optim

import (
	"cmp"
	"context"
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
)

// Task is some parameters, a loss, and how to minimise it. An error about a field is blamed on its name in lower case.
type Task struct {
	Dtype      tensor.Dtype
	Parameters []*graph.Parameter // those that are learned

	// Loss builds the loss of a batch in c, from which it may take noise and memory. It is called once for each number
	// of rows, the full batch first.
	Loss func(c *layers.Circuit, rows int) (Objective, error)

	Optimizer   Optimizer
	Penalties   []objectives.Term
	Constraints []Constraint // they hold from the start, and after each step
	Batch       int          // rows in a full batch
	Engine      graph.Engine

	// Average, if it is not 0, has a running mean of the parameters kept, over about that share of the steps so far.
	Average float64
}

// Objective is the loss of one batch.
type Objective struct {
	Inputs []*gorgonia.Node // where the caller puts the data
	Loss   *gorgonia.Node   // 1×1, before any penalty
	Scope  objectives.Scope // what penalties may read

	Watch *gorgonia.Node // 1×1, for Batch.Watch; nil stands for the size of Loss
	Pace  *gorgonia.Node // a factor of every rate of a Rule; may be nil
}

// Descent builds and runs the steps of a Task: each is one graph of the loss, the penalties, the gradient and the
// update. It knows nothing of energies or samplers. Its caller chooses the rows and owns the loop.
type Descent struct {
	task      Task
	model     []gorgonia.ValueGrad // the parameters, as an optimiser takes them
	projector *Projector
	memory    layers.Memory
	batches   map[int]*Batch

	// Of the step under way.
	progress float64
	ctx      context.Context
}

// NewDescent compiles the step for a full batch, and brings the parameters within the constraints.
func NewDescent(task Task) (*Descent, error) {
	d := new(Descent)
	return d, d.start(task)
}

func (d *Descent) start(task Task) (err error) {
	defer memory.Recover(&err)
	if task.Loss == nil || task.Optimizer == nil || task.Batch < 1 {
		return fault.Inputf("optim: a Task needs a loss, an optimiser and a batch of at least one row")
	}
	if err := checkOptimizer(task.Optimizer, namesOf(task.Parameters)); err != nil {
		return fault.At("optimizer", err)
	}
	d.task, d.batches = task, map[int]*Batch{}
	for _, p := range task.Parameters {
		d.model = append(d.model, p)
	}
	if d.projector, err = NewProjector(task.Constraints, task.Parameters, task.Engine); err != nil {
		return err
	}
	if err := d.projector.Project(); err != nil {
		return err
	}
	_, err = d.Batch(task.Batch)
	return err
}

func checkOptimizer(optimizer Optimizer, names []string) error {
	if err := registry.Validate(optimizer); err != nil {
		return err
	}
	if rule, ok := optimizer.(Rule); ok {
		for i, r := range rule.Pacing().Rates {
			if err := checkNamed(r.Of, names); err != nil {
				return fault.At(fmt.Sprint("rates.", i), err)
			}
		}
	}
	return nil
}

// Memory returns all of d's state but the parameters: what the loss remembers and, for a Rule, the optimiser's.
func (d *Descent) Memory() *layers.Memory { return &d.memory }

// Batch returns the step for a number of rows, compiling it on first use. All sizes share d's state.
func (d *Descent) Batch(rows int) (_ *Batch, err error) {
	defer memory.Recover(&err)
	if b := d.batches[rows]; b != nil {
		return b, nil
	}
	c := layers.NewCircuit(d.task.Dtype, &d.memory)
	o, err := d.task.Loss(c, rows)
	if err = cmp.Or(err, c.Err()); err != nil {
		return nil, err
	}
	b := &Batch{descent: d, circuit: c}
	if err := b.compile(o); err != nil {
		return nil, err
	}
	d.batches[rows] = b
	return b, nil
}

// The cells that hold the parameters' means, and the number of steps in them.
const averagePrefix, averageCount = "average.", "average-steps"

// keepMeans adds polynomial-decay averaging (Shamir and Zhang, 2013): step t enters with the weight
// 1 / (1 + average × (t − 1)), so the window grows with training and needs no length to be known.
func (d *Descent) keepMeans(c *layers.Circuit) {
	count := c.Recall(averageCount, 1, 1, 0)
	c.Remember(averageCount, c.Add(count, c.Scalar(1)))
	weight := c.Div(c.Scalar(1), c.Add(c.Scalar(1), c.Scale(count, d.task.Average)))
	for _, p := range d.task.Parameters {
		rows, cols := graph.Shape(c.Param(p))
		mean := c.Recall(averagePrefix+p.Name(), rows, cols, 0)
		c.Remember(averagePrefix+p.Name(), c.Add(mean, c.Mul(weight, c.Sub(c.Param(p), mean))))
	}
}

// CopyResult overwrites parameters like the Task's with what training has come to: the latest values, or under Average
// their means.
func (d *Descent) CopyResult(into []*graph.Parameter) {
	averaged := d.task.Average > 0 && dense.FromTensor(d.memory.Cell(averageCount).Tensor()).At(0, 0) > 0
	for i, from := range d.task.Parameters {
		if averaged {
			from = d.memory.Cell(averagePrefix + from.Name())
		}
		dense.FromTensor(into[i].Tensor()).CopyFrom(dense.FromTensor(from.Tensor()))
	}
}
