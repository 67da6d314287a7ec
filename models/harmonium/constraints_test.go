package harmonium

import (
	"slices"
	"testing"

	"github.com/harmonium/harmonium/models/internal/modeltest"
)

func TestConstraintsHoldInTheModelOrAreRefused(t *testing.T) {
	m, _ := setup{sets: []string{"model.constraints=[{type: non-negative, of: W}]", "train.average=0.5"}}.train(t)
	for _, name := range []string{"W_x", "W_y"} {
		if w := m.values(name); slices.Min(w) < 0 || slices.Max(w) == 0 {
			t.Errorf("%s is %v", name, w)
		}
	}
	const onBiases = "model.constraints=[{type: non-negative, of: b}]"
	_, err := setup{sets: []string{onBiases}}.prepare(t)
	modeltest.Mentions(t, err, "folded into b_x", "model.center")
	if m, _ = (setup{sets: []string{onBiases, "model.center=false"}}).train(t); slices.Min(m.values("b_y")) < 0 {
		t.Errorf("b_y is %v", m.values("b_y"))
	}
}
