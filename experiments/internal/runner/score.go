package runner

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/random"
)

// Scores is a number for each of some rows, and what a reader must know about those numbers.
type Scores struct {
	Values   // of one column
	Summary  []string
	Warnings []string
}

// Score returns each row's log-likelihood, or its loss. ids, which may be nil, name the rows in warnings.
func (s *Saved) Score(ctx context.Context, given map[string]splits.Block, ids []string, seed uint64) (*Scores, error) {
	if m, ok := s.Model.(models.LossScorer); ok {
		return s.scoreByLoss(ctx, m, given, seed)
	}
	const name = "loglik"
	scorer, ok := s.Model.(models.Scorer)
	if !ok {
		return nil, fault.Inputf("a model of type %s has no likelihood to score rows by; train a harmonium", s.Config.Model.Name)
	}
	rows, err := s.Preprocess(ctx, given)
	if err != nil {
		return nil, err
	}
	l, err := scorer.LogLikelihood(ctx, rows, &s.Config.Estimation, random.New(seed))
	if _, blamesOption := options.Root(&s.Config.Estimation).Options().Find(fault.Key(err)); blamesOption {
		return nil, fault.Keyed(fault.At(name, err))
	} else if err != nil {
		return nil, err
	}
	return &Scores{
		Values:   Values{Block: splits.Block{Matrix: dense.Of(len(l.Rows), 1, l.Rows), Columns: []string{name}}, Name: name},
		Summary:  slices.Concat(s.describeLikelihood(l), s.describeScored(given)),
		Warnings: slices.Concat(l.Warnings, warnOfUnscored(l.Rows, ids)),
	}, nil
}

func (s *Saved) scoreByLoss(ctx context.Context, m models.LossScorer, given map[string]splits.Block, seed uint64) (*Scores, error) {
	const name = "loss"
	rows, err := s.Preprocess(ctx, given)
	if err != nil {
		return nil, err
	}
	losses, err := m.Loss(ctx, rows, random.New(seed))
	if err != nil {
		return nil, err
	}
	return &Scores{
		Values:  Values{Block: splits.Block{Matrix: dense.Of(len(losses), 1, losses), Columns: []string{name}}, Name: name},
		Summary: []string{fmt.Sprintf("mean loss: %.5g a row, of the rows as the run preprocesses them", stat.Mean(losses, nil))},
	}, nil
}

func (s *Saved) describeLikelihood(l *models.Likelihood) []string {
	mean := fmt.Sprintf("mean log-likelihood: %.4f nats a row", l.Mean)
	if scored := len(l.Rows) - l.Skipped; scored > 1 {
		mean += fmt.Sprintf(", with a standard error of %.2g over %d rows", l.Error, scored)
	}
	lines := []string{mean, "log Z: " + l.Method}
	if s.Config.Estimation.Reverse && !l.Exact && !math.IsNaN(l.Reverse) {
		lines = append(lines, fmt.Sprintf("mean by reverse AIS: %.4f", l.Reverse))
	}
	return lines
}

// describeScored says what the likelihood is of, wherever that is not simply the rows of the files.
func (s *Saved) describeScored(given map[string]splits.Block) (lines []string) {
	for _, view := range s.Config.Data.Read() {
		var steps []string
		for _, step := range slices.Concat(view.Train.Steps(), view.Preprocess) {
			steps = append(steps, step.Name)
		}
		if _, ok := given[view.Name]; !ok {
			lines = append(lines, fmt.Sprintf("%s was not given, and is summed out: the values are of the other views alone", view.Name))
		} else if steps != nil {
			lines = append(lines, fmt.Sprintf("%s is scored after its preprocessing (%s), and not in the input's units: compare only with models that have the same steps",
				view.Name, strings.Join(steps, ", ")))
		}
	}
	return lines
}

func warnOfUnscored(values []float64, ids []string) []string {
	var rows []string
	for i, x := range values {
		switch {
		case !math.IsNaN(x):
		case ids != nil:
			rows = append(rows, ids[i])
		default:
			rows = append(rows, strconv.Itoa(i+1))
		}
	}
	if rows == nil {
		return nil
	}
	which := "by number, from 1"
	if ids != nil {
		which = "by id"
	}
	return []string{fmt.Sprintf("%d of the %d rows have too many missing cells to sum over, so they are NaN in the output and left out of the mean (%s: %s); fill in or drop those cells",
		len(rows), len(values), which, sheet.List(rows))}
}
