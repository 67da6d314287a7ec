package harmonium

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	eval.Evaluators.Register("reconstruction", "a harmonium's squared error in each cell, after going to the hidden means and back",
		func() eval.Evaluator { return &reconstruction{} })
}

// evaluator is one that needs a harmonium.
type evaluator interface {
	eval.Evaluator
	// admit refuses, before training, a model that could not be scored after it.
	admit(m *Model) error
}

// forHarmoniums gives an evaluator its eval.Checker.
type forHarmoniums struct{}

func (forHarmoniums) Check(plan eval.Plan) error {
	if plan.Model == "" {
		return nil
	}
	if k, err := learn.Kinds.New(plan.Model); err != nil || k != (kind{}) {
		return errNoHarmonium
	}
	return nil
}

var errNoHarmonium = fault.Inputf("this evaluator needs a harmonium or an energy; remove it, or change model.type")

func (m *Model) admitEvaluators() error {
	for i, spec := range m.cfg.Evaluate {
		if e, ok := spec.Part.(evaluator); ok {
			if err := e.admit(m); err != nil {
				return fault.At(fmt.Sprint("evaluate.", i), err)
			}
		}
	}
	return nil
}

// admitted returns the model that e is to score.
func admitted(e evaluator, in *eval.Input) (*Model, error) {
	m, ok := in.Fitted.(*Model)
	if !ok {
		return nil, errNoHarmonium
	}
	return m, e.admit(m)
}

// scoreSplits stores a score of the training rows, and of any test rows, under the names "train" and "test".
// It returns them as words.
func scoreSplits(in *eval.Input, found *model.Findings, score func(name string, split *dataset.Split) (float64, error)) (string, error) {
	var words []string
	found.Metrics = map[string]float64{}
	for i, split := range []*dataset.Split{in.Train.Split, in.Test.Split} {
		if split == nil {
			continue
		}
		name := []string{"train", "test"}[i]
		value, err := score(name, split)
		if err != nil {
			return "", err
		}
		if notFinite(value) {
			return "", fmt.Errorf("the score of the %s rows is %v: the energy is not finite at some of them", name, value)
		}
		found.Metrics[name], words = value, append(words, fmt.Sprintf("%.5g on the %s rows", value, name))
	}
	return strings.Join(words, " and "), nil
}

type reconstruction struct{ forHarmoniums }

func (*reconstruction) admit(m *Model) error {
	for k := range m.views {
		if m.energy.Hidden() >= 0 && m.energy.Conjugate(k) == nil {
			return nil
		}
	}
	return fault.Inputf("a reconstruction needs hidden units, and a view in which the energy is affine; try pseudo-likelihood")
}

func (e *reconstruction) Evaluate(ctx context.Context, in *eval.Input) (*model.Findings, error) {
	m, err := admitted(e, in)
	if err != nil {
		return nil, err
	}
	found := &model.Findings{}
	words, err := scoreSplits(in, found, func(_ string, split *dataset.Split) (float64, error) {
		return m.ReconstructionError(ctx, split.Views)
	})
	found.Summary = []string{fmt.Sprintf("%s: the mean squared error of a cell is %s.", in.Name, words)}
	return found, err
}

// viewNamed returns the index of a view, the label view included.
func (m *Model) viewNamed(name string) (int, error) {
	var names []string
	for _, view := range m.views {
		names = append(names, view.Name)
	}
	if k := slices.Index(names, name); k >= 0 {
		return k, nil
	}
	return 0, fault.Inputf("there is no view %q; the views are %s", name, strings.Join(names, ", "))
}
