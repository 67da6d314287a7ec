package schedule

import (
	"fmt"
	"strings"

	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/internal/kernel"
)

var (
	unaryNames = map[kernel.Unary]string{
		kernel.Neg: "neg", kernel.Abs: "abs", kernel.Sign: "sign", kernel.Square: "square", kernel.Sqrt: "sqrt",
		kernel.Inverse: "inverse", kernel.Exp: "exp", kernel.Log: "log", kernel.Log1p: "log1p", kernel.Sigmoid: "sigmoid",
		kernel.Softplus: "softplus", kernel.Tanh: "tanh", kernel.Sin: "sin", kernel.Cos: "cos",
	}
	binaryNames = map[kernel.Binary]string{
		kernel.Add: "+", kernel.Sub: "-", kernel.Mul: "*", kernel.Div: "/", kernel.Pow: "^", kernel.Minimum: "min",
		kernel.Maximum: "max", kernel.Less: "<", kernel.LessEqual: "<=", kernel.Greater: ">", kernel.GreaterEqual: ">=",
		kernel.Equal: "==", kernel.NotEqual: "!=",
	}
	opNames = map[ir.Op]string{
		ir.Transpose: "T", ir.Columns: "columns", ir.Concat: "concat", ir.Sum: "sum", ir.Max: "max", ir.Copy: "copy", ir.Store: "copy",
	}
)

// String lists the steps. A value named m… is in memory, t… lives only in tiles, and a prime marks an input's new value.
func (p *Plan) String() string {
	var out strings.Builder
	for _, step := range p.Steps {
		kind := "pass"
		if step.Head != nil && step.Head.Op == ir.Product {
			kind = "product"
		} else if step.Head != nil {
			kind = "move"
		}
		if step.IsSteady {
			kind = "first " + kind
		}
		fmt.Fprintf(&out, "%s %d×%d\n", kind, step.Rows, step.Cols)
		for _, n := range step.nodes() {
			note := ""
			if n == step.Accumulate {
				note = "  (by the product)"
			}
			fmt.Fprintf(&out, "    %s = %s%s\n", p.name(n), p.expression(n), note)
		}
	}
	return out.String()
}

func (p *Plan) name(n *ir.Node) string {
	home := p.Homes[n]
	if n.Op == ir.Store {
		home = n.Target
	}
	switch {
	case home != nil && home.Op == ir.Output:
		return fmt.Sprintf("output%d", home.Fn)
	case home != nil:
		return p.name(home) + "'"
	case n.Op == ir.Input:
		return n.Source.Name()
	case n.Op == ir.Const:
		return fmt.Sprintf("%.6g", n.Value)
	case n.Op == ir.View:
		return fmt.Sprintf("%s[%d:%d]", p.name(n.Args[0]), n.Fn, n.Fn+n.Size())
	case p.InMemory(n):
		return fmt.Sprintf("m%d", n.ID)
	}
	return fmt.Sprintf("t%d", n.ID)
}

func (p *Plan) expression(n *ir.Node) string {
	names := make([]string, len(n.Args))
	for i, arg := range n.Args {
		names[i] = p.name(arg)
	}
	function := opNames[n.Op]
	switch n.Op {
	case ir.Product:
		return p.product(n)
	case ir.Zip:
		return names[0] + " " + binaryNames[kernel.Binary(n.Fn)] + " " + names[1]
	case ir.MulAdd, ir.Affine:
		return names[0] + " * " + names[1] + " + " + names[2]
	case ir.Axpby:
		return names[0] + " * " + names[2] + " + " + names[1] + " * " + names[3]
	case ir.Map:
		function = unaryNames[kernel.Unary(n.Fn)]
	case ir.Call:
		function = n.Func.Name
	case ir.Foreign:
		function = "Do " + n.Source.Op().String()
	}
	return function + "(" + strings.Join(names, ", ") + ")"
}

func (p *Plan) product(n *ir.Node) string {
	marks := map[bool]string{true: "ᵀ"}
	var terms []string
	for _, t := range n.Terms() {
		text := fmt.Sprintf("%s * %s%s @ %s%s [k=%d", p.name(t.Alpha), p.name(t.A), marks[t.TransA], p.name(t.B), marks[t.TransB], t.K)
		if p.Sparsity[t.A] != ir.Unlikely {
			text += ", skips zeros"
		}
		if p.TwoValued[t.A] != ir.Unlikely {
			text += ", tables"
		}
		terms = append(terms, strings.TrimPrefix(text, "1 * ")+"]")
	}
	return strings.Join(terms, " + ")
}
