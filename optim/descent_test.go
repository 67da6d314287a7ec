package optim_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
)

func constraint(of string, p optim.Projection) optim.Constraint {
	return optim.Constraint{Projection: registry.Choice[optim.Projection]{Part: p}, Of: of}
}

// The constrained minimum of ‖W − target‖² is the nearest point of the set, which is known by hand.
func TestDescentFindsTheNearestAllowedPoint(t *testing.T) {
	target := []float64{3, -0.1, -4, 0.2}
	for name, c := range map[string]struct {
		projections []optim.Projection
		want        []float64
	}{
		"free":         {nil, target},
		"non-negative": {[]optim.Projection{&optim.NonNegative{}}, []float64{3, 0, 0, 0.2}},
		"columns":      {[]optim.Projection{&optim.MaxNorm{Norm: 2}}, []float64{1.2, -0.1, -1.6, 0.2}},
		"rows":         {[]optim.Projection{&optim.NonNegative{}, &optim.MaxNorm{Groups: "rows"}}, []float64{1, 0, 0, 0.2}},
		"symmetric":    {[]optim.Projection{&optim.Symmetric{}}, []float64{3, -2.05, -2.05, 0.2}},
		"hollow":       {[]optim.Projection{&optim.Symmetric{Block: 1}}, []float64{0, -2.05, -2.05, 0}},
	} {
		for engine, optimizer := range map[graph.Engine]optim.Optimizer{
			graph.Fast: optim.NewMomentum(0.3, 0), graph.Tape: gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(0.3)),
		} {
			W := layers.Filled("W_x", tensor.Float64, 2, 2, -1)
			task := optim.Task{Dtype: tensor.Float64, Parameters: []*graph.Parameter{W}, Optimizer: optimizer, Batch: 2, Engine: engine,
				Loss: func(c *layers.Circuit, rows int) (optim.Objective, error) {
					x := c.Input("x", rows, 2)
					return optim.Objective{Inputs: []*gorgonia.Node{x}, Loss: c.Sum(c.Square(c.Sub(c.Param(W), x)), graph.All)}, nil
				}}
			for _, p := range c.projections {
				task.Constraints = append(task.Constraints, constraint("W", p))
			}
			d, err := optim.NewDescent(task)
			if err != nil {
				t.Fatal(err)
			}
			if start := valuesOf(W.Tensor()); name == "non-negative" && slices.Min(start) < 0 {
				t.Errorf("training starts from %v", start)
			}
			batch, _ := d.Batch(2)
			copy(batch.Views[0].Float64s(), target)
			takeSteps(t, batch, 40)
			if got := valuesOf(W.Tensor()); !floats.EqualApprox(got, c.want, 1e-9) {
				t.Errorf("%s, engine %d: got %v, want %v", name, engine, got, c.want)
			}
		}
	}
}

func projected(p optim.Projection, m *dense.Matrix) ([]float64, error) {
	projector, err := optim.NewProjector([]optim.Constraint{constraint("J", p)}, []*graph.Parameter{graph.NewParameter("J", m.Tensor())}, graph.Fast)
	if err != nil {
		return nil, err
	}
	err = projector.Project()
	return dense.Values[float64](m), err
}

func TestSymmetricClearsBlocksAtAnySize(t *testing.T) {
	const side, block = 150, 3
	m := dense.New(dense.Float32, side, side)
	for i := range m.F32 {
		m.F32[i] = float32(i)
	}
	got, err := projected(&optim.Symmetric{Block: block}, m)
	for at := 0; at < len(got) && err == nil; at++ {
		i, j := at/side, at%side
		want := float64((i+j)*(side+1)) / 2
		if i/block == j/block {
			want = 0
		}
		if got[at] != want {
			t.Fatalf("(%d, %d) is %g, want %g", i, j, got[at], want)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestProjectionsDoNotHideDivergence(t *testing.T) {
	for _, name := range optim.Constraints.Names() {
		got, err := projected(optim.Constraints.Default(name).Part, dense.Of(2, 2, []float64{1, math.NaN(), 1, 1}))
		if err != nil || !floats.HasNaN(got) {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
}

type summing struct{}

func (summing) Project(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Sum(x, 0) }

func TestBadConstraintsAreRefused(t *testing.T) {
	for want, c := range map[string]optim.Constraint{
		"it is 4×2, and only a square": constraint("W", &optim.Symmetric{}),
		"no multiple of block":         constraint("unused", &optim.Symmetric{Block: 2}),
		`no parameter is named "V"`:    constraint("V", &optim.NonNegative{}),
		"must keep its shape":          constraint("W", summing{}),
		"has no projection":            {Of: "W"},
	} {
		_, err := trained(gaussian(), func(p *optim.Problem) { p.Constraints = []optim.Constraint{c} })
		if !errors.Is(err, registry.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
