package harmonium

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models/dataset"
)

// summary sums a view up, leaving missing cells out.
type summary struct {
	means     []float64
	low, high float64
	variance  float64 // the mean of the columns'
	missing   bool
}

func summarize(x *dense.Matrix) summary {
	s := x.Statistics()
	return summary{
		means: s.Means, low: slices.Min(s.Low), high: slices.Max(s.High),
		variance: floats.Sum(s.Variances) / float64(x.Cols), missing: slices.Min(s.Counts) < x.Rows,
	}
}

func (s summary) likelyUnit() string {
	if s.low >= 0 && s.high <= 1 {
		return "bernoulli"
	}
	return "gaussian"
}

// The defaults learn well from Gaussian views whose mean variance lies between the first two of these, and from values
// between 0 and 1 that have the third, as a share of the variance of Bernoulli units with their means.
const leastEasyVariance, mostEasyVariance, leastEasyShare = 0.25, 10, 0.2

// NeedsStandardizing reports whether a preset's defaults would learn little from a view on its present scale, in which
// case the command standardises it. It is false if the view's unit is given.
func (o *Options) NeedsStandardizing(view dataset.View) bool {
	if own := o.Views[view.Name]; o.name == energyName || o.InitFrom != "" || view.Rows == nil || own != nil && own.Unit.Part != nil {
		return false
	}
	s := summarize(dense.Lazily(view.Rows))
	if s.likelyUnit() == "gaussian" {
		return s.variance > 0 && s.variance < leastEasyVariance || s.variance > mostEasyVariance
	}
	binary := (floats.Sum(s.means) - floats.Dot(s.means, s.means)) / float64(len(s.means))
	return s.variance > 0 && s.variance < leastEasyShare*binary
}

// Gaussian units start with a variance of 1, and suit data whose own lies between these.
const leastVariance, mostVariance = 0.01, 25

// doubts returns warnings about values that the view's family allows, but suits poorly.
func (s summary) doubts(view layers.Block, x *dense.Matrix) []string {
	switch view.Family.(type) {
	case *layers.Gaussian, *layers.GaussianVariance:
		if s.variance > mostVariance || s.variance < leastVariance && s.low < s.high {
			return []string{fmt.Sprintf("The Gaussian units of %s start with a variance of 1, but its columns' is %.3g on average. Try `preprocess: [standardize]`.",
				view.Name, s.variance)}
		}
	case *layers.Bernoulli, *layers.Categorical: // Grey values and soft labels are in common use.
	case *layers.Poisson, *layers.Binomial, *layers.Multinomial:
		if hasMeans(view.Family.Support(), x) {
			return []string{fmt.Sprintf("The units of %s are counts, but some of its values are not whole numbers. They are read as means, "+
				"and a likelihood will mean little. Give raw counts, or use another unit.", view.Name)}
		}
	default:
		if hasMeans(view.Family.Support(), x) {
			return []string{fmt.Sprintf("Some values of %s are not ones that its units can take. They are read as means, and a likelihood will mean little. "+
				"Recode them, or use another unit.", view.Name)}
		}
	}
	return nil
}

// checkCoding refuses a view that has just two values, as a two-valued unit has, but not that unit's own: 0 and 1 for
// spins, say. Read as means, they would train, and get a likelihood above 0.
func (s summary) checkCoding(view layers.Block, x *dense.Matrix) error {
	values := view.Family.Support().Values
	if len(values) != 2 || s.low >= s.high || s.low == values[0] && s.high == values[1] || !hasMeans(view.Family.Support(), x) || hasMeans(layers.Support{Discrete: true, Values: []float64{s.low, s.high}}, x) {
		return nil
	}
	if s.low != math.Round(s.low) || s.high != math.Round(s.high) {
		return nil
	}
	factor := (values[1] - values[0]) / (s.high - s.low)
	return fault.Inputf("the view %s has only the values %g and %g, but its units are %g or %g; add {type: scale, factor: %g, offset: %g} to its preprocess, or choose another unit",
		view.Name, s.low, s.high, values[0], values[1], factor, values[0]-factor*s.low)
}

// rounding is how far preprocessing may leave a value outside the range that it aimed for.
const rounding = 1e-5

// oneHotRounding is how far the sum of a one-hot group may lie from 1.
const oneHotRounding = 1e-3

// checkValues refuses a value that the view's units cannot have, even as a mean.
func checkValues(view layers.Block, x *dense.Matrix) error {
	support, row, found := view.Family.Support(), make([]float64, x.Cols), make([]int32, x.Cols)
	low, high := max(support.Min-rounding, -math.MaxFloat64), min(support.Max+rounding, math.MaxFloat64)
	worst, excess, worstRow, worstCol := 0.0, 0.0, 0, 0
	for i := range x.Rows {
		if x.ReadRow(row, i); !support.OneHot && kernel.Max(row) <= high && len(kernel.FindBelow(found, row, low)) == 0 {
			continue
		}
		for j, v := range row {
			if v < low || v > high {
				if by := max(low-v, v-high); by > excess {
					worst, excess, worstRow, worstCol = v, by, i, j
				}
			}
		}
		for at, group := 0, view.Group(); support.OneHot && excess == 0 && at < x.Cols; at += group {
			if sum := floats.Sum(row[at : at+group]); math.Abs(sum-1) > oneHotRounding {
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
