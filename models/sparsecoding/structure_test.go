package sparsecoding

import (
	"reflect"
	"slices"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/internal/modeltest"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

func TestAtomsChooseTheirViews(t *testing.T) {
	const rows, width = 600, 10
	reaches := [][]int{{0}, {0, 1, 2}, {1, 2}}
	x, stream := dense.New(dense.Float64, rows, 3*width), random.New(1)
	random.FillNormal(stream, x.F64)
	rng, loadings := stream.Rand(), dense.New(dense.Float64, len(reaches), x.Cols)
	random.FillNormal(stream, loadings.F64)
	for i := range rows {
		factor, size := i%len(reaches), 2*rng.NormFloat64()
		for c := range x.Cols {
			if x.Set(i, c, 0.3*x.At(i, c)); slices.Contains(reaches[factor], c/width) {
				x.Set(i, c, x.At(i, c)+size*loadings.At(factor, c))
			}
		}
	}
	data := modeltest.Data(x.SliceColumns(0, width), x.SliceColumns(width, 2*width), x.SliceColumns(2*width, x.Cols))
	o := New(8)
	_, err := modeltest.Must(o.Fit(t.Context(), data, random.New(1))).Structure()
	modeltest.Mentions(t, err, "{type: groups, of: B}")

	o.Penalties = []objectives.Term{{Penalty: registry.Choice[objectives.Penalty]{Name: "groups", Part: &objectives.Groups{}}, Of: "B", Weight: 0.5}}
	m := modeltest.Must(o.Fit(t.Context(), data, random.New(1)))
	s := modeltest.Must(m.Structure())
	var found [][]int
	for atom := range s.Links {
		if reach := s.Reach(atom); reach != nil {
			found = append(found, reach)
		}
	}
	if slices.SortFunc(found, slices.Compare); !reflect.DeepEqual(found, reaches) || s.Explained(0) < 0.8 || s.Explained(0) > 1 {
		t.Errorf("the atoms reach %v, and explain %v of the first view", found, s.Explained(0))
	}
	if again := modeltest.Must(modeltest.Reloaded(t, m).Structure()); !reflect.DeepEqual(again, s) {
		t.Error("the saved model has another structure")
	}
}
