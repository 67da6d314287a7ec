package covariates

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// design is a covariate as the orthonormal columns of a regression: one for numbers, or one for each category.
type design struct {
	terms   []term // each row's one entry that is not zero
	columns int

	freedom   float64 // the degrees of freedom of the fit
	leverages float64 // the sum of their squares, without the mean's part
}

type term struct {
	column int
	weight float64
}

// fewestRows is the least for which a kurtosis is defined.
const fewestRows = 4

// newDesign takes a column without gaps. It returns nil if that cannot be tested.
func newDesign(c Column) *design {
	n := len(c.Values)
	if n < fewestRows {
		return nil
	}
	d := &design{terms: make([]term, n), columns: max(len(c.Categories), 1)}
	if c.Categories == nil {
		x := dense.Of(n, 1, slices.Clone(c.Values))
		if d.leverages = normalize(x)[0]; d.leverages > 0 {
			d.freedom = 1
		}
		for i, weight := range x.F64 {
			d.terms[i].weight = weight
		}
	} else {
		sizes := map[float64]float64{}
		for _, category := range c.Values {
			sizes[category]++
		}
		d.freedom = float64(len(sizes) - 1)
		for i, category := range c.Values {
			d.terms[i] = term{int(category), 1 / math.Sqrt(sizes[category])}
			d.leverages += square(1/sizes[category] - 1/float64(n))
		}
	}
	if d.freedom == 0 || d.freedom == float64(n-1) {
		return nil
	}
	return d
}

// normalize gives each column of m the mean 0 and the norm 1, and returns the sum of its fourth powers.
// That is 0 for a column that is constant or not finite, which becomes 0.
func normalize(m *dense.Matrix) (fourthPowers []float64) {
	fourthPowers = make([]float64, m.Cols)
	column := make([]float64, m.Rows)
	for j := range m.Cols {
		for i := range column {
			column[i] = m.F64[i*m.Cols+j]
		}
		// Values are first brought between 0 and 1, so that neither their size nor their offset costs any digits.
		low, high := slices.Min(column), slices.Max(column)
		if span := high - low; span > 0 && !math.IsInf(span, 0) {
			for i, x := range column {
				column[i] = (x - low) / span
			}
			kernel.Affine(column, column, 1, -kernel.Sum(column)/float64(m.Rows))
			kernel.Scale(1/math.Sqrt(kernel.Dot(column, column)), column)
		} else {
			clear(column)
		}
		for i, x := range column {
			m.F64[i*m.Cols+j] = x
			fourthPowers[j] += square(x * x)
		}
	}
	return fourthPowers
}

// explained returns r² for each column of y, which is normalized.
func (d *design) explained(y *dense.Matrix) []float64 {
	fits := make([]float64, d.columns*y.Cols)
	for i, t := range d.terms {
		kernel.Axpy(t.weight, y.F64[i*y.Cols:][:y.Cols], fits[t.column*y.Cols:][:y.Cols])
	}
	r2 := make([]float64, y.Cols)
	for i, fit := range fits {
		r2[i%y.Cols] = min(r2[i%y.Cols]+fit*fit, 1)
	}
	return r2
}

// inflation returns the variance of r² over all orders of the rows, as a multiple of its variance for a normal feature
// (Box and Watson, 1962). It is large if the feature has heavy tails and some rows have much leverage.
func (d *design) inflation(fourthPowers float64) float64 {
	n, q := float64(len(d.terms)), d.freedom
	normal := (n - 1) / (n * (n + 1)) // a third of the mean of fourthPowers for a normal feature
	excess := (fourthPowers - 3*normal) * (d.leverages - q*(q+2)*normal) / (normal * (n - 2) * (n - 3))
	return 1 + excess*square(n-1)*(n+1)/(2*q*(n-1-q))
}

// fTest returns the p-value of the F test, for which r² has a beta distribution.
func (d *design) fTest(r2 float64) float64 { return d.tail(r2, float64(len(d.terms)-1)/2) }

// pValue is that of the F test. If r² varies more than that says, the beta distribution is widened to match,
// and the larger p-value counts.
func (d *design) pValue(r2, fourthPowers float64) float64 {
	const leastSize = 1e-9 // At 0, r² can only be 0 or 1.
	p := d.fTest(r2)
	if inflation := d.inflation(fourthPowers); inflation > 1 {
		// A beta distribution's variance is inversely proportional to its size + 1, which is (n + 1) / 2 in the F test.
		size := float64(len(d.terms)+1)/2/inflation - 1
		p = max(p, d.tail(r2, max(size, leastSize)))
	}
	return p
}

// tail returns the chance of exceeding r2 under a beta distribution with the mean that r² has by chance.
// The size is the sum of its two parameters.
func (d *design) tail(r2, size float64) float64 {
	mean := d.freedom / float64(len(d.terms)-1)
	return mathext.RegIncBeta(size*(1-mean), size*mean, max(1-r2, 0))
}

func square(x float64) float64 { return x * x }
