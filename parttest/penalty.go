package parttest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Penalty applies a penalty to a weight matrix W, switches s, hidden means h and codes a, of which it must accept
// at least one. On each, its gradient must match finite differences, and be finite where the operand is all 0.
// If it is an objectives.Proximal, its map must agree with its graph.
func Penalty(p objectives.Penalty) error {
	operands := []string{"W", "s", "h", "a"}
	if _, namesItsOwn := p.(*objectives.FormulaPenalty); namesItsOwn {
		operands = []string{""}
	}
	var refusals []error
	for _, of := range operands {
		b := graph.NewBuilder(tensor.Float64)
		scope := objectives.Scope{Nodes: map[string]*gorgonia.Node{}, PerRow: []string{"h", "a"}}
		var inputs []*gorgonia.Node
		var storage []*dense.Matrix
		for i, name := range []string{"s", "W", "h", "a"} {
			m := dense.New(dense.Float64, 3+i, 4)
			if stream := random.New(uint64(i)); name == "h" {
				random.FillUniform(stream, m.F64)
			} else {
				random.FillNormal(stream, m.F64)
			}
			scope.Nodes[name] = b.Shared(name, m.Tensor())
			inputs, storage = append(inputs, scope.Nodes[name]), append(storage, m)
		}
		term := objectives.Term{Penalty: registry.Choice[objectives.Penalty]{Name: "under test", Part: p}, Of: of}
		value, err := term.Build(b, scope)
		if err != nil {
			refusals = append(refusals, err)
			continue
		}
		cost := b.Mean(value, graph.All)
		if _, err := graph.CheckGradient(b, cost, inputs...); err != nil {
			return fmt.Errorf("of %s: %w", term.Names(), err)
		}
		for _, m := range storage {
			clear(m.F64)
		}
		if err := b.CheckFinite(append(b.Grad(cost, inputs...), cost)...); err != nil {
			return fmt.Errorf("of %s at 0: %w", term.Names(), err)
		}
	}
	if len(refusals) == len(operands) {
		return fmt.Errorf("it accepts no operand: %w", errors.Join(refusals...))
	}
	if proximal, ok := p.(objectives.Proximal); ok {
		return checkProximalMap(p, proximal.ProximalMap())
	}
	return nil
}

// checkProximalMap holds a map to the penalty's graph: it must return the graph's value, and no point near its answer may
// have a lower ½‖u − x‖² + step × penalty(u).
func checkProximalMap(p objectives.Penalty, proximal objectives.ProximalMap) error {
	const rows, columns, reach, rounding = 64, 4, 1e-3, 1e-12
	b, points := graph.NewBuilder(tensor.Float64), dense.New(dense.Float64, rows, columns)
	term := objectives.Term{Penalty: registry.Choice[objectives.Penalty]{Name: "under test", Part: p}, Of: "a"}
	value, err := term.Build(b, objectives.Scope{Nodes: map[string]*gorgonia.Node{"a": b.Shared("a", points.Tensor())}, PerRow: []string{"a"}})
	if err != nil {
		return err
	}
	program, err := b.Compile(graph.Fast, []*gorgonia.Node{value})
	if err != nil {
		return err
	}
	stream, x, answer := random.New(1), make([]float64, columns), points.Slice(0, 1).F64
	for _, step := range []float64{0, 0.1, 0.5, 1, 10} {
		random.FillNormal(stream, x)
		random.FillNormal(stream, points.F64)
		copy(answer, x)
		claimed := proximal(answer, step)
		for near := range slices.Chunk(points.F64[columns:], columns) {
			floats.AddScaledTo(near, answer, reach, near)
		}
		if err := program.RunAll(); err != nil {
			return err
		}
		values := dense.FromTensor(program.Value(value)).F64
		if !(math.Abs(values[0]-claimed) <= rounding*(1+math.Abs(claimed))) {
			return fmt.Errorf("its proximal map gives the value %v at %v, and its graph %v", claimed, answer, values[0])
		}
		cost := func(i int) float64 {
			return math.Pow(floats.Distance(points.Slice(i, i+1).F64, x, 2), 2)/2 + step*values[i]
		}
		for i := range values {
			if cost(i) < cost(0)-rounding {
				return fmt.Errorf("for a step of %v its proximal map takes %v to %v, but %v is better", step, x, answer, points.Slice(i, i+1).F64)
			}
		}
	}
	return nil
}
