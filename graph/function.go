package graph

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
)

// A Function is an elementwise function written in Go, for what no other method of Builder gives. It costs a call
// for each element, but allocates nothing and is fused with its neighbours.
type Function struct {
	Name string

	// Eval computes one element. It must be pure and safe for concurrent use, and must not keep args.
	Eval func(args []float64) float64

	// Partial builds the derivative of out with respect to args[i], or returns nil if that is zero. Without it,
	// Grad refuses to go through the function.
	Partial func(b *Builder, i int, args []*gorgonia.Node, out *gorgonia.Node) *gorgonia.Node
}

// Apply returns f of the matching elements of args, which broadcast.
func (b *Builder) Apply(f *Function, args ...*gorgonia.Node) *gorgonia.Node {
	if f == nil || f.Eval == nil || len(args) == 0 {
		return b.failf("a Function needs Eval and at least one argument")
	}
	args = slices.Clone(args)
	for range 2 { // The first round gives args[0] the final shape.
		for i := range args {
			args[0], args[i] = b.broadcast("apply "+f.Name+" to", args[0], args[i])
		}
	}
	return b.apply(&stock.Func{Name: f.Name, Args: len(args), Eval: f.Eval, Owner: f, Selects: f == where}, args...)
}

var where = &Function{Name: "where", Eval: func(args []float64) float64 {
	if args[0] > 0 || args[0] < 0 {
		return args[1]
	}
	return args[2]
}}

// Where returns x where condition is neither 0 nor NaN, and y elsewhere. Unlike a product with a mask, it lets no
// NaN or infinity through from the side not chosen. That side's derivative is 0, but 0 × ∞ further down is NaN.
func (b *Builder) Where(condition, x, y *gorgonia.Node) *gorgonia.Node {
	return b.Apply(where, condition, x, y)
}

// Erfc returns the complementary error function, 1 − erf(x).
func (b *Builder) Erfc(x *gorgonia.Node) *gorgonia.Node { return b.Apply(erfc, x) }

var erfc = &Function{
	Name: "erfc",
	Eval: func(args []float64) float64 { return math.Erfc(args[0]) },
	Partial: func(b *Builder, _ int, args []*gorgonia.Node, _ *gorgonia.Node) *gorgonia.Node {
		return b.Scale(b.Exp(b.Neg(b.Square(args[0]))), -2/math.SqrtPi)
	},
}

// Lgamma returns log |Γ(x)|. Its second and higher derivatives need x > 0.
func (b *Builder) Lgamma(x *gorgonia.Node) *gorgonia.Node { return b.Apply(lgamma, x) }

var lgamma = lgammaDerivative(0)

func lgammaDerivative(order int) *Function {
	n := float64(order)
	return &Function{
		Name: "lgamma" + string(slices.Repeat([]rune{'′'}, order)),
		Eval: func(args []float64) float64 {
			switch x := args[0]; {
			case order == 0:
				y, _ := math.Lgamma(x)
				return y
			case order == 1:
				return mathext.Digamma(x)
			case x > 0:
				return math.Pow(-1, n) * math.Gamma(n) * mathext.Zeta(n, x)
			}
			return math.NaN()
		},
		Partial: func(b *Builder, _ int, args []*gorgonia.Node, _ *gorgonia.Node) *gorgonia.Node {
			return b.Apply(lgammaDerivative(order+1), args...)
		},
	}
}

// functionPullback is pullback for a node that Apply made.
func (b *Builder) functionPullback(f *Function, n, grad *gorgonia.Node, i int) *gorgonia.Node {
	args := stock.Children(n)
	switch {
	case f == where && i == 0:
		return nil
	case f == where:
		args[i], args[3-i] = grad, b.Scalar(0)
		return b.Apply(where, args...)
	case f.Partial == nil:
		return b.Fail(fmt.Errorf("the function %s has no Partial", f.Name))
	}
	if partial := f.Partial(b, i, args, n); partial != nil {
		return b.Mul(grad, partial)
	}
	return nil
}
