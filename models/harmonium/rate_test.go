package harmonium

import (
	"slices"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/optim"
)

func TestGivenRateAppliesToEveryParameter(t *testing.T) {
	for set, want := range map[string][2]float64{"seed=1": {0.1, 0.3}, "train.optimizer.rate=0.02": {0.02, 0.02}} {
		pace := setup{sets: []string{set}}.mustPrepare(t).options.Optimizer.Part.(optim.Rule).Pacing()
		if got := [2]float64{pace.RateOf("W_x"), pace.RateOf("s")}; got != want {
			t.Errorf("%s: rates %v, want %v", set, got, want)
		}
	}
}

func TestChosenRateIsStableWhereTheFullOneIsNot(t *testing.T) {
	data := twoViews(100)
	data[0] = dense.Join(slices.Repeat(data[:1], 60)...)
	for _, set := range []string{"model.hidden_unit=gaussian", "model.hidden=1000"} {
		sets := []string{"model.type=dwh", "train.epochs=8", set}
		chosen, full := setup{data: data, sets: sets}.mustPrepare(t), setup{data: data, sets: append(sets, "train.optimizer.rate=0.1")}.mustPrepare(t)
		if err := runToEnd(chosen); err != nil || chosen.Curve()[7] > 0.7*chosen.startingError {
			t.Errorf("%s: the error went from %g to %.3g (%v)", set, chosen.startingError, chosen.Curve(), err)
		}
		if err := runToEnd(full); err == nil && full.Curve()[7] < full.startingError {
			t.Errorf("%s: a rate of 0.1 is stable too, so this shows nothing", set)
		}
	}
}

// Each rule must change the default rate by the factor that its constant states.
func TestEachRuleForTheRateApplies(t *testing.T) {
	counts := twoViews(100)
	counts[1] = dense.Of(100, 3, slices.Repeat([]float64{40, 50, 60}, 100))
	wide := twoViews(100)
	wide[1] = dense.Join(slices.Repeat(wide[1:], 4000)...)
	binary := []*dense.Matrix{twoViews(100)[1], twoViews(100)[1]}
	for _, c := range []struct {
		setup
		parameter string
		want      float64
	}{
		{setup{}, "W_x", 0.1},
		{setup{sets: []string{"data.views.0.unit=gaussian-variance"}}, "z_x", 0.01},
		{setup{sets: []string{"model.type=dwh"}}, "W_x", 0.03},
		{setup{sets: []string{"train.solver.persistent=true"}}, "W_x", 0.03},
		{setup{sets: []string{"train.solver=exact"}}, "W_x", 0.03},
		{setup{sets: []string{"train.optimizer.momentum=0.99"}}, "W_x", 0.01},
		{setup{sets: []string{"train.batch=2"}}, "W_x", 0.02},
		{setup{sets: []string{"model.hidden_unit=spin"}}, "W_x", 0.05},
		{setup{sets: []string{"model.hidden_unit=gaussian"}}, "W_x", 0.02},
		{setup{data: counts, sets: []string{"data.views.1.unit=poisson", "train.batch=100"}}, "W_x", 0.0083},
		{setup{data: wide, sets: []string{"train.batch=100"}}, "W_x", 0.034},
		{setup{data: binary, sets: []string{"data.views.0.unit=bernoulli", "train.batch=100"}}, "W_x", 0.3},
		{setup{text: typedOut, sets: []string{"model.define.0.formula=(x @ W_x) * (y @ W_y) * row(s, 0)"}}, "W_x", 0.01},
	} {
		if got := c.mustPrepare(t).options.Optimizer.Part.(optim.Rule).Pacing().RateOf(c.parameter); got != c.want {
			t.Errorf("%v: the rate of %s is %v, want %v", c.sets, c.parameter, got, c.want)
		}
	}
}
