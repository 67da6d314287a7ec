package graph_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
)

func TestMain(m *testing.M) {
	// A seed given on the command line, which is parsed later, takes this one's place.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a graph whose inputs are filled from one seed, and that formulas can name.
type world struct {
	*graph.Builder
	t      tester
	rng    *rand.Rand
	names  map[string]*gorgonia.Node
	inputs []*gorgonia.Node
}

func newWorld(t tester, dt tensor.Dtype, seed uint64) *world {
	return &world{Builder: graph.NewBuilder(dt), t: t, rng: rand.New(rand.NewPCG(seed, 0)), names: map[string]*gorgonia.Node{}}
}

func matrixOf(n *gorgonia.Node) *dense.Matrix { return dense.FromTensor(n.Value().(*tensor.Dense)) }

// input returns the named input, which holds the given values or else random ones from −1 to 1.
func (w *world) input(name string, rows, cols int, values ...float64) *gorgonia.Node {
	if w.names[name] == nil {
		n := w.Input(name, rows, cols)
		for len(values) < rows*cols {
			values = append(values, 2*w.rng.Float64()-1)
		}
		matrixOf(n).CopyFrom(dense.Of(rows, cols, values))
		w.names[name], w.inputs = n, append(w.inputs, n)
	}
	return w.names[name]
}

func (w *world) formula(text string) *gorgonia.Node {
	w.t.Helper()
	f, err := formula.Parse(text)
	must(w.t, err)
	n, err := f.Build(w.Builder, formula.Scope{Values: w.names})
	must(w.t, err)
	return n
}

// run returns the outputs of the last of several runs and then every input's value, and restores the inputs.
func (w *world) run(engine graph.Engine, runs int, outputs []*gorgonia.Node, updates ...graph.Update) [][]float64 {
	w.t.Helper()
	p, err := w.Compile(engine, outputs, updates...)
	must(w.t, err)
	for _, n := range w.inputs {
		defer matrixOf(n).CopyFrom(matrixOf(n).Clone())
	}
	for range runs {
		must(w.t, p.RunAll())
	}
	var values [][]float64
	for _, n := range append(outputs[:len(outputs):len(outputs)], w.inputs...) {
		values = append(values, dense.Values[float64](dense.FromTensor(p.Value(n)).Clone()))
	}
	return values
}

// expect checks the value of n under both engines.
func (w *world) expect(n *gorgonia.Node, want ...float64) {
	w.t.Helper()
	for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
		agree(w.t, w.run(engine, 1, []*gorgonia.Node{n})[:1], [][]float64{want}, w.tolerance())
	}
}

func (w *world) tolerance() float64 {
	if w.Dtype() == tensor.Float32 {
		return 2e-3
	}
	return 1e-9
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// agree compares matrices to within a share of the largest finite element of each.
func agree(t tester, got, want [][]float64, tolerance float64) {
	t.Helper()
	for k := range want {
		scale := 1.0
		for _, x := range want[k] {
			if !math.IsInf(x, 0) {
				scale = max(scale, math.Abs(x))
			}
		}
		if len(got[k]) != len(want[k]) {
			t.Fatalf("value %d has %d elements, want %d", k, len(got[k]), len(want[k]))
		}
		for i, x := range want[k] {
			if got[k][i] != x && !(math.Abs(got[k][i]-x) <= tolerance*scale) {
				t.Fatalf("value %d, element %d: got %v, want %v", k, i, got[k][i], x)
			}
		}
	}
}

// generator draws expressions of a given shape that stay finite and of moderate size.
type generator struct {
	*world
	t      *rapid.T
	sizes  []int
	smooth bool // Leave out kinks, steps and stop.
	made   map[[2]int][]*gorgonia.Node
}

func newGenerator(t *rapid.T, dt tensor.Dtype, smooth bool, sizes ...int) *generator {
	return &generator{
		world: newWorld(t, dt, rapid.Uint64Range(0, 1000).Draw(t, "seed")), t: t, smooth: smooth,
		sizes: rapid.SliceOfN(rapid.SampledFrom(sizes), 3, 3).Draw(t, "sizes"),
		made:  map[[2]int][]*gorgonia.Node{},
	}
}

// pick is uniform, where rapid's own integers favour small values.
func (g *generator) pick(n int) int {
	return int((rapid.Uint64().Draw(g.t, "choice") * 0x9e3779b97f4a7c15 >> 33) % uint64(n))
}

func (g *generator) size() int { return g.sizes[g.pick(len(g.sizes))] }

func (g *generator) expression(rows, cols, depth int) *gorgonia.Node {
	shape := [2]int{rows, cols}
	if made := g.made[shape]; len(made) > 0 && g.pick(5) == 4 {
		return made[g.pick(len(made))]
	}
	if depth == 0 {
		return g.input(fmt.Sprintf("%c_%d_%d", 'a'+g.pick(2), rows, cols), rows, cols)
	}
	n := g.compound(rows, cols, func(rows, cols int) *gorgonia.Node {
		return g.expression(rows, cols, g.pick(2)*(depth-1)/2+(depth-1)/2)
	})
	must(g.t, g.Err())
	g.made[shape] = append(g.made[shape], n)
	return n
}

func (g *generator) compound(rows, cols int, sub func(rows, cols int) *gorgonia.Node) *gorgonia.Node {
	from := func(smooth, rough []string, operands ...*gorgonia.Node) *gorgonia.Node {
		if !g.smooth {
			smooth = append(smooth, rough...)
		}
		for i, n := range operands {
			g.names[string(rune('x'+i))] = n
		}
		text := smooth[g.pick(len(smooth))]
		g.t.Logf("%d×%d: %s", rows, cols, text)
		return g.formula(text)
	}
	switch g.pick(12) {
	case 0, 1:
		return from([]string{
			"-x", "2.5 * x", "x - 0.5", "1 - x", "x / 3", "x^2", "tanh(x)^3", "tanh(x)^5", "sigmoid(x)", "softplus(x)", "sin(x)", "cos(x)",
			"exp(tanh(x))", "log(2 + x^2)", "log1p(x^2)", "sqrt(1 + x^2)", "(1 + x^2)^-1.5", "(1 + x^2)^-1", "2^tanh(x)", "x + x", "x * 0",
			"lgamma(1 + sigmoid(x))",
		}, []string{"abs(x)", "relu(x)", "stop(x)"}, sub(rows, cols))
	case 2, 3, 4, 5, 6:
		// The two shapes broadcast to rows×cols.
		shapes := [2][2]int{{rows, cols}, {rows, cols}}
		for axis := range 2 {
			if side := g.pick(5); side < 2 {
				shapes[side][axis] = 1
			}
		}
		return from([]string{"x + y", "x - y", "x * y", "x * y", "0.9 * x - 0.1 * y", "x * y + x", "x / (1 + y^2)", "(1 + sigmoid(x))^tanh(y)"},
			[]string{"minimum(x, y + 0.01)", "maximum(x, y + 0.01)"}, sub(shapes[0][0], shapes[0][1]), sub(shapes[1][0], shapes[1][1]))
	case 7, 8:
		k := g.size()
		return g.Scale(g.MatMul(sub(rows, k), sub(k, cols)), 1/math.Sqrt(float64(k)))
	case 9:
		return g.T(sub(cols, rows))
	case 10:
		axis, shape := ")", [2]int{g.size(), g.size()}
		switch {
		case rows > 1 && cols > 1:
			return g.Broadcast(sub(1, cols), sub(rows, 1))
		case rows > 1:
			axis, shape[0] = ", 1)", rows
		case cols > 1:
			axis, shape[1] = ", 0)", cols
		}
		return from([]string{"0.2 * sum(x" + axis, "mean(x" + axis, "logsumexp(x" + axis, "norm2(2 + sin(x)" + axis + " / 4"},
			[]string{"max(x" + axis, "norm1(x" + axis + " / 4"}, sub(shape[0], shape[1]))
	}
	switch skip := g.pick(3); g.pick(5) {
	case 0:
		return g.SliceRows(sub(rows+2, cols), skip, skip+rows)
	case 1:
		return g.SliceCols(sub(rows, cols+2), skip, skip+cols)
	case 2:
		if rows > 1 {
			return g.Concat(0, sub(rows/2, cols), sub(rows-rows/2, cols))
		}
	case 3:
		if cols > 1 {
			return g.Concat(1, sub(rows, cols/2), sub(rows, cols-cols/2))
		}
	}
	if g.pick(2) == 0 {
		return g.Where(g.Less(g.Constant("mask", matrixOf(g.input(fmt.Sprint("mask", cols), 1, cols)).Tensor()), g.Scalar(0)), sub(rows, 1), sub(rows, cols))
	}
	return g.Reshape(sub(cols, rows), rows, cols)
}

// cost draws a 1×1 expression.
func (g *generator) cost(depth int) *gorgonia.Node {
	return g.Mean(g.expression(g.size(), g.size(), depth), graph.All)
}

// squaredGradient returns a cost whose gradient needs the second derivatives of cost.
func (g *generator) squaredGradient(cost *gorgonia.Node) *gorgonia.Node {
	total := g.Scalar(0)
	for _, grad := range g.Grad(cost, g.inputs...) {
		total = g.Add(total, g.Sum(g.Square(grad), graph.All))
	}
	return total
}

var (
	dtypes     = rapid.SampledFrom([]tensor.Dtype{tensor.Float64, tensor.Float32})
	smallSizes = []int{1, 2, 3, 5, 8, 17, 49}
)

func TestFastAgreesWithTape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, dtypes.Draw(t, "dtype"), false, smallSizes...)
		value, cost := g.expression(g.size(), g.size(), 3), g.cost(5)
		outputs := append(g.Grad(cost, g.inputs...), value, cost)
		agree(t, g.run(graph.Fast, 2, outputs), g.run(graph.Tape, 1, outputs), g.tolerance())
	})
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, tensor.Float64, true, smallSizes...)
		cost := g.cost(5)
		_, err := graph.CheckGradient(g.Builder, cost, g.inputs...)
		must(t, err)
	})
}

func TestSecondDerivatives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, tensor.Float64, true, 1, 2, 3, 9)
		cost := g.squaredGradient(g.cost(4))
		_, err := graph.CheckGradient(g.Builder, cost, g.inputs...)
		must(t, err)
		outputs := g.Grad(cost, g.inputs...)
		agree(t, g.run(graph.Fast, 1, outputs), g.run(graph.Tape, 1, outputs), g.tolerance())
	})
}

// updates draws a new value for most inputs: a momentum step, another expression, or another input.
func (g *generator) updates(cost *gorgonia.Node) []graph.Update {
	var updates []graph.Update
	inputs := g.inputs
	for i, grad := range g.Grad(cost, inputs...) {
		x := inputs[i]
		rows, cols := graph.Shape(x)
		switch g.pick(5) {
		case 0, 1:
			velocity := g.input(fmt.Sprint("velocity", i), rows, cols)
			next := g.Sub(g.Scale(velocity, 0.5), g.Mul(g.input("rate", 1, 1, 0.01), grad))
			updates = append(updates, graph.Update{Input: velocity, Value: next}, graph.Update{Input: x, Value: g.Add(x, next)})
		case 2, 3:
			updates = append(updates, graph.Update{Input: x, Value: g.expression(rows, cols, g.pick(3))})
		}
	}
	return updates
}

func TestUpdatesAgreeWithTape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := newGenerator(t, tensor.Float64, true, smallSizes...)
		cost := g.cost(4)
		updates := g.updates(cost)
		outputs := []*gorgonia.Node{cost}[:g.pick(2)]
		agree(t, g.run(graph.Fast, 2, outputs, updates...), g.run(graph.Tape, 2, outputs, updates...), g.tolerance())
	})
}
