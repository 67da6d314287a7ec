package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

const (
	mostPicturedViews = 4
	// The pictures are given up once they have taken this share of the time of training, or leastPatience if that is more.
	// That is for an unusually slow sampler: most need far less.
	patienceShare = 0.25
	leastPatience = 10 * time.Second
)

// illustrate makes the report's reconstructions and samples. No result depends on them, so only an interruption is an error.
func (r *run) illustrate(ctx context.Context, model models.Model) error {
	if !r.file.Output.Report {
		return nil
	}
	views, count := r.picturedViews()
	if views == nil {
		return nil
	}
	patience := max(leastPatience, time.Duration(patienceShare*r.result.Seconds["train"]*float64(time.Second)))
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p := picturing{run: r, model: model, shown: views, count: count}
	for _, part := range []struct {
		what string
		draw func(context.Context) error
	}{{"reconstructions", p.reconstructions}, {"samples", p.samples}} {
		err := r.timed("pictures", func() error { return withoutPanic(brief, part.draw) })
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			r.log.Notef("the report has no %s, which would take more than %.0f s", part.what, patience.Seconds())
		case err != nil:
			r.warn(fmt.Sprintf("the report has no %s: %v", part.what, err))
		}
	}
	return nil
}

// withoutPanic keeps a finished run's results from a slip in another program's kind of model, whose Sample or
// Reconstruct may be called here for the first time.
func withoutPanic(ctx context.Context, draw func(context.Context) error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("%v", panicked)
		}
	}()
	return draw(ctx)
}

// picturedViews returns the views that hold images once their preprocessing is undone, and how many rows to show.
func (r *run) picturedViews() (views []int, count int) {
	if slices.ContainsFunc(r.views, func(v models.View) bool { return v.Width == 0 }) { // Images of several sizes have no rows to take.
		return nil, 0
	}
	largest := 1
	for k, block := range r.data.Train.Views {
		if x, shape, _ := r.pipelines[k].Invert(block.Matrix.Slice(0, 1)); len(shape) >= 2 && len(views) < mostPicturedViews {
			views, largest = append(views, k), max(largest, x.Cols)
		}
	}
	return views, report.GalleryRows(largest)
}

// picturing is what the galleries of one run have in common.
type picturing struct {
	*run
	model models.Model
	shown []int // the views
	count int   // of the rows in a gallery
}

func (p picturing) reconstructions(ctx context.Context) error {
	all := encodedSplits(p.data)
	if eval.HasStates(p.file.Model.Part) { // Rows that are picked at random would get the wrong states.
		return nil
	}
	split := all[len(all)-1] // the test rows, or else the validation rows, or else the training rows
	rows := p.someRows(split.Split)
	for _, k := range p.shown {
		rebuilt, err := p.reconstruct(ctx, rows, k)
		if err != nil {
			return err
		}
		if rebuilt == nil {
			continue
		}
		note := fmt.Sprintf("Each of %d %s rows stands above its reconstruction.", rows.Len(), split.name)
		if err := p.addGallery(k, "reconstructions", "Reconstructions of "+p.views[k].Name, note, dense.From(rows.Views[k].Rows), rebuilt); err != nil {
			return err
		}
	}
	return nil
}

// reconstruct returns nil if the model cannot rebuild view k.
func (p picturing) reconstruct(ctx context.Context, rows *dataset.Data, k int) (*dense.Matrix, error) {
	if p.rebuilt != nil && len(encodedSplits(p.data)) == 1 && rows.Len() == p.data.Train.Len() { // These are all the rows.
		return p.rebuilt[k], nil
	}
	reconstructor, ok := p.model.(models.Reconstructor)
	if !ok {
		return nil, nil
	}
	view, err := reconstructor.Reconstruct(ctx, rows, p.views[k].Name)
	switch {
	case fault.IsInput(err): // These rows have been encoded, so it is the model's options that rule it out.
		return nil, nil
	case err != nil:
		return nil, err
	}
	return dense.From(view.Rows), nil
}

func (p picturing) samples(ctx context.Context) error {
	if _, ok := p.model.(models.Sampler); !ok {
		return nil
	}
	if slices.ContainsFunc(p.model.About().Views, func(v models.View) bool { return v.Given }) || readsPast(p.file.Config) {
		return nil // Rows that stand alone would be no samples of such a model.
	}
	chains, err := p.runChains(ctx, p.model)
	if err != nil {
		return err
	}
	rows := new(dataset.Data)
	for _, view := range chains.ends.Views {
		view.Rows = dense.Lazily(view.Rows).Slice(0, p.count).Held()
		rows.Views = append(rows.Views, view)
	}
	for _, k := range p.shown {
		means, err := p.reconstruct(ctx, rows, k)
		if err != nil {
			return err
		}
		layers, note := []*dense.Matrix{dense.From(rows.Views[k].Rows)}, "Each is the end of a chain of its own."
		if means != nil {
			layers, note = append(layers, means), "Each draw ends a chain of its own, and stands above its reconstruction, which has no noise."
		}
		title := fmt.Sprintf("Samples of %s, after %d steps", p.views[k].Name, chains.steps)
		if chains.drifts() {
			title = fmt.Sprintf("Unmixed chains of %s, after %d steps", p.views[k].Name, chains.steps)
		}
		if err := p.addGallery(k, "samples", title, note+" "+chains.describe(), layers...); err != nil {
			return err
		}
	}
	return nil
}

// someRows picks rows at random. A file's classes often come in runs or in turn, so the first rows, or evenly spaced
// ones, would miss some.
func (p picturing) someRows(split *splits.Split) *dataset.Data {
	picked := p.stream.Fork("report's rows").Rand().Perm(split.Len())[:min(p.count, split.Len())]
	slices.Sort(picked)
	rows := new(dataset.Data)
	for k, block := range split.Views {
		block.Matrix = block.Matrix.Take(picked)
		rows.Views = append(rows.Views, viewOf(p.views[k].Name, block))
	}
	return rows
}

// addGallery takes preprocessed rows of view k back to the input's units, as far as that can be done.
func (p picturing) addGallery(k int, kind, title, note string, layers ...*dense.Matrix) error {
	g := report.Gallery{Name: kind + "-" + p.views[k].Name, Title: title, Note: note}
	var whole bool
	if g.Data, g.Shape, whole = p.pipelines[k].Invert(dense.From(p.someRows(p.data.Train).Views[k].Rows)); !whole {
		g.Note += " A step of preprocessing has no inverse, so the images are as it leaves them."
	}
	for _, x := range layers {
		x, _, _ = p.pipelines[k].Invert(x)
		if g.Layers = append(g.Layers, x); x.Rows != layers[0].Rows || x.Cols != g.Data.Cols {
			return fmt.Errorf("the model gave %d×%d values for %d images of %d", x.Rows, x.Cols, layers[0].Rows, g.Data.Cols)
		}
	}
	p.galleries = append(p.galleries, g)
	return nil
}
