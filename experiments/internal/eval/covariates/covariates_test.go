package covariates

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

func numbers(name string, values ...float64) Column {
	return Column{splits.Covariate{Name: name}, values}
}

func categories(name string, n int, values ...float64) Column {
	return Column{splits.Covariate{Name: name, Categories: make([]string, n)}, values}
}

func featuresOf(parts ...*dense.Matrix) Features {
	f := Features{Parts: parts, Noun: "unit"}
	for j := range parts[0].Cols {
		f.Units = append(f.Units, j)
	}
	return f
}

func compare(t *testing.T, f Features, columns ...Column) *Comparison {
	t.Helper()
	c, err := Compare(t.Context(), f, columns, rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAgainstSciPy(t *testing.T) {
	var want struct {
		Features, R2, P []float64
		Covariates      [2][]float64
	}
	text, err := os.ReadFile("testdata/scipy.json")
	if err == nil {
		err = json.Unmarshal(text, &want)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, values := range want.Covariates {
		for i, x := range values {
			if x < 0 {
				values[i] = math.NaN()
			}
		}
	}
	x := dense.Of(30, 3, want.Features)
	c := compare(t, featuresOf(x.Slice(0, 7), x.Slice(7, 8), x.Slice(8, 30)), numbers("age", want.Covariates[0]...), categories("site", 4, want.Covariates[1]...))
	for k, r := range c.Relations {
		if len(r.Tests) != 3 || r.Tests[0].Unit != k || len(r.Values) != []int{25, 27}[k] {
			t.Fatalf("%s has %d rows, and the tests %v", r.Name, len(r.Values), r.Tests)
		}
		for _, got := range r.Tests {
			i := 3*k + got.Unit
			n := float64(len(r.Values))
			ifNormal := newDesign(r.Column).pValue(got.R2, 3*(n-1)/(n*(n+1)))
			if !scalar.EqualWithinRel(got.R2, want.R2[i], 1e-9) || !scalar.EqualWithinRel(ifNormal, want.P[i], 1e-9) {
				t.Errorf("%s: got %+v and %g, want r² = %g and p = %g", r.Name, got, ifNormal, want.R2[i], want.P[i])
			}
			if ratio := got.raw / want.P[i]; ratio < 1-1e-9 || ratio > 1.5 {
				t.Errorf("%s: the feature's tails change p by a factor of %g", r.Name, ratio)
			}
		}
	}
	if r := stat.Correlation(c.Relations[0].Values, c.Relations[0].Best, nil); !scalar.EqualWithinRel(r*r, want.R2[0], 1e-9) {
		t.Errorf("the best unit's values have r² = %g", r*r)
	}
}

func TestHolmAndTheShuffles(t *testing.T) {
	for _, c := range []struct{ least, want []float64 }{
		{nil, []float64{0.09, 0.005, 0.09, 0.04, 0.6}},
		{slices.Repeat([]float64{0.01}, 12), []float64{0.09, 0.005, 0.09, 12.0 / shuffles, 0.6}},
	} {
		comparison := Comparison{Relations: []Relation{{Tests: []Test{{raw: 0.04}, {raw: 0.001}}}, {Tests: []Test{{raw: 0.03}, {raw: 0.01}, {raw: 0.6}}}}}
		comparison.correct(c.least)
		for i, got := range slices.Concat(comparison.Relations[0].Tests, comparison.Relations[1].Tests) {
			if !scalar.EqualWithinRel(got.P, c.want[i], 1e-12) {
				t.Errorf("%g is corrected to %g, want %g", got.raw, got.P, c.want[i])
			}
		}
	}
}

func TestInflationAgainstEveryOrderOfTheRows(t *testing.T) {
	values := []float64{0, 0.1, 0, 0.5, 9, 0, 1}
	for _, c := range []Column{numbers("skewed", 1, 2, 1, 1, 30, 4, 2), categories("rare", 3, 0, 0, 0, 0, 1, 1, 2), categories("even", 2, 0, 0, 0, 1, 1, 1, 1)} {
		orders := combin.Permutations(len(values), len(values))
		y := dense.New(dense.Float64, len(values), len(orders))
		for j, order := range orders {
			for i, from := range order {
				y.Set(i, j, values[from])
			}
		}
		d, fourthPowers := newDesign(c), normalize(y)
		a, b := d.freedom/2, (float64(len(values))-1-d.freedom)/2
		want := stat.PopVariance(d.explained(y), nil) / (a * b / ((a + b) * (a + b) * (a + b + 1)))
		if got := d.inflation(fourthPowers[0]); !scalar.EqualWithinRel(got, want, 1e-9) {
			t.Errorf("%s: got %g, want %g", c.Name, got, want)
		}
	}
}

// No formula gives r² = 1 any chance, but here it is 1 in 28.
func TestACoincidenceOfTwoRows(t *testing.T) {
	twice := []float64{1, 1, 0, 0, 0, 0, 0, 0}
	if got := compare(t, featuresOf(dense.Of(8, 1, twice)), categories("rare", 2, twice...)).Relations[0].Tests[0]; math.Abs(got.P-1.0/28) > 0.025 {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCannotBeTested(t *testing.T) {
	nan := math.NaN()
	f := featuresOf(dense.Of(8, 5, []float64{
		5, 1e300, 1, 0, nan,
		5, 2e300, 2, 0, 1,
		5, 3e300, 3, 0, 2,
		5, 4e300, 4, 0, 3,
		5, 5e300, 5, 0, 4,
		5, 6e300, 6, 0, 5,
		5, 7e300, 7, 0, 6,
		5, 8e300, 8, 1, 7,
	}))
	f.Units = []int{10, 11, Untested, 13, 14}
	c := compare(t, f, numbers("dose", 1, 2, 3, 4, 5, 6, 7, nan), numbers("few", 1, 2, 3, nan, nan, nan, nan, nan),
		categories("own", 8, 0, 1, 2, 3, 4, 5, 6, 7), categories("one", 2, 1, 1, 1, 1, 1, 1, 1, nan), categories("sex", 2, 0, 1, 1, 0, 0, 1, 1, 0))
	found := c.Findings()
	var tested []string
	for _, row := range found.Tables[0].Rows {
		tested = append(tested, fmt.Sprint(row[:3]))
	}
	if got := strings.Join(tested, ""); got != "[11 dose 7][13 sex 8][11 sex 8]" {
		t.Errorf("the table has %s", got)
	}
	for i, want := range []string{"dose goes best with unit 11 (r² = 1.00 in 7 rows", "No unit follows sex", "tested against few, own or one"} {
		if !strings.Contains(found.Summary[i], want) {
			t.Errorf("%q lacks %q", found.Summary[i], want)
		}
	}
}

func TestTheSummaryNamesTheStrongestCovariatesFirst(t *testing.T) {
	c := Comparison{Noun: "unit"}
	for k := range mostNamed + 2 {
		c.Relations = append(c.Relations, Relation{Column: numbers(fmt.Sprint("c", k)), Tests: []Test{{P: 0.01 / float64(k+1)}}})
	}
	summary := c.Findings().Summary
	if !strings.HasPrefix(summary[0], "c13 goes best") || !strings.Contains(summary[mostNamed], "each of c1 and c0;") {
		t.Errorf("got %q", summary)
	}
}

// draws are the kinds of feature and of number that the calibration is tried on.
var draws = map[string]func(*rand.Rand) float64{
	"normal": (*rand.Rand).NormFloat64,
	"skewed": func(r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) },
	"sparse": func(r *rand.Rand) float64 { return max(r.NormFloat64()-1.75, 0) },
	"binary": func(r *rand.Rand) float64 { return math.Floor(r.Float64() + 0.04) },
}

// unrelated returns features and covariates that have nothing to do with each other.
func unrelated(r *rand.Rand, rows, units int, draw func(*rand.Rand) float64) (*dense.Matrix, []Column) {
	x := dense.New(dense.Float64, rows, units)
	for i := range x.F64 {
		x.F64[i] = draw(r)
	}
	columns := []Column{categories("sex", 2), categories("rare", 3), numbers("dose")}
	for i := range rows {
		for k, value := range []float64{float64(i % 2), float64(min((i+1)/2, 2)), draw(r)} {
			columns[k].Values = append(columns[k].Values, value)
		}
	}
	return x, columns
}

var runs = flag.Int("runs", 40, "how many sets of unrelated covariates to try for each kind of feature")

func TestFalseFindingsComeOnceInTwentyRuns(t *testing.T) {
	for name, draw := range draws {
		r, found := rand.New(rand.NewPCG(2, 2)), 0
		for range *runs {
			x, columns := unrelated(r, 60, 8, draw)
			c, err := Compare(t.Context(), featuresOf(x), columns, r)
			if err != nil {
				t.Fatal(err)
			}
			if slices.ContainsFunc(c.Relations, Relation.Followed) {
				found++
			}
		}
		expected := level * float64(*runs)
		if t.Logf("%s: %d of %d runs", name, found, *runs); float64(found) > expected+2.5*math.Sqrt(expected) {
			t.Errorf("%s: too many false findings", name)
		}
	}
}

// Without the wider beta distribution, chance meetings of outliers and rare categories would win every shuffle.
func TestARealEffectStandsOutAmongWildTests(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	x, columns := unrelated(r, 100, 70, draws["skewed"])
	for i, sex := range columns[0].Values {
		x.Set(i, 66, 1.3*sex+r.NormFloat64())
	}
	tests := compare(t, featuresOf(x), columns...).Relations[0].Tests
	if tests[0].Unit != 66 || !tests[0].Significant() || tests[1].Significant() || len(tests) != x.Cols {
		t.Errorf("of %d tests, the best are %v", len(tests), tests[:2])
	}
}
