// Package covariates tests which of a model's features follow what else is known of the rows.
package covariates

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

// Column is a covariate with its value in each row. NaN is a gap.
type Column struct {
	splits.Covariate
	Values []float64
}

// Untested stands in Features.Units for a feature that is to be left out.
const Untested = -1

// Features is what is compared with the covariates.
type Features struct {
	Parts []*dense.Matrix // their rows, one after another, are those of each Column
	Units []int           // the number by which each feature is known, or Untested
	Noun  string          // what those number, such as "unit"
}

// Test is one unit against one covariate.
type Test struct {
	Unit int
	R2   float64 // the share of the unit's variance that the covariate explains
	P    float64 // corrected for all the tests of a Comparison

	raw float64 // P before that
}

// level is the chance that is accepted of any false finding.
const level = 0.05

// Significant reports whether the unit can be said to follow the covariate.
func (t Test) Significant() bool { return t.P < level }

// Stronger orders tests, the most telling first.
func Stronger(a, b Test) int {
	return cmp.Or(cmp.Compare(a.P, b.P), cmp.Compare(b.R2, a.R2), a.Unit-b.Unit)
}

// Relation is all the tests of one covariate.
type Relation struct {
	Column           // without its gaps
	Tests  []Test    // the strongest first; nil if nothing could be tested
	Best   []float64 // the first test's unit, beside Values
}

// Followed reports whether some unit follows the covariate.
func (r Relation) Followed() bool { return r.Tests != nil && r.Tests[0].Significant() }

// Comparison holds a Relation for each covariate.
type Comparison struct {
	Noun      string
	Relations []Relation // in the order of the columns
}

// Ranked returns the relations that could be tested, the strongest first.
func (c *Comparison) Ranked() []Relation {
	ranked := slices.DeleteFunc(slices.Clone(c.Relations), func(r Relation) bool { return r.Tests == nil })
	slices.SortStableFunc(ranked, func(a, b Relation) int { return Stronger(a.Tests[0], b.Tests[0]) })
	return ranked
}

const (
	blockWidth = 64      // how many features are held in float64 at once
	shuffles   = 199     // with this many, fewer than 5% beat the true order just 1 time in 20
	mostWork   = 1 << 17 // rows × covariates × blocks that are still shuffled, which takes about a second
)

// Compare tests each feature against each column, in the rows where that has a value.
//
// The p-values are corrected by Holm's method. That reads them far out in their tails, where no formula is to be trusted
// if a few rows decide, as when a sparse feature meets a rare category. So the columns are also shuffled, and no p-value
// stays below the share of the shuffles in which some test came out as well (Westfall and Young, 1993).
func Compare(ctx context.Context, f Features, columns []Column, r *rand.Rand) (*Comparison, error) {
	var tested []int
	for j, unit := range f.Units {
		if unit != Untested {
			tested = append(tested, j)
		}
	}
	blocks := slices.Collect(slices.Chunk(tested, blockWidth))
	var least []float64 // the least raw p-value of each shuffle
	if len(blocks)*len(columns)*len(columns[0].Values) <= mostWork {
		least = slices.Repeat([]float64{1}, shuffles)
	}
	c := &Comparison{Noun: f.Noun, Relations: make([]Relation, len(columns))}
	rows := make([][]int, len(columns))
	for k, column := range columns {
		relation := &c.Relations[k]
		relation.Column, rows[k] = column.withoutGaps()
		d := newDesign(relation.Column)
		for _, block := range blocks {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if d != nil {
				relation.Tests = append(relation.Tests, f.test(d, rows[k], block, least, r)...)
			}
		}
	}
	c.correct(least)
	for k := range c.Relations {
		if relation := &c.Relations[k]; relation.Tests != nil {
			slices.SortFunc(relation.Tests, Stronger)
			relation.Best = f.gather(rows[k], []int{slices.Index(f.Units, relation.Tests[0].Unit)}).F64
		}
	}
	return c, nil
}

// withoutGaps also returns the rows that are left.
func (c Column) withoutGaps() (known Column, rows []int) {
	known.Covariate = c.Covariate
	for i, x := range c.Values {
		if !math.IsNaN(x) {
			known.Values, rows = append(known.Values, x), append(rows, i)
		}
	}
	return known, rows
}

// gather copies some features of some rows, which are in order.
func (f Features) gather(rows, features []int) *dense.Matrix {
	out, parts, start := dense.New(dense.Float64, len(rows), len(features)), f.Parts, 0
	for i, row := range rows {
		for row >= start+parts[0].Rows {
			start, parts = start+parts[0].Rows, parts[1:]
		}
		for j, feature := range features {
			out.F64[i*out.Cols+j] = parts[0].At(row-start, feature)
		}
	}
	return out
}

// test tests the features of a block that vary, and lowers each of least to the least p-value of another shuffle.
func (f Features) test(d *design, rows, block []int, least []float64, r *rand.Rand) (tests []Test) {
	// Rounding must not make a shuffle that ties with the true order look weaker.
	const tie = 1e-9
	y := f.gather(rows, block)
	fourthPowers := normalize(y)
	for j, r2 := range d.explained(y) {
		if fourthPowers[j] > 0 {
			tests = append(tests, Test{Unit: f.Units[block[j]], R2: r2, raw: d.pValue(r2, fourthPowers[j])})
		}
	}
	shuffled := *d
	shuffled.terms = slices.Clone(d.terms)
	for s := range least {
		r.Shuffle(len(rows), func(a, b int) { shuffled.terms[a], shuffled.terms[b] = shuffled.terms[b], shuffled.terms[a] })
		// No p-value is below the F test's, which falls as r² rises. So one weak r² rules out all that are smaller.
		weak := 0.0
		for j, r2 := range shuffled.explained(y) {
			switch {
			case r2 <= weak:
			case d.fTest(r2+tie) >= least[s]:
				weak = r2
			default:
				least[s] = min(least[s], d.pValue(r2+tie, fourthPowers[j]))
			}
		}
	}
	return tests
}

// correct sets each P, given the least raw p-value of each shuffle.
func (c *Comparison) correct(least []float64) {
	var all []*Test
	for _, relation := range c.Relations {
		for i := range relation.Tests {
			all = append(all, &relation.Tests[i])
		}
	}
	slices.SortFunc(all, func(a, b *Test) int { return cmp.Compare(a.raw, b.raw) })
	slices.Sort(least)
	holm, asGood := 0.0, 0
	for i, t := range all {
		holm = min(max(holm, float64(len(all)-i)*t.raw), 1)
		for asGood < len(least) && least[asGood] <= t.raw {
			asGood++
		}
		t.P = max(holm, float64(asGood)/shuffles)
	}
}
