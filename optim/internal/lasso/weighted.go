package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// byColumn is a dictionary laid out for sums over its columns.
type byColumn struct {
	values, squares []float64 // Columns × Width
	current         bool
}

// PrepareWeighted must be called between an Update of g and any use of a Gram that Weighted has made of it.
func (g *Gram) PrepareWeighted() {
	t := &g.byColumn
	if t.values == nil {
		t.values, t.squares = memory.Make[float64](g.Columns*g.Width), memory.Make[float64](g.Columns*g.Width)
	}
	if !t.current {
		kernel.Transpose(t.values, g.Width, g.source, g.Columns, g.Atoms, g.Columns)
		kernel.Zip(kernel.Mul, t.squares, t.values, t.values)
		t.current = true
	}
}

// weighting is what a Gram has if its inner product is Σ w_c u_c v_c, with other weights for each row.
type weighting struct {
	of      *Gram
	cells   []int32   // the columns whose weight is above 0
	weights []float64 // theirs
	factors []float64
	due     []bool // the rows of the Gram that have not been computed under these weights

	inverse, correlations, zeros []float64
}

// Weighted returns a Gram of the same atoms for weighted least squares, which serves one thread. A missing cell has the
// weight 0, and any other loss has its curvatures for weights. A solver reads the inner products of only those few atoms
// that it tries, so each atom's are computed when they are first needed.
func (g *Gram) Weighted() *Gram {
	vector := func() []float64 { return make([]float64, g.Width) }
	return &Gram{
		Atoms: g.Atoms, Columns: g.Columns, Width: g.Width, source: g.source, norms: vector(),
		exact: memory.Make[float64](g.Width * g.Width), rough: memory.Make[float32](g.Width * g.Width),
		weighting: &weighting{
			of: g, cells: make([]int32, 0, g.Columns), weights: make([]float64, 0, g.Columns), factors: make([]float64, g.Columns),
			due: make([]bool, g.Width), inverse: vector(), correlations: vector(), zeros: make([]float64, max(g.Width, g.Columns)),
		},
	}
}

// Weigh makes a weighted Gram describe Σ w_c (x_c − (aB)_c)², and returns the Row of that problem. nil weights are all 1.
// Cells in which x is NaN are left out.
func (g *Gram) Weigh(weights, x []float64) Row {
	w := g.weighting
	w.cells, w.weights = w.cells[:0], w.weights[:0]
	squares := 0.0
	for c, value := range x {
		weight := 1.0
		if weights != nil {
			weight = weights[c]
		}
		if weight > 0 && !math.IsNaN(value) {
			w.factors[len(w.cells)] = -weight * value
			w.cells, w.weights = append(w.cells, int32(c)), append(w.weights, weight)
			squares += weight * value * value
		}
	}
	g.observed = len(w.cells)
	w.sum(w.correlations, w.of.byColumn.values)
	kernel.Map(kernel.Neg, w.factors[:g.observed], w.weights)
	w.sum(g.norms, w.of.byColumn.squares)
	kernel.Map(kernel.Sqrt, g.norms, g.norms)
	kernel.ZipLeft(kernel.Div, w.inverse, 1, g.norms)
	for j, norm := range g.norms {
		if w.due[j] = true; norm == 0 {
			w.inverse[j] = 0
		}
	}
	kernel.Zip(kernel.Mul, w.correlations, w.correlations, w.inverse)
	return Row{Correlations: w.correlations, Length: math.Sqrt(squares)}
}

// sum sets dst to minus the sum of the cells' rows of a byColumn matrix, each times its factor.
func (w *weighting) sum(dst, matrix []float64) {
	kernel.SubtractRows(dst, w.zeros[:len(dst)], matrix, len(dst), w.cells, w.factors[:len(w.cells)])
}

// compute fills in atom j's inner products under the present weights.
func (g *Gram) compute(j int32) {
	w, atom := g.weighting, g.source[int(j)*g.Columns:][:g.Columns]
	for i, c := range w.cells {
		w.factors[i] = -w.inverse[j] * w.weights[i] * atom[c]
	}
	products := g.exact[int(j)*g.Width:][:g.Width]
	w.sum(products, w.of.byColumn.values)
	kernel.Zip(kernel.Mul, products, products, w.inverse)
	kernel.Narrow(g.rough[int(j)*g.Width:][:g.Width], products)
	w.due[j] = false
}
