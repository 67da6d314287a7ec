package optim

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/registry"
)

// The two halves of sparse coding, as train.codes and train.atoms name them.
var (
	CodeMethods = registry.New[CodeMethod]("code solver")
	AtomMethods = registry.New[AtomMethod]("atom solver")
)

// SparseProblem binds a sparse-coding objective to the nodes that hold its values. The nodes are
// contiguous float32 or float64 matrices, and are read afresh at each Step.
type SparseProblem struct {
	Objective objectives.SparseCoding
	Data      *gorgonia.Node // rows × columns
	Codes     *gorgonia.Node // rows × atoms
	Atoms     *gorgonia.Node // atoms × columns

	// Moments, if not nil, lets a solver for atoms remember earlier batches.
	Moments *CodeMoments
	// Constraints are of the atoms, which they know as B. Those stay in the unit ball too.
	Constraints []Constraint
	// Refit has a solver for codes go on to minimise the data term alone, over the atoms that each code uses.
	Refit bool
}

// PlainAtoms reports whether the atoms' half is a quadratic on the unit ball, which every method solves to its tolerance.
func (p SparseProblem) PlainAtoms() bool {
	return p.Objective.Squared() && !p.Objective.Missing && !p.Objective.Penalises(objectives.Atoms) && len(p.Constraints) == 0
}

// CodeMethod is a way to find codes, with its options.
type CodeMethod interface {
	// BindCodes returns a solver whose Step, given the codes, starts from them and overwrites them with
	// a minimum of the objective for the current data and atoms.
	BindCodes(SparseProblem) (SparseSolver, error)
}

// AtomMethod is a way to find atoms, with its options.
type AtomMethod interface {
	// BindAtoms returns a solver whose Step, given the atoms, overwrites them with atoms of length at
	// most 1 that fit the current data and codes no worse. An atom that no code uses is left alone,
	// unless the atoms have a penalty.
	BindAtoms(SparseProblem) (SparseSolver, error)
}

// SparseSolver solves one half of a SparseProblem. Its Step takes that half alone, and reads no gradient.
// It computes in float64, on all threads, and gives the same bits at any number of them.
type SparseSolver interface {
	gorgonia.Solver
	// Report describes the last Step. Before the first, it holds only the Method.
	Report() SparseReport
}

// SparseReport says how a Step went.
type SparseReport struct {
	Method      string      // the algorithm in use, which can depend on the penalties
	Termination Termination // for codes, the worst of any row
	Unconverged int         // rows of codes
	Steps       int         // for codes, summed over the rows

	// Violation is the largest violation of the KKT conditions. For codes it is an entry of the least
	// subgradient. For atoms it is how far one would move if it alone were optimised.
	Violation float64
}

// sizes checks that p's nodes are matrices that fit together.
func (p SparseProblem) sizes() (rows, atoms, columns int, err error) {
	for _, node := range []*gorgonia.Node{p.Data, p.Codes, p.Atoms} {
		if node == nil || node.Dims() != 2 || node.Shape().TotalSize() == 0 {
			return 0, 0, 0, fault.Inputf("optim: Data, Codes and Atoms must all be matrices with at least one element")
		}
	}
	x, a, b := p.Data.Shape(), p.Codes.Shape(), p.Atoms.Shape()
	if a[0] != x[0] || a[1] != b[0] || b[1] != x[1] {
		return 0, 0, 0, fault.Inputf("optim: codes %v times atoms %v do not give data %v", a, b, x)
	}
	if w := p.Objective.Weights; w != nil && (w.Dims() != 2 || w.Shape()[1] != a[1] || w.Shape()[0] != 1 && w.Shape()[0] != a[0]) {
		return 0, 0, 0, fault.Inputf("optim: the weights are %v; they need the shape of the codes, %v, or of one row of them", w.Shape(), a)
	}
	return x[0], a[1], x[1], nil
}

// boundMatrix shares the memory of value, which stands for node.
func boundMatrix(node *gorgonia.Node, value gorgonia.Value) (*dense.Matrix, error) {
	m := dense.FromValue(value)
	switch {
	case m == nil:
		return nil, fault.Inputf("optim: %s needs a contiguous row-major matrix of float32 or float64, and not a view or a transpose; "+
			"give it one with gorgonia.WithValue or gorgonia.Let", node.Name())
	case !slices.Equal(value.Shape(), node.Shape()):
		return nil, fault.Inputf("optim: %s is %v, but the value given for it is %v", node.Name(), node.Shape(), value.Shape())
	}
	m.Rows, m.Cols = graph.Shape(node)
	return m, nil
}

// operands returns the data, the fixed half, and the half that model holds and a Step overwrites.
func (p SparseProblem) operands(model []gorgonia.ValueGrad, fixed, moving *gorgonia.Node) (x, given, result *dense.Matrix, err error) {
	if len(model) != 1 {
		return nil, nil, nil, fault.Inputf("optim: this solver steps %s alone, but was given %d values", moving.Name(), len(model))
	}
	if x, err = boundMatrix(p.Data, p.Data.Value()); err != nil {
		return nil, nil, nil, err
	}
	if given, err = boundMatrix(fixed, fixed.Value()); err != nil {
		return nil, nil, nil, err
	}
	result, err = boundMatrix(moving, model[0].Value())
	return x, given, result, err
}

// widened returns m's elements as float64: its own memory if it can, and otherwise a copy in *scratch.
func widened(m *dense.Matrix, scratch *[]float64) []float64 {
	if m.F64 != nil {
		return m.F64
	}
	if len(*scratch) < len(m.F32) {
		*scratch = memory.Make[float64](len(m.F32))
	}
	wide := (*scratch)[:len(m.F32)]
	for i, x := range m.F32 {
		wide[i] = float64(x)
	}
	return wide
}
