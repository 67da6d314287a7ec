package generate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/splits"
)

func init() {
	Generators.Register("sinusoids", "two views that mix one shared and one private sinusoid each", func() Generator {
		return &sinusoids{Columns: 20, Noise: 0.1, Correlated: 0.02, Rows: 2000, Test: 1000}
	})
}

// sinusoids is the data of section IV-A of the SA-MVH paper. With t ~ U(−1, 1), view v1 is a random projection of
// (sin 2πt, cos πt) and v2 one of (sin 2πt, sin 5πt). Each column is scaled to 0 to 1 on the training rows.
// Test rows come in order of t, so that a plot of them shows the curves.
type sinusoids struct {
	Columns    int     `option:"columns" help:"columns in each view" min:"1" max:"100000"`
	Noise      float64 `option:"noise" help:"standard deviation of the independent noise" min:"0"`
	Correlated float64 `option:"correlated" help:"amplitude of the noise sin 3.6πt that all the columns share" min:"0"`
	Rows       int     `option:"rows" help:"training rows" min:"2" max:"100000000"`
	Test       int     `option:"test" help:"test rows, evenly spaced in t" min:"0" max:"100000000"`
}

func (g *sinusoids) Views() []View { return numberedViews(2, "bernoulli") }

func (g *sinusoids) Generate(env Env) (*splits.Set, error) {
	if err := checkSize(g.Rows+g.Test, 2*g.Columns); err != nil {
		return nil, err
	}
	set := &splits.Set{Names: names(g.Views()), Truth: &splits.Truth{
		Factors: []string{"x", "z1", "z2"},
		Edges:   [][]bool{{true, true}, {true, false}, {false, true}},
	}}
	r := env.Stream.Fork("loadings").Rand()
	model := newFactorModel(set.Truth, g.Columns, g.Noise, func(loading []float64) {
		for j := range loading {
			loading[j] = r.NormFloat64()
		}
	})
	set.Train = model.sample(g.Rows, env.Stream.Fork("train").Rand(), func(r *rand.Rand, factors []float64) float64 {
		return g.at(between(r, -1, 1), factors)
	})
	row := 0.0
	set.Test = model.sample(g.Test, env.Stream.Fork("test").Rand(), func(_ *rand.Rand, factors []float64) float64 {
		row++
		return g.at((2*row-1)/float64(g.Test)-1, factors)
	})
	rescale(set, env.Precision, func(column []float64) (float64, float64) {
		low := floats.Min(column)
		return low, floats.Max(column) - low
	})
	if set.Test != nil {
		for _, view := range set.Test.Views {
			clipToUnit(view)
		}
	}
	return set, nil
}

// at sets the factors at time t, and returns the correlated noise.
func (g *sinusoids) at(t float64, factors []float64) float64 {
	t *= math.Pi
	factors[0], factors[1], factors[2] = math.Sin(2*t), math.Cos(t), math.Sin(5*t)
	return g.Correlated * math.Sin(3.6*t)
}

func clipToUnit(b splits.Block) {
	for i := range b.Matrix.Rows {
		for j := range b.Matrix.Cols {
			b.Matrix.Set(i, j, min(max(b.Matrix.At(i, j), 0), 1))
		}
	}
}
