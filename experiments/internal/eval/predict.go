package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
)

func init() {
	evaluate.Evaluators.Register("predict", "the squared error in predicting one view from the others, as a share of the error of its mean",
		func() evaluate.Evaluator { return &prediction{} })
	evaluate.Evaluators.Register("free-energy", "accuracy of the label with the lowest free energy, in a harmonium with model.label_view",
		func() evaluate.Evaluator { return &freeEnergy{} })
}

// LabelView returns the name of the view in which a model holds the labels, or "" if it has none.
func LabelView(m models.Model) (name string, classes []string) {
	if labelled, ok := m.(interface{ LabelView() (string, []string) }); ok {
		return labelled.LabelView()
	}
	return "", nil
}

// HasStates reports whether a kind of model, with its options, carries a state from each row to the next.
func HasStates(kind models.Kind) bool {
	recurrent, ok := kind.(interface{ HasStates() bool })
	return ok && recurrent.HasStates()
}

// Audit returns what a model has to tell of the rows that it was given so far, such as that some were not solved exactly.
func Audit(m models.Model) *models.Findings {
	if auditor, ok := m.(interface{ Audit() *models.Findings }); ok {
		return auditor.Audit()
	}
	return &models.Findings{}
}

func checkPredicts(in *evaluate.Input) error {
	if _, err := ability[models.Predictor](in, "predicts views"); err != nil || in.Test.Data != nil {
		return err
	}
	return fault.Inputf("this evaluator scores test rows, and there are none; add data.split: {test: 0.5}")
}

type prediction struct {
	Target string `option:"target,required" help:"the view to predict"`
}

// Check implements evaluate.Checker.
func (e *prediction) Check(_ context.Context, in *evaluate.Input) error {
	views := viewNames(in)
	labels, _ := LabelView(in.Model)
	switch err := checkPredicts(in); {
	case err != nil:
		return err
	case e.Target == labels:
		return fault.Atf("target", "%s is the label view; score it with {type: free-energy}", e.Target)
	case !slices.Contains(views, e.Target):
		return fault.Atf("target", "there is no view %q; the views are %s", e.Target, strings.Join(views, ", "))
	case in.Train.Views[slices.Index(views, e.Target)].Given:
		return fault.Atf("target", "%s is a given view, of which the model says nothing; name another", e.Target)
	case len(views) < 2 && !HasStates(in.Model.About().Kind.Part):
		return fault.Atf("target", "%s is the only view, so there is nothing to predict it from; try reconstruction", e.Target)
	}
	return nil
}

func (e *prediction) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	guess, err := in.Model.(models.Predictor).Predict(ctx, in.Test.Data, e.Target)
	if err != nil {
		return nil, err
	}
	k := slices.Index(viewNames(in), e.Target)
	means, _ := cmp.Or(in.Unlabeled, in.Train.Data).Views[k].Moments()
	var squares, baseline, cells float64
	for i := range in.Test.Len() {
		for j, mean := range means {
			if x := in.Test.Views[k].Rows.At(i, j); !math.IsNaN(x) {
				miss := x - guess.At(i, j)
				squares, baseline, cells = squares+miss*miss, baseline+(x-mean)*(x-mean), cells+1
			}
		}
	}
	if baseline == 0 {
		return nil, fault.Atf("target", "in the test rows, %s is missing or always equals its mean, so there is nothing to predict", e.Target)
	}
	var verdicts []string
	if squares >= baseline {
		verdicts = []string{fmt.Sprintf("The prediction of %s is worse than its mean: it has %.2f times the squared error. Either the other views say little about it, or the model has overfitted. "+
			"Lower model.hidden to a handful, such as 3, or add a strong l2 penalty on W.", e.Target, squares/baseline)}
	}
	return &models.Findings{
		Verdicts: verdicts,
		Metrics:  map[string]float64{"": squares / baseline, "squared_error": squares / cells},
		Summary:  []string{fmt.Sprintf("%s: from the other views, %s is predicted with %.3f of the squared error of its mean.", in.Name, e.Target, squares/baseline)},
		Warnings: Audit(in.Model).Warnings,
	}, nil
}

type freeEnergy struct{}

// Check implements evaluate.Checker.
func (*freeEnergy) Check(_ context.Context, in *evaluate.Input) error {
	labels, _ := LabelView(in.Model)
	switch err := checkPredicts(in); {
	case err != nil:
		return err
	case labels == "":
		return fault.Inputf("this classifier needs the labels as a view; add model.label_view: label")
	case in.Test.Labels == nil:
		return fault.Inputf("the test rows have no labels to score; add data.labels")
	}
	return nil
}

func (*freeEnergy) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	labels, _ := LabelView(in.Model)
	probabilities, err := in.Model.(models.Predictor).Predict(ctx, in.Test.Data, labels)
	if err != nil {
		return nil, err
	}
	confusion, right := map[[2]int]int{}, 0.0
	for i, truth := range in.Test.Labels {
		predicted := floats.MaxIdx(mat.Row(nil, i, probabilities))
		confusion[[2]int{truth, predicted}]++
		right += indicator(truth == predicted)
	}
	accuracy := right / float64(in.Test.Len())
	return &models.Findings{
		Metrics: map[string]float64{"": accuracy},
		Summary: []string{fmt.Sprintf("%s: the label with the lowest free energy is right for %.1f%% of the test rows.", in.Name, 100*accuracy)},
		Tables:  []models.Table{confusionTable(in, "", confusion)},
	}, nil
}
