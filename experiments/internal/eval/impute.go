package eval

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

func init() {
	evaluate.Evaluators.Register("impute", "the squared error on cells that are hidden for the purpose, as a share of that of their columns' means",
		func() evaluate.Evaluator { return &imputation{Share: 0.1} })
}

// imputation hides cells of the test rows. Without any, it hides cells of the training rows and fits the model again, since one
// that has seen a cell can recite it.
type imputation struct {
	Share float64 `option:"share" help:"of the observed cells, which are hidden" above:"0" below:"1"`
}

// Check implements evaluate.Checker.
func (*imputation) Check(ctx context.Context, in *evaluate.Input) error {
	for _, view := range in.Train.Views {
		if view.Rows == nil {
			return fault.Inputf("the images of %s differ in size, so they have no cells to hide; add resize to its preprocess", view.Name)
		}
	}
	row := in.Train.Take([]int{0})
	views := slices.DeleteFunc(slices.Clone(row.Views), func(view dataset.View) bool { return view.Given })
	for k, view := range row.Views {
		if x := dense.From(view.Rows); !view.Given {
			x.Set(0, 0, math.NaN())
			row.Views[k].Rows = x
		}
	}
	if len(views) == 0 {
		return fault.Inputf("every view is given, so there are no cells to hide")
	}
	_, err := models.Impute(ctx, in.Model, row, views[0].Name)
	if err != nil {
		return fault.Inputf("with some cells hidden, %w", err)
	}
	return nil
}

func (e *imputation) Evaluate(ctx context.Context, in *evaluate.Input) (_ *models.Findings, err error) {
	whole, model, learning, where := in.Test.Data, in.Model, learningRows(in), "the test rows"
	if whole == nil {
		whole, where = in.Train.Data, "the training rows"
	}
	given, pick := *whole, in.Stream.Fork("cells").Rand()
	given.Views = slices.Clone(given.Views)
	for k, view := range given.Views {
		x := dense.From(view.Rows).Clone()
		for at := range x.Rows * x.Cols {
			if pick.Float64() < e.Share && !view.Given {
				x.Set(at/x.Cols, at%x.Cols, math.NaN())
			}
		}
		given.Views[k].Rows = x
	}
	if whole == learning {
		learning, where = &given, where+", to which the model was fitted again"
		if model, err = models.Fit(ctx, model.About().Kind, learning, in.Stream); err != nil {
			return nil, fmt.Errorf("refitting with cells hidden: %w", err)
		}
	}
	found := &models.Findings{Metrics: map[string]float64{}}
	var squares, trivial float64
	for k, view := range whole.Views {
		if view.Given {
			continue
		}
		filled, err := models.Impute(ctx, model, &given, view.Name)
		if err != nil {
			return nil, err
		}
		means, _ := learning.Views[k].Moments()
		var own, ofMeans float64
		for i := range whole.Len() {
			for j, mean := range means {
				if x := view.Rows.At(i, j); !math.IsNaN(x) && math.IsNaN(given.Views[k].Rows.At(i, j)) {
					own, ofMeans = own+math.Pow(x-filled.At(i, j), 2), ofMeans+(x-mean)*(x-mean)
				}
			}
		}
		if squares, trivial = squares+own, trivial+ofMeans; ofMeans > 0 {
			found.Metrics["view."+view.Name] = own / ofMeans
		}
	}
	if trivial == 0 {
		return nil, fault.Atf("share", "no cell that was hidden differs from its column's mean, so there is nothing to score; raise this, or give more rows")
	}
	found.Metrics[""], found.Warnings = squares/trivial, Audit(model).Warnings
	found.Summary = []string{fmt.Sprintf("%s: cells that were hidden in %s are filled in with %.3f of the squared error of their columns' means.", in.Name, where, squares/trivial)}
	if squares > worseThanMean*trivial {
		found.Verdicts = []string{fmt.Sprintf("Hidden cells are filled in worse than by their columns' means, with %.2f times the squared error. "+
			"For real-valued views, try `model: {type: sa-mvh, hidden_unit: gaussian}`.", squares/trivial)}
	}
	return found, nil
}

// worseThanMean is the share of the trivial error above which a loss is not put down to chance.
const worseThanMean = 1.05
