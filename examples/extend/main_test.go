package main

import (
	"path/filepath"
	"testing"

	"github.com/harmonium/harmonium/experiments"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/parttest"
)

func TestPartsPassTheSharedSuite(t *testing.T) {
	if err := parttest.Family(layers.Families.Default("continuous-bernoulli").Part); err != nil {
		t.Error(err)
	}
	if err := parttest.Penalty(objectives.Penalties.Default("pseudo-huber").Part); err != nil {
		t.Error(err)
	}
}

func TestPartsWorkFromYAML(t *testing.T) {
	likelihood := func(sets ...string) float64 {
		result, err := experiments.Run(t.Context(), "config.yaml", experiments.Options{Out: filepath.Join(t.TempDir(), "run"), Set: sets})
		if err != nil {
			t.Fatal(err)
		}
		return result.Metrics["loglik.test"]
	}
	before, after := likelihood("train.epochs=0"), likelihood()
	if t.Logf("from %.2f to %.2f nats", before, after); after < before+5 {
		t.Error("training gained less than 5 nats")
	}
}
