package study

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/runner"
)

func planOf(t *testing.T, study string) *plan {
	t.Helper()
	p, err := newPlan(parse(t, study))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheRoundsOfHalving(t *testing.T) {
	for choose, want := range map[string]string{
		"halving: 3":                                  "27 candidates at train.epochs=1, then 9 at 3, then 3 at 9, then 1 at 27.",
		"halving: {}, draws: 10":                      "10 candidates at train.epochs=3, then 4 at 9, then 2 at 27.",
		"halving: 2, draws: 4":                        "4 candidates at train.epochs=7, then 2 at 14, then 1 at 27.",
		"halving: 9, draws: 81":                       "81 candidates at train.epochs=3, then 9 at 27.",
		"halving: {least: 4}":                         "27 candidates at train.epochs=9, then 9 at 27.",
		"halving: {key: model.hidden}, draws: 9":      "9 candidates at model.hidden=1, then 3 at 3.",
		"halving: 3, draws: 2":                        "choose.halving has no effect",
		"halving: {key: model.shrinkage, least: 0.1}": "choose.halving has no effect",
	} {
		p := planOf(t, "tune: [{key: train.optimizer.rate, uniform: [0, 1]}]\nchoose: {by: loglik, "+choose+"}")
		if said := strings.Join(slices.Concat(p.schedules(), p.warnings), "\n"); !strings.Contains(said, want) {
			t.Errorf("%s: want %q in %q", choose, want, said)
		}
	}
}

func TestTheBestGoOnAndTheNextReplaceFailures(t *testing.T) {
	// The score of each model.hidden, from 1, in each round. NaN is a failure.
	fails := math.NaN()
	for want, c := range map[string]struct {
		goal   string
		scores [3][4]float64
	}{
		"[1 2 3 4] [4 2] [2]":     {"max", [3][4]float64{{1, 3, 2, 4}, {9, 6, 9, 5}}},
		"[1 2 3 4] [1 3] [3]":     {"min", [3][4]float64{{1, 3, 2, 4}, {6, 0, 5, 0}}},
		"[1 2 3 4] [3] [3]":       {"max", [3][4]float64{{fails, fails, 2, fails}}},
		"[1 2 3 4] [1 2] [1 2]":   {"max", [3][4]float64{2: {fails}}},
		"[1 2 3 4] [4 3 2 1] [1]": {"max", [3][4]float64{{1, 2, 3, 4}, {2, 1, fails, fails}}},
		"[1 2 3 4] [] []":         {"max", [3][4]float64{{fails, fails, fails, fails}}},
	} {
		p := planOf(t, "tune: [{key: model.hidden, range: [1, 4]}]\nchoose: {by: loglik, halving: 2, goal: "+c.goal+"}")
		candidates := p.cells[0].seeds[0]
		var played [3][]int
		for more := true; more; {
			more = false
			for _, r := range p.entrants(candidates) {
				if r.over() {
					continue
				}
				i := slices.IndexFunc(candidates, func(candidate *run) bool { return candidate.inRound(r.round) == r })
				more, r.status, played[r.round] = true, runner.Failed, append(played[r.round], i+1)
				if score := c.scores[r.round][i]; !math.IsNaN(score) {
					r.status, r.result = runner.Done, &runner.Result{Metrics: map[string]float64{"validation.loglik.test": score}}
				}
			}
		}
		if got := fmt.Sprint(played[0], played[1], played[2]); got != want {
			t.Errorf("the rounds had %s, want %s", got, want)
		}
	}
}
