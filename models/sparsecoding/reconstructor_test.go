package sparsecoding

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/random"
)

func TestAViewIsRebuiltFromItsOwnColumnsOfTheAtoms(t *testing.T) {
	x := smallData()
	data := modeltest.Data(x.SliceColumns(0, 3), x.SliceColumns(3, x.Cols)).Named("a", "b")
	m := modeltest.Must(New(6).Fit(t.Context(), data, random.New(1)))
	var whole mat.Dense
	whole.Mul(modeltest.Must(m.Encode(t.Context(), data)), m.atoms)
	got := modeltest.Must(m.Reconstruct(t.Context(), data, "b")).Rows
	if want := dense.From(&whole).SliceColumns(3, x.Cols); !mat.EqualApprox(got, want, 1e-5) || want.Largest() == 0 {
		t.Errorf("the second row is %v, want %v", mat.Row(nil, 1, got), mat.Row(nil, 1, want))
	}
}
