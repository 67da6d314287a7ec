package objectives_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
)

func smallScope(b *graph.Builder) objectives.Scope {
	scope := objectives.Scope{Nodes: map[string]*gorgonia.Node{}, PerRow: []string{"h"}, Views: []string{"x", "y"}}
	for name, values := range map[string][]float64{"W_x": {3, 0, -4, 1}, "W_y": {1, 0, 0, 0}, "s": {3, 0, -4, 0}, "h": {0.3, 0, 0.5, 0.2}} {
		scope.Nodes[name] = b.Constant(name, dense.Of(2, 2, values).Tensor())
	}
	return scope
}

func namedTerm(name, of string) objectives.Term {
	return objectives.Term{Penalty: objectives.Penalties.Default(name), Of: of}
}

func formulaTerm(text string) objectives.Term {
	term := namedTerm("formula", "")
	term.Penalty.Part.(*objectives.FormulaPenalty).Text = text
	return term
}

func TestPenaltiesHaveTheirValuesAndFormulas(t *testing.T) {
	for _, c := range []struct {
		term objectives.Term
		want []float64
	}{
		{namedTerm("l1", "W"), []float64{9}},
		{namedTerm("l1", "h"), []float64{0.3, 0.7}},
		{namedTerm("l2", "W_x"), []float64{26}},
		{namedTerm("l1-l2", "s"), []float64{2}},
		{namedTerm("l1-l2", "h"), []float64{0, 0.7 - math.Hypot(0.5, 0.2)}},
		{namedTerm("gate-cost", ""), []float64{1 + 1/(1+math.Exp(-3)) + 1/(1+math.Exp(4))}},
		{namedTerm("group-lasso", ""), []float64{7}},
		{namedTerm("orthogonality", ""), []float64{32}},
		{namedTerm("mean-activation", ""), []float64{0.09}},
		{formulaTerm("sum(W * s)"), []float64{28}},
	} {
		b := graph.NewBuilder(tensor.Float64)
		scope := smallScope(b)
		for _, term := range []objectives.Term{c.term, formulaTerm(c.term.Formula(scope))} {
			node, err := term.Build(b, scope)
			if err != nil {
				t.Fatal(err)
			}
			if got := evaluated(t, b, node)[0]; !floats.EqualApprox(got, c.want, 1e-12) {
				t.Errorf("%s %s: got %v, want %v", term.Penalty.Name, term.Formula(scope), got, c.want)
			}
		}
	}
}

func TestBadPenaltiesSayWhatToDo(t *testing.T) {
	for want, term := range map[string]objectives.Term{
		"needs `of`":         namedTerm("l2", ""),
		"it has W_x, W_y, h": namedTerm("l2", "V"),
		"is a scalar":        formulaTerm("W^2"),
		"for each row":       formulaTerm("h^2"),
		"unknown name V":     formulaTerm("sum(V)"),
		"taken of h":         namedTerm("mean-activation", "s"),
	} {
		b := graph.NewBuilder(tensor.Float64)
		if _, err := term.Build(b, smallScope(b)); err == nil || !strings.Contains(err.Error(), want) || !fault.IsInput(err) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
