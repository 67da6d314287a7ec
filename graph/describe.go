package graph

import (
	"fmt"
	"math"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/stock"
	"github.com/harmonium/harmonium/internal/dense"
)

// origin says why a node was built.
type origin struct {
	place      fmt.Stringer
	derivative bool
}

// Locate makes place the source of the nodes built until restore is called, and of their derivatives. Describe
// prints it. Package formula does this for each sub-expression.
func (b *Builder) Locate(place fmt.Stringer) (restore func()) {
	outer := b.origin
	b.origin = origin{place: place}
	return func() { b.origin = outer }
}

// Describe names n for a message. For a node built from a formula it gives the sub-expression and its column, and
// then on further lines the formula with that part marked, so it belongs at a message's end.
func (b *Builder) Describe(n *gorgonia.Node) string {
	if n == nil {
		return "nothing"
	}
	from := b.origins[n]
	text := sketch(n, 3)
	if from.place != nil {
		text = from.place.String()
	}
	if from.derivative && from.place != nil {
		return "the derivative of " + text
	}
	return text
}

// sketch writes the top of n's expression.
func sketch(n *gorgonia.Node, depth int) string {
	op, children := stock.Describe(n), stock.Operands(n)
	switch {
	case len(children) == 0 || op.Kind == stock.Size:
		return stock.Label(n)
	case op.Kind == stock.Repeat || op.Kind == stock.Reshape || op.Kind == stock.Identity:
		return sketch(children[0], depth)
	case depth == 0:
		return "…"
	}
	var parts []string
	for _, child := range children {
		if child != nil {
			parts = append(parts, sketch(child, depth-1))
		}
	}
	switch {
	case op.Kind == stock.MatMul && !op.TransA && !op.TransB:
		return "(" + parts[0] + " @ " + parts[1] + ")"
	case op.Kind == stock.Binary && op.Name != "min" && op.Name != "max":
		return "(" + parts[0] + " " + op.Name + " " + parts[1] + ")"
	}
	return stock.Label(n) + "(" + strings.Join(parts, ", ") + ")"
}

// A NonFiniteError says where a NaN or an infinity arose.
type NonFiniteError struct {
	Node     *gorgonia.Node // An input, or a node whose operands do not explain its value.
	Row, Col int
	Value    float64
	where    string
}

func (e *NonFiniteError) Error() string {
	return fmt.Sprintf("%v arises at element (%d, %d) of %s", e.Value, e.Row, e.Col, e.where)
}

// CheckFinite evaluates nodes one op at a time, slowly, from the inputs' present values. If one of them is not
// finite, it follows the fault back to where it arose and returns a *NonFiniteError. An infinity that does no
// harm, as in exp(log(0)), is not reported.
func (b *Builder) CheckFinite(nodes ...*gorgonia.Node) error {
	if !b.usable(nodes...) {
		return b.err
	}
	order := stock.Sorted(stock.Children, nodes...)
	if err := needEveryValue(order); err != nil {
		return err
	}
	values := map[*gorgonia.Node]gorgonia.Value{}
	faults := map[*gorgonia.Node]*NonFiniteError{}
	for _, n := range order {
		var err error
		if values[n], err = evaluate(n, values); err != nil {
			return err
		}
		fault := firstNonFinite(n, values[n])
		if fault == nil {
			continue
		}
		// A NaN operand explains any fault; otherwise an infinite one does, unless it is a literal.
		var cause *NonFiniteError
		for _, child := range stock.Operands(n) {
			if f := faults[child]; f != nil && (cause == nil || math.IsNaN(f.Value) && !math.IsNaN(cause.Value)) {
				cause = f
			}
		}
		if faults[n] = cause; cause == nil && stock.Describe(n).Kind != stock.Constant {
			faults[n] = fault
		}
	}
	for _, n := range nodes {
		if fault := faults[n]; fault != nil {
			fault.where = b.Describe(fault.Node)
			return fault
		}
	}
	return nil
}

func evaluate(n *gorgonia.Node, values map[*gorgonia.Node]gorgonia.Value) (gorgonia.Value, error) {
	if kind := stock.Describe(n).Kind; kind == stock.Input || kind == stock.Constant {
		if n.Value() == nil {
			return nil, fmt.Errorf("graph: input %s has no value", n.Name())
		}
		return n.Value(), nil
	}
	var operands []gorgonia.Value
	for _, child := range stock.Children(n) {
		operands = append(operands, values[child])
	}
	return stock.Do(n, operands...)
}

func firstNonFinite(n *gorgonia.Node, v gorgonia.Value) *NonFiniteError {
	m := dense.FromValue(v)
	if m == nil {
		return nil
	}
	_, cols := Shape(n)
	for i := range m.Cols {
		if x := m.At(0, i); math.IsNaN(x) || math.IsInf(x, 0) {
			return &NonFiniteError{Node: n, Row: i / cols, Col: i % cols, Value: x}
		}
	}
	return nil
}

// DOT returns the graph that computes nodes in Graphviz's language. Sizes are left out, and reshapes, repeats and
// aliases are drawn as plain edges.
func DOT(nodes ...*gorgonia.Node) string {
	var out strings.Builder
	out.WriteString("digraph {\n\tnode [fontname=monospace];\n")
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ")
	operands := func(n *gorgonia.Node) []*gorgonia.Node {
		if stock.Describe(n).Kind == stock.Repeat {
			return stock.Children(n)[:1]
		}
		return stock.Operands(n)
	}
	ids := map[*gorgonia.Node]int{}
	for id, n := range stock.Sorted(operands, nodes...) {
		shape := "ellipse"
		switch stock.Describe(n).Kind {
		case stock.Reshape, stock.Repeat, stock.Identity:
			ids[n] = ids[operands(n)[0]]
			continue
		case stock.Input:
			shape = "box"
		case stock.Constant, stock.Size:
			shape = "plain"
		}
		ids[n] = id
		fmt.Fprintf(&out, "\tn%d [shape=%s, label=\"%s\\n%s\"];\n", id, shape, escape.Replace(stock.Label(n)), shapeText(n))
		for _, child := range operands(n) {
			if child != nil {
				fmt.Fprintf(&out, "\tn%d -> n%d;\n", ids[child], id)
			}
		}
	}
	return out.String() + "}\n"
}
