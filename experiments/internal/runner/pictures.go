package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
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

// illustrate makes the report's reconstructions and samples. No result depends on them, so a failure only warns.
func (r *run) illustrate(ctx context.Context, model models.Model) error {
	views, count := r.picturedViews()
	if !r.file.Output.Report || views == nil {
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
		err := r.timed("pictures", func() (err error) {
			defer memory.Recover(&err)
			return part.draw(brief)
		})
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
	split := all[len(all)-1] // the test rows, or else the validation rows, or else the training rows
	rows := p.someRows(split.Split)
	for _, k := range p.shown {
		rebuilt, err := p.reconstruct(ctx, rows, k)
		if err != nil {
			return err
		}
		if rebuilt != nil {
			note := fmt.Sprintf("Each of %d %s rows stands above its reconstruction.", rows.Len(), split.name)
			p.addGallery(k, "reconstructions", "Reconstructions of "+p.views[k].Name, note, dense.From(rows.Views[k].Rows), rebuilt)
		}
	}
	return nil
}

// reconstruct returns nil if the model cannot rebuild view k.
func (p picturing) reconstruct(ctx context.Context, rows *dataset.Data, k int) (*dense.Matrix, error) {
	reconstructor, ok := p.model.(models.Reconstructor)
	if !ok {
		return nil, nil
	}
	view, err := reconstructor.Reconstruct(ctx, rows, p.views[k].Name)
	if fault.IsInput(err) { // These rows have been encoded, so it is the model's options that rule it out.
		return nil, nil
	}
	return dense.From(view.Rows), err
}

func (p picturing) samples(ctx context.Context) error {
	if _, ok := p.model.(models.Sampler); !ok {
		return nil
	}
	chains, err := p.runChains(ctx, p.model)
	if err != nil {
		return err
	}
	rows := new(dataset.Data)
	for _, view := range chains.ends.Views {
		view.Rows = dense.From(view.Rows).Slice(0, p.count)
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
		p.addGallery(k, "samples", title, note+" "+chains.describe(), layers...)
	}
	return nil
}

// someRows returns evenly spaced rows of a split, since a file is often sorted by class.
func (p picturing) someRows(split *splits.Split) *dataset.Data {
	picked := make([]int, min(p.count, split.Len()))
	for i := range picked {
		picked[i] = i * split.Len() / len(picked)
	}
	rows := new(dataset.Data)
	for k, block := range split.Views {
		block.Matrix = block.Matrix.Take(picked)
		rows.Views = append(rows.Views, viewOf(p.views[k].Name, block))
	}
	return rows
}

// addGallery takes preprocessed rows of view k back to the input's units, as far as that can be done.
func (p picturing) addGallery(k int, kind, title, note string, layers ...*dense.Matrix) {
	g := report.Gallery{Name: kind + "-" + p.views[k].Name, Title: title, Note: note}
	var whole bool
	if g.Data, g.Shape, whole = p.pipelines[k].Invert(dense.From(p.someRows(p.data.Train).Views[k].Rows)); !whole {
		g.Note += " A step of preprocessing has no inverse, so the images are as it leaves them."
	}
	for _, x := range layers {
		x, _, _ = p.pipelines[k].Invert(x)
		g.Layers = append(g.Layers, x)
	}
	p.galleries = append(p.galleries, g)
}
