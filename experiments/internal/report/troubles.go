package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A number within a name, such as view2, is part of the name.
var numbers = regexp.MustCompile(`[-+]?\b[0-9][-+0-9.e]*`)

// Gist returns what two messages have in common if they differ only in their numbers.
func Gist(message string) string { return numbers.ReplaceAllString(message, "") }

// trouble is something that one run of a study said.
type trouble struct{ text, run string }

func (t trouble) gist() string { return Gist(t.text) }

// Verdicts says which of the runs that count got each verdict. Verdicts that differ only in their numbers are told once.
func (w Wording) Verdicts(runs []StudyRun) (lines []string) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r StudyRun) bool { return !r.Counted })
	var verdicts []trouble
	for _, run := range runs {
		for _, verdict := range run.Verdicts {
			verdicts = append(verdicts, trouble{verdict, run.Name})
		}
	}
	gists, groups := groupBy(verdicts, trouble.gist)
	for _, gist := range gists {
		names, judged := groupBy(groups[gist], func(t trouble) string { return t.run })
		first := groups[gist][0]
		line := w.whichRuns(runs, judged) + ": " + first.text
		if len(names) > 1 && first.text != gist {
			line += " The figures are those of " + first.run + "."
		}
		lines = append(lines, line)
	}
	return lines
}

// whichRuns names the runs that are keys of judged, or their variant if that has no others.
func (w Wording) whichRuns(runs []StudyRun, judged map[string][]trouble) string {
	const mostNamed = 4 // of one variant
	var parts []string
	variants, groups := groupBy(runs, func(r StudyRun) string { return r.Variant })
	for _, variant := range variants {
		var names []string
		for _, run := range groups[variant] {
			if judged[run.Name] != nil {
				names = append(names, run.Name)
			}
		}
		switch all := len(groups[variant]); {
		case len(names) == all && all > 1:
			names = []string{fmt.Sprintf("all %d runs of %s", all, w.Called(variant))}
		case len(names) > mostNamed:
			names = []string{fmt.Sprintf("%d of the %d runs of %s (see runs.csv)", len(names), all, w.Called(variant))}
		}
		parts = append(parts, names...)
	}
	return strings.Join(parts, ", ")
}

// troubles gathers the runs' errors and warnings. Those that differ only in their numbers are told once.
func (s *Study) troubles() (lines []string) {
	var errors, warnings []trouble
	for _, run := range s.Runs {
		if run.Status == "failed" {
			errors = append(errors, trouble{"failed: " + run.Reason, run.Name})
		}
		for _, warning := range run.Warnings {
			if toldFirst := run.Counted && slices.Contains(run.Verdicts, warning); !run.Aside && !toldFirst {
				warnings = append(warnings, trouble{"warned: " + warning, run.Name})
			}
		}
	}
	gists, groups := groupBy(slices.Concat(errors, warnings), trouble.gist)
	for _, gist := range gists {
		who := groups[gist][0].run
		if others := len(groups[gist]) - 1; others > 0 {
			who += " (and " + count(others, "other") + " likewise)"
		}
		lines = append(lines, who+" "+groups[gist][0].text)
	}
	return lines
}
