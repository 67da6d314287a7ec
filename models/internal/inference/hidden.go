package inference

import (
	"context"
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// mostHiddenStates is as many as an exact likelihood sums over.
	mostHiddenStates = 1 << 20
	// A sum over the hidden states costs about states × columns for each row. It is always done if that is at most
	// cheapRow. For a precise answer, it is also done if all the rows together cost at most mostWork, a few seconds' worth.
	cheapRow, mostWork = 1 << 20, 1 << 36
	// statesAtOnce is how many hidden states one run of the graph takes.
	statesAtOnce = 1024
)

// canSumHidden reports whether the views are independent given h, and h has few enough states to list for so many rows.
func (j Joint) canSumHidden(rows int) bool {
	e := j.Energy
	if e.Hidden() < 0 {
		return false
	}
	var views []int
	columns := 0
	for k, view := range e.Views() {
		if e.Conjugate(k) != nil {
			return false
		}
		views, columns = append(views, k), columns+view.Size
	}
	states := e.Blocks()[e.Hidden()].States()
	work := states * float64(columns)
	return states <= mostHiddenStates && e.Affine(views...) && (work <= cheapRow || j.Precise && work*float64(rows) <= mostWork)
}

// sumHidden returns the exact mean of a block given each row's observed cells. The block is h, or a view that is wholly
// missing. With η(h) the views' natural parameters, t their statistics and A their log-partitions,
//
//	log p(h | observed) = log base(h) − E(0, h) + Σ_observed t·η(h) + Σ_missing A(η(h)) + a constant.
func (j Joint) sumHidden(ctx context.Context, data []*dense.Matrix, block int) (*dense.Matrix, error) {
	j.Energy = j.Energy.Copy(tensor.Float64)
	hidden := j.Energy.Blocks()[j.Energy.Hidden()]
	states := int(hidden.States())
	atOnce := min(states, statesAtOnce)
	p, err := j.compilePass(PassRows, func(c *samplers.Chain, inputs []*gorgonia.Node) []*gorgonia.Node {
		h := c.Input("hidden states", atOnce, hidden.Size)
		padding := c.Input("padding", 1, atOnce) // −Inf past the last state
		s := make(objectives.State, len(inputs)+1).With(j.Energy.Hidden(), hidden.Statistics(c.Builder, h))
		logMass := c.Add(padding, c.T(c.Add(c.Field.LogWeight(s), c.Sum(hidden.Family.LogBase(c.Builder, h), 1))))
		_, filled := j.clamp(c, inputs)
		for k, view := range j.Energy.Views() {
			eta := c.Field.Natural(s, k)
			missing, missingCells := missingVariables(c.Builder, view, inputs[k])
			logMass = c.Add(logMass, c.MatMul(missing, c.T(view.Conditional().LogPartition(c.Builder, eta))))
			for i, t := range filled[k] {
				logMass = c.Add(logMass, c.MatMul(c.Where(missingCells, c.Scalar(0), t), c.T(eta[i])))
			}
		}
		values := h
		if block != j.Energy.Hidden() {
			values = c.Field.Mean(s, block)[0]
		}
		logTotal := c.LogSumExp(logMass, 1)
		return []*gorgonia.Node{logTotal, c.MatMul(c.Exp(c.Sub(logMass, logTotal)), values), h, padding}
	})
	if err != nil {
		return nil, err
	}
	logTotals, partMeans, h, padding := p.Outputs[0], p.Outputs[1], p.Outputs[2], p.Outputs[3]
	sums, err := newMixture(data[0].Rows, partMeans.Cols)
	for first := 0; first < states && err == nil; first += atOnce {
		for i := range atOnce {
			hidden.State(h.Slice(i, i+1).F64, (first+i)%states)
			if first+i >= states {
				padding.F64[i] = math.Inf(-1)
			}
		}
		err = p.Over(ctx, data, func(top, count int) error {
			for i := range count {
				sums.add(top+i, logTotals.F64[i], partMeans.Slice(i, i+1).F64)
			}
			return nil
		})
	}
	return sums.means, err
}

// missingVariables returns 1 for each unit or one-hot group of x that has a NaN, and the same for each of its cells.
func missingVariables(b *graph.Builder, view layers.Block, x *gorgonia.Node) (variables, cells *gorgonia.Node) {
	cells = b.Where(b.Less(b.Abs(x), b.Scalar(math.Inf(1))), b.Scalar(0), b.Scalar(1))
	if view.Group() == 1 {
		return cells, cells
	}
	rows, _ := graph.Shape(x)
	count := view.Size / view.Group()
	groups := b.Reshape(cells, rows*count, view.Group())
	variables = b.Max(groups, 1)
	return b.Reshape(variables, rows, count), b.Reshape(b.Broadcast(variables, groups), rows, view.Size)
}
