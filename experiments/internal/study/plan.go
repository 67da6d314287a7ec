package study

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
)

const (
	seedKey     = "seed"
	onlyVariant = "base" // the variant of a study that names none
)

// setting is one value of one key.
type setting struct{ key, value string }

func (s setting) String() string { return s.key + "=" + s.value }

// shown returns the value without the quotes that YAML needed.
func (s setting) shown() string {
	if text, err := strconv.Unquote(s.value); err == nil {
		return text
	}
	return s.value
}

// cell is one variant at one point of the sweep: a row of the table, averaged over seeds.
type cell struct {
	variant string
	point   []setting // without the seed
	seeds   [][]*run  // for each seed, a run for each choice of the tuned keys
	budgets []string  // of each round of halving; nil if there is none

	// searched is whether its candidates are drawn or halved. Some are then expected to be bad, so the failure of
	// one is not the study's, and only the winners' warnings are passed on.
	searched bool
}

func (c *cell) tuned() bool { return len(c.seeds[0][0].tuned) > 0 }
func (c *cell) rounds() int { return max(len(c.budgets), 1) }

// possibleRuns lists every run of the cell that halving could call for.
func (c *cell) possibleRuns() (runs []*run) {
	for _, r := range slices.Concat(c.seeds...) {
		runs = append(append(runs, r.trials...), r)
	}
	return runs
}

// run is one experiment of a study.
type run struct {
	name     string // of its folder
	cell     *cell
	settings []setting // all that the study varies
	tuned    []setting
	file     *config.File

	round   int    // of halving, from 0
	trialOf string // the one metric that it measures, if it only ranks a candidate for the next round
	trials  []*run // the same candidate's runs in the earlier rounds

	entered  bool           // whether the study has called for it
	afresh   bool           // whether its folder must first be set aside
	result   *runner.Result // nil until it is done
	status   string
	reason   string // why it failed
	warnings []string
	input    bool // whether its input was to blame
	gaveUp   bool // whether it failed with an error of its own, rather than being stopped or killed
}

// plan is a study, laid out and checked.
type plan struct {
	file     *config.File
	dir      string   // where relative paths start
	keys     []string // those swept, other than the seed
	baseline string   // "" if there is nothing to compare
	cells    []*cell
	runs     []*run    // without the trials
	drawn    bool      // whether any candidates are drawn at random
	decider  string    // the full name of choose.by, without eval.ValidationPrefix
	minimise bool      // whether less of it is better
	columns  []string  // the full names of summary.metrics
	foreseen foresight // of all the runs, if the summary names metrics
	warnings []string
}

// newPlan builds and validates the config of every run.
func newPlan(file *config.File) (*plan, error) {
	p := &plan{file: file}
	var err error
	if p.dir, err = filepath.Abs(file.Dir()); err != nil {
		return nil, err
	}
	variants := file.Variants
	if len(variants) == 0 {
		variants = []config.Variant{{Name: onlyVariant}}
	}
	if err := p.check(variants); err != nil {
		return nil, file.Locate(err)
	}
	var seeds, others []config.Axis
	for _, axis := range file.Sweep {
		if axis.Key == seedKey {
			seeds = append(seeds, axis)
		} else {
			others, p.keys = append(others, axis), append(p.keys, axis.Key)
		}
	}
	for i, variant := range variants {
		for _, point := range cross(others) {
			if err := p.addCell(i, variant, point, cross(seeds)); err != nil {
				return nil, err
			}
		}
	}
	if file.Choose != nil && file.Choose.Halving != nil && p.schedules() == nil {
		p.warnf("choose.halving has no effect: it needs at least %d candidates, and a model that uses %s, with enough of that to divide",
			file.Choose.Halving.Factor, file.Choose.Halving.Key)
	}
	if err := p.foreseeColumns(); err != nil {
		return nil, file.Locate(err)
	}
	p.warnOfLostOverrides(variants)
	p.warnOfIgnoredKeys(variants)
	return p, nil
}

// addCell lays out the runs of one variant at one point of the sweep.
func (p *plan) addCell(index int, variant config.Variant, point []setting, seeds [][]setting) error {
	choices, err := p.candidatesOf(index, variant, point)
	if err != nil {
		return p.file.Locate(err)
	}
	c := &cell{variant: variant.Name, point: point, searched: len(choices[0]) > 0 && p.searches()}
	for _, seed := range seeds {
		var candidates []*run
		for _, tuned := range choices {
			r := &run{cell: c, settings: slices.Concat(point, tuned, seed), tuned: tuned, status: statusPending}
			if err := p.configure(r, index, variant); err != nil {
				return err
			}
			candidates = append(candidates, r)
		}
		if c.searched {
			candidates = distinct(candidates)
		}
		c.seeds, p.runs = append(c.seeds, candidates), append(p.runs, candidates...)
	}
	p.cells = append(p.cells, c)
	return p.file.Locate(p.planRounds(c))
}

// distinct drops each run whose config repeats an earlier one's, as when a variant's model ignores a tuned key.
func distinct(runs []*run) []*run {
	seen := map[string]bool{}
	return slices.DeleteFunc(runs, func(r *run) bool {
		text := string(config.Marshal(r.file.Config))
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

// searches reports whether a study that tunes does so by draws or by halving, rather than by a plain grid.
func (p *plan) searches() bool {
	return p.drawn || p.file.Choose.Draws > 0 || p.file.Choose.Halving != nil
}

// check refuses a study whose own keys do not fit together, and settles its baseline.
func (p *plan) check(variants []config.Variant) error {
	var names []string
	total, tuned := 0.0, false
	for i, variant := range variants {
		if slices.Contains(names, variant.Name) {
			return fault.Atf(fmt.Sprintf("variants.%d.name", i), "two variants are named %q; rename one", variant.Name)
		}
		names = append(names, variant.Name)
		size, err := p.checkAxes(i, variant)
		if err != nil {
			return err
		}
		total, tuned = total+size, tuned || len(p.file.Tune)+len(variant.Tune) > 0
	}
	switch {
	case total > config.MostRuns:
		return fault.Atf("sweep", "the study has %.0f runs, and the most is %d; sweep or draw fewer values", total, config.MostRuns)
	case tuned && p.file.Choose == nil:
		return fault.Atf("tune", "say which metric decides between the values, as in choose: {by: knn.10}")
	case !tuned && p.file.Choose != nil:
		return fault.Atf("choose", "there is nothing to choose between; list the keys and their values under tune")
	}
	if len(names) > 1 {
		p.baseline = names[0]
	}
	if s := p.file.Summary; s != nil && s.Baseline != "" {
		if p.baseline = s.Baseline; !slices.Contains(names, s.Baseline) {
			return fault.Atf("summary.baseline", "there is no variant %q; choose one of %s", s.Baseline, strings.Join(names, ", "))
		}
	}
	return nil
}

var validationSource = regexp.MustCompile(`^data\.(views\.[^.]+|labels)\.validation(\.|$)`)

// checkAxes returns the number of one variant's runs.
func (p *plan) checkAxes(index int, variant config.Variant) (size float64, err error) {
	const fixesTheRows = "%s decides which rows are test rows, so it cannot be %s"
	splits := func(key string) bool { return key == seedKey || strings.HasPrefix(key, "data.split") }
	var budget string
	if choose := p.file.Choose; choose != nil && choose.Halving != nil {
		if budget = choose.Halving.Key; splits(budget) {
			return 0, fault.Atf("choose.halving.key", fixesTheRows, budget, "the budget; name a key such as train.epochs")
		}
	}
	var keys []string
	for i, axis := range p.axesOf(index, variant) {
		switch tuned := i >= len(p.file.Sweep); {
		case slices.Contains(keys, axis.Key):
			return 0, fault.Atf(axis.place+".key", "%s is varied twice; keep one list of its values", axis.Key)
		case tuned && splits(axis.Key):
			return 0, fault.Atf(axis.place+".key", fixesTheRows, axis.Key, "tuned; move it to sweep")
		case tuned && validationSource.MatchString(axis.Key):
			return 0, fault.Atf(axis.place+".key", "%s decides which rows the candidates are compared on, so it cannot be tuned; move it to sweep", axis.Key)
		case tuned && axis.Key == budget:
			return 0, fault.Atf(axis.place+".key", "%s is the budget of choose.halving, so it cannot be tuned too; set it to the most that a run may have", budget)
		case !tuned && axis.Drawn():
			return 0, fault.Atf(axis.place, "a sweep reports each of its values, and draws none; list the values, or move the entry to tune")
		}
		keys = append(keys, axis.Key)
	}
	tuned := slices.Concat(p.file.Tune, variant.Tune)
	n := draws(tuned, p.file.Choose)
	p.drawn = p.drawn || n > 0
	return gridSize(p.file.Sweep) * cmp.Or(float64(n), gridSize(tuned)), nil
}

// overrides returns what makes the study's config into that of a run.
func overrides(variant config.Variant, settings []setting) []string {
	sets := slices.Clone(variant.Set)
	for _, s := range settings {
		sets = append(sets, s.String())
	}
	return sets
}

// configure gives a run its name and its config.
func (p *plan) configure(r *run, index int, variant config.Variant) (err error) {
	if r.file, err = p.file.Vary("", overrides(variant, r.settings)...); err == nil {
		err = r.file.Locate(p.checkRun(r))
	}
	switch {
	case err != nil && len(p.file.Variants) > 0:
		return p.file.Locate(fault.Atf(fmt.Sprint("variants.", index), "in the variant %s: %w", variant.Name, err))
	case err != nil && p.file.Gives("sweep"):
		return p.file.Locate(fault.Atf("sweep", "%w", err))
	case err != nil && p.file.Gives("tune"):
		return p.file.Locate(fault.Atf("tune", "%w", err))
	case err != nil:
		return err
	}
	r.name, r.file.PathsFrom = runName(variant.Name, r.settings), p.dir
	if len(r.tuned) == 0 {
		return nil
	}
	return p.file.Locate(p.foreseeDecider(r))
}

func (p *plan) checkRun(r *run) error {
	if r.file.IsStudy() {
		return fault.Inputf("a run cannot be given a study's own keys; set those at the top of the config")
	}
	if err := eval.CheckNames(r.file.Evaluate); err != nil || len(r.tuned) == 0 {
		return fault.At("evaluate", err)
	}
	if !r.file.Data.HasValidation() {
		return fault.Atf("data.split", "tuning needs validation rows; set data.split.validation, such as 0.2, or give the views a validation source")
	}
	return nil
}

// cross returns every combination of the axes' values, the last axis changing fastest.
func cross(axes []config.Axis) [][]setting {
	points := [][]setting{nil}
	for _, axis := range axes {
		var longer [][]setting
		for _, point := range points {
			for _, value := range axis.Texts() {
				longer = append(longer, append(slices.Clone(point), setting{axis.Key, value}))
			}
		}
		points = longer
	}
	return points
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9.+-]+`)

// runName returns a folder's name such as dwh_hidden=10_seed=1. It depends on that run alone, so that a
// sweep can grow. If anything had to be left out, a hash keeps it unique.
func runName(variant string, settings []setting) string {
	const longest = 100
	lossy := false
	safe := func(text string) string {
		out := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(text), "-"), "-.")
		lossy = lossy || out != text
		return out
	}
	name := safe(variant)
	for _, s := range settings {
		key := unsafeInName.ReplaceAllString(s.key[strings.LastIndex(s.key, ".")+1:], "-")
		name += "_" + key + "=" + safe(s.value)
	}
	if !lossy && len(name) <= longest {
		return name
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q", variant, settings))
	return fmt.Sprintf("%s_%x", name[:min(len(name), longest)], hash[:4])
}

// Sample is the first run of one variant at one point of the sweep.
type Sample struct {
	Name string
	File *config.File
}

// Samples validates the config of every run of a study, and returns one for each row of its table.
// It gives the warnings that running the study would begin with.
func Samples(file *config.File, log *console.Log) ([]Sample, error) {
	p, err := newPlan(file)
	if err != nil {
		return nil, err
	}
	for _, warning := range p.warnings {
		log.Warn(warning)
	}
	var samples []Sample
	for _, c := range p.cells {
		samples = append(samples, Sample{c.seeds[0][0].name, c.seeds[0][0].file})
	}
	return samples, nil
}
