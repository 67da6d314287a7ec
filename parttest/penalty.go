package parttest

import (
	"errors"
	"fmt"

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
	return nil
}
