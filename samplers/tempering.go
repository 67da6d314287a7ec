package samplers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
)

// Temper makes one round of parallel tempering, and returns the views of the chains at β = 1.
//
// It keeps, under name, rows persistent chains at each of the given number of temperatures, with β evenly spaced
// from 1 to 0. At β = 0 the units are independent: each block is as if the others were held at around, one row
// that should hold the means of every block under the data, and should change only slowly. In a round every chain makes
// one sweep, and then neighbours offer to exchange their states, the even pairs first. The share of offers
// accepted is reported as "exchange".
func (c *Chain) Temper(name string, rows, temperatures int, around objectives.State) objectives.State {
	cold := c.Field
	defer func() { c.Field = cold }()
	if temperatures < 2 || rows < 1 {
		c.Fail(fault.Inputf("samplers: tempering needs at least two temperatures and one chain"))
		temperatures, rows = 2, 1
	}
	l := ladder{c, cold, referenceAround(c, around), rows, temperatures}
	c.Field = l.field(func(rung int) int { return rung })
	s := c.Sweep(c.RecallState(name, rows*temperatures, nil))
	for parity := range min(2, temperatures-1) {
		s = l.exchange(s, parity)
	}
	c.RememberState(name, s) // The hidden block was not exchanged, but a sweep draws it first.

	var views []*gorgonia.Node
	for k := range cold.Model().Views() {
		views = append(views, c.SliceRows(s[k][0], 0, rows))
	}
	return cold.Stop(cold.Observe(views...))
}

// ladder stacks the chains of each temperature, the coldest first.
type ladder struct {
	*Chain
	cold        *objectives.Field
	hot         *reference
	rows, rungs int
}

// column returns a value for each chain, which depends on its rung.
func (l ladder) column(name string, value func(rung int) float64) *gorgonia.Node {
	values, err := dense.Allocate(dense.Float64, l.rungs*l.rows, 1, name)
	if err != nil {
		return l.Fail(err)
	}
	for i := range values.F64 {
		values.F64[i] = value(i / l.rows)
	}
	return l.Constant(name, values.Tensor())
}

// field gives each rung the temperature of the rung that at names.
func (l ladder) field(at func(rung int) int) *objectives.Field {
	beta := l.column("beta", func(rung int) float64 { return 1 - float64(at(rung))/float64(l.rungs-1) })
	return l.cold.Tempered(beta, l.hot.energy)
}

// gather gives each rung the rows that x has at the rung that from names.
func (l ladder) gather(x *gorgonia.Node, from func(rung int) int) *gorgonia.Node {
	var pieces []*gorgonia.Node
	for rung := range l.rungs {
		pieces = append(pieces, l.SliceRows(x, from(rung)*l.rows, (from(rung)+1)*l.rows))
	}
	return l.Concat(0, pieces...)
}

// exchange makes a Metropolis test for each pair of rungs whose lower number has the given parity.
func (l ladder) exchange(s objectives.State, parity int) objectives.State {
	partner := func(rung int) int {
		if rung%2 == parity {
			return min(rung+1, l.rungs-1)
		}
		return max(rung-1, 0)
	}
	gain := l.Sub(logWeight(l.field(partner), s), logWeight(l.Field, s))
	// The two of a pair must decide alike, so both read the first one's test.
	passed := l.Less(l.Log(l.Uniform(gain)), l.Add(gain, l.gather(gain, partner)))
	accepted := l.Where(l.gather(passed, func(rung int) int { return min(rung, partner(rung)) }), l.Scalar(1), l.Scalar(0))
	paired := (l.rungs - parity) / 2 * 2
	l.Report("exchange", l.SliceRows(accepted, parity*l.rows, (parity+paired)*l.rows))

	for k, view := range l.cold.Model().Views() {
		x := s[k][0]
		s = s.With(k, view.Statistics(l.Builder, l.Stop(l.Where(accepted, l.gather(x, partner), x))))
	}
	return s
}
