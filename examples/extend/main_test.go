package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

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

func TestAKindOfModelWorksFromYAMLAndOpensAgain(t *testing.T) {
	result, err := experiments.Run(t.Context(), "k-means.yaml", experiments.Options{Out: filepath.Join(t.TempDir(), "run"), Set: []string{"model.beta=1"}})
	if err != nil {
		t.Fatal(err)
	}
	if m := result.Metrics; m["knn.1"] < 0.9 || m["steps"] != 20 || !(0.2 < m["activity"] && m["activity"] < 0.8) {
		t.Errorf("got %v", m)
	}
	if !strings.Contains(fmt.Sprint(result.Warnings), "model.beta is ignored: model.type k-means") {
		t.Errorf("got the warnings %q", result.Warnings)
	}
	if report, _ := os.ReadFile(filepath.Join(result.Dir, "report.html")); !bytes.Contains(report, []byte("centroids")) {
		t.Error("the report does not show the centroids")
	}

	model, err := experiments.Open(result.Dir)
	if err != nil {
		t.Fatal(err)
	}
	blank := tensor.New(tensor.WithShape(1, 28*28), tensor.Of(tensor.Float64))
	views := map[string]*tensor.Dense{"arabic": blank, "roman": blank}
	rows, err := model.Preprocess(t.Context(), views)
	if err != nil || !(mat.Min(rows.Views[0].Rows) < -0.1) {
		t.Fatalf("the medians were not taken from a blank picture: %v", err)
	}
	features, err := model.Encode(t.Context(), views)
	if err != nil || features.Shape()[1] != 40 || model.Fitted().About().Kind.Part.(*kMeans).Epochs != 5 {
		t.Errorf("the model did not come back whole: %v", err)
	}
}
