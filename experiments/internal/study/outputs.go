package study

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

const (
	runsTable     = "runs.csv"
	significance  = 0.05
	metricsAcross = 5 // in one block of the terminal's table
	verdictMark   = "†"
)

// write stores every table, and then the report.
func (s *study) write(sum *summary, status string) error {
	plain, long := s.longTable(sum, asWritten), s.longTable(sum, sum.Wording)
	short, runs := s.shortTable(sum, sum.headline), s.runTable(sum)
	err := errors.Join(
		store.WriteTable(s.folder.Path("summary.csv"), plain.header, plain.rows),
		store.WriteBytes(s.folder.Path("summary.md"), long.markdown()),
		store.WriteBytes(s.folder.Path("summary.tex"), long.latex()),
		store.WriteBytes(s.folder.Path("table.md"), short.markdown()),
		store.WriteBytes(s.folder.Path("table.tex"), short.latex()),
		store.WriteTable(s.folder.Path(runsTable), runs.header, runs.rows),
	)
	if err == nil && len(sum.structure) > 0 {
		err = store.WriteTable(s.folder.Path("stability.csv"), s.header(asWritten, "views", "mean", "sd", "n"), sum.structure)
	}
	if err != nil {
		return err
	}
	if err := s.writeReport(sum, status); err != nil {
		s.log.Warn("the report is incomplete: " + err.Error())
	}
	return nil
}

// legend explains the short table.
func (s *study) legend(sum *summary) string {
	legend := "Mean ± " + sum.Meaning() + " over n seeds."
	if s.baseline != "" {
		legend += fmt.Sprintf(" * differs from %s at p < %g, by a paired t-test.", sum.Called(s.baseline), significance)
	}
	if slices.ContainsFunc(s.cells, func(c *cell) bool { return sum.judged(c) > 0 }) {
		legend += " " + verdictMark + " includes a run with a verdict against its model."
	}
	return legend
}

// longTable has a row for each metric of each cell.
func (s *study) longTable(sum *summary, w report.Wording) table {
	t := table{header: s.header(w, "metric", "mean", "sd", "n", "low", "high", "baseline", "difference", "p"), labels: len(s.header(w, "metric"))}
	for _, r := range sum.rows {
		baseline := ""
		if r.paired.n > 0 {
			baseline = w.Called(s.baseline)
		}
		t.rows = append(t.rows, r.cell.labelled(w, w.Called(r.metric), r.mean, r.sd, r.n, r.low, r.high, baseline, r.paired.mean, r.paired.p))
	}
	return t
}

// shortTable has a row for each cell, and a column for each of the metrics.
func (s *study) shortTable(sum *summary, metrics []string) table {
	t := table{header: s.header(sum.Wording, "n"), labels: 1 + len(s.keys), legend: s.legend(sum)}
	for _, metric := range metrics {
		t.header = append(t.header, sum.Called(metric))
	}
	rows := map[*cell][]row{}
	for _, r := range sum.rows {
		rows[r.cell] = append(rows[r.cell], r)
	}
	for _, c := range s.cells {
		values, n := slices.Repeat([]any{math.NaN()}, len(metrics)), 0
		for _, r := range rows[c] {
			if i := slices.Index(metrics, r.metric); i >= 0 {
				values[i], n = sum.spreadOf(r), max(n, r.n)
			}
		}
		var seeds any = n
		if sum.judged(c) > 0 {
			seeds = fmt.Sprint(n, " ", verdictMark)
		}
		t.rows = append(t.rows, append(c.labelled(sum.Wording, seeds), values...))
	}
	return t
}

// inOrder lists the runs that were called for, in an order that does not depend on when they were.
func (s *study) inOrder() (runs []*run) {
	for _, c := range s.cells {
		runs = append(runs, slices.DeleteFunc(c.possibleRuns(), func(r *run) bool { return !r.entered })...)
	}
	return runs
}

// runTable has a row for each run.
func (s *study) runTable(sum *summary) table {
	metrics := finishedMetrics(s.entered)
	header, halved := []string{"seed", "tuned", "counted", "run", "status", "error", "verdicts", "seconds"}, s.schedules() != nil
	if halved {
		header = append(header, "budget")
	}
	t := table{header: s.header(asWritten, append(header, metrics...)...)}
	for _, r := range s.inOrder() {
		seconds, verdicts := math.NaN(), ""
		if r.result != nil {
			seconds, verdicts = r.result.Seconds["total"], strings.Join(r.result.Verdicts, " ")
		}
		row := r.cell.labelled(asWritten, r.file.Seed, r.tunedText(), slices.Contains(sum.chosen[r.cell], r), r.name, r.status, r.reason, verdicts, seconds)
		if halved {
			row = append(row, r.budget())
		}
		for _, metric := range metrics {
			row = append(row, r.metric(metric))
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func (s *study) writeReport(sum *summary, status string) error {
	text, err := s.file.StudyText(s.dir)
	if err != nil {
		return err
	}
	page := &report.Study{
		Name: filepath.Base(s.file.Path), Status: status, Config: string(text), Wording: sum.Wording, Runs: s.reportedRuns(sum),
		Facts: []report.Fact{{Name: "version", Value: version.String()}},
		Keys:  s.keys, Baseline: s.baseline, Metrics: s.deciderFirst(s.byImportance(sum.headline), sum),
		Decider: s.shownDecider(sum), Minimised: s.minimise, Candidates: s.candidates(sum),
		Summary: sum.notes, Warnings: slices.Concat(s.warnings, sum.warnings),
	}
	for _, r := range sum.rows {
		result := r.result()
		result.Judged = sum.judged(r.cell)
		page.Results = append(page.Results, result)
	}
	if s.schedules() != nil {
		page.Budget = s.file.Choose.Halving.Key
	}
	return report.WriteStudy(s.folder.Dir, page)
}

func (s *study) reportedRuns(sum *summary) (runs []report.StudyRun) {
	for _, r := range s.inOrder() {
		run := report.StudyRun{
			Name: r.name, Variant: r.cell.variant, Dir: runsFolder + "/" + r.name, Status: r.status, Reason: r.reason,
			Aside: sum.aside(r), Counted: slices.Contains(sum.chosen[r.cell], r), Warnings: r.warnings,
		}
		if r.result != nil {
			run.Verdicts = r.result.Verdicts
		}
		runs = append(runs, run)
	}
	return runs
}

// byImportance orders metrics for the report: as summary.metrics or else the evaluators are listed.
func (s *study) byImportance(metrics []string) []string {
	if len(s.columns) > 0 {
		return metrics
	}
	var headings []string
	for _, c := range s.cells {
		for _, spec := range c.seeds[0][0].file.Evaluate {
			headings = append(headings, spec.Heading())
		}
	}
	rank := func(metric string) int {
		head, _, _ := strings.Cut(strings.TrimPrefix(metric, eval.ValidationPrefix), ".")
		return slices.Index(headings, head)
	}
	return slices.SortedStableFunc(slices.Values(metrics), func(a, b string) int { return rank(a) - rank(b) })
}

// candidates describes every choice of the tuned values by its scores on the validation rows. Its score on
// the test rows is left out, so as not to invite a second choice by those.
func (s *study) candidates(sum *summary) (all []report.Candidate) {
	for _, c := range s.cells {
		if !c.tuned() {
			continue
		}
		for i, first := range c.seeds[0] {
			candidate := report.Candidate{Chosen: timesChosen(c, i, sum.chosen[c])}
			for _, tuned := range first.tuned {
				candidate.Settings = append(candidate.Settings, report.Fact{Name: tuned.key, Value: tuned.value})
			}
			for round := range c.rounds() {
				candidate.Rounds = append(candidate.Rounds, s.roundOf(c, i, round))
			}
			all = append(all, candidate)
		}
	}
	return all
}

// roundOf describes one round of one of a cell's candidates, over the seeds.
func (s *study) roundOf(c *cell, candidate, round int) (out report.Round) {
	var scores []float64
	for _, candidates := range c.seeds {
		r := candidates[candidate].inRound(round)
		if out.Budget = r.budget(); r.entered {
			scores = append(scores, s.score(r))
			if r.over() && math.IsNaN(s.score(r)) {
				out.Failed++
			}
		}
	}
	out.Entered, out.Result = len(scores), row{c, eval.ValidationPrefix + plainName(s.decider), estimateOf(scores), estimateOf(nil)}.result()
	return out
}

func (r row) result() report.Result {
	return report.Result{
		Variant: r.cell.variant, Point: r.cell.label(asWritten)[1:], Metric: r.metric,
		N: r.n, Mean: r.mean, SD: r.sd, Low: r.low, High: r.high, Difference: r.paired.mean, P: r.paired.p,
	}
}

// print writes any verdicts, and then the short table, for a terminal.
func (s *study) print(out io.Writer, sum *summary) {
	if warned := slices.DeleteFunc(slices.Clone(s.entered), func(r *run) bool { return len(r.warnings) == 0 || sum.aside(r) }); len(warned) > 0 {
		s.log.Warn(fmt.Sprintf("%d of the runs gave warnings; each kind is shown once above, and the report lists them all", len(warned)))
	}
	for _, verdict := range sum.Verdicts(s.reportedRuns(sum)) {
		fmt.Fprintf(out, "verdict on %s\n\n", console.Printable(verdict))
	}
	if len(sum.rows) == 0 {
		return
	}
	for metrics := range slices.Chunk(sum.headline, metricsAcross) {
		aligned := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
		fmt.Fprintln(aligned, console.Printable(strings.Join(s.shortTable(sum, metrics).lines(terminal, "", "\t", ""), "")))
		aligned.Flush()
	}
	lines := append([]string{s.legend(sum)}, sum.notes...)
	lines = append(lines, "summary: "+s.folder.Path("summary.csv"), "report: "+s.folder.Path("report.html"))
	fmt.Fprintln(out, console.Printable(strings.Join(lines, "\n")))
}
