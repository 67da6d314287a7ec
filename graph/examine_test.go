package graph_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/awalterschulze/gographviz"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
)

func TestNotAffineNamesTheTerm(t *testing.T) {
	for text, want := range map[string]string{
		"sum((v @ W) * h, 1) + sum(exp(v), 1)":    "",
		"sum(v * ((h - 0.5) @ T(W)) / exp(v), 1)": "",
		"mean(-h^1, 1) * row(column(v, 0), 0)":    "",
		"sum(v, 1)":                               "",
		"sum(v, 1) + sum(h^2, 1)":                 "`h^2` (column 18)",
		"sum((v @ W) * h * h, 1)":                 "`(v @ W) * h * h` (column 17)",
		"1 / (1 + h)":                             "`1 / (1 + h)`",
		"h @ T(h)":                                "`h @ T(h)`",
		"2 * stop(h)":                             "`stop(h)`",
		"max(h, 1)":                               "`max(h, 1)`",
		"exp(sign(h))":                            "`sign(h)`",
	} {
		w := newWorld(t, tensor.Float64, 1)
		w.input("v", 4, 3)
		w.input("W", 3, 5)
		h := w.input("h", 4, 5)
		offender := graph.NotAffine(w.formula(text), h)
		if got := w.Describe(offender); (offender == nil) != (want == "") || !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestMixesRowsNamesTheTerm(t *testing.T) {
	for text, want := range map[string]string{
		"sigmoid(x @ W) * mean(W, 0) - max(x, 1)":    "",
		"T(sum(T(W) @ T(x), 0)) + column(x, 1)":      "",
		"T(T(x) * T(logsumexp(x, 1))) / norm2(x, 1)": "",
		"x - mean(x, 0)":             "`mean(x, 0)`",
		"x / max(x)":                 "`max(x)`",
		"x * row(x, 0)":              "`row(x, 0)`",
		"x @ T(x)":                   "`x @ T(x)`",
		"T(x) @ x":                   "`T(x) @ x`",
		"W @ x":                      "`W @ x`",
		"x + T(x)":                   "`x + T(x)`",
		"sum(x, 1) * T(sum(x, 1))":   "`sum(x, 1) * T(sum(x, 1))`",
		"sum(T(x), 1)":               "`sum(T(x), 1)`",
		"x + column(T(exp(x)), 2)":   "`column(T(exp(x)), 2)`",
		"x * relu(stop(sum(x)) - 9)": "`sum(x)`",
	} {
		// Every side is 3, so that no shape gives the batch away.
		w := newWorld(t, tensor.Float64, 1)
		x := w.input("x", 3, 3)
		w.input("W", 3, 3)
		n := w.formula(text)
		mixer := graph.MixesRows(n, x)
		if got := w.Describe(mixer); n == nil || (mixer == nil) != (want == "") || !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
		if slope := w.Grad(w.Sum(w.Square(n), graph.All), x)[0]; want == "" && graph.MixesRows(slope, x) != nil {
			t.Errorf("%s: its derivative is said to mix rows, by %s", text, w.Describe(graph.MixesRows(slope, x)))
		}
	}

	w := newWorld(t, tensor.Float64, 1)
	x := w.input("x", 4, 6)
	if groups := w.Reshape(w.Max(w.Reshape(x, 8, 3), 1), 4, 2); graph.MixesRows(w.Concat(1, groups, x), x) != nil {
		t.Error("groups of a row's own columns are said to mix rows")
	}
	if graph.MixesRows(w.Sum(w.Reshape(x, 6, 4), 1), x) == nil {
		t.Error("groups that straddle rows are said not to mix them")
	}
}

func TestAlwaysFinite(t *testing.T) {
	for text, want := range map[string]bool{
		"mean(tanh(x) @ x, 1) / 2 + x^2": true, "log(1 + exp(x))": true, "log(sigmoid(x))": true,
		"log(x)": false, "x^0.5": false, "x^1.5": false, "x^-1": false, "2 / x": false, "x / 0": false, "exp(x)": false, "lgamma(x)": false,
	} {
		w := newWorld(t, tensor.Float64, 1)
		w.input("x", 2, 2)
		if got := graph.AlwaysFinite(w.formula(text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestAffinenessIsJoint(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x, y := w.input("x", 2, 2), w.input("y", 2, 2)
	square := w.Square(x)
	if product := w.Mul(x, y); graph.NotAffine(product, x) != nil || graph.NotAffine(product, x, y) != product {
		t.Error("x*y is affine in x, and not in both")
	}
	if graph.NotAffine(w.Add(x, square), x, square) != nil {
		t.Error("x + x² is affine in the statistics x and x²")
	}
	if choice := w.Where(y, x, w.Neg(x)); graph.NotAffine(choice, x) != nil || graph.NotAffine(choice, y) != choice {
		t.Error("a choice is affine in its values, and not in its condition")
	}
}

func TestStructuralAnswersAreNeverWrong(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, tensor.Float64, false, 1, 2, 3)
		y := g.expression(g.size(), g.size(), 3)
		for _, x := range g.inputs {
			m := matrixOf(x)
			var along [3][]float64 // At three evenly spaced points of a line.
			for k := range along {
				along[k] = g.run(graph.Fast, 1, []*gorgonia.Node{y})[0]
				for i := range m.F64 {
					m.F64[i] += math.Cos(float64(i))
				}
			}
			if !graph.DependsOn(y, x) {
				agree(t, along[:1], along[1:2], 0)
			}
			if graph.NotAffine(y, x) == nil {
				for i := range along[0] {
					along[0][i] = (along[0][i] + along[2][i]) / 2
				}
				agree(t, along[:1], along[1:2], g.tolerance())
			}
		}
	})
}

func TestDependenceIsThroughValues(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x, y := w.input("x", 2, 3), w.input("y", 1, 3)
	if !graph.DependsOn(w.Stop(x), x) || graph.DependsOn(w.Broadcast(y, x), x) || graph.DependsOn(w.derivative(w.formula("row(x, 1) * y"), x), x) {
		t.Error("a stopped value is a dependence, and a borrowed shape is not")
	}
}

func TestCheckFiniteFindsTheSource(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	x := w.input("x", 2, 2, 1, 0, 2, -1)
	w.input("broken", 1, 2, 0, math.NaN())
	must(t, w.CheckFinite(w.formula("exp(log(abs(x)))")))

	err := w.CheckFinite(w.formula("sum(x + 2 * sqrt(x))"))
	wantError(t, err, "NaN arises at element (1, 1) of `sqrt(x)` (column 13)", "\n                ^~~~~~~")
	if fault := (*graph.NonFiniteError)(nil); !errors.As(err, &fault) || fault.Node != w.Sqrt(x) {
		t.Errorf("%v does not hold the node", err)
	}
	wantError(t, w.CheckFinite(w.formula("x * log(x^2)")), "-Inf", "`log(x^2)`")
	wantError(t, w.CheckFinite(w.formula("x + 1 / 0")), "+Inf", "/ 0")
	wantError(t, w.CheckFinite(w.formula("1 / 0")), "+Inf")
	wantError(t, w.CheckFinite(w.formula("tanh(x + broken)")), "element (0, 1) of broken")
	wantError(t, w.CheckFinite(w.derivative(w.formula("1 + sqrt(x^2)"), x)), "the derivative of `sqrt(x^2)`")
	wantError(t, w.CheckFinite(w.Log(w.Sub(w.MatMul(x, x), w.Scalar(9)))), "ln(((x @ x) - 9))")
}

func TestCheckGradientCatchesAWrongDerivative(t *testing.T) {
	scaled := func(slope float64) *graph.Function {
		return &graph.Function{
			Name: "twice", Eval: func(args []float64) float64 { return 2 * args[0] },
			Partial: func(b *graph.Builder, _ int, _ []*gorgonia.Node, _ *gorgonia.Node) *gorgonia.Node {
				return b.Scalar(slope)
			},
		}
	}
	for dt, wrong := range map[tensor.Dtype]float64{tensor.Float64: 2.001, tensor.Float32: 2.2} {
		w := newWorld(t, dt, 1)
		x := w.input("x", 10, 10, 0) // It starts at the kink of |x|.
		before := dense.Values[float64](matrixOf(x).Clone())
		_, err := graph.CheckGradient(w.Builder, w.Sum(w.Add(w.Apply(scaled(2), x), w.Relu(x)), graph.All), x)
		must(t, err)
		_, err = graph.CheckGradient(w.Builder, w.Sum(w.Apply(scaled(wrong), x), graph.All), x)
		wantError(t, err, "of x is 2.", "finite differences give")
		_, err = graph.CheckGradient(w.Builder, w.formula("sum(log(x))"), x)
		wantError(t, err, "not finite", "`log(x)`")
		w.expect(x, before...)
	}
}

func TestWhereKeepsOutWhatItDoesNotChoose(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	x := w.input("x", 1, 3, 1, math.NaN(), -1)
	w.expect(w.Where(w.Less(w.Scalar(0), x), x, w.Scalar(7)), 1, 7, 7)
}

func TestDOTParsesAndEscapesNames(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	y := w.Sum(w.Mul(w.input(`a"b\`, 2, 3), w.input("row", 1, 3)), 1)
	text := graph.DOT(y)
	drawn, err := gographviz.Read([]byte(text))
	must(t, err)
	if len(drawn.Nodes.Nodes) != 4 || len(drawn.Edges.Edges) != 3 {
		t.Errorf("want two inputs, a product and a sum:\n%s", text)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	compile := func(w *world, engine graph.Engine, updates ...graph.Update) {
		_, err := w.Compile(engine, nil, updates...)
		w.Fail(err)
	}
	for want, mistake := range map[string]func(w *world, x *gorgonia.Node){
		"cannot add 2×3 and 3×2":  func(w *world, x *gorgonia.Node) { w.Exp(w.Add(x, w.T(x))) },
		"product of 2×3 and 2×3":  func(w *world, x *gorgonia.Node) { w.Mean(w.MatMul(x, x), 0) },
		"axis must be":            func(w *world, x *gorgonia.Node) { w.Norm2(x, 2) },
		"rows 1:3 of 2×3":         func(w *world, x *gorgonia.Node) { w.SliceRows(x, 1, 3) },
		"cannot join 2×3 and 3×2": func(w *world, x *gorgonia.Node) { w.Concat(0, x, w.T(x)) },
		"cannot reshape":          func(w *world, x *gorgonia.Node) { w.Reshape(x, 2, 2) },
		"operand is nil":          func(w *world, x *gorgonia.Node) { w.Pow(x, nil) },
		"another graph":           func(w *world, x *gorgonia.Node) { w.Mul(x, graph.NewBuilder(w.Dtype()).Input("y", 2, 3)) },
		"cannot be 0×3":           func(w *world, _ *gorgonia.Node) { w.Input("y", 0, 3) },
		"cannot be 99999×99999":   func(w *world, _ *gorgonia.Node) { w.Add(w.Input("y", 99999, 1), w.Input("z", 1, 99999)) },
		"holds float32":           func(w *world, _ *gorgonia.Node) { w.Shared("y", dense.New(dense.Float32, 1, 1).Tensor()) },
		"contiguous matrix":       func(w *world, _ *gorgonia.Node) { w.Param(graph.NewParameter("y", nil)) },
		"float32 or float64":      func(w *world, _ *gorgonia.Node) { w.Fail(graph.NewBuilder(tensor.Int).Err()) },
		"the cost is 2×3":         func(w *world, x *gorgonia.Node) { w.Grad(x, x) },
		"to a constant":           func(w *world, x *gorgonia.Node) { w.derivative(x, w.Scalar(1)) },
		"needs Eval":              func(w *world, x *gorgonia.Node) { w.Apply(&graph.Function{}, x) },
		"has no Partial": func(w *world, x *gorgonia.Node) {
			w.derivative(w.Apply(&graph.Function{Name: "f", Eval: func(a []float64) float64 { return a[0] }}, x), x)
		},
		"no engine":          func(w *world, _ *gorgonia.Node) { compile(w, 7) },
		"only an input":      func(w *world, x *gorgonia.Node) { compile(w, graph.Fast, graph.Update{Input: w.Neg(x), Value: x}) },
		"and its update 3×2": func(w *world, x *gorgonia.Node) { compile(w, graph.Fast, graph.Update{Input: x, Value: w.T(x)}) },
		"updated twice": func(w *world, x *gorgonia.Node) {
			compile(w, graph.Tape, graph.Update{Input: x, Value: x}, graph.Update{Input: x, Value: x})
		},
	} {
		w := newWorld(t, tensor.Float64, 1)
		mistake(w, w.input("x", 2, 3))
		wantError(t, w.Err(), want)
	}
}
