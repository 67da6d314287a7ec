package harmonium

import (
	"testing"

	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/models/internal/modeltest"
)

// With one step of plain descent, the difference that a penalty makes is its gradient.
func TestAPenaltyReadsTheViews(t *testing.T) {
	sets := []string{"precision=float64", "model.center=false", "train={epochs: 1, batch: 33, optimizer: {rate: 0.5, momentum: 0}}", "model.penalties=[]"}
	without, _ := setup{sets: sets}.train(t)
	with, _ := setup{sets: append(sets, `model.penalties=[{formula: "sum(x[:, :hidden] * c, 1)", weight: 2}]`)}.train(t)
	for j, mean := range twoViews(33)[0].Statistics().Means[:4] {
		if moved := without.values("c")[j] - with.values("c")[j]; moved < mean-1e-9 || moved > mean+1e-9 {
			t.Errorf("c[%d] moved by %g, want %g", j, moved, mean)
		}
	}
}

func TestAScheduleIsAFactorOfTheWeight(t *testing.T) {
	trained := func(penalty string) *Model {
		m, _ := setup{sets: []string{"precision=float64", "model.penalties=[" + penalty + "]"}}.train(t)
		return m
	}
	late := trained("{type: l2, of: W, weight: 0.5, start: 0.49}")
	assertSameParameters(t, late, trained(`{type: l2, of: W, weight: 0.25, schedule: "1 + sign(progress - 0.49)"}`), 1e-12)
	assertSameParameters(t, late, trained(`{formula: "sum(W^2) * relu(sign(progress - 0.49))", weight: 0.5}`), 1e-12)
}

func TestNoiseAndProgressStayOutOfTheDistribution(t *testing.T) {
	const energy = "model={type: energy, hidden: 2, parameters: [{name: W, shape: [x, hidden]}], energy: '-sum((x @ W) * h, 1)'}"
	for set, want := range map[string]string{
		"model.energy=-sum((x @ W + normal(h)) * h, 1)":       "normal(h)",
		"model.energy=-sum((x @ W) * h * progress, 1)":        "progress changes during training",
		"model.features=uniform(h)":                           "draws noise",
		"model.penalties=[{type: l2, of: W, schedule: ramp}]": "a formula in progress",
	} {
		_, err := modeltest.Job{Config: base, Sets: []string{energy, set}, Data: modeltest.Data(twoViews(33)...)}.Prepare(t)
		modeltest.Mentions(t, err, want)
	}
	noisy := setup{sets: []string{energy, `model.penalties=[{formula: "sum(log(uniform(h)) * h^2, 1) * progress"}]`}}.mustPrepare(t)
	report := new(checkup.Report)
	modeltest.Must(0, noisy.checkGradients(t.Context(), report))
	if last := report.Items[len(report.Items)-1]; last.Failed {
		t.Error(last.Text)
	}
}
