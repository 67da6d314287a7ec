package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

func init() {
	evaluate.Evaluators.Register("psnr", "the peak signal-to-noise ratio of reconstructed pictures against the clean ones, in dB", func() evaluate.Evaluator { return &psnr{} })
}

// mostDecibels is what a perfect copy counts as, so that a mean over pictures stays finite.
const mostDecibels = 100

// psnr is 10 log₁₀(peak² / the mean squared error) of each picture, averaged over the test rows or else the training rows.
// Nothing is clipped.
type psnr struct {
	Target string  `option:"target" help:"the view to score, if there are several"`
	Peak   float64 `option:"peak" above:"0" help:"the value of white after preprocessing; by default 1, 255 or 65,535 for pictures, and otherwise the range of the clean values"`
}

// NeedClean reports whether some evaluator reads evaluate.Rows.Clean.
func NeedClean(specs []Spec) bool {
	return slices.ContainsFunc(specs, func(s Spec) bool { _, ok := s.Part.(*psnr); return ok })
}

func (*psnr) metrics([]string) []string { return []string{"", "input"} }

func blockOf(view dataset.View) splits.Block {
	return splits.Block{Matrix: dense.From(view.Rows), Shape: view.Shape, Images: view.Images}
}

// scored returns the rows to score, their name, and the index of the view.
func (e *psnr) scored(in *evaluate.Input) (rows evaluate.Rows, name string, view int) {
	if rows, name = in.Test, "test"; rows.Data == nil {
		rows, name = in.Train, "training"
	}
	return rows, name, slices.Index(viewNames(in), cmp.Or(e.Target, in.Train.Views[0].Name))
}

// Check implements evaluate.Checker.
func (e *psnr) Check(_ context.Context, in *evaluate.Input) error {
	if _, err := ability[models.Reconstructor](in, "reconstructs its views"); err != nil {
		return err
	}
	rows, name, k := e.scored(in)
	if k < 0 || e.Target == "" && len(rows.Views) > 1 {
		return fault.Atf("target", "name one of the views %s", strings.Join(viewNames(in), ", "))
	}
	if rows.Views[k].Lags != nil {
		return fault.Atf("target", "%s is made of another view's earlier rows, and has no clean version; name that view", rows.Views[k].Name)
	}
	given, clean := blockOf(rows.Views[k]), blockOf(rows.Clean.Views[k])
	for i := range given.Len() {
		same := given.Row(i).Cols == clean.Row(i).Cols
		if same && given.HoldsPictures() && clean.HoldsPictures() {
			same = given.Image(i).Width == clean.Image(i).Width
		}
		if !same {
			return fault.Inputf("%s row %d and its clean version differ in size or in channels; give the view's clean source the same pictures in the same order", name, i+1)
		}
	}
	return nil
}

func (e *psnr) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	rows, name, k := e.scored(in)
	view, err := in.Model.(models.Reconstructor).Reconstruct(ctx, rows.Data, rows.Views[k].Name)
	if err != nil {
		return nil, err
	}
	given, clean, rebuilt := blockOf(rows.Views[k]), blockOf(rows.Clean.Views[k]), blockOf(view)
	peak := cmp.Or(e.Peak, peakOf(clean))
	table := models.Table{Title: in.Name, Header: []string{"picture", "psnr", "input"}}
	var after, before []float64
	for i := range clean.Len() {
		truth := dense.Values[float64](clean.Row(i))
		score := decibels(truth, dense.Values[float64](rebuilt.Row(i)), peak)
		if math.IsNaN(score) { // Nothing is known of this row.
			continue
		}
		input, id := decibels(truth, meanFilled(given.Row(i), peak/2), peak), strconv.Itoa(i)
		if rows.Clean.IDs != nil {
			id = rows.Clean.IDs[i]
		}
		after, before, table.Rows = append(after, score), append(before, input), append(table.Rows, []any{id, score, input})
	}
	if after == nil || !(peak > 0) {
		return nil, fault.Inputf("in the %s rows, %s is missing or constant, so there is nothing to compare with", name, view.Name)
	}
	score, input := stat.Mean(after, nil), stat.Mean(before, nil)
	found := &models.Findings{Metrics: map[string]float64{"": score, "input": input}, Tables: []models.Table{table}, Warnings: Audit(in.Model).Warnings}
	against := fmt.Sprintf("against %.2f dB for the input", input)
	switch {
	case input == mostDecibels:
		against = "which is undamaged input; to score a restoration, give the view a `clean` source or add data.hide"
	case score < input:
		found.Verdicts = []string{fmt.Sprintf("The reconstruction, at %.2f dB, is further from the clean pictures than the input is, at %.2f dB. "+
			"See that model.encoder.noise is the noise's sd, in the pictures' units.", score, input)}
	}
	found.Summary = []string{fmt.Sprintf("%s: the %s rows are rebuilt to %.2f dB with a peak of %g, %s.", in.Name, name, score, peak, against)}
	return found, nil
}

func peakOf(clean splits.Block) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, m := range clean.Matrices() {
		for _, value := range dense.Values[float64](m) {
			if !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	if clean.HoldsPictures() && low >= 0 {
		return pictures.White(clean)
	}
	return high - low
}

// meanFilled returns a row with the mean of its observed cells in the missing ones, or the fallback if it has none.
func meanFilled(row *dense.Matrix, fallback float64) []float64 {
	column := dense.Of(row.Cols, 1, dense.Values[float64](row))
	if s := column.Statistics(); s.Counts[0] > 0 {
		fallback = s.Means[0]
	}
	return column.Filled([]float64{fallback}).F64
}

// decibels compares the cells in which truth has a value. It returns NaN if there are none.
func decibels(truth, guess []float64, peak float64) float64 {
	var squares, cells float64
	for at, value := range truth {
		if !math.IsNaN(value) && len(guess) == len(truth) {
			squares, cells = squares+(value-guess[at])*(value-guess[at]), cells+1
		}
	}
	return min(10*math.Log10(peak*peak*cells/squares), mostDecibels)
}
