package eval

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/neighbors"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/random"
)

func init() {
	evaluate.Evaluators.Register("knn", "accuracy of a vote among the k nearest training rows", func() evaluate.Evaluator {
		return &KNN{K: []int{10}, Protocol: defaultProtocol()}
	})
}

// KNN is the k-nearest-neighbour classifier. A tied vote goes to the first class, as in scikit-learn.
type KNN struct {
	K        []int `option:"k" min:"1" help:"numbers of neighbours; one search serves them all"`
	Protocol `option:",inline"`
}

// Validate refuses a list of k that is empty or repeats itself.
func (e *KNN) Validate() error {
	if len(e.K) == 0 {
		return fault.Atf("k", "give at least one number of neighbours")
	}
	for i, k := range e.K {
		if slices.Index(e.K, k) < i {
			return fault.Atf(fmt.Sprint("k.", i), "%d is listed twice", k)
		}
	}
	return nil
}

func (e *KNN) checkRows(in *evaluate.Input) error {
	if err := e.Protocol.checkRows(in); err != nil {
		return err
	}
	if k, rows := slices.Max(e.K), slices.Min(e.drawSizes(in.Train.Labels)); k > rows {
		return fault.Atf("k", "k = %d is more than the %d labelled training rows; lower k", k, rows)
	}
	return nil
}

// Evaluate implements Evaluator.
func (e *KNN) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	t, err := newTask(in, plainFeatures)
	if err != nil {
		return nil, err
	}
	return e.classify(ctx, e, in, t)
}

func (e *KNN) variants() (names []string) {
	for _, k := range e.K {
		names = append(names, strconv.Itoa(k))
	}
	return names
}

func (e *KNN) learn(ctx context.Context, train examples, _ *random.Stream) (*learned, error) {
	return &learned{predict: func(rows examples) ([][]int, error) {
		nearest, err := neighbors.Search(ctx, train.factors[0], rows.factors[0], slices.Max(e.K))
		if err != nil {
			return nil, err
		}
		predictions, votes := make([][]int, len(e.K)), make([]int, slices.Max(train.labels)+1)
		for v, k := range e.K {
			for _, near := range nearest {
				clear(votes)
				for _, row := range near[:k] {
					votes[train.labels[row]]++
				}
				predictions[v] = append(predictions[v], slices.Index(votes, slices.Max(votes)))
			}
		}
		return predictions, nil
	}}, nil
}
