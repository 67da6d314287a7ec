package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
)

// Candidate is one choice of the tuned values, for one variant at one point of the sweep.
type Candidate struct {
	Settings []Fact
	Rounds   []Round // those of successive halving, or else one
	Chosen   int     // by how many seeds
}

// Round is a candidate's result on the validation rows at one budget, over the seeds in which it came that far.
type Round struct {
	Result
	Budget          string // "" without halving
	Entered, Failed int    // in how many seeds; to finish without a score is to fail
}

func (c Candidate) values(w Wording) string {
	var words []string
	for _, s := range c.Settings {
		words = append(words, w.Called(s.Name)+"="+s.Value)
	}
	return strings.Join(words, " ")
}

// furthest returns the last round in which the candidate has a score, or -1.
func (c Candidate) furthest() int {
	round := len(c.Rounds) - 1
	for round >= 0 && c.Rounds[round].N == 0 {
		round--
	}
	return round
}

func (c Candidate) outcome() string {
	switch furthest := c.furthest(); {
	case c.Chosen > 0:
		return "chosen by " + count(c.Chosen, "seed")
	case furthest+1 < len(c.Rounds) && c.Rounds[furthest+1].Failed > 0:
		return "failed"
	case furthest < 0 || furthest+1 < len(c.Rounds) && c.Rounds[furthest+1].Entered > 0:
		return "no result"
	}
	return "rejected"
}

// contests returns the candidates of each variant at each point, the best first.
func (s *Study) contests() (all [][]Candidate) {
	settings, groups := groupBy(s.Candidates, func(c Candidate) string { return c.Rounds[0].identity() })
	for _, setting := range settings {
		all = append(all, slices.SortedStableFunc(slices.Values(groups[setting]), func(a, b Candidate) int {
			round := max(a.furthest(), 0)
			return cmp.Or(b.Chosen-a.Chosen, b.furthest()-a.furthest(), cmp.Compare(s.merit(b.Rounds[round].Mean), s.merit(a.Rounds[round].Mean)))
		}))
	}
	return all
}

// merit signs a score so that more is better.
func (s *Study) merit(score float64) float64 {
	if s.Minimised {
		return -score
	}
	return score
}

// tuning shows what was chosen and what was rejected. Contests with the same rounds share a table.
func (s *Study) tuning(out *folder) section {
	const mostFigures = 8
	contests, t := s.contests(), section{Title: "Tuning"}
	courses, groups := groupBy(slices.Concat(contests...), func(c Candidate) string { return fmt.Sprint(s.roundNames(c)) })
	for _, course := range courses {
		t.Tables = append(t.Tables, s.candidateTable(groups[course]))
	}
	for _, contest := range contests {
		for key := range contest[0].Settings {
			if d, ok := s.drawTuned(contest, key); ok && len(t.Figures) < mostFigures {
				t.Figures = append(t.Figures, out.draw(d)...)
			}
		}
	}
	return t
}

func (s *Study) roundNames(c Candidate) (names []string) {
	if len(c.Rounds) == 1 {
		return []string{s.Called(c.Rounds[0].Metric)}
	}
	for _, round := range c.Rounds {
		names = append(names, s.Wording.setting(s.Budget, round.Budget))
	}
	return names
}

func (s *Study) candidateTable(candidates []Candidate) table {
	first := candidates[0]
	var rows [][]any
	for _, c := range candidates {
		row := append(s.labels(s.Wording, c.Rounds[0].Result), c.values(s.Wording))
		rows = append(rows, append(slices.Concat(row, slices.Repeat([]any{0}, len(c.Rounds))), c.outcome()))
	}
	header := slices.Concat(s.Heading(s.Keys), []string{"candidate"}, s.roundNames(first), []string{"outcome"})
	t := tableOf("Every candidate, by "+s.Called(first.Rounds[0].Metric), header, rows, len(rows))
	const mostUnfolded = 100
	t.Folded, t.Note = len(rows) > mostUnfolded, "Higher is better."
	if s.Minimised {
		t.Note = "Lower is better."
	}
	severalSeeds := first.Rounds[0].Entered > 1
	if severalSeeds {
		t.Note += " Mean ± " + s.Meaning() + " over n seeds. Each seed chooses by its own validation rows, so the best mean need not win in every seed."
	}
	for i, c := range candidates {
		for j, round := range c.Rounds {
			cell := &t.Rows[i][len(s.Keys)+2+j]
			if cell.Text = ""; round.Entered > 0 {
				cell.Text = s.estimate(round.Result)
			}
			if severalSeeds && round.N > 0 {
				cell.Aside = fmt.Sprint("n ", round.N)
			}
		}
	}
	return t
}

// drawTuned shows the scores of a contest along one tuned key, if that has three or more numbers.
func (s *Study) drawTuned(contest []Candidate, key int) (d drawing, ok bool) {
	best := contest[0]
	tuned, metric := best.Settings[key].Name, best.Rounds[0].Metric
	var values []float64
	for _, c := range contest {
		value, err := strconv.ParseFloat(c.Settings[key].Value, 64)
		if err != nil || !finite(value) {
			return d, false
		}
		values = append(values, value)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	if len(distinct) < 3 || best.furthest() < 0 {
		return d, false
	}

	d = drawing{name: "tuning-" + tuned, title: s.Called(metric) + " of " + s.setting(best.Rounds[0].Result), header: []string{tuned, "budget", metric}}
	d.note = "Each mark is a candidate's mean score; any other tuned keys vary too."
	floor, hidden := s.lowestShown(contest), 0
	var series []chart.Series
	for round, name := range slices.Backward(s.roundNames(best)) {
		var marks chart.Series
		if len(best.Rounds) > 1 {
			marks.Name = name
		}
		for i, c := range contest {
			r := c.Rounds[round]
			if r.N == 0 {
				continue
			}
			if d.rows = append(d.rows, []any{values[i], r.Budget, r.Mean}); s.merit(r.Mean) < floor {
				hidden++
				continue
			}
			marks.X, marks.Y = append(marks.X, values[i]), append(marks.Y, r.Mean)
		}
		series = append(series, marks)
	}
	if hidden > 0 {
		d.note += " It leaves out " + count(hidden, "score") + " far worse than the rest."
	}
	const radius = 3
	d.chart = chart.Scatter(chart.Axis{Label: s.Called(tuned), Log: isGeometric(distinct)}, chart.Axis{Label: s.Called(metric)}, series, radius)
	return d, true
}

// isGeometric reports whether some sorted values lie more evenly on a logarithmic scale than on a linear one.
func isGeometric(values []float64) bool {
	low, middle, high := values[0], values[len(values)/2], values[len(values)-1]
	return low > 0 && high >= 8*low && middle < (math.Sqrt(low*high)+(low+high)/2)/2
}

// lowestShown returns the merit below which a score would squeeze the good ones into a line.
func (s *Study) lowestShown(contest []Candidate) float64 {
	const (
		reach  = 10 // in distances from the median to the best
		fewest = 10 // scores, of which that distance says something
	)
	var merits []float64
	for _, c := range contest {
		for _, r := range c.Rounds {
			if r.N > 0 {
				merits = append(merits, s.merit(r.Mean))
			}
		}
	}
	slices.Sort(merits)
	median, best := merits[(len(merits)-1)/2], merits[len(merits)-1]
	if median == best || len(merits) < fewest {
		return math.Inf(-1)
	}
	return median - reach*(best-median)
}
