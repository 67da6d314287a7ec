package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

// A Scope gives a formula's names their meaning. Any field may be nil.
type Scope struct {
	// Values holds the node that each name stands for.
	Values map[string]*gorgonia.Node
	// Statistics holds a block's sufficient statistics: stat(x, k) is Statistics["x"][k-1]. Where x has no entry,
	// stat(x, 1) is x.
	Statistics map[string][]*gorgonia.Node
	// Definitions holds named sub-expressions, built in this scope when first used. A value hides a definition.
	Definitions map[string]*Formula
	// Sizes holds the names that eye and the bounds of a slice can use. There, any other name stands for its value's columns.
	Sizes map[string]int

	// Noise serves normal and uniform, and Progress is the value of the name progress. Without them, those are refused.
	Noise    Noise
	Progress *gorgonia.Node
}

// Noise gives inputs of like's shape, which it fills anew for each run. A layers.Circuit is one.
type Noise interface {
	Normal(like *gorgonia.Node) *gorgonia.Node
	Uniform(like *gorgonia.Node) *gorgonia.Node
}

// ProgressName is what formulas call the share of training that is done, unless a value or a definition has that name.
const ProgressName = "progress"

// Build adds f to b's graph. A wrong name or shape gives an error that wraps an *Error, and fails b too.
// Afterwards b.Describe leads from any of the new nodes, or of their derivatives, to its sub-expression.
func (f *Formula) Build(b *graph.Builder, scope Scope) (*gorgonia.Node, error) {
	if err := b.Err(); err != nil {
		return nil, err
	}
	s := &session{b: b, scope: scope, defined: map[string]*gorgonia.Node{}}
	n, err := s.build(f.root)
	if err != nil {
		err = fault.Inputf("%w", err)
		b.Fail(err)
	}
	return n, err
}

// session is the state of one Build.
type session struct {
	b       *graph.Builder
	scope   Scope
	defined map[string]*gorgonia.Node
	open    []string // The definitions being built, outermost first.
}

func (s *session) place(e *expr) place {
	at := e.at
	if len(s.open) > 0 {
		at.definition = s.open[len(s.open)-1]
	}
	return at
}

func (s *session) build(e *expr) (*gorgonia.Node, error) {
	e = stable(e)
	switch {
	case e.kind == name:
		return s.lookUp(e)
	case e.kind == number && s.b.Dtype() == tensor.Float32 && e.value > math.MaxFloat32:
		return nil, s.place(e).errorf("this number is too large for float32")
	case e.kind == call && e.word == "stat":
		return s.statistic(e)
	}
	var f Function
	operands := e.args
	if e.kind == call {
		f = Functions.Default(e.word).Part
		operands = matrices(f, e)
	}
	args := make([]*gorgonia.Node, len(operands))
	for i, operand := range operands {
		var err error
		if args[i], err = s.build(operand); err != nil {
			return nil, err
		}
	}

	defer s.b.Locate(s.place(e))()
	var n *gorgonia.Node
	var err error
	switch {
	case e.kind == number:
		n = s.b.Scalar(e.value)
	case e.kind == operator && len(args) == 1:
		n = s.b.Neg(args[0])
	case e.kind == operator:
		n = operators[e.word](s.b, args[0], args[1])
	case e.kind == slice:
		n, err = s.slice(e, args[0])
	default:
		n, err = s.apply(f, args, e.args[len(args):])
	}
	if err != nil {
		return nil, err
	}
	if n == nil {
		s.b.Fail(fmt.Errorf("%s gave no result", e.word))
	}
	if err := s.b.Err(); err != nil {
		return nil, s.place(e).errorf("%v%s", err, shapeHint(e, args))
	}
	return n, nil
}

// apply calls f on its matrices, and on the number that may follow them.
func (s *session) apply(f Function, args []*gorgonia.Node, literals []*expr) (*gorgonia.Node, error) {
	if draw, ok := f.(noise); ok && s.scope.Noise != nil {
		return draw(s.scope.Noise, args[0]), nil
	}
	if len(literals) == 0 {
		return f.Build(s.b, args), nil
	}
	k, err := s.size(literals[0])
	if err != nil {
		return nil, err
	}
	switch f := f.(type) {
	case reduction:
		return f(s.b, args[0], k), nil
	case rowwise:
		return f(s.b, args[0], k), nil
	case joining:
		return s.b.Concat(k, args...), nil
	case identity:
		return s.b.Eye(k), nil
	}
	return f.(part)(s.b, args[0], k, k+1), nil
}

// shapeHint names the slip, if another operator or a transpose would make the shapes fit.
func shapeHint(e *expr, args []*gorgonia.Node) string {
	if e.kind != operator || len(args) != 2 {
		return ""
	}
	xRows, xCols := graph.Shape(args[0])
	yRows, yCols := graph.Shape(args[1])
	switch {
	case e.word == "*" && xCols == yRows:
		return "; the matrix product is written @"
	case e.word == "@" && xCols == yCols, e.word != "@" && (xRows == yCols || yCols == 1) && (xCols == yRows || yRows == 1):
		return "; T(...) of the right side would fit"
	case e.word == "@" && xRows == yRows:
		return "; T(...) of the left side would fit"
	}
	return ""
}

func (s *session) lookUp(e *expr) (*gorgonia.Node, error) {
	if n := s.scope.Values[e.word]; n != nil {
		return n, nil
	}
	if n := s.defined[e.word]; n != nil {
		return n, nil
	}
	definition := s.scope.Definitions[e.word]
	switch first := slices.Index(s.open, e.word); {
	case definition == nil && e.word == ProgressName:
		if s.scope.Progress == nil {
			return nil, s.place(e).errorf("progress changes during training, so only a loss or a penalty on a model's parameters may read it")
		}
		return s.scope.Progress, nil
	case definition == nil:
		if slices.Contains(Functions.Names(), e.word) {
			return nil, s.place(e).errorf("%s is a function: write %[1]s(...)", e.word)
		}
		known := slices.AppendSeq(slices.Collect(maps.Keys(s.scope.Values)), maps.Keys(s.scope.Definitions))
		slices.Sort(known)
		return nil, s.place(e).errorf("unknown name %s%s", e.word, suggest(e.word, known))
	case first >= 0:
		return nil, s.place(e).errorf("%s is defined by way of itself: %s → %[1]s", e.word, strings.Join(s.open[first:], " → "))
	case len(s.open) >= MaxDepth:
		return nil, s.place(e).errorf("definitions use one another more than %d deep", MaxDepth)
	}
	s.open = append(s.open, e.word)
	n, err := s.build(definition.root)
	s.open = s.open[:len(s.open)-1]
	s.defined[e.word] = n
	return n, err
}

func (s *session) statistic(e *expr) (*gorgonia.Node, error) {
	block, k := e.args[0], e.args[1].value
	statistics := s.scope.Statistics[block.word]
	if len(statistics) == 0 {
		n, err := s.lookUp(block)
		if err != nil {
			return nil, err
		}
		statistics = []*gorgonia.Node{n}
	}
	if k > float64(len(statistics)) || statistics[int(k)-1] == nil {
		return nil, s.place(e).errorf("%s has no statistic %g: its family has %d", block.word, k, len(statistics))
	}
	return statistics[int(k)-1], nil
}
