package layers_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// walk builds a chain that reads gated weights, draws noise, remembers a count and reports, and returns its end.
func walk(c *layers.Circuit, weights *tensor.Dense, repeat func(start *gorgonia.Node, body func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	gated := c.Tanh(c.Shared("weights", weights))
	end := repeat(c.Normal(c.Input("shape", 5, 3)), func(x *gorgonia.Node) *gorgonia.Node {
		count := c.Recall("count", 1, 1, 0)
		c.Remember("count", c.Add(count, c.Scalar(1)))
		x = c.Tanh(c.Add(c.MatMul(x, gated), c.Div(c.Normal(x), c.Add(count, c.Scalar(1)))))
		c.Report("mean", x)
		return x
	})
	return c.Add(end, c.Uniform(end))
}

func looped(c *layers.Circuit, times int) func(*gorgonia.Node, func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	return func(start *gorgonia.Node, body func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
		return c.Repeat(times, []*gorgonia.Node{start}, func(x []*gorgonia.Node) []*gorgonia.Node { return []*gorgonia.Node{body(x[0])} })[0]
	}
}

func TestRepeatIsTheChainWrittenOut(t *testing.T) {
	const times = 6
	results := func(engine graph.Engine, isLoop bool) (all []float64) {
		c, weights := layers.NewCircuit(tensor.Float64, nil), layers.Filled("weights", tensor.Float64, 3, 3, 0).Tensor()
		repeat := looped(c, times)
		if !isLoop {
			repeat = func(x *gorgonia.Node, body func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
				for range times {
					x = body(x)
				}
				return x
			}
		}
		end := walk(c, weights, repeat)
		m, err := c.Compile(engine, end)
		for run, stream := 0, random.New(1); run < 3 && err == nil; run++ {
			stream.Normal(weights) // What a loop keeps of them must not outlast a run.
			err = m.Run(stream)
			all = slices.Concat(all, m.Value(end).Float64s(), c.Memory().Cell("count").Tensor().Float64s(), []float64{m.Report(0)})
		}
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	want := results(graph.Tape, false)
	for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
		if got := results(engine, true); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("engine %d gives\n%v, want\n%v", engine, got, want)
		}
	}
}

func TestALoopHasOneSizeAndCanBeLeft(t *testing.T) {
	var sizes []int
	for _, times := range []int{5, 1 << 40} {
		c := layers.NewCircuit(tensor.Float64, nil)
		m, err := c.Compile(graph.Fast, walk(c, layers.Filled("weights", tensor.Float64, 3, 3, 1).Tensor(), looped(c, times)))
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := m.RunContext(ctx, random.New(1)); !errors.Is(err, context.Canceled) || c.Memory().Cell("count").Tensor().Float64s()[0] != 0 {
			t.Errorf("a cancelled run gave %v, or changed the memory", err)
		}
		sizes = append(sizes, len(c.Graph().AllNodes()))
	}
	if sizes[0] != sizes[1] {
		t.Errorf("the graphs have %v nodes", sizes)
	}
}

func TestCheckFiniteLooksIntoALoop(t *testing.T) {
	c := layers.NewCircuit(tensor.Float64, nil)
	end := looped(c, 5)(c.Input("x", 1, 1), func(x *gorgonia.Node) *gorgonia.Node { return c.Sqrt(c.Sub(x, c.Scalar(1))) })
	m, err := c.Compile(graph.Fast, end)
	if err == nil {
		err = m.Run(nil)
	}
	if cause := c.CheckFinite(end); err != nil || cause == nil || !strings.Contains(cause.Error(), "sqrt") {
		t.Errorf("got %v and %v", err, cause)
	}
}
