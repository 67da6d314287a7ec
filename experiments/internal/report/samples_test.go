package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/eval/covariates"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
)

// awkward is a name that would be markup, a spreadsheet's formula or a path if it did not stay text.
const awkward = "=1+1 <b id=x>\"&'</b>../é漢😀\x01\xff"

var nan = math.NaN()

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// sampleRun has every kind of finding, with invented numbers.
func sampleRun(views, classes []string, units, epochs int, shape []int) *Run {
	const rows = 300
	r := rand.New(rand.NewPCG(1, 1))
	normal := func(rows, cols int) *dense.Matrix {
		m := dense.New(dense.Float32, rows, cols)
		for i := range m.F32 {
			m.F32[i] = float32(r.NormFloat64())
		}
		return m
	}
	found := &models.Findings{
		Metrics: map[string]float64{"knn.10": 0.97, "knn.100": 0.95, "steps": 2360, views[0]: 1e-9},
		Summary: []string{"The first view is " + views[0] + "."}, Objective: "-sum((" + views[0] + " @ W) * h, 1)",
		Structure: &models.Structure{Views: views},
	}
	run := &Run{
		Name: views[0], Model: "sa-mvh", Status: "done", Reason: "it converged", Config: "name: " + views[0], Facts: []Fact{{"file", views[0]}},
		Seconds: map[string]float64{"train": 1.5}, Findings: found, Train: normal(rows, units),
		Data: &splits.Set{Names: views, Classes: classes, Train: &splits.Split{}}, History: &models.History{Columns: []string{"epoch", "step", "cost"}},
	}
	for i := range rows {
		run.Data.Train.Labels = append(run.Data.Train.Labels, i%len(classes))
	}
	for _, view := range views {
		f := models.Filters{View: view, Shape: shape, Weights: normal(units, 12)}
		found.Filters, run.History.Columns = append(found.Filters, f), append(run.History.Columns, "error."+view)
		run.Data.Train.Views = append(run.Data.Train.Views, splits.Block{Matrix: normal(rows, 12)})
	}
	if shape != nil {
		layers := []*dense.Matrix{normal(GalleryRows(12), 12), normal(GalleryRows(12), 12)}
		run.Galleries = []Gallery{{Name: "samples-" + views[0], Title: views[0], Note: views[0], Shape: shape, Layers: layers, Data: layers[0]}}
	}
	for range units {
		var links []models.Link
		for range views {
			gate := r.Float64()
			links = append(links, models.Link{Gate: gate, Norm: 3 * gate, Connected: gate > 0.4})
		}
		found.Structure.Links = append(found.Structure.Links, links)
	}
	for epoch := 1.0; epoch <= float64(epochs); epoch++ {
		row := []float64{epoch, 10 * epoch, 1 / epoch / epoch}
		for view := range views {
			row = append(row, float64(view)+1/epoch)
		}
		run.History.Rows = append(run.History.Rows, row)
	}
	confusion := models.Table{Kind: models.ConfusionTable, Title: views[0], Header: append([]string{"true"}, classes...)}
	for i, class := range classes {
		row := append([]any{class}, slices.Repeat([]any{0}, len(classes))...)
		row[1+r.IntN(len(classes))], row[1+i] = 7, 20+r.IntN(20)
		confusion.Rows = append(confusion.Rows, row)
	}
	latents := models.Table{Kind: models.LatentsTable, Header: []string{"factor", "unit", "row", "true", "recovered"}}
	for i := range 50 * len(views) {
		x := r.NormFloat64()
		latents.Rows = append(latents.Rows, []any{views[i/50], i / 50, i % 50, x, x + 0.3*r.NormFloat64()})
	}
	found.Tables = []models.Table{
		confusion, latents,
		{Kind: models.LabelCurveTable, Title: views[0], Rows: [][]any{{100, 0.5, 0.02, 5}, {500, 0.7, 0.01, 5}, {1000, 0.75, nan, 1}}},
		{Kind: models.PlainTable, Title: views[0], Header: []string{views[0], "x"}, Rows: [][]any{{classes[0], 0.5}}},
	}
	columns := []covariates.Column{{Covariate: splits.Covariate{Name: views[0], Categories: classes}}, {Covariate: splits.Covariate{Name: classes[0]}}}
	for i, label := range run.Data.Train.Labels[:rows/3] {
		columns[0].Values, columns[1].Values = append(columns[0].Values, float64(label%60)), append(columns[1].Values, run.Train.At(i, 0)+r.NormFloat64())
	}
	features := covariates.Features{Parts: []*dense.Matrix{run.Train}, Units: spread(units, 30), Noun: "unit"}
	run.Covariates, _ = covariates.Compare(context.Background(), features, columns, r)
	return run
}

func sampleStudy(variants, values []string) *Study {
	s := &Study{Name: variants[0], Status: "done", Keys: []string{"model.hidden"}, Baseline: variants[0]}
	for v, variant := range variants {
		for p, value := range values {
			for _, metric := range []string{"steps", "knn.10", "knn.30", variants[0]} {
				mean := 0.8 + 0.02*float64(v) + 0.01*float64(p)
				s.Results = append(s.Results, Result{variant, []string{value}, metric, 5, mean, 0.01, mean - 0.012, mean + 0.012, 0.02 * float64(v), 0.03, 0})
			}
			s.Runs = append(s.Runs, StudyRun{Name: variant + " " + value, Variant: variant, Counted: true, Dir: "runs/" + value, Status: "done"})
		}
	}
	return s
}

// samples returns a writer of each kind of report, awkward ones included.
func samples() map[string]func(dir string) error {
	run := func(r *Run) func(string) error { return func(dir string) error { return WriteRun(dir, r) } }
	study := func(s *Study) func(string) error { return func(dir string) error { return WriteStudy(dir, s) } }
	long := strings.Repeat("W", 300)

	diverged := sampleRun([]string{"a", "b"}, []string{"x", "y"}, 5, 6, []int{3, 4})
	diverged.Status, diverged.Reason = "failed", "training diverged at step 41, in "+awkward
	for i, x := range []float64{1, 1e20, nan, 1e290, 1e308, math.Inf(1)} {
		diverged.History.Rows[i][2], diverged.History.Rows[i][3] = x, -x
		diverged.Train.F32[i], dense.From(diverged.Findings.Filters[0].Weights).F32[i] = float32(x), float32(x)
		diverged.Findings.Tables[1].Rows[i][4], diverged.Findings.Structure.Links[i%5][0].Norm = x, x
	}
	named := sampleRun([]string{awkward, long}, []string{awkward, long, ""}, 9, 30, []int{2, 2, 3})
	named.Findings.Warnings = slices.Repeat([]string{awkward + long}, 6)
	useless := monitored(sampleRun([]string{"a"}, []string{"x"}, 9, 60, []int{3, 4}), 22)
	useless.Findings.Verdicts = []string{"The features are constant.", awkward + long}
	interrupted := sampleRun([]string{"a"}, []string{"x"}, 2, 40, nil)
	interrupted.Status, interrupted.Reason, interrupted.Train, interrupted.Findings = "interrupted", "", nil, nil

	troubled := sampleStudy([]string{awkward, long, "c"}, []string{awkward, "[]"})
	troubled.Status, troubled.Runs[1].Status, troubled.Runs[1].Reason = "failed", "failed", awkward
	troubled.Runs[2].Warnings, troubled.Runs[3].Warnings = []string{"3 units are dead"}, []string{"12 units are dead"}
	troubled.Runs[4].Verdicts, troubled.Runs[5].Verdicts = []string{"Overfitted by 2. " + awkward}, []string{"Overfitted by 3. " + awkward}
	troubled.Names = map[string]string{"knn.10": awkward, "model.hidden": awkward + long, "c": awkward}
	troubled.Results[1].N, troubled.Results[1].Low, troubled.Results[1].High, troubled.Results[5].Mean = 1, nan, nan, nan

	return map[string]func(string) error{
		"ordinary":       run(sampleRun([]string{"arabic", "roman"}, numbered("", 10), 40, 20, []int{3, 4})),
		"large":          run(sampleRun(numbered("view", 30), numbered("class ", 256), 1000, 5000, nil)),
		"smallest":       run(sampleRun([]string{"x"}, []string{"only"}, 1, 1, []int{12, 1})),
		"diverged":       run(diverged),
		"interrupted":    run(interrupted),
		"named":          run(named),
		"useless":        run(useless),
		"empty":          run(&Run{}),
		"sweep":          study(sampleStudy([]string{"dwh", "mvh", "sa-mvh"}, []string{"10", "30", "100", "300"})),
		"troubled study": study(troubled),
		"empty study":    study(&Study{}),
	}
}
