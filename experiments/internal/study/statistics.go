package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// estimate describes the mean of a sample. What too few values cannot tell is NaN.
type estimate struct {
	n         int
	mean, sd  float64
	low, high float64 // Student's 95% interval
	p         float64 // two-sided, against a mean of zero
}

// estimateOf leaves out the values that are NaN.
func estimateOf(values []float64) estimate {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	nan := math.NaN()
	e := estimate{len(values), nan, nan, nan, nan, nan}
	if e.n == 0 {
		return e
	}
	if e.mean = values[0]; e.n == 1 {
		return e
	}
	if slices.Min(values) == slices.Max(values) {
		if e.sd, e.low, e.high, e.p = 0, e.mean, e.mean, 0; e.mean == 0 {
			e.p = 1
		}
		return e
	}
	e.mean, e.sd = stat.MeanStdDev(values, nil)
	student, standardError := distuv.StudentsT{Sigma: 1, Nu: float64(e.n - 1)}, stat.StdErr(e.sd, float64(e.n))
	reach := student.Quantile(0.975) * standardError
	e.low, e.high, e.p = e.mean-reach, e.mean+reach, 2*student.Survival(math.Abs(e.mean)/standardError)
	return e
}
