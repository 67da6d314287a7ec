package layers_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

func TestDictionaryDrawsRowsAndThenDirections(t *testing.T) {
	atoms := dense.Of(3, 2, []float64{0, 0, 7, 7, 0, 0})
	data := dense.Of(3, 2, []float32{0, 0, 3, -4, 0, 0})
	layers.NewDictionary(atoms.Tensor()).Draw([]int{0, 2}, data.Tensor(), random.New(1))
	last := atoms.F64[4:]
	if !floats.EqualApprox(atoms.F64[:4], []float64{0.6, -0.8, 7, 7}, 1e-15) || math.Abs(floats.Norm(last, 2)-1) > 1e-15 || slices.Equal(last, atoms.F64[:2]) {
		t.Errorf("got %v", atoms.F64)
	}
}

func TestDictionaryProjectsAndFindsUnusedAtoms(t *testing.T) {
	atoms := dense.Of(3, 2, []float64{3, 4, 0.3, 0.4, 0, 0})
	d := layers.NewDictionary(atoms.Tensor())
	if d.Project(); !floats.EqualApprox(atoms.F64, []float64{0.6, 0.8, 0.3, 0.4, 0, 0}, 1e-15) {
		t.Errorf("projected to %v", atoms.F64)
	}
	if got := d.Unused(dense.Of(2, 3, []float64{1, 0, 0, 0, 0, -1}).Tensor()); !slices.Equal(got, []int{1}) {
		t.Errorf("unused: got %v, want [1]", got)
	}
}
