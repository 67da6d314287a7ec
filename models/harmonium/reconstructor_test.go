package harmonium

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/internal/modeltest"
)

func TestAReconstructionIsTheViewsMeanGivenTheHiddenMeans(t *testing.T) {
	m := fixedModel(t, "model.features=pre-activations")
	_, hidden, _ := byEnumeration(m, someRow)
	data := modeltest.Data(asViews(someRow)...)
	for view, mean := range map[string]func(float64) float64{
		"x": func(eta float64) float64 { return eta },
		"y": func(eta float64) float64 { return 1 / (1 + math.Exp(-eta)) },
	} {
		var want []float64
		for j, bias := range m.values("b_" + view) {
			want = append(want, mean(bias+floats.Dot(hidden, m.values("W_" + view)[3*j:3*j+3])))
		}
		if got := mat.Row(nil, 0, modeltest.Must(m.Reconstruct(t.Context(), data, view)).Rows); !floats.EqualApprox(got, want, 1e-10) {
			t.Errorf("%s is rebuilt as %v, want %v", view, got, want)
		}
	}
	if _, err := m.Reconstruct(t.Context(), data, "z"); !fault.IsInput(err) {
		t.Errorf("an unknown view gave %v", err)
	}
}
