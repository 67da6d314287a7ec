package report

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/models"
)

// monitored adds to a run a validation curve that peaks at the best epoch, and that only each seventh epoch measured.
func monitored(r *Run, best int) *Run {
	r.History.Columns = append(r.History.Columns, "validation.loglik")
	for i, row := range r.History.Rows {
		score := nan
		if distance := i + 1 - best; distance%7 == 0 {
			score = -10 - float64(distance*distance)
		}
		r.History.Rows[i] = append(row, score)
	}
	r.Findings.Metrics[bestEpochMetric] = float64(best)
	return r
}

// written returns the folder and the page of a run's report.
func written(t *testing.T, r *Run) (dir, page string) {
	t.Helper()
	dir = t.TempDir()
	if err := WriteRun(dir, r); err != nil {
		t.Fatal(err)
	}
	return dir, string(read(t, dir, "report.html"))
}

func bareRun(epochs int, columns ...string) *Run {
	r := &Run{Status: "done", Findings: &models.Findings{Metrics: map[string]float64{}}, History: &models.History{Columns: columns}}
	for range epochs {
		r.History.Rows = append(r.History.Rows, slices.Repeat([]float64{1}, len(columns)))
	}
	return r
}

func TestTheValidationCurveLeadsAndKeepsItsBestEpoch(t *testing.T) {
	const epochs, best = 10000, 4321
	dir, page := written(t, monitored(bareRun(epochs, numbered("c", mostCharts+1)...), best))
	if first, _, _ := strings.Cut(page, "</section>"); !strings.Contains(first, "figures/curve-loglik.svg") {
		t.Error("the validation curve is not on the first screen")
	}
	rows := readCSV(t, dir, "figures", "curve-loglik.csv")
	if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == strconv.Itoa(best) && row[1] == "-10" }) || len(rows) > 3*mostEpochs {
		t.Errorf("the curve has %d points, or lacks the best", len(rows))
	}
	svg := string(read(t, dir, "figures", "curve-loglik.svg"))
	if !strings.Contains(svg, "best epoch: 4321") {
		t.Error("the best epoch is not marked")
	}
	// A line that was broken at each epoch with no score would be drawn as hundreds of dots.
	if pieces := strings.Count(svg, "M"); pieces > 50 {
		t.Errorf("the chart has %d pieces", pieces)
	}
}

func TestAMetricOfBothKindsOfRowSharesAChart(t *testing.T) {
	dir, _ := written(t, monitored(bareRun(30, "loglik"), 8))
	if header := readCSV(t, dir, "figures", "curve-loglik.csv")[0]; !slices.Equal(header, []string{"epoch", "loglik", "validation.loglik"}) {
		t.Errorf("the chart has %q", header)
	}
	if svg := string(read(t, dir, "figures", "curve-loglik.svg")); !strings.Contains(svg, ">training<") || !strings.Contains(svg, ">validation<") {
		t.Error("the legend does not tell the rows apart")
	}
}

func TestACurveThatWasNeverMeasuredIsLeftOut(t *testing.T) {
	r := bareRun(3, "cost", "validation.loglik")
	for _, row := range r.History.Rows {
		row[1] = nan
	}
	if _, page := written(t, r); strings.Contains(page, "curve-loglik") || !strings.Contains(page, "curve-cost") {
		t.Error("the page has an empty chart, or lacks the other")
	}
}

func TestVerdictsComeFirstAndAreNeverFolded(t *testing.T) {
	r := bareRun(1, "cost")
	r.Findings.Verdicts, r.Findings.Warnings, r.Findings.Summary = numbered("verdict ", 9), []string{"a warning"}, []string{"a summary"}
	_, page := written(t, r)
	_, rest, _ := strings.Cut(page, "<body>")
	if strings.Index(rest, "<details") < strings.Index(rest, "verdict 8") && strings.Contains(rest, "<details") {
		t.Error("a verdict is folded away")
	}
	for _, text := range []string{"verdict bad", "of no use", "verdict 0", "verdict 8", "a warning", "a summary"} {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing, or out of order", text)
		}
	}
}
