package eval

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
)

func TestPCAAgreesWithScikitLearn(t *testing.T) {
	f := readFixture(t)
	in := f.input()
	in.Unlabeled, in.Train = in.Train.Data, f.rows(0, 10)
	fitted, err := (&featureShelf{in: in}).fit(t.Context(), &pcaFeatures{Components: 5})
	if err != nil {
		t.Fatal(err)
	}
	found, err := fitted.(models.Describer).Describe()
	if err != nil || !floats.EqualApprox(dense.From(found.Filters[0].Weights).F64, f.Components, 1e-8) {
		t.Errorf("the components differ: %v", err)
	}
	projected, err := fitted.Encode(t.Context(), f.rows(f.Train, f.Train+4).Data)
	if err != nil || !floats.EqualApprox(dense.From(projected).F64, f.Projected, 1e-8) {
		t.Errorf("the projections differ: %v", err)
	}
}
