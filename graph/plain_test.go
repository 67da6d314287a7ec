package graph_test

import (
	"math"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
)

// plain is a graph made with Gorgonia's own functions, with positive inputs of zero to three dimensions.
type plain struct {
	g                *G.ExprGraph
	s, u, v, m, n, t *G.Node
}

func newPlain() *plain {
	p := &plain{g: G.NewGraph()}
	count := 0.0
	input := func(name string, shape ...int) *G.Node {
		values := make([]float64, tensor.Shape(shape).TotalSize())
		for i := range values {
			count++
			values[i] = 1 + 0.7*math.Sin(count)
		}
		value := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
		return G.NewTensor(p.g, tensor.Float64, len(shape), G.WithShape(shape...), G.WithName(name), G.WithValue(value))
	}
	p.s = G.NewScalar(p.g, tensor.Float64, G.WithName("s"), G.WithValue(1.3))
	p.u, p.v, p.m, p.n, p.t = input("u", 3), input("v", 4), input("m", 3, 4), input("n", 4, 3), input("t", 2, 3, 4)
	return p
}

func TestPlainGorgoniaGraphs(t *testing.T) {
	M := G.Must
	cases := map[string]func(p *plain) *G.Node{
		"log2":             func(p *plain) *G.Node { return M(G.Log2(p.m)) },
		"inverse sqrt":     func(p *plain) *G.Node { return M(G.InverseSqrt(p.t)) },
		"expm1 of scalar":  func(p *plain) *G.Node { return M(G.Expm1(p.s)) },
		"ceil and floor":   func(p *plain) *G.Node { return M(G.HadamardProd(M(G.Add(M(G.Ceil(p.m)), M(G.Floor(p.m)))), p.m)) },
		"scalar by vector": func(p *plain) *G.Node { return M(G.Div(M(G.Mul(p.s, p.v)), M(G.Exp(p.s)))) },
		"power":            func(p *plain) *G.Node { return M(G.Pow(M(G.Pow(p.v, p.s)), G.NewConstant(4.0))) },
		"matrix by vector": func(p *plain) *G.Node { return M(G.Mul(p.m, p.v)) },
		"vector by matrix": func(p *plain) *G.Node { return M(G.Mul(p.u, p.m)) },
		"dot":              func(p *plain) *G.Node { return M(G.Mul(p.u, M(G.Mul(p.m, p.v)))) },
		"outer":            func(p *plain) *G.Node { return M(G.OuterProd(p.u, p.v)) },
		"transposes":       func(p *plain) *G.Node { return M(G.Mul(M(G.Transpose(p.m)), M(G.Transpose(p.n)))) },
		"mean":             func(p *plain) *G.Node { return M(G.Add(M(G.Mean(p.m, 0)), M(G.Mean(p.n)))) },
		"max":              func(p *plain) *G.Node { return M(G.Add(M(G.Max(p.m, 1)), M(G.Max(p.v)))) },
		"broadcast":        func(p *plain) *G.Node { return M(G.BroadcastHadamardProd(p.m, p.u, nil, []byte{1})) },
		"rectify":          func(p *plain) *G.Node { return M(G.Rectify(M(G.Sub(p.m, G.NewConstant(0.9))))) },
		"row slice":        func(p *plain) *G.Node { return M(G.Slice(p.m, G.S(1))) },
		"column slice":     func(p *plain) *G.Node { return M(G.Slice(p.m, nil, G.S(1, 3))) },
		"strided slice":    func(p *plain) *G.Node { return M(G.Slice(p.v, G.S(0, 4, 2))) },
		"element":          func(p *plain) *G.Node { return M(G.Slice(p.v, G.S(2))) },
		"joined vectors":   func(p *plain) *G.Node { return M(G.Concat(0, p.u, p.v)) },
		"3-D sum":          func(p *plain) *G.Node { return M(G.Sum(M(G.Tanh(p.t)), 1)) },
		"3-D transpose":    func(p *plain) *G.Node { return M(G.Transpose(p.t, 2, 0, 1)) },
		"batched product":  func(p *plain) *G.Node { return M(G.BatchedMatMul(p.t, M(G.Sin(p.t)), false, true)) },
		"softmax":          func(p *plain) *G.Node { return M(G.SoftMax(p.m)) },
		"log softmax":      func(p *plain) *G.Node { return M(G.LogSoftMax(p.m)) },
		"softmax of rows":  func(p *plain) *G.Node { return M(G.SoftMax(p.m, 0)) },
		"tensor constant": func(p *plain) *G.Node {
			return M(G.HadamardProd(p.u, G.NewConstant(tensor.New(tensor.WithBacking([]float64{1, 2, 3})))))
		},
		"integer indices": func(p *plain) *G.Node {
			indices := G.NewVector(p.g, tensor.Int, G.WithShape(2), G.WithName("i"), G.WithValue(tensor.New(tensor.WithBacking([]int{2, 0}))))
			return M(G.ByIndices(p.m, indices, 0))
		},
	}
	for name, build := range cases {
		t.Run(name, func(t *testing.T) {
			p := newPlain()
			y := build(p)
			inputs := []*G.Node{p.s, p.u, p.v, p.m, p.n, p.t}
			w := &world{Builder: graph.On(p.g, tensor.Float64), t: t}
			cost := y
			for order := 1; order <= 2; order++ {
				rows, cols := graph.Shape(cost)
				cost = w.Mean(w.Sin(w.Scale(w.Reshape(cost, rows, cols), 0.1)), graph.All)
				_, err := graph.CheckGradient(w.Builder, cost, inputs...)
				must(t, err)
				grads := w.Grad(cost, inputs...)
				agree(t, w.run(graph.Fast, 1, append(grads, y)), w.run(graph.Tape, 1, append(grads, y)), w.tolerance())
				if name == "integer indices" {
					break // Its derivative's op has no SymDiff.
				}
				for i, grad := range grads {
					grads[i] = w.Reshape(grad, 1, max(1, grad.DataSize()))
				}
				cost = w.Scale(w.Concat(1, grads...), 100)
			}
		})
	}
}

func TestLetFeedsAProgram(t *testing.T) {
	for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
		g := G.NewGraph()
		s, v := G.NewScalar(g, tensor.Float32, G.WithName("s")), G.NewVector(g, tensor.Float32, G.WithShape(2), G.WithName("v"))
		y := G.Must(G.Mul(s, v))
		p, err := graph.On(g, tensor.Float32).Compile(engine, []*G.Node{y})
		must(t, err)
		wantError(t, p.RunAll(), "has no value")
		for _, x := range []float32{2, 3} {
			must(t, G.Let(s, x))
			must(t, G.Let(v, tensor.New(tensor.WithBacking([]float32{1, x}))))
			must(t, p.RunAll())
			if got := p.Value(y).Float32s(); got[0] != x || got[1] != x*x {
				t.Errorf("engine %d gives %v for %v", engine, got, x)
			}
		}
		p.Value(s).Float32s()[0], p.Value(v).Float32s()[1] = 5, 7
		if must(t, p.RunAll()); p.Value(y).Float32s()[1] != 35 {
			t.Errorf("engine %d does not see what is written into a scalar and a vector", engine)
		}
		must(t, p.Close())
	}
}

func TestParametersWorkWithGorgoniasSolvers(t *testing.T) {
	param := graph.NewParameter("w", tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float64{4, -2})))
	b := graph.NewBuilder(tensor.Float64)
	vm, err := b.Compile(graph.Fast, nil, b.Backward(b.Sum(b.Square(b.Param(param)), graph.All), param)...)
	must(t, err)
	solver := G.NewVanillaSolver(G.WithLearnRate(0.25))
	for range 2 {
		must(t, vm.RunAll())
		must(t, solver.Step([]G.ValueGrad{param}))
		vm.Reset()
	}
	other := &world{Builder: graph.NewBuilder(tensor.Float64), t: t}
	other.expect(other.Neg(other.Param(param)), -1, 0.5)
}
