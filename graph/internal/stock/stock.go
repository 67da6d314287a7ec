// Package stock holds all that this project knows of Gorgonia's unexported parts: which op a node has, what
// its children are, and how to call an op without being harmed by it.
package stock

import (
	"fmt"
	"reflect"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Kind names what a node does.
type Kind int

// The kinds of node. Other is any op that this package cannot name.
const (
	Other Kind = iota
	Input
	Constant
	Size     // The length of one axis of its child, whose values it does not read.
	Identity // A Pass.
	Stop     // A Pass that stops derivatives.
	Unary    // Elementwise; Name says which.
	Binary   // Elementwise; Name says which. Either child may be a scalar.
	MatMul
	MatVec
	Dot
	Outer
	Sum
	Max
	Repeat
	Reshape
	Transpose
	Slice
	Unslice // Zeros shaped as the first child, with the second in the place of a slice.
	Concat
	Softmax  // Name is "log" for its logarithm.
	Function // A Func.
)

// Op describes a node's op.
type Op struct {
	Kind           Kind
	Name           string // Unary: Gorgonia's name. Binary: + - * / ^ < > <= >= == != min max.
	Axes           []int  // Sum, Max; one axis for Size, Repeat, Slice, Unslice, Concat and Softmax.
	TransA, TransB bool
	From, To, Step int // Slice and Unslice. Step is 0 for the whole axis.
}

var (
	gorgoniaPath  = reflect.TypeFor[gorgonia.Node]().PkgPath()
	childrenField = func() int {
		f, _ := reflect.TypeFor[gorgonia.Node]().FieldByName("children")
		return f.Index[0]
	}()
	binaryNames = strings.NewReplacer("⊙", "*", "÷", "/")
)

// Children returns n's operands in order. ExprGraph.From is not used: it caches positions that go stale when
// Gorgonia's rewrite of log(1 + x) removes a node.
func Children(n *gorgonia.Node) []*gorgonia.Node {
	field := reflect.ValueOf(n).Elem().Field(childrenField)
	out := make([]*gorgonia.Node, field.Len())
	for i := range out {
		out[i] = (*gorgonia.Node)(field.Index(i).UnsafePointer())
	}
	return out
}

// Describe names n's op.
func Describe(n *gorgonia.Node) Op {
	op := n.Op()
	if op == nil {
		return Op{Kind: Input}
	}
	if pass, ok := op.(Pass); ok {
		if pass.Stops {
			return Op{Kind: Stop}
		}
		return Op{Kind: Identity}
	}
	if _, ok := op.(*Func); ok {
		return Op{Kind: Function}
	}
	v := reflect.Indirect(reflect.ValueOf(op))
	if v.Type().PkgPath() != gorgoniaPath {
		return Op{}
	}
	switch v.Type().Name() {
	case "constantScalar", "constantTensor":
		return Op{Kind: Constant}
	case "sizeOp":
		return Op{Kind: Size, Axes: ints(v, "axis")}
	case "Iop":
		return Op{Kind: Identity}
	case "elemUnaryOp":
		return Op{Kind: Unary, Name: op.String()}
	case "elemBinOp":
		return Op{Kind: Binary, Name: binaryNames.Replace(strings.Fields(op.String())[0])}
	case "minBetween":
		return Op{Kind: Binary, Name: "min"}
	case "maxBetween":
		return Op{Kind: Binary, Name: "max"}
	case "linAlgBinOp":
		kinds := map[string]Kind{"A × B": MatMul, "A × b": MatVec, "a ⋅ b": Dot, "a ⊗ b": Outer}
		return Op{
			Kind:   kinds[strings.ReplaceAll(op.String(), "ᵀ", "")],
			TransA: v.FieldByName("transA").Bool(),
			TransB: v.FieldByName("transB").Bool(),
		}
	case "sumOp":
		return Op{Kind: Sum, Axes: ints(v, "along")}
	case "maxOp":
		return Op{Kind: Max, Axes: ints(v, "along")}
	case "repeatOp":
		return Op{Kind: Repeat, Axes: ints(v, "along")}
	case "reshapeOp":
		return Op{Kind: Reshape}
	case "transposeOp":
		return Op{Kind: Transpose}
	case "concatOp":
		return Op{Kind: Concat, Axes: ints(v, "axis")}
	case "softmaxOp":
		out := Op{Kind: Softmax, Axes: []int{(ints(v, "axis")[0] + n.Dims()) % max(1, n.Dims())}}
		if v.FieldByName("isLog").Bool() {
			out.Name = "log"
		}
		return out
	case "sliceOp":
		return describeSlice(Slice, v, op)
	case "sliceIncrOp":
		return describeSlice(Unslice, v.Field(0).Elem(), op)
	}
	return Op{}
}

func describeSlice(kind Kind, v reflect.Value, op gorgonia.Op) Op {
	out := Op{Kind: kind, Axes: ints(v, "along")}
	if s, ok := op.(tensor.Slice); ok && !v.FieldByName("Slice").IsNil() {
		out.From, out.To, out.Step = s.Start(), s.End(), max(1, s.Step())
	}
	return out
}

func ints(v reflect.Value, name string) []int {
	field := v.FieldByName(name)
	if field.Kind() == reflect.Int {
		return []int{int(field.Int())}
	}
	out := make([]int, field.Len())
	for i := range out {
		out[i] = int(field.Index(i).Int())
	}
	return out
}

// Operands returns the children whose values n reads, with nil for those that only lend it their shape.
func Operands(n *gorgonia.Node) []*gorgonia.Node {
	children := Children(n)
	if name := typeName(n.Op()); name == "sizeOp" || name == "sliceIncrOp" {
		children[0] = nil
	}
	return children
}

// typeName returns the name of an op's type if that is Gorgonia's. It is far quicker than Describe.
func typeName(op gorgonia.Op) string {
	t := reflect.TypeOf(op)
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.PkgPath() != gorgoniaPath {
		return ""
	}
	return t.Name()
}

// Sorted lists the nodes that roots reach by way of edges, each after those that it reaches.
func Sorted(edges func(*gorgonia.Node) []*gorgonia.Node, roots ...*gorgonia.Node) []*gorgonia.Node {
	var order []*gorgonia.Node
	seen := map[*gorgonia.Node]bool{nil: true}
	var visit func(*gorgonia.Node)
	visit = func(n *gorgonia.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, child := range edges(n) {
			visit(child)
		}
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Number returns the value of a node that is a scalar constant, a size, or one of those reshaped.
func Number(n *gorgonia.Node) (x float64, ok bool) {
	switch op := Describe(n); op.Kind {
	case Reshape:
		return Number(Children(n)[0])
	case Size:
		if shape := Children(n)[0].Shape(); op.Axes[0] < len(shape) {
			return float64(shape[op.Axes[0]]), true
		}
		return 1, true
	case Constant:
		switch v := n.Value().(type) {
		case *gorgonia.F32:
			return float64(*v), true
		case *gorgonia.F64:
			return float64(*v), true
		}
	}
	return 0, false
}

// Extent returns the shape of a node as a matrix: a vector is one row, and leading axes are merged.
func Extent(n *gorgonia.Node) (rows, cols int) {
	rows, cols = 1, 1
	for _, size := range n.Shape() {
		rows, cols = rows*cols, size
	}
	return rows, cols
}

// Label is a short name for what n does.
func Label(n *gorgonia.Node) string {
	switch op := Describe(n); op.Kind {
	case Input:
		return n.Name()
	case Unary, Binary:
		return op.Name
	case Constant, Size:
		if x, ok := Number(n); ok {
			return fmt.Sprintf("%.7g", x)
		}
	}
	return n.Op().String()
}
