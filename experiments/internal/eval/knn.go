package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/neighbors"
	"github.com/harmonium/harmonium/internal/store"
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
	return findingsOf(e.keep(ctx, in))
}

func (e *KNN) keep(ctx context.Context, in *evaluate.Input) (*models.Findings, *Classifier, error) {
	return e.classify(ctx, e, in, ofFeatures)
}

func (e *KNN) variants() (names []string) {
	for _, k := range e.K {
		names = append(names, strconv.Itoa(k))
	}
	return names
}

func (e *KNN) learn(_ context.Context, train examples, _ *random.Stream) (*learned, error) {
	return &learned{rule: neighborhood{train.factors[0], train.labels, e.K}}, nil
}

const neighborsKind = "knn"

// neighborhood scores a class by its share of a row's k nearest points.
type neighborhood struct {
	points    *dense.Matrix
	labels, k []int
}

func (n neighborhood) scores(ctx context.Context, factors []*dense.Matrix, classes int) (all []*dense.Matrix, err error) {
	if err := checkWidths(factors, n.points.Cols); err != nil {
		return nil, err
	}
	nearest, err := neighbors.Search(ctx, n.points, factors[0], slices.Max(n.k))
	if err != nil {
		return nil, err
	}
	classes = max(classes, slices.Max(n.labels)+1)
	for _, k := range n.k {
		shares := dense.New(dense.Float64, len(nearest), classes)
		for i, near := range nearest {
			for _, row := range near[:k] {
				shares.F64[i*classes+n.labels[row]]++
			}
		}
		kernel.ZipRight(kernel.Div, shares.F64, shares.F64, float64(k))
		all = append(all, shares)
	}
	return all, nil
}

func (n neighborhood) store(a *store.Archive) (string, error) {
	a.Put("points", n.points)
	a.PutInts("labels", n.labels)
	a.PutInts("k", n.k)
	return neighborsKind, nil
}

func loadNeighbors(a *store.Archive) (rule, error) {
	points, pointsErr := a.Matrix("points")
	labels, labelsErr := a.Ints("labels")
	k, kErr := a.Ints("k")
	if err := cmp.Or(pointsErr, labelsErr, kErr); err != nil {
		return nil, err
	}
	if len(k) == 0 || len(labels) == 0 || len(labels) != points.Rows || slices.Min(labels) < 0 || slices.Min(k) < 1 {
		return nil, fault.Inputf("%s is damaged: its points do not match its labels; copy it again from where it was written", a.Path())
	}
	return neighborhood{points, labels, k}, nil
}
