// Package parttest is the suite that every unit family, penalty and sampler must pass. It compares a part with
// sums over a grid and with finite differences, using fixed seeds.
//
// To cover parts of your own, register them and call [All] from a test:
//
//	for _, result := range parttest.All() {
//		if result.Err != nil {
//			t.Errorf("%s %s: %v", result.Kind, result.Name, result.Err)
//		}
//	}
package parttest

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// Result is the outcome for one registered part.
type Result struct {
	Kind, Name string
	Err        error
}

// All checks every registered family, penalty and sampler, with its default options.
func All() []Result {
	var results []Result
	for _, name := range layers.Families.Names() {
		results = append(results, Result{"unit", name, Family(layers.Families.Default(name).Part)})
	}
	for _, name := range objectives.Penalties.Names() {
		penalty := objectives.Penalties.Default(name).Part
		if p, ok := penalty.(*objectives.FormulaPenalty); ok {
			p.Text = "sum(log(1 + W^2))" // It has no default.
		}
		results = append(results, Result{"penalty", name, Penalty(penalty)})
	}
	for _, name := range samplers.Samplers.Names() {
		results = append(results, Result{"sampler", name, Sampler(samplers.Samplers.Default(name).Part)})
	}
	return results
}

// standardErrors is how far an average of draws may lie from its expectation.
const standardErrors = 5

// grid returns values of one group of a block's units, a row each, and the log of the volume that each stands for.
// Continuous and unbounded supports are cut off at ±reach, and the former are divided into the given number of cells.
func grid(block layers.Block, reach float64, cells int) (points *dense.Matrix, logVolume float64) {
	support := block.Family.Support()
	block.Size = block.Group()
	if states := block.States(); !math.IsInf(states, 0) {
		points = dense.New(dense.Float64, int(states), block.Size)
		for i := range points.Rows {
			block.State(points.Slice(i, i+1).F64, i)
		}
		return points, 0
	}
	low, high := max(support.Min, -reach), min(support.Max, reach)
	first, width := low+(high-low)/float64(2*cells), (high-low)/float64(cells)
	if support.Discrete {
		first, width, cells = math.Ceil(low), 1, int(math.Floor(high)-math.Ceil(low))+1
	}
	points = dense.New(dense.Float64, cells, 1)
	for i := range cells {
		points.F64[i] = first + width*float64(i)
	}
	return points, math.Log(width)
}

// normalize turns log masses into probabilities, and returns the log of their sum.
func normalize(logMasses []float64) float64 {
	total := floats.LogSumExp(logMasses)
	for i, logMass := range logMasses {
		logMasses[i] = math.Exp(logMass - total)
	}
	return total
}

// agrees compares the average of f over draws with its expectation over points of the given probabilities.
func agrees(what string, f func(x []float64) float64, draws, points *dense.Matrix, probabilities []float64) error {
	var mean, square, average float64
	for i, p := range probabilities {
		y := f(points.F64[i*points.Cols:][:points.Cols])
		mean, square = mean+p*y, square+p*y*y
	}
	n := float64(draws.Rows)
	for i := range draws.Rows {
		average += f(draws.F64[i*draws.Cols:][:draws.Cols]) / n
	}
	// The last term allows for a few draws of a very rare value.
	if allowed := standardErrors*math.Sqrt(max(0, square-mean*mean)/n) + 5/n; !(math.Abs(average-mean) <= allowed) {
		return fmt.Errorf("%s averages %.4f over the draws, but should be within %.4f of %.4f", what, average, allowed, mean)
	}
	return nil
}
