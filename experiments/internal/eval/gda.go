package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/eval/gda"
	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/random"
)

func init() {
	evaluate.Evaluators.Register("gda", "accuracy of Gaussian discriminant analysis with a shrunk, shared covariance", func() evaluate.Evaluator {
		return &GDA{Folds: 5, Protocol: defaultProtocol()}
	})
}

// GDA is Gaussian discriminant analysis.
type GDA struct {
	Shrinkage []float64 `option:"shrinkage" min:"0" max:"1" help:"shares of the covariance to replace by a sphere, cross-validated; by default Ledoit and Wolf's estimate"`
	Folds     int       `option:"folds" min:"2" help:"folds of cross-validation inside the training rows"`
	Protocol  `option:",inline"`
}

// Evaluate implements Evaluator.
func (e *GDA) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	return findingsOf(e.keep(ctx, in))
}

func (e *GDA) keep(ctx context.Context, in *evaluate.Input) (*models.Findings, *Classifier, error) {
	return e.classify(ctx, e, in, ofFeatures)
}

func (*GDA) variants() []string { return []string{""} }

func (e *GDA) learn(ctx context.Context, train examples, stream *random.Stream) (*learned, error) {
	x := train.factors[0]
	side := min(x.Rows, x.Cols)
	if err := memory.Need(memory.Bytes(8, side, max(x.Rows, x.Cols)+3*side), "GDA's covariance"); err != nil {
		return nil, err
	}
	scatter := gda.NewScatter(x, train.labels)
	shrinkage, err := scatter.LedoitWolf(), ctx.Err()
	if len(e.Shrinkage) > 0 {
		shrinkage, err = e.choose(ctx, train, stream)
	}
	if err != nil {
		return nil, err
	}
	fitted, err := scatter.Fit(shrinkage)
	if err != nil {
		return nil, err
	}
	return &learned{rule: discriminant{fitted}, chosen: fmt.Sprintf("shrinkage %.3g", shrinkage)}, nil
}

const discriminantKind = "gda"

// discriminant scores a class by its posterior probability.
type discriminant struct{ *gda.Model }

func (d discriminant) scores(_ context.Context, factors []*dense.Matrix, classes int) ([]*dense.Matrix, error) {
	if err := checkWidths(factors, d.Width()); err != nil {
		return nil, err
	}
	return []*dense.Matrix{d.Posterior(factors[0], classes)}, nil
}

func (d discriminant) store(a *store.Archive) (string, error) {
	d.Store(a)
	return discriminantKind, nil
}

func loadDiscriminant(a *store.Archive) (rule, error) {
	m, err := gda.Load(a)
	return discriminant{m}, err
}

// choose returns the first shrinkage that classifies most held-out rows rightly.
func (e *GDA) choose(ctx context.Context, train examples, stream *random.Stream) (float64, error) {
	if len(e.Shrinkage) == 1 {
		return e.Shrinkage[0], ctx.Err()
	}
	right := make([]int, len(e.Shrinkage))
	for _, fold := range resample.Folds(train.labels, e.Folds, stream.Rand()) {
		fit, held := train.take(fold.Fit), train.take(fold.Held)
		scatter := gda.NewScatter(fit.factors[0], fit.labels)
		for i, shrinkage := range e.Shrinkage {
			fitted, err := scatter.Fit(shrinkage)
			if err != nil {
				return 0, err
			}
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			right[i] += resample.Agreed(Labels(fitted.Posterior(held.factors[0], 0)), held.labels)
		}
	}
	return e.Shrinkage[slices.Index(right, slices.Max(right))], nil
}
