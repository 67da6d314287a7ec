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
