package harmonium

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
)

// matrices returns the blocks' rows in the model's precision. It copies them only to convert.
func matrices(blocks []dataset.Block, views []learn.View, precision dense.Precision) ([]*dense.Matrix, error) {
	if len(blocks) != len(views) {
		return nil, fault.Inputf("the model has %d views, but was given %d", len(views), len(blocks))
	}
	var data []*dense.Matrix
	for k, block := range blocks {
		switch {
		case block.Matrix == nil:
			return nil, fault.Atf(viewKey(k), "the images of %s differ in size; add resize or a descriptor to its preprocess", views[k].Name)
		case block.Matrix.Cols != views[k].Columns || block.Len() != blocks[0].Len():
			return nil, fault.Inputf("%s is %d×%d, but the model needs %d×%d", views[k].Name, block.Len(), block.Matrix.Cols, blocks[0].Len(), views[k].Columns)
		}
		data = append(data, block.Matrix.As(precision))
	}
	return data, nil
}

// accept returns rows that the model can be applied to.
func (m *Model) accept(blocks []dataset.Block) ([]*dense.Matrix, error) {
	data, err := matrices(m.withUnknownLabels(blocks), m.views, m.cfg.Elements())
	for k := 0; k < len(data) && err == nil; k++ {
		err = checkValues(m.energy.Views()[k], data[k])
	}
	return data, err
}

// survey sums a view up, leaving missing cells out.
type survey struct {
	means     []float64
	low, high float64
	variance  float64 // the mean of the columns'
	missing   bool
	fractions bool // some value is not a whole number
}

func newSurvey(x *dense.Matrix) survey {
	s := survey{means: make([]float64, x.Cols), low: math.Inf(1), high: math.Inf(-1)}
	row, squares, absent := make([]float64, x.Cols), make([]float64, x.Cols), make([]int, x.Cols)
	for i := range x.Rows {
		for j, v := range x.ReadRow(row, i) {
			if math.IsNaN(v) {
				absent[j]++
				continue
			}
			s.means[j] += v
			squares[j] += v * v
			if v < s.low || v > s.high {
				s.low, s.high = min(s.low, v), max(s.high, v)
			}
			s.fractions = s.fractions || v != math.Floor(v)
		}
	}
	for j := range s.means {
		n := float64(max(1, x.Rows-absent[j]))
		s.means[j] /= n
		s.variance += max(0, squares[j]/n-s.means[j]*s.means[j]) / float64(x.Cols)
		s.missing = s.missing || absent[j] > 0
	}
	return s
}

func (s survey) likelyUnit() string {
	if s.low >= 0 && s.high <= 1 {
		return "bernoulli"
	}
	return "gaussian"
}

// doubts returns warnings about values that the view's family allows, but suits poorly.
func (s survey) doubts(view layers.Block) []string {
	switch view.Family.(type) {
	case *layers.Gaussian, *layers.GaussianVariance:
		if s.variance > 25 || s.variance < 0.01 && s.low < s.high {
			return []string{fmt.Sprintf("The Gaussian units of %s start with a variance of 1, but its columns' is %.3g on average. Try `preprocess: [standardize]`.",
				view.Name, s.variance)}
		}
	case *layers.Poisson, *layers.Binomial:
		if s.fractions {
			return []string{fmt.Sprintf("The units of %s are counts, but some of its values are not whole numbers. They are read as means, "+
				"and a likelihood will mean little. Give raw counts, or use another unit.", view.Name)}
		}
	}
	return nil
}

// rounding is how far preprocessing may leave a value outside the range that it aimed for.
const rounding = 1e-5

// checkValues refuses a value that the view's units cannot have, even as a mean.
func checkValues(view layers.Block, x *dense.Matrix) error {
	support, row := view.Family.Support(), make([]float64, x.Cols)
	low, high := max(support.Min-rounding, -math.MaxFloat64), min(support.Max+rounding, math.MaxFloat64)
	worst, excess, worstRow, worstCol := 0.0, 0.0, 0, 0
	for i := range x.Rows {
		for j, v := range x.ReadRow(row, i) {
			if v < low || v > high {
				if by := max(low-v, v-high); by > excess {
					worst, excess, worstRow, worstCol = v, by, i, j
				}
			}
		}
		for at, group := 0, view.Group(); support.OneHot && excess == 0 && at < x.Cols; at += group {
			if sum := floats.Sum(row[at : at+group]); math.Abs(sum-1) > 1e-3 {
				return fault.Inputf("the view %s is categorical, but columns %d to %d of row %d add up to %g, not 1; "+
					"give one-hot rows, or class numbers with `preprocess: [one-hot]`", view.Name, at+1, at+group, i+1, sum)
			}
		}
	}
	if excess > 0 {
		return fault.Inputf("the view %s has the value %.7g in row %d, column %d, but its units lie from %g to %g; %s",
			view.Name, worst, worstRow+1, worstCol+1, support.Min, support.Max, remedy(support, worst))
	}
	return nil
}

func remedy(support layers.Support, value float64) string {
	const gaussian = "`unit: gaussian` with `preprocess: [standardize]`"
	switch {
	case math.IsInf(value, 0):
		return "remove it, or mark it as missing with NaN"
	case support.OneHot:
		return "for class numbers, add `preprocess: [one-hot]`"
	case support.Min == 0 && support.Max == 1:
		return "add `preprocess: [min-max]` or `preprocess: [binarize]`, or use " + gaussian
	case value < 0 && support.Min == 0:
		return "give it raw values, with no step such as standardize in its preprocess, or shift them with min-max or scale; or use " + gaussian
	}
	return "bring it into that range with min-max and scale in its preprocess, widen the unit's range, or use " + gaussian
}
