package svm

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// rings returns noisy concentric circles, one for each class, which no line separates.
func rings(r *rand.Rand, n, classes int, noise float64) (Points, []int) {
	x, labels := dense.New(dense.Float64, n, 2), make([]int, n)
	for i := range labels {
		labels[i] = i * classes / n
		sin, cos := math.Sincos(2 * math.Pi * r.Float64())
		radius := 1 + float64(labels[i]) + noise*r.NormFloat64()
		x.SetRow(i, []float64{radius * cos, radius * sin})
	}
	return NewPoints(x), labels
}

func TestSolverMeetsOptimalityConditionsAlongThePath(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, k := range []Kernel{Linear{}, Cosine{}, Gaussian{2}, Polynomial{0.5, 1, 3}} {
		points, _ := rings(r, 120, 2, 0.5)
		rows := r.Perm(120)
		rows[0], rows[119] = rows[1], rows[1] // a duplicate within a class, and across the classes
		g := gram{kernel: k, points: points, cache: cacheValues}
		s := pairSolver(g, rows, 50)
		for _, c := range []float64{1e-3, 1, 20} {
			if !s.solve(t.Context(), c, finalSteps) {
				t.Fatalf("%#v, C = %g: no convergence", k, c)
			}
			total, offset := 0.0, s.offset()
			for i, row := range rows {
				decision := offset
				for j, other := range rows {
					decision += s.beta[j] * g.at(row, other)
				}
				alpha, margin := s.y[i]*s.beta[i], s.y[i]*decision
				if alpha < 0 || alpha > c || alpha < c && margin < 1-tolerance || alpha > 0 && margin > 1+tolerance {
					t.Fatalf("%#v, C = %g: row %d has α = %g and margin %g", k, c, i, alpha, margin)
				}
				total += s.beta[i]
			}
			if math.Abs(total) > 1e-9 {
				t.Errorf("%#v, C = %g: Σβ = %g", k, c, total)
			}
		}
	}
}

func TestSmallCacheGivesTheSameClassifier(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	points, labels := rings(r, 150, 3, 0.3)
	test, _ := rings(r, predictBlock+50, 3, 0.3)
	whole, err := Fit(t.Context(), points, labels, Setting{Gaussian{1}, 5})
	if err != nil {
		t.Fatal(err)
	}
	lazy, err := fit(t.Context(), gram{kernel: Gaussian{1}, points: points, cache: 1}, labels, 5)
	if err != nil {
		t.Fatal(err)
	}
	if !mat.EqualApprox(whole.Scores(test, 0), lazy.Scores(test, 0), 1e-2) {
		t.Error("the predictions differ")
	}
}

func TestChooseFindsTheKernelThatSeparates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	points, labels := rings(r, 90, 3, 0.1)
	kernels := []Kernel{Gaussian{1}, Gaussian{1e6}, Cosine{}}
	setting, err := Choose(t.Context(), points, labels, kernels, nil, resample.Folds(labels, 5, r))
	if err != nil || setting.Kernel != kernels[0] {
		t.Fatalf("chose %+v, %v", setting, err)
	}
	setting, _ = Choose(t.Context(), points, labels, kernels, []float64{9, 1, 3}, nil)
	if setting != (Setting{kernels[1], 3}) {
		t.Errorf("without folds, chose %+v", setting)
	}
}

func TestOverflowIsAnInputError(t *testing.T) {
	points := NewPoints(dense.Of(2, 1, []float64{1e100, -1e100}))
	if _, err := Fit(t.Context(), points, []int{0, 1}, Setting{Polynomial{1, 1, 3}, 1}); !fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
}
