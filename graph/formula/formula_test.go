package formula_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func newScope(t testing.TB) (*graph.Builder, formula.Scope) {
	b := graph.NewBuilder(tensor.Float64)
	scope := formula.Scope{Values: map[string]*gorgonia.Node{}, Definitions: map[string]*formula.Formula{}}
	for name, m := range map[string]*dense.Matrix{
		"x":   dense.Of(2, 3, []float64{1, 2, 3, -4, 0, 3}),
		"W":   dense.Of(3, 1, []float64{1, 0, -1}),
		"b":   dense.Of(1, 3, []float64{10, 20, 30}),
		"β":   dense.Of(1, 1, []float64{2}),
		"big": dense.Of(1, 2, []float64{-1000, 1000}),
	} {
		scope.Values[name] = b.Shared(name, m.Tensor())
	}
	scope.Sizes = map[string]int{"two": 2}
	scope.Statistics = map[string][]*gorgonia.Node{"b": {scope.Values["b"], b.Square(scope.Values["b"])}}
	for name, text := range map[string]string{"drive": "x @ W", "twice": "drive + drive", "hen": "1 + egg", "egg": "hen", "bad": "x + W"} {
		f, err := formula.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		scope.Definitions[name] = f
	}
	return b, scope
}

func build(b *graph.Builder, scope formula.Scope, text string) (*gorgonia.Node, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	return f.Build(b, scope)
}

func TestValues(t *testing.T) {
	for text, want := range map[string][]float64{
		"1 + 2 * 3 - 4 / 8":            {6.5},
		"8 / 4 / 2 - 1 - 1":            {-1},
		"-β^2":                         {-4},
		"β^3^2":                        {512},
		"β^-1 + 2^-β":                  {0.75},
		"+-+-.5e1 + 1.":                {6},
		"x + b":                        {11, 22, 33, 6, 20, 33},
		"x * b @ W":                    {-80, -130},
		"T(W) @ T(x)":                  {-2, -7},
		"W * big":                      {-1000, 1000, 0, 0, 1000, -1000},
		"sum(x) + mean(b)":             {25},
		"sum(x, 0)":                    {-3, 2, 6},
		"mean(x,\n  1)":                {2, -1.0 / 3},
		"max(x, 0)":                    {1, 2, 3},
		"norm1(x, 1)":                  {6, 7},
		"norm2(row(x, 1))":             {5},
		"column(x, 1)":                 {2, 0},
		"logsumexp(big)":               {1000},
		"relu(W) + sign(W) + abs(W)":   {3, 0, 0},
		"minimum(W, 0) - maximum(W,0)": {-1, 0, -1},
		"sqrt(β) * exp(β) * log(β)":    {math.Sqrt2 * math.Exp(2) * math.Ln2},
		"sin(β) + cos(β) / tanh(β)":    {math.Sin(2) + math.Cos(2)/math.Tanh(2)},
		"lgamma(2 * β) + log1p(β)":     {math.Log(18)},
		"sigmoid(big) + stop(β)":       {2, 3},
		"softplus(big)":                {0, 1000},
		"log(sigmoid(big))":            {-1000, 0},
		"log(exp(big) + 1)":            {0, 1000},
		"log(1 + 1e-20 * β) * 1e20":    {2},
		"stat(b, 2) + stat(β, 1)":      {102, 402, 902},
		"x[:, 1:]":                     {2, 3, 0, 3},
		"-x[-1, :-1]^2":                {-16, 0},
		"x[1][:, 0] + x[0, 1:99]":      {-2, -1},
		"x[:, ::2]":                    {1, 3, -4, 3},
		"x[::-1, 9:0:-1]":              {3, 0, 3, 2},
		"x[:, b - 2 * W:two]":          {2, 0},
		"concat(x @ W, x[:, 0], 1)":    {-2, 1, -7, -4},
		"concat(b, x, 0)[:, 2]":        {30, 3, 3},
		"concat(β, 5, big)":            {2, 5, -1000, 1000},
		"diag(big)":                    {-1000, 0, 0, 1000},
		"diag(x @ T(x))":               {14, 25},
		"eye(two) + sum(eye(x))":       {4, 3, 3, 4},
		"softmax(big)":                 {0, 1},
		"softmax(log(abs(x) + 1), 0)":  {2.0 / 7, 0.75, 0.5, 5.0 / 7, 0.25, 0.5},
		"erfc(W)":                      {0.15729920705028513, 1, 1.8427007929497148},
		"logdet(x[::-1, :2])":          {math.Log(8)},
		"logdet(x @ T(x)) + logdet(β)": {math.Log(650)},
		"twice":                        {-4, -14},
	} {
		b, scope := newScope(t)
		n, _ := build(b, scope, text)
		p, err := b.Compile(graph.Fast, []*gorgonia.Node{n})
		if err == nil {
			err = p.RunAll()
		}
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := p.Value(n).Float64s(); !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-12 }) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

// Each formula's first and second derivatives agree between the engines, and with finite differences.
func TestDerivatives(t *testing.T) {
	for _, text := range []string{
		"x[:, 1:] * x[::-1, ::2]", "concat(x, x @ W) @ T(concat(b, β))", "concat(x^2, b, 0)[1:]", "diag(W) @ diag(b) @ T(x) @ T(diag(x @ T(x)))",
		"softmax(x) * softmax(x, 0)", "erfc(x / 3)", "logdet(x[:, :2] + β * eye(2)) * logdet(β)",
	} {
		b, scope := newScope(t)
		n, _ := build(b, scope, text)
		x, cost := scope.Values["x"], b.Sum(b.Sin(b.Scale(n, 0.1)), graph.All)
		slope := b.Grad(cost, x)[0]
		second := b.Sum(b.Square(slope), graph.All)
		outputs := []*gorgonia.Node{n, slope, b.Grad(second, x)[0]}
		results := map[graph.Engine][]float64{}
		for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
			p, err := b.Compile(engine, outputs)
			if err == nil {
				err = p.RunAll()
			}
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			for _, output := range outputs {
				results[engine] = append(results[engine], p.Value(output).Float64s()...)
			}
		}
		if !floats.EqualApprox(results[graph.Fast], results[graph.Tape], 1e-10) {
			t.Errorf("%s: the engines give %v", text, results)
		}
		for _, cost := range []*gorgonia.Node{cost, second} {
			if _, err := graph.CheckGradient(b, cost, x, scope.Values["W"], scope.Values["β"]); err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestASingularMatrixIsPointedAt(t *testing.T) {
	b, scope := newScope(t)
	n, _ := build(b, scope, "1 + logdet(W @ T(W))")
	for _, node := range []*gorgonia.Node{n, b.Grad(n, scope.Values["W"])[0]} {
		if err := b.CheckFinite(node); err == nil || !strings.Contains(err.Error(), "`logdet(W @ T(W))`") {
			t.Errorf("got %v", err)
		}
	}
}

var mistakes = []struct {
	text         string
	column       int
	part, phrase string
}{
	{"", 1, "", "empty"},
	{"x + ", 4, "", "ends where a number"},
	{"2 x", 3, "x", "expected an operator"},
	{"sum(x * (b + 1)", 4, "(", "never closed"},
	{"x)", 2, ")", "closes nothing"},
	{"β**2", 2, "**", "x^2"},
	{"x.T", 2, ".", "T(x)"},
	{"sum(x, axis=1)", 12, "=", "sum(x, 1)"},
	{"1e999", 1, "1e999", "too large"},
	{"1 + sigmod(x)", 5, "sigmod", "did you mean sigmoid?"},
	{"x @ w", 5, "w", "did you mean W?"},
	{"drivee", 1, "drivee", "did you mean drive?"},
	{"unheard_of", 1, "unheard_of", "there are W, b, bad"},
	{"exp + 1", 1, "exp", "is a function"},
	{"exp()", 1, "exp()", "one argument, not 0"},
	{"clip(x, 1)", 1, "clip(x, 1)", "3 arguments, not 2"},
	{"clip(x, W, 1)", 1, "clip(x, W, 1)", "cannot compare 2×3 and 3×1"},
	{"minimum(x)", 1, "minimum(x)", "two arguments"},
	{"sum(x, 1, 1)", 1, "sum(x, 1, 1)", "not 3 arguments"},
	{"sum(x, 2)", 8, "2", "axis must be 0"},
	{"max(x, b)", 8, "b", "maximum(x, y)"},
	{"row(x, 0.5)", 1, "row(x, 0.5)", "whole number"},
	{"row(x, 2)", 1, "row(x, 2)", "of 2×3"},
	{"stat(x + 1, 2)", 1, "stat(x + 1, 2)", "block's name"},
	{"stat(x, 2)", 1, "stat(x, 2)", "no statistic 2"},
	{"β + sum((x + 1) * W)", 17, "(x + 1) * W", "2×3 and 3×1: along each axis the sizes must be equal, or one of them 1; the matrix product is written @"},
	{"x @ b", 3, "x @ b", "T(...) of the right side"},
	{"x +\n  b @ b", 5, "b @ b", "formula line 2, column 5"},
	{"2 * bad", 3, "x + W", "column 3 of bad"},
	{"x[:, 3]", 2, "x[:, 3]", "none of the 3 columns"},
	{"x[1:1]", 2, "x[1:1]", "none of the 2 rows"},
	{"x[:, 0.5:]", 6, "0.5", "whole number"},
	{"x[:, ::0]", 8, "0", "step cannot be 0"},
	{"x[:, 0, 0]", 7, ",", "x[:, 2:5]"},
	{"x[:, 1:", 2, "[", "never closed"},
	{"x[]", 3, "]", "expected a number"},
	{"eye(2 - 2)", 1, "eye(2 - 2)", "cannot be 0×0"},
	{"concat(x, 1)", 1, "concat(x, 1)", "two or more"},
	{"concat(x, W)", 1, "concat(x, W)", "cannot join 2×3 and 3×1"},
	{"diag(x)", 1, "diag(x)", "square matrix, one row"},
	{"logdet(x)", 1, "logdet(x)", "not square"},
	{"x + normal(x)", 5, "normal(x)", "draws noise"},
	{"x * progress", 5, "progress", "changes during training"},
	{"hen", 1, "hen", "hen → egg → hen"},
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes {
		b, scope := newScope(t)
		_, err := build(b, scope, m.text)
		var e *formula.Error
		if !errors.As(err, &e) || !fault.IsInput(err) || e.Column != m.column || e.Part != m.part || !strings.Contains(err.Error(), m.phrase) {
			t.Errorf("%q: got %v\nwant %q at column %d, and %q", m.text, err, m.part, m.column, m.phrase)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("(", depth) + "x" + strings.Repeat(")", depth) }
	long := "x" + strings.Repeat("+x", (formula.MaxLength-1)/2)
	for text, phrase := range map[string]string{
		nested(formula.MaxDepth):          "",
		nested(formula.MaxDepth + 1):      "nests more than",
		strings.Repeat("-", 5000) + "x":   "nests more than",
		strings.Repeat("x^", 5000) + "2":  "nests more than",
		strings.Repeat("exp(", 500) + "x": "nests more than",
		long:                              "",
		long + "+x":                       "the limit is",
	} {
		if _, err := formula.Parse(text); (err == nil) != (phrase == "") || err != nil && (!strings.Contains(err.Error(), phrase) || len(err.Error()) > 500) {
			t.Errorf("%.20s…: got %v, want a short error with %q", text, err, phrase)
		}
	}

	// Each definition uses the one before twice, so without sharing the work would double each time.
	b, scope := newScope(t)
	scope.Values["d0"] = scope.Values["x"]
	for i := 1; i <= formula.MaxDepth+1; i++ {
		scope.Definitions[fmt.Sprint("d", i)], _ = formula.Parse(fmt.Sprintf("d%d * d%[1]d", i-1))
	}
	if _, err := build(b, scope, fmt.Sprint("d", formula.MaxDepth)); err != nil {
		t.Error(err)
	}
	if _, err := build(b, scope, fmt.Sprint("d", formula.MaxDepth+1)); err == nil {
		t.Error("definitions have no limit")
	}
	if _, err := build(graph.NewBuilder(tensor.Float32), formula.Scope{}, "1e39"); err == nil {
		t.Error("a number may overflow float32")
	}
}

// FuzzFormula checks that any text gives either an error that points into it, or a graph that can be
// differentiated and run.
func FuzzFormula(f *testing.F) {
	for _, m := range mistakes {
		f.Add(m.text)
	}
	f.Add("-sum((x @ W) * sigmoid(b) * x, 1) + norm2(T(x) @ x, 0) @ W / logsumexp(twice)^β")
	f.Add("max(relu(x) - stat(b, 2), 0) * log(1 + exp(row(x, 1))) + lgamma(mean(big)) * maximum(0, column(T(W), 2))")
	f.Fuzz(func(t *testing.T, text string) {
		b, scope := newScope(t)
		n, err := build(b, scope, text)
		if err != nil {
			var e *formula.Error
			if !errors.As(err, &e) || e.Line < 1 || e.Column < 1 || !strings.Contains(err.Error(), "^") || strings.Contains(err.Error(), "panic") {
				t.Fatalf("a poor error: %v", err)
			}
			return
		}
		outputs := append(b.Grad(b.Sum(n, graph.All), scope.Values["x"], scope.Values["W"], scope.Values["β"]), n)
		p, err := b.Compile(graph.Fast, outputs)
		if err == nil {
			err = p.RunAll()
		}
		if err != nil {
			t.Fatal(err)
		}
		if fault := (*graph.NonFiniteError)(nil); b.CheckFinite(outputs...) != nil && !errors.As(b.CheckFinite(outputs...), &fault) {
			t.Fatal(b.CheckFinite(outputs...))
		}
	})
}

func ExampleFormula_Build() {
	b := graph.NewBuilder(tensor.Float32)
	scope := formula.Scope{Values: map[string]*gorgonia.Node{
		"v": b.Input("v", 100, 784), "W": b.Input("W", 784, 64), "h": b.Input("h", 100, 64),
	}}
	f, _ := formula.Parse("-sum(v * (h @ W), 1)")
	fmt.Println(f.Names())
	_, err := f.Build(b, scope)
	fmt.Println(err)
	// Output:
	// [W h v]
	// column 13: cannot take the matrix product of 100×64 and 784×64: the inner sizes differ; T(...) of the right side would fit
	//     -sum(v * (h @ W), 1)
	//               ~~^~~
}
