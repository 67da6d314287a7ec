package factor

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/random"
)

// gaussianModel has two factors and four columns. It also returns the joint distribution of the columns and then the factors.
func gaussianModel() (*Model, *distmv.Normal) {
	m := &Model{
		Families: make([]Family, 4), Scales: []float64{1, 2, 0.5, 3}, Offsets: []float64{0, 1, -2, 0.5},
		Loadings:  dense.Of(2, 4, []float64{1, -2, 0, 0.5, 0.3, 1, 2, -1}),
		Precision: mat.NewSymDense(2, []float64{2, 0.5, 0.5, 1}), Drive: []float64{0.4, -1},
	}
	var prior, covariance mat.Dense
	_ = prior.Inverse(m.Precision)
	lift := mat.NewDense(6, 2, nil)
	for j := range 2 {
		lift.SetCol(j, append(floats.DivTo(make([]float64, 4), row(m.Loadings, j), m.Scales), float64(1-j), float64(j)))
	}
	covariance.Product(lift, &prior, lift.T())
	var means mat.Dense
	means.Product(lift, &prior, mat.NewVecDense(2, m.Drive))
	for d, scale := range m.Scales {
		covariance.Set(d, d, covariance.At(d, d)+1/(scale*scale))
		means.Set(d, 0, means.At(d, 0)+m.Offsets[d]/scale)
	}
	joint, _ := distmv.NewNormal(means.RawMatrix().Data, mat.NewSymDense(6, covariance.RawMatrix().Data), nil)
	return m, joint
}

func TestGaussianInferenceIsConditioning(t *testing.T) {
	m, joint := gaussianModel()
	nan := math.NaN()
	x := dense.Of(3, 4, []float64{1, 2, 3, 4, nan, 0.5, nan, -1, nan, 2, nan, 0})
	err := m.Infer(t.Context(), []*dense.Matrix{x.SliceColumns(0, 1), x.SliceColumns(1, 4)}, func(i int, p *Posterior) {
		var observed []int
		var values, got []float64
		for d, expected := range p.Expected() {
			if cell := x.At(i, d); math.IsNaN(cell) {
				got = append(got, expected)
			} else {
				observed, values = append(observed, d), append(values, cell)
			}
		}
		rest, _ := joint.ConditionNormal(observed, values, nil)
		if got = append(got, p.Mean...); !floats.EqualApprox(got, rest.Mean(nil), 1e-10) {
			t.Errorf("row %d: the missing cells and the factors are %v, want %v", i, got, rest.Mean(nil))
		}
		marginal, _ := joint.MarginalNormal(observed, nil)
		if score, _ := p.LogLikelihood(0, nil); !(math.Abs(score-marginal.LogProb(values)) < 1e-10) {
			t.Errorf("row %d scores %g, want %g", i, score, marginal.LogProb(values))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSamplesHaveTheModelsMoments(t *testing.T) {
	m, joint := gaussianModel()
	x := zeros(20000, 4)
	if err := m.Sample(t.Context(), x.Rows, random.New(1).Rand(), x.SetRow); err != nil {
		t.Fatal(err)
	}
	var got, want mat.SymDense
	stat.CovarianceMatrix(&got, x, nil)
	joint.CovarianceMatrix(&want)
	if !mat.EqualApprox(&got, want.SliceSym(0, 4), 0.06) || !floats.EqualApprox(x.Statistics().Means, joint.Mean(nil)[:4], 0.03) {
		t.Errorf("the means are %v, and the covariance\n%v", x.Statistics().Means, mat.Formatted(&got))
	}
}

func TestTheLikelihoodOfCountsIsTheIntegral(t *testing.T) {
	m := &Model{
		Families: []Family{Poisson, 1, 5, Gaussian}, Scales: []float64{1, 1, 1, 2}, Offsets: []float64{0.5, -1, 0.2, 1},
		Loadings: dense.Of(1, 4, []float64{0.8, 2, -1, 0.5}), Precision: mat.NewSymDense(1, []float64{1}), Drive: []float64{0},
	}
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	want := math.Log(quad.Fixed(func(z float64) float64 {
		return distuv.UnitNormal.Prob(z) * distuv.Poisson{Lambda: math.Exp(0.5 + 0.8*z)}.Prob(7) * sigmoid(2*z-1) *
			distuv.Binomial{N: 5, P: sigmoid(0.2 - z)}.Prob(2) * distuv.Normal{Mu: (1 + 0.5*z) / 2, Sigma: 0.5}.Prob(0.3)
	}, -8, 8, 200, nil, 0))
	err := m.Infer(t.Context(), []*dense.Matrix{dense.Of(1, 4, []float64{7, 1, 2, 0.3})}, func(_ int, p *Posterior) {
		if got, variance := p.LogLikelihood(20000, random.New(1).Rand()); !(math.Abs(got-want) < 0.01) || !(variance < 1e-4) {
			t.Errorf("got %g with the variance %g, want %g", got, variance, want)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestDoubtGrowsWithTheCellsThatAreObserved(t *testing.T) {
	m := &Model{
		Families: make([]Family, 3), Scales: []float64{1, 1, 1}, Offsets: make([]float64, 3), Loadings: dense.Of(1, 3, []float64{1, 2, 3}),
		Precision: mat.NewSymDense(1, []float64{1}), Drive: []float64{0}, Doubts: dense.Of(1, 1, []float64{0.5}),
	}
	err := m.Infer(t.Context(), []*dense.Matrix{dense.Of(1, 3, []float64{1, 1, math.NaN()})}, func(_ int, p *Posterior) {
		if want := (1 + 2) / (1 + 1 + 4 + 2*0.5); !(math.Abs(p.Mean[0]-want) < 1e-12) {
			t.Errorf("got %g, want %g", p.Mean[0], want)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
