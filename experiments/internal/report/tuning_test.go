package report

import (
	"strconv"
	"strings"
	"testing"
)

func contestOf(scores ...float64) (contest []Candidate) {
	for i, score := range scores {
		contest = append(contest, Candidate{
			Settings: []Fact{{Name: "model.hidden", Value: strconv.Itoa(i + 1)}},
			Rounds:   []Round{{Result: Result{Metric: "error", N: 1, Mean: score}, Entered: 1}},
		})
	}
	return contest
}

func TestATuningFigureLeavesOutOnlyAStrayAmongMany(t *testing.T) {
	s := &Study{Minimised: true}
	for _, c := range []struct {
		scores []float64
		stray  bool
	}{
		{[]float64{1, 1.1, 9}, false},
		{[]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 20}, false},
		{[]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 1e6}, true},
	} {
		d, ok := s.drawTuned(contestOf(c.scores...), 0)
		if !ok || len(d.rows) != len(c.scores) || strings.Contains(d.note, "leaves out 1 score") != c.stray {
			t.Errorf("%v: the figure's file has %d rows, and its note is %q", c.scores, len(d.rows), d.note)
		}
	}
}

func TestTheBestCandidateIsListedFirst(t *testing.T) {
	for minimised, want := range map[bool]string{false: "model.hidden=2", true: "model.hidden=3"} {
		s := &Study{Minimised: minimised, Candidates: contestOf(5, 9, 1)}
		if got := s.contests()[0][0].values(Wording{}); got != want {
			t.Errorf("minimised: %t; the first is %s, want %s", minimised, got, want)
		}
	}
}
