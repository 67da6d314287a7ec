package fault

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestKeysNest(t *testing.T) {
	err := At("model", fmt.Errorf("wrapped: %w", Atf("penalties.0", "bad")))
	if Key(err) != "model.penalties.0" || !IsInput(err) || err.Error() != "wrapped: bad" {
		t.Errorf("got key %q and message %q", Key(err), err)
	}
	if err := Under("data", context.Canceled); IsInput(err) || !errors.Is(err, context.Canceled) {
		t.Errorf("Under blamed the input for %v", err)
	}
	if At("data", nil) != nil {
		t.Error("At made an error of nil")
	}
}

func TestNearest(t *testing.T) {
	known := []string{"epochs", "batch", "k", "id"}
	for word, want := range map[string]string{"epocs": "epochs", "bacth": "batch", "momentum": "", "z": "", "kind": "", "K": "k"} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
