package factor

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
)

// revise changes the model's form between two steps: it drops, adds or mixes factors, and sets switches. It reports whether
// it did more than mix them.
func (f *Fit) revise() (changed bool, err error) {
	evidence := f.evidence()
	kept := slices.DeleteFunc(indices.UpTo(f.rows.means.Cols), f.unsupported(evidence))
	switch {
	case len(kept) < f.rows.means.Cols:
		f.keep(kept, 0)
		return true, nil
	case f.Settled && !f.Grown:
		return true, f.grow()
	case f.Grown && f.Switches && f.flipSwitches(evidence):
		return true, nil
	}
	f.rotate()
	return false, nil
}

// link is what the data say of one factor's loadings in one view, given the factors.
type link struct {
	gain     float64 // in log evidence, of having them over having none
	variance float64 // of the prior that gains it
}

// evidence returns the link of each view and factor (Tipping and Faul, 2003). Without its own prior, a loading would have the
// precision s and the estimate q/s. A prior of the variance p then gains (q²p/(1 + ps) − log(1 + ps))/2.
func (f *Fit) evidence() [][]link {
	links, k, squaredMeans := make([][]link, len(f.views)), f.rows.means.Cols, f.columns.squares()
	for v, view := range f.views {
		links[v] = make([]link, k)
		s, squares := make([]float64, view.to-view.from), make([]float64, view.to-view.from)
		for j := 1; j < k; j++ {
			excess, information := 0.0, 0.0
			for n := range s {
				g := view.from + n
				precision := 1 / f.columns.variance(g, j)
				s[n], squares[n] = max(precision-f.alpha.At(v, j), 0), squaredMeans.At(g, j)*precision*precision
				excess, information = excess+squares[n]-f.columns.size(g)*s[n], information+f.columns.size(g)*s[n]*s[n]
			}
			if excess <= 0 || information == 0 {
				continue
			}
			p := excess / information // It is the best if all the columns have the same s.
			links[v][j].variance = p
			for n := range s {
				links[v][j].gain += (squares[n]*p/(1+p*s[n]) - f.columns.size(view.from+n)*math.Log1p(p*s[n])) / 2
			}
		}
	}
	return links
}

// squares returns the sums of the squared means, groups × k.
func (s *side) squares() *dense.Matrix {
	sums := zeros(s.groups(), s.means.Cols)
	for g := range s.groups() {
		for i := s.starts[g]; i < s.starts[g+1]; i++ {
			kernel.MulAdd(row(sums, g), row(s.means, i), row(s.means, i), row(sums, g))
		}
	}
	return sums
}

// clarity returns the squared means of coordinate j over some groups, and their ratio to its variances.
func (s *side) clarity(squaredMeans *dense.Matrix, from, to, j int) (squares, ratio float64) {
	variances := 0.0
	for g := from; g < to; g++ {
		squares, variances = squares+squaredMeans.At(g, j), variances+s.size(g)*s.variance(g, j)
	}
	return squares, squares / variances
}

// leastClarity bounds the product of a factor's clarity and its loadings'. That product is 1 for a factor at the edge of
// the spectrum of pure noise, below which the updates let it fade, and chance takes it to about 3. The bound on the
// evidence would ask for more than 6 (Nakajima et al., 2015), and so lose factors that wide views show well.
const leastClarity = 3.5

// unsupported returns a function that reports whether the data fail to speak for a factor.
func (f *Fit) unsupported(evidence [][]link) func(j int) bool {
	rowSquares, columnSquares := f.rows.squares(), f.columns.squares()
	return func(j int) bool {
		_, ofFactor := f.rows.clarity(rowSquares, 0, f.rows.groups(), j)
		var total, ofLoadings, gain float64
		for v, view := range f.views {
			if view.columns > 0 {
				squares, ratio := f.columns.clarity(columnSquares, view.from, view.to, j)
				total, ofLoadings, gain = total+squares, ofLoadings+squares*ratio, max(gain, evidence[v][j].gain)
			}
		}
		isSupported := gain > f.Price && ofFactor*ofLoadings > leastClarity*total
		return j > 0 && !isSupported
	}
}

// A switch is off when α is this many times the precision of the loadings' likelihood, or thereabouts; see isOff.
const offPrecision = 1e8

func (f *Fit) isOff(view, j int) bool {
	return f.alpha.At(view, j) > math.Sqrt(offPrecision)*float64(f.x.Rows)
}

// flipSwitches sets right the switch that is most wrong in each view, and reports whether there was any. Two links may
// each be able to stand in for the other, so they are not both turned off at once.
func (f *Fit) flipSwitches(evidence [][]link) (flipped bool) {
	for v, links := range evidence {
		worst, loss := 0, 0.0
		for j := 1; j < len(links); j++ {
			own := f.Price - links[j].gain
			if f.isOff(v, j) {
				own = -own
			}
			if own > loss {
				worst, loss = j, own
			}
		}
		switch {
		case worst == 0:
			continue
		case f.isOff(v, worst):
			f.alpha.Set(v, worst, 1/links[worst].variance)
		default:
			f.alpha.Set(v, worst, offPrecision*float64(f.x.Rows))
		}
		flipped = true
	}
	return flipped
}

// keep leaves the listed coordinates, and adds some factors that are 0. The loadings are left stale.
func (f *Fit) keep(kept []int, added int) {
	t := selection(kept, added, f.rows.means.Cols)
	f.rows.transform(t)
	f.alpha = dense.Product(f.alpha, false, t, true)
}
