package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/names"
	"github.com/harmonium/harmonium/models"
)

// WriteRun writes report.html and figures into a run's folder. After an error, all that could be written is there.
func WriteRun(dir string, run *Run) error {
	r, out := *run, newFolder(dir)
	r.Findings, r.Data = cmp.Or(r.Findings, &models.Findings{}), cmp.Or(r.Data, &splits.Set{})
	p := &page{
		Title: cmp.Or(r.Name, "Run"), Subtitle: r.describe(), Reason: r.Reason,
		Facts: slices.Clone(r.Facts), Config: r.Config,
	}
	p.judge(r.Status, r.Findings.Warnings)
	p.condemn(r.Status, r.Findings.Verdicts, "Finished, but the model is of no use as it is")
	if r.Status == "done" && r.Reason != "" {
		p.Reason = "Training stopped: " + r.Reason
	}
	for _, stage := range slices.Sorted(maps.Keys(r.Seconds)) {
		p.Facts = append(p.Facts, Fact{stage, fmt.Sprintf("%.2f s", r.Seconds[stage])})
	}

	brief, filters := drawFilters(out, &r)
	structure, variance := drawStructure(out, r.Findings.Structure), drawVariance(out, &r)
	latents, confusion := drawEach(out, &r, models.LatentsTable, drawLatents), drawEach(out, &r, models.ConfusionTable, drawConfusion)
	labels, projection := drawLabelCurves(out, r.tables(models.LabelCurveTable)), drawProjection(out, &r)
	columns, loadings, meaning := drawLoadings(out, &r)
	p.Summary = listOf(slices.Concat(r.Findings.Summary, meaning), 8)
	heldOut, curves := drawHistory(out, &r)
	switch {
	case r.Status != "done":
		p.lead(&heldOut, &curves)
	case len(brief) > 0 && len(heldOut) > 0: // The excerpt of the filters has no other place on the page.
		p.Beneath, heldOut = heldOut[:1], heldOut[1:]
	default:
		p.lead(&heldOut)
	}
	if p.Lead == nil {
		p.lead(&brief, &variance, &structure, &labels, &projection, &curves)
	}
	p.Sections = []section{
		{Title: "What it learned", Figures: slices.Concat(variance, structure, latents, projection, labels, confusion, filters)},
		{Title: "Against what is known of the rows", Figures: drawCovariates(out, r.Covariates)},
		{Title: "What the " + r.noun() + "s mean", Tables: columns, Figures: loadings},
		{Title: "Reconstructions and samples", Figures: drawGalleries(out, r.Galleries), Roomy: true},
		{Title: "Training", Formula: r.Findings.Objective, Figures: slices.Concat(heldOut, curves)},
		{Title: "Numbers", Tables: r.numbers()},
	}
	return p.write(out)
}

// describe says in a line what was trained on what.
func (r *Run) describe() string {
	parts := []string{r.Model}
	if r.Train != nil {
		parts = append(parts, count(r.Train.Cols, "feature"))
	}
	if names := r.Data.Names; len(names) > 8 {
		parts = append(parts, count(len(names), "view"))
	} else if len(names) > 0 {
		parts = append(parts, count(len(names), "view")+": "+strings.Join(names, ", "))
	}
	var rows []string
	for i, s := range []*splits.Split{r.Data.Unlabeled, r.Data.Train, r.Data.Validation, r.Data.Test} {
		if s != nil && len(s.Views) > 0 {
			rows = append(rows, fmt.Sprint(s.Len(), " ", []string{"unlabelled", "training", "validation", "test"}[i]))
		}
	}
	if rows != nil {
		parts = append(parts, "rows: "+strings.Join(rows, ", "))
	}
	if n := len(r.Data.Classes); n > 1 {
		parts = append(parts, fmt.Sprint(n, " classes"))
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// tables returns the tables of one kind that have any rows.
func (r *Run) tables(kind models.TableKind) []models.Table {
	return slices.DeleteFunc(slices.Clone(r.Findings.Tables), func(t models.Table) bool {
		return t.Kind != kind || len(t.Rows) == 0 || slices.ContainsFunc(t.Rows, func(row []any) bool { return len(row) == 0 })
	})
}

// drawEach draws the first few tables of a kind. The run's folder has them all.
func drawEach(out *folder, r *Run, kind models.TableKind, draw func(models.Table) drawing) (figures []figure) {
	tables := r.tables(kind)
	for _, t := range tables[:min(len(tables), 6)] {
		figures = append(figures, out.draw(draw(t))...)
	}
	return figures
}

func (r *Run) numbers() (tables []table) {
	var metrics [][]any
	for _, name := range slices.SortedFunc(maps.Keys(r.Findings.Metrics), names.Compare) {
		metrics = append(metrics, []any{name, r.Findings.Metrics[name]})
	}
	if metrics != nil {
		tables = append(tables, tableOf("Metrics, as in result.json", []string{"metric", "value"}, metrics, len(metrics)))
	}
	for _, t := range r.tables(models.PlainTable) {
		tables = append(tables, tableOf(cmp.Or(t.Title, t.Name), t.Header, t.Rows, 100))
	}
	return tables
}
