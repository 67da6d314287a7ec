package optim

import (
	"context"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

func init() {
	Solvers.Register("exact", "maximum likelihood with the exact gradient of log Z, for small models", func() Solver { return &Exact{} })
}

// Exact follows the gradient of mean F(data) + log Z, with no sampling. It suits what objectives.NewPartition
// accepts, and each step costs a pass over every state. It reports log Z as "log_partition".
// With given blocks it suits what Field.LogPartition does, and reports the mean over the rows.
type Exact struct{}

// Loss implements Solver.
func (*Exact) Loss(s *Step, data objectives.State) (*gorgonia.Node, error) {
	e := s.Field.Model()
	if e.IsConditional() {
		logZ, err := s.Field.LogPartition(data)
		if err != nil {
			return nil, fmt.Errorf("the exact gradient needs the log Z of each row, but %w; use fewer hidden units, or train by cd", err)
		}
		s.Report("log_partition", logZ)
		return s.Mean(s.Add(s.Field.ExpectedEnergy(data), logZ), graph.All), nil
	}
	partition, err := objectives.NewPartition(e)
	if err != nil {
		return nil, fmt.Errorf("the exact gradient needs log Z, but %w; use fewer hidden units, or train by tempering", err)
	}
	input := func(name string, rows, cols int) (*dense.Matrix, *gorgonia.Node) {
		node := s.Recall(name, rows, cols, 0)
		if node == nil { // The circuit has failed, and will never run.
			return nil, nil
		}
		return dense.FromTensor(s.Memory().Cell(name).Tensor()), node
	}
	logZ, logZNode := input("log-partition", 1, 1)
	s.Report("log_partition", logZNode)

	// The states do not fit in one graph, so log Z enters as its tangent.
	loss := s.Mean(s.Field.ExpectedEnergy(data), graph.All)
	var slopes []*dense.Matrix
	for _, p := range e.Trainable() {
		slope, node := input("log-partition."+p.Name(), p.Tensor().Shape()[0], p.Tensor().Shape()[1])
		slopes, loss = append(slopes, slope), s.Add(loss, s.Sum(s.Mul(s.Param(p), node), graph.All))
	}
	s.Before(func(*random.Stream) error {
		value, gradients, err := partition.Gradient(context.Background())
		if err != nil {
			return err
		}
		logZ.Set(0, 0, value)
		for i, g := range gradients {
			slopes[i].CopyFrom(dense.Of(1, len(g), g))
		}
		return nil
	})
	return loss, nil
}
