package eval

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestPCAAgreesWithScikitLearn(t *testing.T) {
	f := readFixture(t)
	in := f.input()
	in.Unlabeled, in.Train = in.Train.Split, f.rows(0, 10)
	fitted, err := (&pcaFeatures{Components: 5}).Encoder(in)
	if err != nil {
		t.Fatal(err)
	}
	found, err := describe(fitted)
	if err != nil || !floats.EqualApprox(found.Filters[0].Weights.F64, f.Components, 1e-8) {
		t.Errorf("the components differ: %v", err)
	}
	projected, err := fitted.Encode(t.Context(), f.rows(f.Train, f.Train+4).Views)
	if err != nil || !floats.EqualApprox(projected.F64, f.Projected, 1e-8) {
		t.Errorf("the projections differ: %v", err)
	}
}
