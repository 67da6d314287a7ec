package eval

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/models/dataset"
)

func TestRowsWithoutALabelCountAsAbsent(t *testing.T) {
	f := readFixture(t)
	specs := []Spec{
		spec[*KNN]("knn", "", func(e *KNN) { e.K = []int{3} }), spec("gda", "", func(e *GDA) { e.Labels = []int{40} }),
		spec("svm", "", func(e *SVM) { e.C = []float64{1} }), spec[*clustering]("cluster", "", nil),
	}
	absent := f.input()
	absent.Train, absent.Validation, absent.Test = f.rows(20, 160), f.rows(170, 300), f.rows(300, 530)
	want := run(t, absent, specs...)

	f.Labels = slices.Clone(f.Labels)
	for i := range f.Labels {
		if i < 20 || i >= 160 && i < 170 || i >= 530 {
			f.Labels[i] = dataset.NoLabel
		}
	}
	in := f.input()
	in.Validation, in.Test = f.rows(160, 300), f.rows(300, 560)
	if err := Check(t.Context(), specs, in); err != nil {
		t.Fatal(err)
	}
	found := run(t, in, specs...)
	if !maps.Equal(found.Metrics, want.Metrics) {
		t.Errorf("got %v, want %v", found.Metrics, want.Metrics)
	}
	if !strings.Contains(found.Summary[0], "20 of 160 training rows, 30 of 260 test rows, 10 of 140 validation rows") || !slices.Equal(found.Summary[1:], want.Summary) {
		t.Errorf("the summary is %q", found.Summary)
	}
	trial, err := Trial(t.Context(), specs, "cluster.nmi", *in)
	if err != nil {
		t.Fatal(err)
	}
	wantMetrics(t, trial, map[string]float64{"validation.cluster.nmi": want.Metrics["validation.cluster.nmi"]})

	in.Test = f.rows(530, 560)
	if err := Check(t.Context(), specs, in); err == nil || !strings.Contains(err.Error(), "none of the 30 test rows") {
		t.Errorf("test rows with no label at all gave %v", err)
	}
}
