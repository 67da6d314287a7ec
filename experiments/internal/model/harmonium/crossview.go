package harmonium

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	eval.Evaluators.Register("predict", "a harmonium's squared error in predicting one view from the others, as a share of the error of its mean",
		func() eval.Evaluator { return &prediction{} })
	eval.Evaluators.Register("free-energy", "accuracy of the label with the lowest free energy, in a harmonium with model.label_view",
		func() eval.Evaluator { return &freeEnergy{} })
}

// heldOut refuses a run without test rows.
func heldOut(plan eval.Plan) error {
	if err := (forHarmoniums{}).Check(plan); err != nil || plan.Set.Test != nil {
		return err
	}
	return fault.Inputf("this evaluator scores test rows, and there are none; add data.split: {test: 0.5}")
}

type prediction struct {
	Target string `option:"target,required" help:"the view to predict"`
}

func (*prediction) Check(plan eval.Plan) error { return heldOut(plan) }

func (e *prediction) admit(m *Model) error {
	switch _, err := m.viewNamed(e.Target); {
	case err != nil:
		return fault.At("target", err)
	case e.Target == m.cfg.Model.LabelView:
		return fault.Atf("target", "%s is the label view; score it with {type: free-energy}", e.Target)
	case len(m.cfg.Data.Views) < 2:
		return fault.Atf("target", "%s is the only view, so there is nothing to predict it from; try reconstruction", e.Target)
	}
	return nil
}

func (e *prediction) Evaluate(ctx context.Context, in *eval.Input) (*model.Findings, error) {
	m, err := admitted(e, in)
	if err != nil {
		return nil, err
	}
	k, _ := m.viewNamed(e.Target)
	guess, err := m.Predict(ctx, in.Test.Views, k)
	if err != nil {
		return nil, err
	}
	var squares, baseline, cells float64
	truth := in.Test.Views[k].Matrix
	for i := range truth.Rows {
		for j, mean := range m.means[k] {
			if x := truth.At(i, j); !math.IsNaN(x) {
				miss := x - guess.At(i, j)
				squares, baseline, cells = squares+miss*miss, baseline+(x-mean)*(x-mean), cells+1
			}
		}
	}
	if baseline == 0 {
		return nil, fault.Atf("target", "in the test rows, %s is missing or always equals its mean, so there is nothing to predict", e.Target)
	}
	return &model.Findings{
		Metrics: map[string]float64{"": squares / baseline, "squared_error": squares / cells},
		Summary: []string{fmt.Sprintf("%s: from the other views, %s is predicted with %.3f of the squared error of its mean.", in.Name, e.Target, squares/baseline)},
	}, nil
}

type freeEnergy struct{}

func (*freeEnergy) Check(plan eval.Plan) error {
	if err := heldOut(plan); err != nil || plan.Set.Test.Labels != nil {
		return err
	}
	return fault.Inputf("the test rows have no labels to score; add data.labels")
}

func (*freeEnergy) admit(m *Model) error {
	if m.classes == nil {
		return fault.Inputf("this classifier needs the labels as a view; add model.label_view: label")
	}
	return nil
}

func (e *freeEnergy) Evaluate(ctx context.Context, in *eval.Input) (*model.Findings, error) {
	m, err := admitted(e, in)
	if err != nil {
		return nil, err
	}
	predicted, err := m.classify(ctx, in.Test.Split)
	if err != nil {
		return nil, err
	}
	table := model.Table{Name: "confusion", Kind: model.Confusion, Title: in.Name, Header: append([]string{"true"}, m.classes...)}
	for _, class := range m.classes {
		row := []any{class}
		for range m.classes {
			row = append(row, 0)
		}
		table.Rows = append(table.Rows, row)
	}
	right := 0
	for i, truth := range in.Test.Labels {
		cell := &table.Rows[truth][1+predicted[i]]
		if *cell = (*cell).(int) + 1; truth == predicted[i] {
			right++
		}
	}
	accuracy := float64(right) / float64(len(predicted))
	return &model.Findings{
		Metrics: map[string]float64{"": accuracy},
		Summary: []string{fmt.Sprintf("%s: the label with the lowest free energy is right for %.1f%% of the test rows.", in.Name, 100*accuracy)},
		Tables:  []model.Table{table},
	}, nil
}

// classify returns each row's most probable class. It does not read the split's labels.
func (m *Model) classify(ctx context.Context, split *dataset.Split) ([]int, error) {
	probabilities, err := m.Predict(ctx, split.Views, len(m.views)-1)
	if err != nil {
		return nil, err
	}
	classes, row := make([]int, probabilities.Rows), make([]float64, probabilities.Cols)
	for i := range classes {
		classes[i] = floats.MaxIdx(probabilities.ReadRow(row, i))
	}
	return classes, nil
}
