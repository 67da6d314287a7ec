package stock

import (
	"reflect"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// These tests fail if another version of Gorgonia renames what this package reads.

func TestDescribe(t *testing.T) {
	g, M := G.NewGraph(), G.Must
	m := G.NewMatrix(g, tensor.Float32, G.WithShape(4, 4), G.WithName("m"))
	v := G.NewVector(g, tensor.Float32, G.WithShape(4), G.WithName("v"))
	backward := func(n *G.Node, i int) *G.Node {
		grads, err := n.Op().(G.SDOp).SymDiff(Children(n), n, n)
		if err != nil {
			t.Fatal(err)
		}
		return grads[i]
	}
	product, part := M(G.Mul(m, m)), M(G.Slice(m, nil, G.S(1, 3)))
	for _, c := range []struct {
		n    *G.Node
		want Op
	}{
		{m, Op{Kind: Input}},
		{G.NewConstant(2.0), Op{Kind: Constant}},
		{M(G.SizeOf(1, m)), Op{Kind: Size, Axes: []int{1}}},
		{M(G.ApplyOp(Pass{}, m)), Op{Kind: Identity}},
		{M(G.ApplyOp(Pass{Stops: true}, m)), Op{Kind: Stop}},
		{M(G.Log(m)), Op{Kind: Unary, Name: "ln"}},
		{M(G.HadamardProd(m, m)), Op{Kind: Binary, Name: "*"}},
		{M(G.HadamardDiv(m, m)), Op{Kind: Binary, Name: "/"}},
		{M(G.Lte(m, m, true)), Op{Kind: Binary, Name: "<="}},
		{M(G.MinBetween(m, m)), Op{Kind: Binary, Name: "min"}},
		{product, Op{Kind: MatMul}},
		{backward(product, 0), Op{Kind: MatMul, TransB: true}},
		{backward(product, 1), Op{Kind: MatMul, TransA: true}},
		{M(G.Mul(v, m)), Op{Kind: MatVec, TransA: true}},
		{M(G.Mul(v, v)), Op{Kind: Dot}},
		{M(G.OuterProd(v, v)), Op{Kind: Outer}},
		{M(G.Sum(m)), Op{Kind: Sum, Axes: []int{0, 1}}},
		{M(G.Max(m, 1)), Op{Kind: Max, Axes: []int{1}}},
		{backward(M(G.Sum(m, 1)), 0), Op{Kind: Repeat, Axes: []int{1}}},
		{M(G.Ravel(m)), Op{Kind: Reshape}},
		{M(G.Transpose(m)), Op{Kind: Transpose}},
		{M(G.Concat(1, m, m)), Op{Kind: Concat, Axes: []int{1}}},
		{part, Op{Kind: Slice, Axes: []int{1}, From: 1, To: 3, Step: 1}},
		{Children(part)[0], Op{Kind: Slice, Axes: []int{0}}},
		{backward(part, 0), Op{Kind: Unslice, Axes: []int{1}, From: 1, To: 3, Step: 1}},
		{M(G.SoftMax(m)), Op{Kind: Softmax, Axes: []int{1}}},
		{M(G.LogSoftMax(m, 0)), Op{Kind: Softmax, Name: "log", Axes: []int{0}}},
		{M(G.BatchedMatMul(m, m)), Op{Kind: Other}},
	} {
		if got := Describe(c.n); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %+v, want %+v", c.n, got, c.want)
		}
	}
}

func TestChildrenSurviveARewrite(t *testing.T) {
	g := G.NewGraph()
	x := G.NewScalar(g, tensor.Float64, G.WithName("x"))
	shifted := G.Must(G.Add(G.NewConstant(1.0), x))
	y := G.Must(G.Exp(x))
	z := G.Must(G.Sub(y, x))
	g.From(z.ID())
	G.Must(G.Log(shifted)) // It removes shifted from the graph.
	if !slices.Equal(Children(z), G.Nodes{y, x}) {
		t.Errorf("got %v", Children(z))
	}
}
