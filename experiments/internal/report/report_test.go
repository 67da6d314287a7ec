package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
)

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	contents, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func readCSV(t *testing.T, path ...string) [][]string {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(read(t, path...))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// TestEveryKindOfReport keeps its reports in $HARMONIUM_KEEP_REPORTS, if that is set, for a person to look at.
func TestEveryKindOfReport(t *testing.T) {
	root, pages := os.Getenv("HARMONIUM_KEEP_REPORTS"), map[string]string{}
	if root == "" {
		root = t.TempDir()
	}
	for name, write := range samples() {
		dir := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(dir, 0o777), write(dir)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if pages[name] = string(read(t, dir, "report.html")); len(pages[name]) > 3<<20 {
			t.Errorf("%s: the page has %d bytes", name, len(pages[name]))
		}
		figures, _ := filepath.Glob(filepath.Join(dir, "figures", "*.svg"))
		for _, path := range figures {
			checkFigure(t, strings.TrimSuffix(path, ".svg"))
		}
	}
	for _, name := range strings.Fields(`structure.svg subsets.svg switches.svg variance.svg latents.svg features.svg labels.svg
		confusion-arabic.svg curve-cost.svg curve-error.svg filters.png filters.csv samples-arabic.png`) {
		if read(t, root, "ordinary", "figures", name); !strings.Contains(pages["ordinary"], `href="figures/`+name) {
			t.Errorf("the page has no link to %s", name)
		}
	}
	for name, text := range map[string]string{
		"ordinary": "Finished, with no warnings", "named": "Finished, with 6 warnings", "diverged": "training diverged at step 41",
		"interrupted": "-resume", "sweep": "knn.10 is highest for sa-mvh hidden=300 (0.870 ± 0.010)", "troubled study": "(and 1 other likewise) warned: 3 units are dead",
	} {
		if !strings.Contains(pages[name], text) {
			t.Errorf("%s does not say %q", name, text)
		}
	}
	t.Run("in a browser", func(t *testing.T) { checkInBrowser(t, pages) })
}

func checkFigure(t *testing.T, base string) {
	t.Helper()
	svg, pdf := read(t, base+".svg"), read(t, base+".pdf")
	if !bytes.HasPrefix(pdf, []byte("%PDF")) || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		t.Errorf("%s is no PDF, or is drawn at places that are not finite", base)
	}
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if tag, ok := token.(xml.StartElement); err != nil || ok && !slices.Contains([]string{"svg", "g", "path", "text"}, tag.Name.Local) {
			t.Fatalf("%s.svg holds %v: %v", base, token, err)
		}
	}
	records := readCSV(t, base+".csv")
	if len(records) < 2 || slices.ContainsFunc(slices.Concat(records...), func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
		t.Errorf("%s.csv is empty, or holds a formula", base)
	}
}

func TestUnitsAreGroupedAndDrawnOnOneScale(t *testing.T) {
	on, strong, off := models.Link{Norm: 1, Variance: 0.1, Connected: true}, models.Link{Norm: 5, Variance: 0.5, Connected: true}, models.Link{}
	found := &models.Findings{
		Structure: &models.Structure{Views: []string{"a", "b"}, Links: [][]models.Link{{off, on}, {on, on}, {off, off}, {on, strong}}},
		Filters: []models.Filters{
			{View: "a", Shape: []int{1, 2}, Weights: dense.Of(4, 2, []float64{0, 0, 1, 1, 0, 0, -2, 0})},
			{View: "b", Shape: []int{1, 1}, Weights: dense.Of(4, 1, []float64{1, 1, 0, 4})},
		},
	}
	dir := t.TempDir()
	if err := WriteRun(dir, &Run{Findings: found}); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"filters.csv": "group,row,column,unit\nshared,0,0,3\nshared,0,1,1\nonly b,0,0,0\n",
		"subsets.csv": "views,units\na + b,2\nb only,1\nnone (dead),1\n",
	} {
		if got := string(read(t, dir, "figures", name)); got != want {
			t.Errorf("%s is\n%s", name, got)
		}
	}
	if _, err := png.Decode(bytes.NewReader(read(t, dir, "figures", "filters.png"))); err != nil {
		t.Error(err)
	}
	p := pictures(found.Filters)
	sheet := p.sheet([]int{3}, p.tiling(sheetWidth))
	for x, want := range map[int]uint8{10: steps/2 + 1, 40: steps, 70: 2 * steps} {
		if level := sheet.(*image.Paletted).ColorIndexAt(x, 5); level != want {
			t.Errorf("pixel %d is %d, want %d", x, level, want)
		}
	}
}

func TestExplainedSharesOfOrthogonalColumns(t *testing.T) {
	view := dense.Of(4, 2, []float64{8, 1, 8, -1, 2, 1, 2, -1}) // with variances 9 and 1
	r := &Run{
		Train:    dense.Of(4, 3, []float64{1, 7, 5, 1, 0, 5, 0, 7, 5, 0, 0, 5}),
		Findings: &models.Findings{},
		Data:     &splits.Set{Train: &splits.Split{Views: []splits.Block{{Matrix: view}}}},
	}
	for unit, row := range explainedShares(r, []int{0, 1, 2, 3}) {
		if want := []float64{0.9, 0.1, 0}[unit]; !(math.Abs(number(row, 1)-want) < 0.005) { // The decoder has a slight ridge.
			t.Errorf("unit %d explains %v, want %g", unit, row[1], want)
		}
	}
}

func TestStudyLinksOnlyToReportsThatExist(t *testing.T) {
	dir, name := t.TempDir(), "a b#c%"
	run := filepath.Join(dir, "runs", name)
	if err := errors.Join(os.MkdirAll(run, 0o777), WriteRun(run, &Run{})); err != nil {
		t.Fatal(err)
	}
	if err := WriteStudy(dir, &Study{Runs: []StudyRun{{Dir: filepath.Join("runs", name)}, {Dir: "runs/absent"}}}); err != nil {
		t.Fatal(err)
	}
	if page := string(read(t, dir, "report.html")); !strings.Contains(page, `href="./runs/a%20b%23c%25/report.html"`) || strings.Contains(page, "absent") {
		t.Error(page)
	}
}

func TestThePageSurvivesFiguresThatCannotBeWritten(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "figures"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := samples()["smallest"](dir); err == nil || !bytes.Contains(read(t, dir, "report.html"), []byte("<img")) {
		t.Errorf("the error is %v, or the page has no figure", err)
	}
}

func BenchmarkWriteRun(b *testing.B) {
	all := samples()
	for _, name := range []string{"ordinary", "large"} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			for b.Loop() {
				if err := all[name](dir); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestLikeVerdictsAreToldOnceWithTheirRuns(t *testing.T) {
	var runs []StudyRun
	for i, name := range numbered("r", 10) { // of which three are the variant a's, and seven b's
		runs = append(runs, StudyRun{Name: name, Variant: string("ab"[min(i/3, 1)]), Counted: true, Verdicts: []string{fmt.Sprint(i, " are stuck.")}})
	}
	runs[1].Verdicts, runs[5].Verdicts = append(runs[1].Verdicts, "Overfitted."), []string{"Overfitted."}
	runs[9].Counted = false
	want := []string{"all 3 runs of A, 5 of the 6 runs of b (see runs.csv): 0 are stuck. The figures are those of r0.", "r1, r5: Overfitted."}
	if got := (Wording{Names: map[string]string{"a": "A"}}).Verdicts(runs); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhiskersFollowTheSpread(t *testing.T) {
	drawn := func(values []string, spread string, interval float64) string {
		s := sampleStudy([]string{"a", "b"}, values)
		for i, r := range s.Results {
			s.Results[i].Low, s.Results[i].High = r.Mean-interval, r.Mean+interval
		}
		s.Spread = spread
		svg, _, _ := s.drawMetric("knn.10").chart.Render()
		return string(svg)
	}
	for _, values := range [][]string{{"1"}, {"1", "2", "3"}} {
		if drawn(values, "sd", 0.01) != drawn(values, "sd", 0.05) || drawn(values, "interval", 0.01) == drawn(values, "interval", 0.05) {
			t.Errorf("along %v, the whiskers do not follow the spread", values)
		}
	}
}

func TestFlagsAreNotCharted(t *testing.T) {
	all := []string{"loglik.exact", "loglik.log_partition", "loglik.test", "loglik.test.low", "loglik.test.se", "loglik.test.independent", "structure.exact"}
	var results []Result
	for _, metric := range all {
		results = append(results, Result{Metric: metric})
	}
	for _, named := range [][]string{nil, all} {
		if got := (&Study{Results: results, Metrics: named}).headlines(); strings.Join(got, " ") != "loglik.test structure.exact" {
			t.Errorf("of %q, the report draws %q", named, got)
		}
	}
}
