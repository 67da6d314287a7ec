package runner

import (
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

const (
	reportChains = 64
	// A step of those chains costs about as much as a step of training, so their length is a share of the training's.
	trainingStepsPerChainStep       = 20
	leastChainSteps, mostChainSteps = 100, 1000
	// Chains that are shorter by this factor must end at rows as probable, to within so many standard errors.
	shorterBy, driftErrors = 4, 3
)

// chains is the samples of a report, with what is known of whether they have mixed.
type chains struct {
	ends  *dataset.Data // of the views, without any labels
	steps int
	// drift is how much more probable the ends are than those of shorter chains, in nats, and driftError its standard error.
	// Both are 0 if the model has no likelihood to tell by.
	drift, driftError float64
}

// runChains draws from a model that is a Sampler.
func (r *run) runChains(ctx context.Context, model models.Model) (c chains, err error) {
	draw := func(steps int) (*dataset.Data, error) {
		ends, err := model.(models.Sampler).Sample(ctx, reportChains, steps, r.stream.Fork(fmt.Sprint("report's samples of ", steps)))
		if err != nil {
			return nil, err
		}
		return &dataset.Data{Views: ends.Views[:len(r.views)]}, nil
	}
	c.steps = min(max(r.training.Progress().Step/trainingStepsPerChainStep, leastChainSteps), mostChainSteps)
	if c.ends, err = draw(c.steps); err != nil {
		return c, err
	}
	scorer, ok := model.(models.Scorer)
	if !ok {
		return c, nil
	}
	early, err := draw(c.steps / shorterBy)
	if err != nil {
		return c, err
	}
	// log Z cancels in the difference, so any value will do, and none is estimated.
	how := new(models.Estimation)
	how.SetDefaults()
	how.Earlier = &models.Likelihood{}
	var scores [2]*models.Likelihood
	for i, ends := range []*dataset.Data{early, c.ends} {
		if scores[i], err = scorer.LogLikelihood(ctx, ends, how, nil); err != nil {
			return c, err
		}
	}
	c.drift, c.driftError = scores[1].Mean-scores[0].Mean, math.Hypot(scores[0].Error, scores[1].Error)
	return c, nil
}

func (c chains) drifts() bool { return math.Abs(c.drift) > driftErrors*c.driftError }

// describe says how far the ends can be trusted as samples.
func (c chains) describe() string {
	const remedy = "harmonium sample -steps runs longer ones."
	if c.drifts() {
		return fmt.Sprintf("These are not yet samples of the model: from %d steps to %d, their mean log-likelihood still changes by %+.3g nats, with a standard error of %.2g. %s",
			c.steps/shorterBy, c.steps, c.drift, c.driftError, remedy)
	}
	return "Chains this short need not have mixed; " + remedy
}
