package inference

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/samplers"
)

// maxCompletions bounds the states of a row's missing cells that are summed over. A lone variable may have any number.
const maxCompletions = 256

// variable is a unit, or a one-hot group, in a row that holds all the views side by side.
type variable struct {
	layers.Block
	first  int
	states float64
}

func (v variable) in(row []float64) []float64 { return row[v.first:][:v.Size] }

func (v variable) missingIn(row []float64) bool { return slices.ContainsFunc(v.in(row), math.IsNaN) }

func variablesOf(views []layers.Block) (variables []variable) {
	first := 0
	for _, view := range views {
		one := view
		one.Size = view.Group()
		states := one.States()
		for range view.Size / one.Size {
			variables = append(variables, variable{one, first, states})
			first += one.Size
		}
	}
	return variables
}

// joinRow returns row i of all the views, in dst's memory.
func joinRow(dst []float64, views []*dense.Matrix, i int) []float64 {
	dst = dst[:0]
	for _, x := range views {
		dst = slices.Grow(dst, x.Cols)
		dst = dst[:len(dst)+len(x.ReadRow(dst[len(dst):cap(dst)], i))]
	}
	return dst
}

// completer evaluates the free energy, and perhaps a quantity, at every way of filling in some rows. It gathers
// those into batches, so results come late, but in order.
type completer struct {
	*Pass
	variables, missing []variable
	use                func(tag, at int, logMass float64) // the quantity is in row at of outputs[1]
	tags               []int
	filled             []float64
	err                error
}

func (j Joint) newCompleter(q Quantity) (*completer, error) {
	p, err := j.NewPass(PassRows, false, func(c *samplers.Chain, s objectives.State) []*gorgonia.Node {
		if q == nil {
			return []*gorgonia.Node{c.Field.FreeEnergy(s)}
		}
		return []*gorgonia.Node{c.Field.FreeEnergy(s), q(c, s)}
	})
	return &completer{Pass: p, variables: variablesOf(j.Energy.Views())}, err
}

// states returns the number of row's completions, or 0 if there are too many, and notes what is missing.
func (c *completer) states(row []float64) int {
	states := 1.0
	c.missing = c.missing[:0]
	if !floats.HasNaN(row) {
		return 1
	}
	for _, v := range c.variables {
		if v.missingIn(row) {
			c.missing, states = append(c.missing, v), states*v.states
		}
	}
	if math.IsInf(states, 0) || states > maxCompletions && len(c.missing) > 1 {
		return 0
	}
	return int(states)
}

// add queues every completion of row under a tag. It reports false, and queues nothing, if there are too many.
func (c *completer) add(ctx context.Context, tag int, row []float64) bool {
	states := c.states(row)
	c.filled = append(c.filled[:0], row...)
	for state := range states {
		for _, v := range c.missing {
			v.State(v.in(c.filled), state%int(v.states))
			state /= int(v.states)
		}
		rest := c.filled
		for _, input := range c.inputs {
			input.SetRow(len(c.tags), rest)
			rest = rest[input.Cols:]
		}
		if c.tags = append(c.tags, tag); len(c.tags) == PassRows {
			c.flush(ctx)
		}
	}
	return states > 0
}

// flush evaluates what is queued. It leaves the first error in c.err.
func (c *completer) flush(ctx context.Context) {
	if c.err == nil && len(c.tags) > 0 {
		if c.err = ctx.Err(); c.err == nil {
			c.err = c.machine.Run(nil)
		}
	}
	for at := 0; at < len(c.tags) && c.err == nil; at++ {
		c.use(c.tags[at], at, -c.Outputs[0].At(at, 0))
	}
	c.tags = c.tags[:0]
}

// mixture adds up, for each row, parts that each have a mass and a mean.
type mixture struct {
	LogMass []float64
	means   *dense.Matrix
}

func newMixture(rows, width int) (m mixture, err error) {
	m.LogMass = slices.Repeat([]float64{math.Inf(-1)}, rows)
	m.means, err = dense.Allocate(dense.Float64, rows, width, "the matrix of what is inferred")
	return m, err
}

func (m mixture) add(row int, logMass float64, mean []float64) {
	if math.IsInf(logMass, -1) {
		return
	}
	m.LogMass[row] = logAdd(m.LogMass[row], logMass)
	share, sum := math.Exp(logMass-m.LogMass[row]), m.means.F64[row*len(mean):][:len(mean)]
	floats.Scale(1-share, sum)
	floats.AddScaled(sum, share, mean)
}

// Completions is the outcome of summing each row's missing cells out. A row's LogMass is log p(observed cells) + log Z.
type Completions struct {
	mixture
	Left []int // the rows that have too many completions, and so no mass
}

// SumMissing sums over the missing cells of each row that has few enough. q may be nil.
func (j Joint) SumMissing(ctx context.Context, data []*dense.Matrix, q Quantity) (*Completions, error) {
	c, err := j.newCompleter(q)
	if err != nil {
		return nil, err
	}
	var value, row []float64
	if q != nil {
		value = make([]float64, c.Outputs[1].Cols)
	}
	sums := new(Completions)
	if sums.mixture, err = newMixture(data[0].Rows, len(value)); err != nil {
		return nil, err
	}
	c.use = func(i, at int, logMass float64) {
		if q != nil {
			c.Outputs[1].ReadRow(value, at)
		}
		sums.add(i, logMass, value)
	}
	for i := 0; i < data[0].Rows && c.err == nil; i++ {
		if row = joinRow(row, data, i); !c.add(ctx, i, row) {
			sums.Left = append(sums.Left, i)
		}
	}
	c.flush(ctx)
	return sums, c.err
}

// logAdd returns log(eᵃ + eᵇ).
func logAdd(a, b float64) float64 { return floats.LogSumExp([]float64{a, b}) }
