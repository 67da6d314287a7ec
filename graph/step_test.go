package graph_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/kernel"
)

const hidden = 50

var viewSizes = []int{64, 70}

// step describes contrastive divergence on two views, written with no thought of speed.
type step struct {
	coupling  string // One view's part of −E, in v, h, W and s.
	batch, k  int
	centred   bool
	weighted  bool
	optimiser string
}

func (s step) build(w *world) (outputs []*gorgonia.Node, updates []graph.Update) {
	batch := s.batch
	var params, data []*gorgonia.Node
	for i, size := range viewSizes {
		params = append(params, w.input(fmt.Sprint("W", i), size, hidden), w.input(fmt.Sprint("b", i), 1, size))
		data = append(data, w.Less(w.input(fmt.Sprint("data", i), batch, size), w.Scalar(-0.6)))
	}
	switches, c := w.input("switches", len(viewSizes), hidden), w.input("c", 1, hidden)
	params = append(params, switches, c)

	energy := func(views []*gorgonia.Node, h *gorgonia.Node) *gorgonia.Node {
		if s.centred {
			h = w.Sub(h, w.Scalar(0.5))
		}
		total := w.Sum(w.Mul(c, h), 1)
		for i, v := range views {
			if s.centred {
				v = w.Sub(v, w.input(fmt.Sprint("mean", i), 1, viewSizes[i]))
			}
			maps.Copy(w.names, map[string]*gorgonia.Node{"v": v, "h": h, "W": params[2*i], "b": params[2*i+1], "s": w.SliceRows(switches, i, i+1)})
			total = w.Add(total, w.formula(s.coupling+" + sum(b * v, 1)"))
		}
		return w.Neg(total)
	}
	mean := func(e, block *gorgonia.Node) *gorgonia.Node {
		return w.Stop(w.Sigmoid(w.Neg(w.Grad(w.Sum(e, graph.All), block)[0])))
	}
	draw := func(p *gorgonia.Node) *gorgonia.Node {
		rows, cols := graph.Shape(p)
		return w.Less(w.Abs(w.input(fmt.Sprint("noise", len(w.inputs)), rows, cols)), p)
	}
	anyHidden := w.Input("any hidden", batch, hidden)
	anyViews := []*gorgonia.Node{w.Input("any view", batch, viewSizes[0]), w.Input("any view", batch, viewSizes[1])}

	h0 := mean(energy(data, anyHidden), anyHidden)
	v1, h1 := data, h0
	for range s.k {
		e := energy(anyViews, draw(h1))
		v1 = []*gorgonia.Node{draw(mean(e, anyViews[0])), draw(mean(e, anyViews[1]))}
		h1 = mean(energy(v1, anyHidden), anyHidden)
	}
	average := func(e *gorgonia.Node) *gorgonia.Node {
		if s.weighted {
			weights := w.Exp(w.input("weights", batch, 1))
			return w.Div(w.Sum(w.Mul(weights, e), graph.All), w.Sum(weights, graph.All))
		}
		return w.Mean(e, graph.All)
	}
	loss := w.Sub(average(energy(data, h0)), average(energy(v1, h1)))
	loss = w.Add(loss, w.formula("-0.01 * sum(norm1(switches, 0) - norm2(switches, 0))"))

	rate := w.input("rate", 1, 1, 0.05)
	for i, grad := range w.Grad(loss, params...) {
		rows, cols := graph.Shape(grad)
		x := params[i]
		state := w.input("velocity"+x.Name(), rows, cols)
		var next, change *gorgonia.Node
		switch s.optimiser {
		case "plain":
			next, change = nil, w.Neg(w.Mul(rate, grad))
		case "momentum":
			next = w.Sub(w.Scale(state, 0.9), w.Mul(rate, grad))
			change = next
		case "momentum, rate last":
			next = w.Add(w.Mul(w.input("momentum", 1, 1, 0.9), state), grad)
			change = w.Neg(w.Mul(rate, next))
		case "rmsprop with decay":
			grad = w.Add(grad, w.Scale(x, 1e-3))
			next = w.Add(w.Scale(w.Abs(state), 0.99), w.Scale(w.Square(grad), 0.01))
			change = w.Neg(w.Div(w.Mul(rate, grad), w.Add(w.Sqrt(next), w.Scalar(1e-8))))
		}
		if updates = append(updates, graph.Update{Input: x, Value: w.Add(x, change)}); next != nil {
			updates = append(updates, graph.Update{Input: state, Value: next})
		}
	}
	return []*gorgonia.Node{w.Mean(h0, graph.All)}, updates
}

var couplings = []string{
	"sum((v @ W) * sigmoid(s) * h, 1)",
	"sum(v * (h @ T(W)), 1)",
	"sum(v * ((h * sigmoid(s)) @ T(W)), 1)",
	"T(sum((T(W) @ T(v)) * T(h), 0)) / 2",
	"sum((v @ (W * sigmoid(s))) * h, 1)",
}

func TestAStepCostsFiveProductsAndOnePassOverTheWeights(t *testing.T) {
	var steps []step
	for _, coupling := range couplings {
		steps = append(steps,
			step{coupling, 12, 1, false, false, "momentum"}, step{coupling, 12, 1, true, true, "momentum"},
			step{coupling, 12, 1, true, false, "momentum, rate last"}, step{coupling, 12, 1, false, true, "plain"},
			step{coupling, 12, 3, true, false, "rmsprop with decay"})
	}
	for _, s := range steps {
		t.Run(fmt.Sprint(s), func(t *testing.T) {
			w := newWorld(t, tensor.Float64, 1)
			outputs, updates := s.build(w)
			p, err := w.Compile(graph.Fast, outputs, updates...)
			must(t, err)
			plan := p.Plan()
			if want := int64((3 + 2*s.k) * s.batch * hidden * (viewSizes[0] + viewSizes[1])); plan.MultiplyAdds != want {
				t.Errorf("%d multiply-adds, want %d", plan.MultiplyAdds, want)
			}
			for _, size := range viewSizes {
				sweeps := regexp.MustCompile(fmt.Sprintf(`(?m)^\w+ (%d×%d|%[2]d×%[1]d|1×%[3]d)$`, size, hidden, size*hidden))
				if found := sweeps.FindAllString(plan.Listing, -1); len(found) != 1 {
					t.Errorf("steps of the weights' size: %q, want one product", found)
				}
			}
			if got := strings.Count(plan.Listing, "(by the product)"); got < len(viewSizes) && s.k == 1 {
				t.Errorf("%d products accumulate in place, want one for each view", got)
			}
			if t.Failed() {
				t.Log(plan.Listing)
			}
			agree(t, w.run(graph.Fast, 2, outputs, updates...), w.run(graph.Tape, 2, outputs, updates...), w.tolerance())
		})
	}
}

func TestPlansCountProducts(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	w.input("x", 2, 3)
	w.input("y", 3, 5)
	sum := w.formula("exp(x @ y) + exp(T(T(y) @ T(-x)))")
	for engine, want := range map[graph.Engine]int64{graph.Fast: 30, graph.Tape: 60} {
		p, err := w.Compile(engine, []*gorgonia.Node{sum})
		must(t, err)
		if plan := p.Plan(); plan.MultiplyAdds != want || strings.Count(plan.Listing, "exp") != 2 {
			t.Errorf("engine %d has %d multiply-adds, want %d:\n%s", engine, plan.MultiplyAdds, want, plan.Listing)
		}
	}
}

func TestCentringKeepsTheZerosOfBinaryViews(t *testing.T) {
	for _, coupling := range couplings {
		for _, weighted := range []bool{false, true} {
			w := newWorld(t, tensor.Float64, 1)
			s := step{coupling, 60, 1, true, weighted, "momentum"}
			outputs, updates := s.build(w)
			p, err := w.Compile(graph.Fast, outputs, updates...)
			must(t, err)
			// Five products, and two of a single row.
			plan, want := p.Plan(), int64((5*s.batch+2)*hidden*(viewSizes[0]+viewSizes[1]))
			if skipping := strings.Count(plan.Listing, "[k=60, skips zeros, tables]"); plan.MultiplyAdds > want || skipping != 4 && !weighted {
				t.Errorf("%v: %d multiply-adds for at most %d, and %d of 4 gradient terms skip zeros:\n%s", s, plan.MultiplyAdds, want, skipping, plan.Listing)
			}
			agree(t, w.run(graph.Fast, 2, outputs, updates...), w.run(graph.Tape, 2, outputs, updates...), w.tolerance())
		}
	}
}

func TestARunAllocatesNothing(t *testing.T) {
	t.Cleanup(func() { kernel.SetThreads(0) })
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, dtypes.Draw(t, "dtype"), false, 1, 7, 130)
		cost := g.cost(3)
		p, err := g.Compile(graph.Fast, []*gorgonia.Node{cost}, g.updates(cost)...)
		must(t, err)
		kernel.SetThreads(1 + g.pick(2))
		// The count is rounded down, which forgives a second thread for growing its buffers late.
		if allocations := testing.AllocsPerRun(10, func() { err = p.RunAll() }); allocations != 0 || err != nil {
			t.Fatalf("%v allocations a run, and the error %v", allocations, err)
		}
	})
}

// Sizes here are large enough for several tasks, tiles and strips.
func TestLargeGraphsAgreeWithTapeAndAcrossThreads(t *testing.T) {
	t.Cleanup(func() { kernel.SetThreads(0) })
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, dtypes.Draw(t, "dtype"), true, 67, 130, 3, 1, 150)
		rows, cols := g.size(), g.size()
		if g.pick(3) == 0 {
			g.sizes = []int{1, 2, 3}
			if rows, cols = g.size(), 11003; g.pick(3) == 0 {
				rows, cols = cols, rows
			}
		}
		cost := g.Mean(g.Square(g.expression(rows, cols, 3)), graph.All)
		outputs, updates := []*gorgonia.Node{cost}, g.updates(cost)
		kernel.SetThreads(1)
		alone := g.run(graph.Fast, 1, outputs, updates...)
		agree(t, alone, g.run(graph.Tape, 1, outputs, updates...), g.tolerance())
		kernel.SetThreads(2 + g.pick(2))
		agree(t, g.run(graph.Fast, 1, outputs, updates...), alone, 0)
	})
}

func BenchmarkStep(b *testing.B) {
	w := newWorld(b, tensor.Float32, 1)
	outputs, updates := step{couplings[0], 100, 1, true, false, "momentum"}.build(w)
	p, err := w.Compile(graph.Fast, outputs, updates...)
	must(b, err)
	for b.Loop() {
		must(b, p.RunAll())
	}
}
