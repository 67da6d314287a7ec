package eval

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

func init() {
	evaluate.Evaluators.Register("loss", "the mean over the rows of model.loss, without penalties", func() evaluate.Evaluator { return &meanLoss{} })
}

type meanLoss struct{}

func (*meanLoss) measuresError()            {}
func (*meanLoss) metrics([]string) []string { return []string{"train", "test"} }

// Check implements evaluate.Checker.
func (*meanLoss) Check(ctx context.Context, in *evaluate.Input) error {
	m, ok := in.Model.(models.LossScorer)
	if !ok {
		return fault.Inputf("this evaluator needs model.type loss, and %s has none to score rows by; remove it, or change model.type", in.Model.About().Kind.Name)
	}
	for i, rows := range splitsOf(in) {
		if rows.Data == nil {
			continue
		}
		if _, err := m.Loss(ctx, rows.Data, in.Stream.Fork("check")); fault.IsInput(err) {
			return fault.Inputf("in the %s rows, %w", []string{"train", "test", "validation"}[i], err)
		}
	}
	return nil
}

func (*meanLoss) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	found := &models.Findings{}
	words, err := scoreSplits(in, found, func(name string, rows *dataset.Data) (float64, error) {
		losses, err := in.Model.(models.LossScorer).Loss(ctx, rows, in.Stream.Fork(name))
		return stat.Mean(losses, nil), err
	})
	found.Summary = []string{fmt.Sprintf("%s: a row's loss is %s.", in.Name, words)}
	return found, err
}
