package objectives

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

const squaredLoss = "squared"

// namedLoss is a data term of sparse coding that has a name.
type namedLoss struct {
	formula    string
	mean, link func(float64) float64 // from y to the x that it fits best, and back; nil if that is y
	low, high  float64               // the range of x, if there is a mean
}

// lossNames are in the order in which messages list them.
var lossNames = []string{squaredLoss, "poisson", "bernoulli", "huber"}

var namedLosses = map[string]namedLoss{
	squaredLoss: {formula: "(x - y)^2"},
	"poisson":   {"exp(y) - x * y", math.Exp, math.Log, 0, math.Inf(1)},
	"bernoulli": {"softplus(y) - x * y", sigmoid, logit, 0, 1},
	// The residual is clipped, and not its size, since abs has no curvature at 0.
	"huber": {formula: "maximum(minimum(x - y, δ), -δ) * (2 * (x - y) - maximum(minimum(x - y, δ), -δ))"},
}

func sigmoid(y float64) float64 { return 1 / (1 + math.Exp(-y)) }
func logit(x float64) float64   { return math.Log(x / (1 - x)) }

// Squared reports whether the data term is the squared error of aB itself.
func (s SparseCoding) Squared() bool {
	return (s.Loss == "" || s.Loss == squaredLoss) && s.Offset == nil
}

// Mean returns the function from a cell of aB to the expected x, and its inverse. Both are nil if aB is that already.
func (s SparseCoding) Mean() (mean, link func(float64) float64) {
	return namedLosses[s.Loss].mean, namedLosses[s.Loss].link
}

// Range returns the values of x for which the data term has a minimum, as far as that is known.
func (s SparseCoding) Range() (low, high float64) {
	if named := namedLosses[s.Loss]; named.mean != nil {
		return named.low, named.high
	}
	return math.Inf(-1), math.Inf(1)
}

// lossText returns the data term as a formula in x and y.
func (s SparseCoding) lossText() string {
	if named, ok := namedLosses[cmp.Or(s.Loss, squaredLoss)]; ok {
		return strings.ReplaceAll(named.formula, "δ", fmt.Sprint(cmp.Or(s.Delta, 1)))
	}
	return s.Loss
}

// DataTerm returns the loss of y = aB as a fit to x: a value for each cell, or for each row if its formula sums them.
func (s SparseCoding) DataTerm(b *graph.Builder, x, y *gorgonia.Node) (*gorgonia.Node, error) {
	f, err := formula.Parse(s.lossText())
	if err != nil {
		return nil, fault.At("loss", err)
	}
	if s.Offset != nil {
		y = b.Add(y, b.Constant("c", dense.Of(1, len(s.Offset), s.Offset).Tensor()))
	}
	value, err := f.Build(b, formula.Scope{Values: map[string]*gorgonia.Node{"x": x, "y": y}})
	return value, fault.At("loss", err)
}

// rowLosses returns the data term of each row's observed cells.
func (s SparseCoding) rowLosses(b *graph.Builder, x, y *gorgonia.Node) (*gorgonia.Node, error) {
	if !s.Missing {
		cells, err := s.DataTerm(b, x, y)
		return b.Sum(cells, 1), err
	}
	observed := b.Equal(x, x)
	cells, err := s.DataTerm(b, b.Where(observed, x, b.Scalar(0)), y)
	return b.Sum(b.Where(observed, cells, b.Scalar(0)), 1), err
}

// CheckLoss reports what rules out the data term, for rows of the given length.
func (s SparseCoding) CheckLoss(columns int) error {
	if s.Offset != nil && len(s.Offset) != columns {
		return fault.Atf("offset", "there are %d offsets for %d columns; give one for each", len(s.Offset), columns)
	}
	if _, named := namedLosses[s.Loss]; named || s.Loss == "" {
		return nil
	}
	if isName(s.Loss) {
		return fault.Atf("loss", "unknown loss %q; choose one of %s, or write a formula in x and y", s.Loss, strings.Join(lossNames, ", "))
	}
	b, rows := graph.NewBuilder(tensor.Float64), rowsUnlike(columns)
	x, y := b.Input("x", rows, columns), b.Input("y", rows, columns)
	value, err := s.DataTerm(b, x, y)
	if err != nil {
		return err
	}
	height, width := graph.Shape(value)
	switch {
	case !graph.DependsOn(value, y):
		return fault.Atf("loss", "the loss does not read y, which is aB; write it as in abs(x - y)^1.5")
	case height != rows || graph.MixesRows(value, x, y) != nil || width != columns && width != 1:
		return fault.Atf("loss", "each row is coded by itself, so the loss must give a value for each cell, or reduce along axis 1 only")
	case s.Missing && width != columns:
		return fault.Atf("loss", "a missing cell can be left out only of a loss that gives a value for each cell; remove the sum")
	}
	return nil
}

// rowsUnlike returns a small number of rows at which a sum over the wrong axis has the wrong shape.
func rowsUnlike(columns int) int {
	if columns == 3 {
		return 4
	}
	return 3
}
