package graph

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
)

// An Engine is a way to run a graph.
type Engine int

const (
	// Fast compiles the graph: it shares and removes work, allocates nothing in a run, and gives the same bits at
	// any number of threads. It reorders arithmetic, so it agrees with Tape to rounding. An op that it has no
	// kernel for runs by its own Do, which does allocate.
	//
	// The engines differ on values that are not finite. Here x×0 and x−x are 0, as are the zeros of a sparse
	// matrix times anything, and a comparison with NaN gives NaN.
	Fast Engine = iota
	// Tape runs every op's own Do on Gorgonia's TapeMachine. It is the reference, and many times slower.
	// The few elementwise ops whose Do gives up digits, such as the sigmoid, are computed by package math instead.
	Tape
)

// An Update overwrites Input with Value at the end of each run. Outputs and all updates' values are computed from
// the inputs as they were before the run.
type Update struct {
	Input, Value *gorgonia.Node
}

// A Program computes a fixed set of nodes. Each RunAll computes them afresh, whether or not Reset is called. It
// reads an input's present value, so writing into that or binding another with gorgonia.Let both feed it.
// A Program is not safe for concurrent use.
type Program interface {
	gorgonia.VM
	// Value returns the storage of an output or of any input as a matrix, or nil for another node. An output's
	// storage is the same for the life of the Program, and must not be written to.
	Value(n *gorgonia.Node) *tensor.Dense
	// Plan says what a run does.
	Plan() Plan
}

// A Plan tells where a Program's time goes.
type Plan struct {
	// MultiplyAdds counts those of all matrix products in one run, zeros that may be skipped included.
	MultiplyAdds int64
	// Listing shows the steps in order. It is for people, and its form may change.
	Listing string
}

// Compile returns a Program that computes outputs and applies updates. It returns b's error, if there is one.
func (b *Builder) Compile(engine Engine, outputs []*gorgonia.Node, updates ...Update) (Program, error) {
	return b.compile(engine, outputs, updates, nil)
}

// A Loop is a Program that is run many times in a row, as the sweep of a Markov chain is.
type Loop interface {
	Program
	// RunAgain is RunAll, for when only the varying inputs have changed since the last run. What is computed from the
	// others alone, such as gates and rearranged weights, is kept from then.
	RunAgain() error
}

// CompileLoop is Compile for a Loop. The inputs that it updates vary, and so do those that are listed.
func (b *Builder) CompileLoop(engine Engine, varying, outputs []*gorgonia.Node, updates ...Update) (Loop, error) {
	varying = append([]*gorgonia.Node{}, varying...)
	for _, u := range updates {
		varying = append(varying, u.Input)
	}
	return b.compile(engine, outputs, updates, varying)
}

// compile keeps nothing from one run to the next if varying is nil.
func (b *Builder) compile(engine Engine, outputs []*gorgonia.Node, updates []Update, varying []*gorgonia.Node) (Loop, error) {
	roots := slices.Clone(outputs)
	var targets []*gorgonia.Node
	for _, u := range updates {
		switch {
		case !b.usable(u.Input, u.Value):
			return nil, b.err
		case u.Input.Op() != nil:
			return nil, fmt.Errorf("graph: only an input can be updated, and not %s", b.Describe(u.Input))
		case slices.Contains(targets, u.Input):
			return nil, fmt.Errorf("graph: %s is updated twice", u.Input.Name())
		case shapeText(u.Input) != shapeText(u.Value):
			return nil, fmt.Errorf("graph: %s is %s, and its update %s", u.Input.Name(), shapeText(u.Input), shapeText(u.Value))
		}
		roots, targets = append(roots, u.Value), append(targets, u.Input)
	}
	if !b.usable(roots...) {
		return nil, b.err
	}
	for _, n := range slices.Concat(roots, targets) {
		if n.Dtype() != b.Dtype() {
			return nil, fmt.Errorf("graph: a Program of %v cannot give the %v of %s", b.Dtype(), n.Dtype(), b.Describe(n))
		}
	}
	p := &program{values: map[*gorgonia.Node]*tensor.Dense{}}
	var results []result
	for _, n := range outputs {
		if n.Op() != nil && p.values[n] == nil {
			rows, cols := Shape(n)
			into, err := dense.Allocate(b.precision, rows, cols, "an output")
			if err != nil {
				return nil, err
			}
			p.values[n] = into.Tensor()
			results = append(results, result{n, into})
		}
	}
	var err error
	switch {
	case engine == Fast && b.precision == dense.Float32:
		p.runner, err = newFast[float32](b.precision, results, updates, varying)
	case engine == Fast:
		p.runner, err = newFast[float64](b.precision, results, updates, varying)
	case engine == Tape:
		p.runner, err = newTape(results, updates)
	default:
		err = fmt.Errorf("graph: there is no engine %d", engine)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// result is an output and its storage.
type result struct {
	node *gorgonia.Node
	into *dense.Matrix
}

// runner is what an engine makes.
type runner interface {
	Run(again bool) error
	Plan() Plan
}

type program struct {
	runner
	values map[*gorgonia.Node]*tensor.Dense
	hasRun bool // to its end
}

func (p *program) RunAll() error {
	p.hasRun = false
	return p.RunAgain()
}

func (p *program) RunAgain() error {
	err := p.Run(p.hasRun)
	p.hasRun = err == nil
	return err
}

func (p *program) Reset()       {}
func (p *program) Close() error { return nil }

func (p *program) Value(n *gorgonia.Node) *tensor.Dense {
	if n == nil || n.Op() != nil {
		return p.values[n]
	}
	if t, ok := n.Value().(*tensor.Dense); ok && t.Dims() == 2 {
		return t
	}
	m := dense.FromValue(n.Value())
	if m == nil {
		return nil
	}
	m.Rows, m.Cols = Shape(n)
	return m.Tensor()
}
