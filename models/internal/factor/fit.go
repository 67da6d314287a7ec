package factor

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// View is some columns of one family. NaN marks a missing cell.
type View struct {
	Rows   *dense.Matrix
	Family Family
}

// Options says what a Fit may do.
type Options struct {
	Factors   int     // the most that there may be
	Switches  bool    // whether a factor's loadings in a view are set to 0 unless the evidence for them reaches Price
	Price     float64 // in nats; a factor that reaches it in no view is dropped
	Tolerance float64 // the fit has converged once a step gains less than this many nats for each factor
}

// Fit is group factor analysis by variational Bayes (Klami, Virtanen, Leppäaho and Kaski, 2015). The factors are standard
// normal. The loadings of factor j in view v, in units of each column's noise, are normal with a precision α[v][j] that is
// learned: automatic relevance determination. A step updates the loadings' posterior, the noise and the factors' posterior
// in turn, each to its optimum, so the bound on the evidence rises. Counts and scattered gaps enter through a quadratic
// expansion of the log-likelihood, which each step renews.
//
// Coordinate 0 of every row's factors is the constant 1, so that its loadings are the columns' biases.
type Fit struct {
	Options
	rows, columns side
	views         []span // of the column groups
	columnsOf     []column
	x             *dense.Matrix // in the sides' orders; Gaussian columns are standardised
	observed      float64       // cells

	// A cell's log-likelihood is taken to be target·η − weight·η²/2 and a constant, with η less its column's offset.
	targets *dense.Matrix // rows × columns; a Gaussian column's has yet to be multiplied by its scale
	weights *dense.Matrix // row groups × column groups
	squares []float64     // of a Gaussian column: the constants of its cells add up to −squares × scale²/2
	hasGaps bool          // some Gaussian cell's weight is neither its own 0 nor its own 1

	scales []float64     // of each column: 1 over the sd of its noise, or 1
	alpha  *dense.Matrix // views × k
	state
}

// state is the rest of what steps change.
type state struct {
	Constant float64 // the sum of the cells' constants
	Bound    float64
	Settled  bool // the last step gained next to nothing
	Grown    bool // no more factors are looked for
	Before   int  // the number of factors before the latest were added
}

type span struct {
	from, to int
	family   Family
	columns  float64
}

// column is what the data say of a column before any fit.
type column struct {
	view             int
	family           Family
	cells            float64
	mean, sd, offset float64
}

const (
	// biasPrecision is that of the biases' prior, about the columns' means. It is weak.
	biasPrecision = 0.1
	// noiseRows is the weight, in rows, of a prior that takes all of a column's variance for noise. It keeps a column that
	// another repeats from having none.
	noiseRows = 1
)

// NewFit returns a fit that has no factors yet. Constant columns take no part.
func NewFit(views []View, o Options) (*Fit, error) {
	f := &Fit{Options: o, state: state{Settled: true, Before: -1}}
	var parts []*dense.Matrix
	var varied []int
	for v, view := range views {
		s := view.Rows.Statistics()
		for d, count := range s.Counts {
			c := column{view: v, family: view.Family, cells: float64(count), mean: s.Means[d], sd: math.Sqrt(s.Variances[d])}
			if c.family != Gaussian {
				c.offset = c.family.natural(c.mean, c.cells)
			}
			if c.sd > 0 {
				varied, f.observed = append(varied, len(f.columnsOf)), f.observed+c.cells
			}
			f.columnsOf = append(f.columnsOf, c)
		}
		parts = append(parts, view.Rows.As(dense.Float64))
	}
	if varied == nil {
		return nil, errors.New("every column is constant, so there is nothing for a factor to explain; check the data and their preprocessing")
	}
	f.scales, f.alpha = slices.Repeat([]float64{1}, len(varied)), dense.Of(len(views), 1, slices.Repeat([]float64{biasPrecision}, len(views)))
	f.group(dense.Join(parts...), varied, len(views))
	floats.AddConst(1, f.rows.means.F64)
	f.expand(f.columns.secondMoments(), 1)
	return f, nil
}

func (f *Fit) column(d int) *column { return &f.columnsOf[f.columns.order[d]] }

// Count returns the number of factors.
func (f *Fit) Count() int { return f.rows.means.Cols - 1 }

// Step does one round of updates, and reports whether the fit has converged.
func (f *Fit) Step() (converged bool, err error) {
	changed, err := f.revise()
	if err != nil {
		return false, err
	}
	before := f.Bound
	f.Bound = f.updateColumns()
	columnMoments := f.columns.secondMoments()
	f.Bound += f.updateRows(columnMoments) + f.Constant
	if math.IsNaN(f.Bound) || math.IsInf(f.Bound, 0) {
		return false, errors.New("the fit's bound is not finite; if a view of counts has huge values, give it log1p and Gaussian units")
	}
	f.expand(columnMoments, countStep)
	tolerance := f.tolerance()
	if !f.Grown {
		tolerance *= growingSlack
	}
	f.Settled = !changed && math.Abs(f.Bound-before) <= tolerance
	return f.Settled && f.Grown, nil
}

const (
	// growingSlack loosens the tolerance while more factors may come.
	growingSlack = 30
	// Beyond this many cells for each factor, the tolerance grows with them.
	manyCells = 2e4
)

func (f *Fit) tolerance() float64 {
	return f.Tolerance * max(float64(f.rows.means.Cols), f.observed/manyCells)
}

// updateColumns sets the loadings and the noise, and returns their part of the bound.
func (f *Fit) updateColumns() (bound float64) {
	k := f.rows.means.Cols
	linear, precisions := dense.Product(f.targets, true, f.rows.means, false), dense.Product(f.weights, true, f.rows.secondMoments(), false)
	for v, view := range f.views {
		for g := view.from; g < view.to; g++ {
			for j, alpha := range row(f.alpha, v) {
				row(precisions, g)[j*k+j] += alpha
			}
		}
	}
	logDets := f.columns.solve(linear, precisions)
	for v, view := range f.views {
		alpha := row(f.alpha, v)
		for _, a := range alpha {
			bound += view.columns * (1 + math.Log(a)) / 2
		}
		for g := view.from; g < view.to; g++ {
			bound += f.columns.size(g) * logDets[g] / 2
			for d := f.columns.starts[g]; d < f.columns.starts[g+1]; d++ {
				w := row(f.columns.means, d)
				if c := f.column(d); c.family == Gaussian {
					precision := (c.cells + noiseRows) / (max(f.squares[d]-floats.Dot(w, row(linear, d)), 0) + noiseRows)
					f.scales[d] = math.Sqrt(precision)
					floats.Scale(f.scales[d], w)
					bound += ((c.cells+noiseRows)*math.Log(precision)-(f.squares[d]+noiseRows)*precision+noiseRows)/2 + c.cells*(Gaussian.logBase(0)-math.Log(c.sd))
				}
				for j, a := range alpha {
					bound -= a * (w[j]*w[j] + f.columns.variance(g, j)) / 2
				}
			}
		}
	}
	return bound
}

// updateRows sets the factors, and returns their part of the bound with the cells' terms in η.
func (f *Fit) updateRows(columnMoments *dense.Matrix) (bound float64) {
	k, scaled := f.columns.means.Cols, f.columns.means.Clone()
	for d, scale := range f.scales {
		floats.Scale(scale, row(scaled, d))
	}
	linear, precisions := dense.Product(f.targets, false, scaled, false), dense.Product(f.weights, false, columnMoments, false)
	var fixed []int // the places of the variances that are 0
	isFaint := f.faint(columnMoments)
	for g := range f.rows.groups() {
		p, own := row(precisions, g), f.rows.of(linear, g)
		for i := range own.Rows { // Condition on the constant.
			bound += own.At(i, 0) - p[0]/2
			floats.Sub(row(own, i), p[:k])
		}
		for j := range k {
			if j == 0 || isFaint(g, j) {
				fixed = append(fixed, (g*k+j)*k+j)
				for n := range k {
					p[j*k+n], p[n*k+j] = 0, 0
				}
				for i := range own.Rows {
					own.Set(i, j, 0)
				}
			}
			p[j*k+j]++ // the prior
		}
	}
	for g, logDet := range f.rows.solve(linear, precisions) {
		bound += f.rows.size(g) * logDet / 2
	}
	for _, at := range fixed {
		f.rows.covariances.F64[at] = 0
	}
	bound += kernel.Dot(linear.F64, f.rows.means.F64) / 2
	for i := range linear.Rows {
		f.rows.means.Set(i, 0, 1)
	}
	return bound
}
