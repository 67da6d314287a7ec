package graph_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
)

// Each test here holds a guard against something that Gorgonia gets wrong.

// derivative returns the elementwise derivative of y.
func (w *world) derivative(y, x *gorgonia.Node) *gorgonia.Node {
	return w.Grad(w.Sum(y, graph.All), x)[0]
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestRepeatedAndNestedGrad(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x := w.input("x", 1, 2, 1, 2)
	first := w.derivative(w.formula("x^3"), x)
	w.expect(first, 3, 12)
	w.expect(w.derivative(first, x), 6, 12)
	w.expect(w.derivative(w.formula("x^2"), x), 2, 4)
}

func TestWholePowersAreSoundAtZeroAndBelow(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	x := w.input("x", 1, 3, -2, 0, 1)
	y := w.formula("x^(2 + 3)")
	for _, want := range [][]float64{{-32, 0, 1}, {80, 0, 5}, {-160, 0, 20}, {240, 0, 60}, {-240, 0, 120}, {120, 120, 120}, {0, 0, 0}, {0, 0, 0}} {
		w.expect(y, want...)
		y = w.derivative(y, x)
	}
}

func TestNormsHaveSubgradientZeroAtZero(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	s := w.input("s", 2, 2, 0, 3, 0, -4)
	penalty := w.formula("norm1(s, 0) - norm2(s, 0)")
	w.expect(penalty, 0, 2)
	w.expect(w.derivative(penalty, s), 0, 0.4, 0, -0.2)
	w.expect(w.derivative(w.derivative(w.formula("norm2(s, 0)"), s), s), 0, 0.224, 0, 0.168)
}

func TestLogSumExpIsStable(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	inf := math.Inf(1)
	x := w.input("x", 3, 2, 1000, 1000, -1000, -1000, -inf, 5)
	w.expect(w.LogSumExp(x, 1), 1000+math.Ln2, -1000+math.Ln2, 5)
	w.expect(w.derivative(w.LogSumExp(x, 1), x), 0.5, 0.5, 0.5, 0.5, 0, 1)
	w.expect(w.LogSumExp(w.input("y", 1, 2, -inf, -inf), graph.All), -inf)
}

func TestTiesShareTheDerivative(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x := w.input("x", 2, 3, 1, 1, 0, 0, 2, -1)
	w.expect(w.derivative(w.Max(x, 1), x), 0.5, 0.5, 0, 0, 1, 0)
	w.expect(w.derivative(w.Relu(x), x), 1, 1, 0, 0, 1, 0)
}

func TestInputsAndConstantsNeverMerge(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	for _, name := range []string{"x", ""} {
		if first, second := w.Input(name, 2, 2), w.Input(name, 2, 2); first == second {
			t.Errorf("two inputs named %q are one node", name)
		}
	}
	values := dense.New(dense.Float32, 40, 40)
	zeros := w.Constant("k", values.Tensor())
	values.Set(20, 20, 1) // Where printing leaves it out.
	w.expect(w.Sum(w.Sub(w.Constant("k", values.Tensor()), zeros), graph.All), 1)
	w.expect(w.Scale(w.Sub(w.Mul(w.input("one", 1, 1, 1), w.Scalar(1+0x1p-40)), w.Scalar(1)), 0x1p40), 1)
}

func TestNodesWithEqualHashesStayApart(t *testing.T) {
	// The two names were found by search: as 1×2 float64 inputs they have one hash.
	w := newWorld(t, tensor.Float64, 1)
	x, y := w.input("zrucnw", 1, 2, 0, 1), w.input("takolz", 1, 2, 2, 3)
	if first, second := gorgonia.Must(gorgonia.Exp(x)), gorgonia.Must(gorgonia.Exp(y)); first != second {
		t.Fatal("Gorgonia no longer merges these nodes")
	}
	sum := w.Add(w.Exp(x), w.Exp(y))
	w.expect(sum, 1+math.Exp(2), math.E+math.Exp(3))
	w.expect(w.derivative(w.Mul(w.Sin(x), w.Sin(y)), y), 0, math.Sin(1)*math.Cos(3))
}

func TestSlices256ApartStayApart(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x := w.input("x", 1, 512)
	m := matrixOf(x)
	w.expect(w.Sub(w.SliceCols(x, 256, 258), w.SliceCols(x, 0, 2)), m.At(0, 256)-m.At(0, 0), m.At(0, 257)-m.At(0, 1))
	left, right := w.input("left", 1, 256), w.input("right", 1, 256)
	grads := w.Grad(w.Sum(w.Mul(w.Concat(1, left, right), x), graph.All), left, right)
	w.expect(w.Concat(1, grads...), m.F64...)
}

func TestLogLeavesItsOperandUsable(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	shifted := w.Add(w.Scalar(1), w.input("x", 1, 1, 1))
	w.expect(w.Mul(w.Log(shifted), shifted), 2*math.Ln2)
}

func TestGradTakesAnyNode(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x, unused := w.input("x", 1, 2, 1, 2), w.input("unused", 2, 1)
	inner, alias := w.Square(x), w.Alias(x)
	grads := w.Grad(w.Sum(w.Mul(w.Mul(inner, alias), w.Stop(x)), graph.All), unused, inner, alias, x)
	for i, want := range [][]float64{{0, 0}, {1, 4}, {1, 8}, {3, 24}} {
		w.expect(grads[i], want...)
	}
}

func TestDivisionUsesNoReciprocal(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	w.expect(w.Floor(w.Div(w.input("x", 2, 2, 41, 82, 0, 40), w.Scalar(41))), 1, 2, 0, 0)
}

func TestConstantsAloneCanBeCombined(t *testing.T) {
	w := newWorld(t, tensor.Float32, 1)
	w.expect(w.formula("2 * 3 - exp(0) + maximum(1, 2) @ 2"), 9)
}

func TestIntermediatesSurviveAndRunsNeedNoReset(t *testing.T) {
	for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
		w := newWorld(t, tensor.Float64, 1)
		x := w.input("x", 1, 2, 0, 1)
		inner := w.Add(x, w.Scalar(1))
		got := w.run(engine, 3, []*gorgonia.Node{inner, w.Neg(inner), inner}, graph.Update{Input: x, Value: inner})
		agree(t, got, [][]float64{{3, 4}, {-3, -4}, {3, 4}, {3, 4}}, 0)
	}
}

func TestUpdatesHappenAtOnce(t *testing.T) {
	for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
		w := newWorld(t, tensor.Float64, 1)
		x, y, m := w.input("x", 1, 2, 1, 2), w.input("y", 1, 2, 3, 4), w.input("m", 2, 2, 1, 2, 3, 4)
		got := w.run(engine, 1, []*gorgonia.Node{w.Stop(x)},
			graph.Update{Input: x, Value: y}, graph.Update{Input: y, Value: x}, graph.Update{Input: m, Value: w.formula("m @ m + T(m) + row(m, 0)")})
		agree(t, got, [][]float64{{1, 2}, {3, 4}, {1, 2}, {9, 15, 18, 28}}, 0)
	}
}

// exploding is an op that neither engine knows, and that has no SymDiff.
type exploding struct{ gorgonia.Iop }

func (exploding) Do(...gorgonia.Value) (gorgonia.Value, error) { panic("boom") }

func TestAPanicBecomesAnError(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	x := w.input("x", 200, 200)
	op := gorgonia.Must(gorgonia.ApplyOp(exploding{}, x))
	function := w.Apply(&graph.Function{Name: "f", Eval: func([]float64) float64 { panic("boom") }}, x)
	for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
		for _, n := range []*gorgonia.Node{op, function} {
			p, err := w.Compile(engine, []*gorgonia.Node{n})
			must(t, err)
			wantError(t, p.RunAll(), "boom")
		}
	}
	w.derivative(op, x)
	wantError(t, w.Err(), "cannot differentiate", "no SymDiff")
}

func TestBuilderMakesStockNodesThatAPlainMachineRuns(t *testing.T) {
	w := newWorld(t, tensor.Float64, 1)
	w.input("v", 4, 3)
	w.input("h", 4, 5)
	w.input("s", 1, 5)
	weights := w.input("W", 3, 5)
	grad := w.derivative(w.formula("softplus(sum((v @ W) * sigmoid(s) * h, 1)) + norm2(W)"), weights)
	for _, n := range stock.Sorted(stock.Children, grad) {
		if n.Op() != nil && !strings.Contains(fmt.Sprintf("%T", n.Op()), "gorgonia.") {
			t.Errorf("%v is not Gorgonia's", n.Op())
		}
	}
	want := w.run(graph.Fast, 1, []*gorgonia.Node{grad})[:1]
	var got gorgonia.Value
	gorgonia.Read(grad, &got)
	must(t, gorgonia.NewTapeMachine(w.Graph()).RunAll())
	agree(t, [][]float64{got.Data().([]float64)}, want, w.tolerance())
}

func TestGraphsCanBeBuiltAndRunInParallel(t *testing.T) {
	results := make([][][]float64, 4)
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			w := newWorld(t, tensor.Float32, 1)
			outputs, updates := step{couplings[0], 60, 1, true, false, "momentum"}.build(w)
			results[i] = w.run(graph.Fast, 3, outputs, updates...)
		})
	}
	group.Wait()
	for result := range slices.Values(results[1:]) {
		agree(t, result, results[0], 0)
	}
}

func TestBothEnginesKeepTheDigitsOfEveryFunction(t *testing.T) {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	xs := []float64{-80, -37, -19.125, -3, -1e-6, 1e-6, 0.75, 14.5, 15.5, 16.5, 19.125, 30, 80}
	for name, f := range map[string]struct {
		build func(*graph.Builder, *gorgonia.Node) *gorgonia.Node
		want  func(float64) float64
	}{
		"sigmoid":  {(*graph.Builder).Sigmoid, sigmoid},
		"softplus": {(*graph.Builder).Softplus, func(x float64) float64 { return math.Log1p(math.Exp(x)) }},
		"softplus′": {func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return b.Grad(b.Sum(b.Softplus(x), graph.All), x)[0]
		}, sigmoid},
		"tanh":  {(*graph.Builder).Tanh, math.Tanh},
		"exp":   {(*graph.Builder).Exp, math.Exp},
		"log":   {(*graph.Builder).Log, math.Log},
		"log1p": {(*graph.Builder).Log1p, math.Log1p},
		"sqrt":  {(*graph.Builder).Sqrt, math.Sqrt},
		"sin":   {(*graph.Builder).Sin, math.Sin},
		"cos":   {(*graph.Builder).Cos, math.Cos},
		"power": {func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Pow(x, b.Scalar(2.5)) },
			func(x float64) float64 { return math.Pow(x, 2.5) }},
	} {
		for dtype, tolerance := range map[tensor.Dtype]float64{tensor.Float32: 1e-6, tensor.Float64: 1e-14} {
			for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
				b := graph.NewBuilder(dtype)
				y := f.build(b, b.Constant("x", dense.Of(1, len(xs), xs).Tensor()))
				p, err := b.Compile(engine, []*gorgonia.Node{y})
				if err == nil {
					err = p.RunAll()
				}
				if err != nil {
					t.Fatal(err)
				}
				for i, x := range xs {
					got, want := dense.FromTensor(p.Value(y)).At(0, i), f.want(x)
					if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance*math.Abs(want) {
						t.Errorf("engine %d, %v: %s(%g) = %.17g, want %.17g", engine, dtype, name, x, got, want)
					}
				}
			}
		}
	}
}
