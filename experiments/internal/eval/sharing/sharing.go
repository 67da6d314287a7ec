// Package sharing tests whether two views agree about a unit. Each view alone gives an estimate of the unit in each row, and
// the test is of the correlation between the two. Its p-values are corrected for all the tests together by the distribution
// of their largest statistic (Westfall and Young, 1993), which assumes nothing of the data's, and loses no power where many
// units are alike.
package sharing

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/random"
)

// Estimates has a column for each unit, and a row for each sample.
type Estimates struct {
	*dense.Matrix
	isAbsent []bool // the row lacks the view
}

// Estimate returns each unit's drive from one view, x × weightsᵀ. A missing cell counts as its column's mean.
func Estimate(x, weights *dense.Matrix) Estimates {
	e := Estimates{Matrix: dense.Product(x.Centered(x.Statistics().Means), false, weights, true)}
	row := make([]float64, x.Cols)
	for i := range x.Rows {
		e.isAbsent = append(e.isAbsent, !slices.ContainsFunc(x.ReadRow(row, i), func(cell float64) bool { return !math.IsNaN(cell) }))
	}
	return e
}

// Link is a unit and two views.
type Link struct{ Unit, A, B int }

// Result is the test of a link on N rows. R and P are NaN if those are too few.
type Result struct {
	Link
	N    int
	R, P float64
}

// Tests holds the correlations of some links.
type Tests struct {
	results []Result
	pairs   []pair
}

// pair holds the estimates of two views for the rows that have both, with a column of norm 1 for each of their links.
type pair struct{ a, b *dense.Matrix }

const (
	// permutations is how many shuffles make up the null distribution.
	permutations = 499
	// Tests use only as many rows as keep all the permutations to mostProducts, but at least fewRows.
	mostProducts, fewRows = 1 << 30, 100
	// fewestRows have 120 orders, so that chance alone can be told from 5%.
	fewestRows = 5
)

// Correlate measures each link.
func Correlate(views []Estimates, links []Link) *Tests {
	t, byPair := &Tests{}, map[[2]int][]int{}
	var order [][2]int
	for n, link := range links {
		key := [2]int{link.A, link.B}
		if byPair[key] == nil {
			order = append(order, key)
		}
		byPair[key], t.results = append(byPair[key], n), append(t.results, Result{Link: link, R: math.NaN(), P: math.NaN()})
	}
	for _, key := range order {
		a, b := views[key[0]], views[key[1]]
		var rows, units []int
		for i := range a.Rows {
			if !a.isAbsent[i] && !b.isAbsent[i] {
				rows = append(rows, i)
			}
		}
		rows = thinned(rows, max(mostProducts/permutations/len(links), fewRows))
		for _, n := range byPair[key] {
			units, t.results[n].N = append(units, links[n].Unit), len(rows)
		}
		if len(rows) < fewestRows {
			continue
		}
		p := pair{a.Take(rows).TakeColumns(units).UnitColumns(), b.Take(rows).TakeColumns(units).UnitColumns()}
		for j, r := range p.correlations(nil) {
			t.results[byPair[key][j]].R = r
		}
		t.pairs = append(t.pairs, p)
	}
	return t
}

// thinned returns at most limit of the rows, evenly spaced.
func thinned(rows []int, limit int) []int {
	return resample.Take(rows, indices.Spaced(len(rows), limit))
}

// correlations pairs row i of a with row order[i] of b, or with row i if order is nil.
func (p pair) correlations(order []int) []float64 {
	sums, k := make([]float64, p.a.Cols), p.a.Cols
	for i := range p.a.Rows {
		other := i
		if order != nil {
			other = order[i]
		}
		kernel.MulAdd(sums, p.a.F64[i*k:][:k], p.b.F64[other*k:][:k], sums)
	}
	return sums
}

// statistic is Fisher's z, which has the same null distribution for any number of rows. It takes either sign, though only
// a positive correlation is agreement, so the tests err on the safe side.
func statistic(r float64, rows int) float64 {
	return math.Atanh(min(math.Abs(r), 1)) * math.Sqrt(float64(rows-3))
}

// Strongest returns the largest statistic, or 0 if nothing was tested.
func (t *Tests) Strongest() float64 { return t.strongest(func(int) []int { return nil }) }

func (t *Tests) strongest(order func(rows int) []int) (largest float64) {
	for _, p := range t.pairs {
		r := p.correlations(order(p.a.Rows))
		largest = max(largest, statistic(max(slices.Max(r), -slices.Min(r)), p.a.Rows))
	}
	return largest
}

// Permute returns draws of Strongest for views whose rows are shuffled apart. That is the null distribution if the model has
// not seen these rows.
func (t *Tests) Permute(ctx context.Context, stream *random.Stream) ([]float64, error) {
	null := make([]float64, permutations)
	kernel.For(len(null), func(_, n int) {
		if ctx.Err() == nil {
			null[n] = t.strongest(stream.Fork(fmt.Sprint("permutation ", n)).Rand().Perm)
		}
	})
	return null, ctx.Err()
}

// Judge returns the result of each link, with the share of the null draws that reach its statistic. It counts among them itself.
func (t *Tests) Judge(null []float64) []Result {
	for n, r := range t.results {
		if math.IsNaN(r.R) {
			continue
		}
		reached := 1
		for _, draw := range null {
			if draw >= statistic(r.R, r.N) {
				reached++
			}
		}
		t.results[n].P = float64(reached) / float64(len(null)+1)
	}
	return t.results
}
