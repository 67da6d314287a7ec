package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
)

// Wording is how a study is shown to people, in the terminal, the tables and the figures alike.
// CSV files and the names of files are for programs, and keep the config's own names.
type Wording struct {
	Names  map[string]string // by variant, metric, key or key=value
	Spread string            // what ± and whiskers stand for: "se", "interval", or else the standard deviation
}

// Called returns what a variant, a metric or a key is called.
func (w Wording) Called(of string) string {
	metric, validated := strings.CutPrefix(of, validationPrefix)
	if name := cmp.Or(w.Names[metric], w.Names[metric+".test"]); validated && name != "" {
		return cmp.Or(w.Names[of], name+" (validation)")
	}
	return cmp.Or(w.Names[of], of)
}

// Value returns what one value of a key is called.
func (w Wording) Value(key, value string) string { return cmp.Or(w.Names[key+"="+value], value) }

// setting spells a key with its value, or returns the name that the two have together.
func (w Wording) setting(key, value string) string {
	return cmp.Or(w.Names[key+"="+value], cmp.Or(w.Names[key], lastWord(key))+"="+value)
}

// Heading returns the headings of the columns that name a row: its variant, and its value of each swept key.
func (w Wording) Heading(keys []string) []string { return w.each(append([]string{"variant"}, keys...)) }

func (w Wording) each(names []string) (called []string) {
	for _, name := range names {
		called = append(called, w.Called(name))
	}
	return called
}

// Reach returns what follows a result's ±, or NaN if that is unknown.
func (w Wording) Reach(r Result) float64 {
	switch {
	case w.Spread == "interval":
		return r.High - r.Mean
	case w.Spread == "se" && finite(r.High):
		return r.SD / math.Sqrt(float64(r.N))
	case w.Spread == "se": // Values that give no interval are not independent, and so give no standard error either.
		return math.NaN()
	}
	return r.SD
}

// Meaning says what ± stands for.
func (w Wording) Meaning() string {
	return cmp.Or(map[string]string{"se": "standard error", "interval": "95% confidence interval"}[w.Spread], "standard deviation")
}

// Decimals returns how many decimals show a mean and its reach to the second significant digit of the reach.
// It fails where there is no reach, or where that would take too many digits to read.
func Decimals(mean, reach float64) (decimals int, ok bool) {
	const finest, largest = 1e-5, 1e9
	if !(reach >= finest && max(reach, math.Abs(mean)) <= largest) {
		return 0, false
	}
	return max(1-int(math.Floor(math.Log10(reach))), 0), true
}

// estimate spells a result's mean with its reach.
func (w Wording) estimate(r Result) string {
	reach := w.Reach(r)
	if decimals, ok := Decimals(r.Mean, reach); ok {
		return fmt.Sprintf("%.*f ± %.*f", decimals, r.Mean, decimals, reach)
	}
	if !finite(reach) || !finite(r.Mean) {
		return spell(r.Mean)
	}
	return spell(r.Mean) + " ± " + chart.Number(reach, 2)
}
