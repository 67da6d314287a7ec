package objectives

import (
	"context"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
)

// Partition computes the exact log Z of an energy, in float64, at the parameters that the energy has at each call.
// Normalising constants are included: log p(v) = −FreeEnergy(v) − log Z.
type Partition struct {
	source, energy *Energy // energy is the float64 copy that sum reads
	sum            exactSum
	states         float64
}

// exactSum is one way to find log Z.
type exactSum interface {
	fmt.Stringer
	// evaluate returns log Z and, if asked, its gradient in each trainable parameter.
	evaluate(ctx context.Context, gradient bool) (float64, [][]float64, error)
}

// NewPartition returns an error unless Z can be had exactly. It can if, once some blocks are summed out in closed
// form, the others have at most 2^20 states; or if all the units are jointly Gaussian.
func NewPartition(e *Energy) (_ *Partition, err error) {
	defer memory.Recover(&err)
	if given := e.Having(layers.Given); given != nil {
		return nil, fault.Inputf("the model has a Z for each value of %s", e.names(given))
	}
	p := &Partition{source: e, energy: e.Copy(tensor.Float64)}
	plan := planEnumeration(p.energy)
	switch {
	case plan.states <= maxStates:
		p.sum, p.states = plan, plan.states
	case isQuadratic(p.energy):
		p.sum, p.states = &quadratic{energy: p.energy}, 1
	default:
		return nil, plan.within(maxStates)
	}
	return p, nil
}

// String says how Z is found.
func (p *Partition) String() string { return p.sum.String() }

// States returns the number of terms that a call of Log adds up, which is 1 for a closed form.
func (p *Partition) States() float64 { return p.states }

// Log returns log Z.
func (p *Partition) Log(ctx context.Context) (float64, error) {
	logZ, _, err := p.evaluate(ctx, false)
	return logZ, err
}

// Gradient returns log Z, and its gradient in each of the energy's Trainable parameters, row by row.
func (p *Partition) Gradient(ctx context.Context) (logZ float64, gradients [][]float64, err error) {
	return p.evaluate(ctx, true)
}

func (p *Partition) evaluate(ctx context.Context, gradient bool) (_ float64, _ [][]float64, err error) {
	defer memory.Recover(&err)
	for i, parameter := range p.source.parameters {
		matrix(p.energy.parameters[i]).CopyFrom(matrix(parameter))
	}
	logZ, gradients, err := p.sum.evaluate(ctx, gradient)
	if err == nil && (math.IsNaN(logZ) || math.IsInf(logZ, 0)) {
		err = fmt.Errorf("log Z is %v: the model is not normalisable, or its energy is not finite at every state", logZ)
	}
	return logZ, gradients, err
}

// trainableNodes returns the nodes of e's trainable parameters in b.
func (e *Energy) trainableNodes(b *graph.Builder) (nodes []*gorgonia.Node) {
	for _, p := range e.Trainable() {
		nodes = append(nodes, b.Param(p))
	}
	return nodes
}

// LogWeight returns the log of base × exp(−E) summed over the listed blocks, without the base measures of the
// others. E must be affine in the listed blocks together. With none listed, it is −E.
func (f *Field) LogWeight(s State, summed ...int) *gorgonia.Node {
	for _, k := range summed {
		s = s.With(k, f.zero(k, s.Rows()))
	}
	total := f.b.Neg(f.Energy(s))
	for _, k := range summed {
		family := f.conditional(s, k)
		if family == nil {
			return nil
		}
		total = f.b.Add(total, f.b.Sum(family.LogPartition(f.b, f.Natural(s, k)), 1))
	}
	return total
}
