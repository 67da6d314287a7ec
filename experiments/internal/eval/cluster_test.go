package eval

import (
	"fmt"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// With this many restarts both programs find the tightest clusters, and so the same ones.
func TestClustersMatchScikitLearn(t *testing.T) {
	f := readFixture(t)
	var specs []Spec
	for k, option := range map[int]int{2: 2, 4: 0} {
		specs = append(specs, spec("cluster", fmt.Sprint("k", k), func(e *clustering) { e.K, e.Restarts = option, 1000 }))
	}
	if len(f.Clustering) != 3*len(specs) {
		t.Fatalf("the fixture has %v", f.Clustering)
	}
	wantMetrics(t, run(t, f.input(), specs...), f.Clustering)
}

func TestClustersOfTheTrainingRows(t *testing.T) {
	in := readFixture(t).input()
	in.Test = evaluate.Rows{}
	features := dense.New(dense.Float64, in.Train.Len(), 1)
	in.Train.Features = features
	found := run(t, in, spec[*clustering]("cluster", "", nil))
	wantMetrics(t, found, map[string]float64{"cluster.nmi": 0, "cluster.accuracy": found.Metrics["cluster.trivial"]})

	for i, label := range in.Train.Labels {
		features.F64[i] = 1e40 + 1e30*float64(label) // beyond float32 in both range and digits
	}
	wantMetrics(t, run(t, in, spec[*clustering]("cluster", "", nil)), map[string]float64{"cluster.nmi": 1, "cluster.accuracy": 1})

	err := Check(t.Context(), []Spec{spec("cluster", "", func(e *clustering) { e.K = in.Train.Len() + 1 })}, in)
	if fault.Key(err) != "0.k" {
		t.Errorf("more clusters than rows gave %v", err)
	}
	in.Train.Labels = nil
	if err := Check(t.Context(), []Spec{spec[*clustering]("cluster", "", nil)}, in); err == nil || !strings.Contains(err.Error(), "data.labels") {
		t.Errorf("no labels gave %v", err)
	}
}
