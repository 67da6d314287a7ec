package objectives_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
)

// The expected values come from the piecewise definitions in the papers.
func TestSparseCodingValueFormulaAndGradient(t *testing.T) {
	code := []float64{0, 0.05, -0.2, 1.5}
	for name, each := range map[string]func(m float64) float64{
		"elastic-net": func(m float64) float64 { return (m + m*m) / 2 },
		"log-sum":     func(m float64) float64 { return math.Log(1 + m/0.1) },
		"mcp": func(m float64) float64 {
			if m > 0.3 {
				return 3 * 0.01 / 2
			}
			return 0.1*m - m*m/6
		},
		"scad": func(m float64) float64 {
			switch {
			case m <= 0.1:
				return 0.1 * m
			case m <= 0.37:
				return (2*0.37*m - m*m - 0.01) / (2 * 2.7)
			}
			return 4.7 * 0.01 / 2
		},
	} {
		b := graph.NewBuilder(tensor.Float64)
		input := func(name string, rows int, values ...float64) *gorgonia.Node {
			return b.Shared(name, dense.Of(rows, len(values)/rows, values).Tensor())
		}
		x, a, atoms, w := input("x", 1, 1, 2), input("a", 1, code...), input("B", 4, 1, 0, 0, 1, 1, 0, 0, 1), input("w", 1, 1, 2, 0, 1)
		objective := objectives.SparseCoding{Beta: 0.5, Weights: w, Penalties: []objectives.Term{{Penalty: objectives.Penalties.Default(name), Weight: -3}}}
		want := 1.2*1.2 + 0.45*0.45 + 0.5*(0.1+1.5)
		for _, c := range code {
			want -= 3 * each(math.Abs(c))
		}

		built, err := objective.Build(b, x, a, atoms)
		if err != nil {
			t.Fatal(err)
		}
		text, err := formula.Parse(objective.Formula())
		if err != nil {
			t.Fatal(err)
		}
		written, err := text.Build(b, formula.Scope{Values: map[string]*gorgonia.Node{"x": x, "a": a, "B": atoms, "w": w}})
		if err != nil {
			t.Fatal(err)
		}
		both := b.Concat(1, built, written)
		program, err := b.Compile(graph.Fast, []*gorgonia.Node{both})
		if err == nil {
			err = program.RunAll()
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := program.Value(both).Float64s(); !floats.EqualApprox(got, []float64{want, want}, 1e-12) {
			t.Errorf("%s: the graph and %s give %v, want %v", name, objective.Formula(), got, want)
		}
		if _, err := graph.CheckGradient(b, built, a, atoms); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
