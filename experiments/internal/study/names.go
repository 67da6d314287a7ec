package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/internal/fault"
)

// settleWording finds what each entry of summary.names stands for. A slip is only a warning, since -resume mends it without a run.
func (s *study) settleWording(sum *summary) {
	if s.file.Summary == nil {
		return
	}
	sum.Wording = report.Wording{Names: map[string]string{}, Spread: s.file.Summary.Spread}
	varied, metrics := s.varied(), append(finishedMetrics(s.entered), stabilityMetric)
	for _, name := range s.file.Summary.Names {
		of := name.Of
		if !slices.Contains(varied, of) {
			of = fullName(of, metrics)
		}
		sum.Names[of] = name.As
		if strings.HasPrefix(of, eval.ValidationPrefix) { // The tables of tuning call it by its plain name.
			sum.Names[plainName(of)] = name.As
		}
		if known := slices.Concat(varied, metrics); len(sum.rows) > 0 && !slices.Contains(known, of) {
			remedy := "mend it"
			if near := fault.Nearest(of, known); near != "" {
				remedy = "if you meant " + near + ", write that"
			}
			sum.warnings = append(sum.warnings, fmt.Sprintf("summary.names has %s, which is no variant, metric, varied key or swept key=value; %s, and -resume will keep the runs", of, remedy))
		}
	}
}

// varied lists the variants and their heading, the keys that are swept or tuned, and each swept key=value.
func (p *plan) varied() (all []string) {
	all = asWritten.Heading(nil)
	for _, c := range p.cells {
		all = append(all, c.variant)
		for _, s := range c.point {
			all = append(all, s.key, s.key+"="+s.shown())
		}
		for _, s := range c.seeds[0][0].tuned {
			all = append(all, s.key)
		}
		if c.budgets != nil {
			all = append(all, p.file.Choose.Halving.Key)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// header returns the headings of a table whose rows start as label's do.
func (p *plan) header(w report.Wording, rest ...string) []string {
	return append(w.Heading(p.keys), rest...)
}

// asWritten is the wording of CSV files.
var asWritten report.Wording

// label returns the cell's variant and swept values.
func (c *cell) label(w report.Wording) []string {
	label := []string{w.Called(c.variant)}
	for _, s := range c.point {
		label = append(label, w.Value(s.key, s.shown()))
	}
	return label
}

// labelled returns a row of a table: the cell's label, and then the rest.
func (c *cell) labelled(w report.Wording, rest ...any) []any {
	return append(anys(c.label(w)), rest...)
}
