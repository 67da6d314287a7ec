package kmeans

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
)

func TestFitFindsPlantedClusters(t *testing.T) {
	const rounds = 25
	r, points := rand.New(rand.NewPCG(1, 1)), dense.New(dense.Float32, 5000, 1)
	for i := range points.F32 {
		points.F32[i] = float32(10*(i%4)) + float32(0.3*r.NormFloat64())
	}
	means, err := Fit(t.Context(), points, 4, rounds, r)
	if slices.Sort(means.F32); err != nil || !floats.EqualApprox(dense.Values[float64](means), []float64{0, 10, 20, 30}, 0.03) {
		t.Fatal(means.F32, err)
	}
	owners, squares := NewCentres(means).Nearest(points)
	want := 0.0
	for i, owner := range owners {
		if want += math.Pow(points.At(i, 0)-means.At(i%4, 0), 2); owner != i%4 {
			t.Fatalf("point %d belongs to the centre %d", i, owner)
		}
	}
	if math.Abs(squares-want) > 1e-3*want {
		t.Errorf("the squared distances sum to %g, want %g", squares, want)
	}
	if means, _ = Fit(t.Context(), dense.New(dense.Float32, 5, 2), 3, rounds, r); slices.Max(means.F32) != 0 {
		t.Errorf("equal points have the centres %v", means.F32)
	}
}
