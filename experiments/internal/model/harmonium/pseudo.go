package harmonium

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/random"
)

func init() {
	eval.Evaluators.Register("pseudo-likelihood", "a harmonium's Σ log p(cell | the row's other cells), in nats a row, which needs no log Z",
		func() eval.Evaluator { return &pseudoLikelihood{Cells: 10000, Points: 64} })
}

// pseudoLikelihood is Besag's (1975), with the hidden units summed out. Each term compares the free energy of a row
// with that of its copies in which one variable has each other value.
type pseudoLikelihood struct {
	forHarmoniums
	Cells  int `option:"cells" help:"the terms to compute in each split, drawn at random if there are more; 0 computes all" min:"0"`
	Points int `option:"points" help:"the values tried in a cell that is continuous or an unbounded count" min:"8" max:"100000"`
}

func (*pseudoLikelihood) admit(*Model) error { return nil }

func (e *pseudoLikelihood) Evaluate(ctx context.Context, in *eval.Input) (*model.Findings, error) {
	m, err := admitted(e, in)
	if err != nil {
		return nil, err
	}
	m, found := m.precise(), &model.Findings{}
	words, err := scoreSplits(in, found, func(name string, split *dataset.Split) (float64, error) {
		data, err := m.accept(split.Views)
		if err != nil {
			return 0, err
		}
		sum, left, err := e.sum(ctx, m, data, in.Stream.Fork(name))
		if err != nil {
			return 0, err
		}
		rows, err := m.noteScoredRows(name, data, left, found)
		return sum / float64(rows), err
	})
	found.Summary = []string{fmt.Sprintf("%s: %s, in nats a row.", in.Name, words)}
	return found, err
}

// sum estimates the total over the rows, and counts those left out for their missing cells.
func (e *pseudoLikelihood) sum(ctx context.Context, m *Model, data []*dense.Matrix, stream *random.Stream) (sum float64, left int, err error) {
	c, err := m.newCompleter(nil)
	if err != nil {
		return 0, 0, err
	}
	// A queued row adds its mass, times a weight, to one of the totals.
	type addend struct {
		total     int
		logWeight float64
	}
	var addends []addend
	var totals, signs, row []float64
	c.use = func(tag, _ int, logMass float64) {
		a := addends[tag]
		totals[a.total] = logAdd(totals[a.total], logMass+a.logWeight)
	}
	begin := func(sign float64) { totals, signs = append(totals, math.Inf(-1)), append(signs, sign) }
	queue := func(logWeight float64) {
		addends = append(addends, addend{len(totals) - 1, logWeight})
		c.add(ctx, len(addends)-1, row)
	}
	scales, pick := cellScales(data), stream.Rand()
	chance := 1.0
	if e.Cells > 0 {
		chance = min(1, float64(e.Cells)/float64(data[0].Rows*len(c.variables)))
	}
	var observed, taken float64
	for i := 0; i < data[0].Rows && c.err == nil; i++ {
		if row = joinRow(row, data, i); c.states(row) == 0 {
			left++
			continue
		}
		for _, v := range c.variables {
			if v.missingIn(row) {
				continue
			}
			if observed++; pick.Float64() >= chance && taken > 0 {
				continue
			}
			taken++
			begin(1)
			queue(0)
			begin(-1)
			kept := slices.Clone(v.in(row))
			g := newGrid(v, e.Points, kept[0], scales[v.first])
			for at, value := range g.values {
				copy(v.in(row), value)
				queue(g.logWeights[at])
			}
			copy(v.in(row), kept)
		}
	}
	c.flush(ctx)
	return floats.Dot(totals, signs) * observed / max(taken, 1), left, c.err
}

// cellScales returns, for each column, half its view's standard deviation, or of 1 if that is more.
func cellScales(data []*dense.Matrix) (scales []float64) {
	for _, x := range data {
		scales = append(scales, slices.Repeat([]float64{math.Sqrt(max(newSurvey(x).variance, 1)) / 2}, x.Cols)...)
	}
	return scales
}
