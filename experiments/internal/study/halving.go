package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
)

// Successive halving (Jamieson and Talwalkar 2016) gives every candidate a small budget, and then ever fewer of them
// an ever larger one. A run before the last round is a trial. Each run starts afresh, since a learning rate's schedule
// spans the budget; so the winner's is the very run that its settings would give alone.
//
// Who goes on follows from the results alone, and is never stored. That is all that -resume needs.

// planRounds gives a cell its budgets, and each of its candidates a trial for every round but the last.
func (p *plan) planRounds(c *cell) (err error) {
	if !c.tuned() || p.file.Choose.Halving == nil {
		return nil
	}
	h := p.file.Choose.Halving
	if c.budgets, err = budgetsOf(c.seeds[0], h); err != nil || c.budgets == nil {
		return err
	}
	for _, r := range slices.Concat(c.seeds...) {
		for _, budget := range c.budgets[:len(c.budgets)-1] {
			cut := setting{h.Key, budget}
			file, err := r.file.Vary("", cut.String(), "output.report=false")
			if err != nil {
				return fault.Atf("choose.halving", "a round's budget is refused; raise least: %w", err)
			}
			file.PathsFrom = p.dir
			// The metric is in the name, since a trial measures no other, and -resume lets it change.
			name := runName(c.variant, append(slices.Clone(r.settings), cut, setting{"trial", plainName(p.decider)}))
			r.trials = append(r.trials, &run{name: name, cell: c, tuned: r.tuned, round: len(r.trials), trialOf: p.decider, file: file, status: statusPending})
		}
		r.round = len(r.trials)
	}
	return nil
}

// budgetsOf returns the budget of each round, or nil if there is only one. The last is the config's own.
func budgetsOf(candidates []*run, h *config.Halving) ([]string, error) {
	full := config.Number{Ignored: true}
	for i := 0; full.Ignored && i < len(candidates); i++ {
		var ok bool
		if full, ok = candidates[i].file.NumberAt(h.Key); !ok {
			return nil, fault.Atf("choose.halving.key", "%s is no key that takes a number; name one such as train.epochs", h.Key)
		}
	}
	if full.Ignored {
		return nil, nil
	}
	if full.Value <= 0 {
		return nil, fault.Atf("choose.halving", "halving needs the budget of its last round; set %s above 0", h.Key)
	}
	least, decimals := h.Least, -1
	if full.Whole {
		least, decimals = max(math.Ceil(least), 1), 0
	}
	var budgets []string
	for share := 1; share <= len(candidates) && full.Value/float64(share) >= least; share *= h.Factor {
		budgets = slices.Insert(budgets, 0, strconv.FormatFloat(full.Value/float64(share), 'f', decimals, 64))
	}
	if len(budgets) < 2 {
		return nil, nil
	}
	return budgets, nil
}

// places returns how many of a cell's candidates take part in a round.
func (p *plan) places(c *cell, round int) int {
	places := len(c.seeds[0])
	for range round {
		places = (places-1)/p.file.Choose.Halving.Factor + 1
	}
	return places
}

// schedules describes each different course of the rounds.
func (p *plan) schedules() (sentences []string) {
	for _, c := range p.cells {
		if c.budgets == nil {
			continue
		}
		rounds := []string{fmt.Sprintf("Halving tries %d candidates at %s=%s", p.places(c, 0), p.file.Choose.Halving.Key, c.budgets[0])}
		for i, budget := range c.budgets[1:] {
			rounds = append(rounds, fmt.Sprintf("%d at %s", p.places(c, i+1), budget))
		}
		if sentence := strings.Join(rounds, ", then ") + "."; !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// inRound returns a candidate's run in one round.
func (r *run) inRound(round int) *run {
	if round < len(r.trials) {
		return r.trials[round]
	}
	return r
}

// budget returns that of the run's round, or "" without halving.
func (r *run) budget() string {
	if r.cell.budgets == nil {
		return ""
	}
	return r.cell.budgets[r.round]
}

func (r *run) over() bool { return r.status == runner.Done || r.status == runner.Failed }

// entrants returns the runs that the results so far call for, among those of one seed's candidates.
// If all who went on to a round fail there, as may happen in longer training, the next best take their places.
func (p *plan) entrants(candidates []*run) (runs []*run) {
	c, ranked := candidates[0].cell, candidates
	for round := 0; round < c.rounds() && len(ranked) > 0; round++ {
		var scored []*run
		for group := range slices.Chunk(ranked, p.places(c, round)) {
			over := true
			for _, candidate := range group {
				r := candidate.inRound(round)
				runs, over = append(runs, r), over && r.over()
				if !math.IsNaN(p.merit(r)) {
					scored = append(scored, candidate)
				}
			}
			if !over {
				return runs
			}
			if scored != nil {
				break
			}
		}
		slices.SortStableFunc(scored, func(a, b *run) int { return cmp.Compare(p.merit(b.inRound(round)), p.merit(a.inRound(round))) })
		ranked = scored
	}
	return runs
}
