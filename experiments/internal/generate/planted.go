package generate

import (
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/internal/splits"
)

func init() {
	Generators.Register("planted", "Gaussian views with one hidden factor for each subset of them", func() Generator {
		return &planted{Count: 3, Columns: 20, Factors: "binary", Loading: 2, Noise: 0.5, Rows: 2000, Test: 1000}
	})
}

// planted has one independent factor for each non-empty subset of its views. A factor enters each view of its
// subset along a random direction. The columns are standardised on the training rows.
type planted struct {
	Count   int     `option:"views" help:"number of views, named v1, v2, ...; there are 2^views − 1 factors" min:"1" max:"10"`
	Columns int     `option:"columns" help:"columns in each view" min:"1" max:"100000"`
	Factors string  `option:"factors" help:"whether a factor is a fair ±1, a standard normal, or sparse: 0 in three rows of four, and otherwise normal with sd 2" choices:"binary,gaussian,sparse"`
	Loading float64 `option:"loading" help:"norm of a factor's direction in a view" above:"0"`
	Noise   float64 `option:"noise" help:"standard deviation of the noise in each cell" min:"0"`
	Rows    int     `option:"rows" help:"training rows" min:"2" max:"100000000"`
	Test    int     `option:"test" help:"test rows" min:"0" max:"100000000"`
}

func (g *planted) Views() []View { return numberedViews(g.Count, "gaussian") }

func (g *planted) Generate(env Env) (*splits.Set, error) {
	if err := checkSize(g.Rows+g.Test, g.Count*g.Columns+1<<g.Count); err != nil {
		return nil, err
	}
	set := &splits.Set{Names: names(g.Views())}
	set.Truth = everySubset(set.Names)
	r := env.Stream.Fork("loadings").Rand()
	model := newFactorModel(set.Truth, g.Columns, g.Noise, func(loading []float64) {
		for j := range loading {
			loading[j] = r.NormFloat64()
		}
		floats.Scale(g.Loading/floats.Norm(loading, 2), loading)
	})
	set.Train = model.sample(g.Rows, env.Stream.Fork("train").Rand(), g.drawFactors)
	set.Test = model.sample(g.Test, env.Stream.Fork("test").Rand(), g.drawFactors)
	rescale(set, env.Precision, func(column []float64) (float64, float64) { return stat.PopMeanStdDev(column, nil) })
	return set, nil
}

// sparseShare is the share of the rows in which a sparse factor is not 0.
const sparseShare = 0.25

func (g *planted) drawFactors(r *rand.Rand, factors []float64) float64 {
	for i := range factors {
		switch g.Factors {
		case "gaussian":
			factors[i] = r.NormFloat64()
		case "sparse":
			if factors[i] = 0; r.Float64() < sparseShare {
				factors[i] = r.NormFloat64() / math.Sqrt(sparseShare)
			}
		default:
			factors[i] = float64(2*r.IntN(2) - 1)
		}
	}
	return 0
}

// everySubset names a factor, such as "v1+v3", for each non-empty subset of the views.
func everySubset(views []string) *splits.Truth {
	truth := &splits.Truth{}
	for subset := 1; subset < 1<<len(views); subset++ {
		enters := make([]bool, len(views))
		var members []string
		for i, name := range views {
			if enters[i] = subset>>i&1 == 1; enters[i] {
				members = append(members, name)
			}
		}
		truth.Factors = append(truth.Factors, strings.Join(members, "+"))
		truth.Edges = append(truth.Edges, enters)
	}
	return truth
}
