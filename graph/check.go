package graph

import (
	"errors"
	"fmt"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
)

// checkedElements is the most elements of one input that CheckGradient moves.
const checkedElements = 48

// CheckGradient compares b.Grad(cost, inputs...) with central differences at the inputs' present values, which it
// leaves as they were. It returns the largest discrepancy, as a share of the largest of 1 and the two estimates,
// and an error that names the element if that is more than rounding explains. Of a large input it tries 48
// elements spread over the whole. At a kink, any value between the slopes on either side is accepted.
//
// Check in float64: float32 can show only gross faults. A cost with Stop in it fails, as it should, unless what is
// stopped is independent of inputs.
func CheckGradient(b *Builder, cost *gorgonia.Node, inputs ...*gorgonia.Node) (worst float64, err error) {
	grads := b.Grad(cost, inputs...)
	backward, err := b.Compile(Fast, grads)
	if err != nil {
		return 0, err
	}
	forward, err := b.Compile(Fast, []*gorgonia.Node{cost})
	if err != nil {
		return 0, err
	}
	if err := backward.RunAll(); err != nil {
		return 0, err
	}
	d := differences{program: forward, cost: dense.FromTensor(forward.Value(cost)), step: 1e-5, tolerance: 1e-5, rounding: 0x1p-50}
	if b.precision == dense.Float32 {
		d.step, d.tolerance, d.rounding = 1e-2, 2e-2, 0x1p-21
	}
	for k, input := range inputs {
		x := dense.FromValue(input.Value())
		if input.Op() != nil || x == nil {
			return 0, fmt.Errorf("graph: only an input with a value can be moved, and not %s", b.Describe(input))
		}
		grad := dense.FromValue(backward.Value(grads[k]))
		_, cols := Shape(input)
		count := min(x.Cols, checkedElements)
		for j := range count {
			// One element from each stretch, at an offset that varies so that they do not share a column.
			from, to := j*x.Cols/count, (j+1)*x.Cols/count
			i := from + j*j%(to-from)
			numeric, gap := d.compare(x, i, grad.At(0, i))
			switch {
			case d.err != nil:
				return 0, d.err
			case math.IsNaN(gap):
				return math.Inf(1), errors.Join(
					fmt.Errorf("the cost or its gradient is not finite near element (%d, %d) of %s", i/cols, i%cols, input.Name()),
					b.CheckFinite(cost, grads[k]))
			case gap > max(worst, d.tolerance):
				err = fmt.Errorf("the gradient at element (%d, %d) of %s is %.7g, and finite differences give %.7g",
					i/cols, i%cols, input.Name(), grad.At(0, i), numeric)
			}
			worst = max(worst, gap)
		}
	}
	return worst, err
}

type differences struct {
	program                   Program
	cost                      *dense.Matrix
	step, tolerance, rounding float64
	err                       error
}

// compare returns the central difference along element i of x, and its discrepancy from claimed.
func (d *differences) compare(x *dense.Matrix, i int, claimed float64) (numeric, gap float64) {
	at := x.At(0, i)
	defer x.Set(0, i, at)
	eval := func(shift float64) (position, cost float64) {
		x.Set(0, i, at+shift)
		d.err = errors.Join(d.err, d.program.RunAll())
		return x.At(0, i), d.cost.At(0, 0)
	}
	h := d.step * max(1, math.Abs(at))
	x0, f0 := eval(-h)
	x2, f2 := eval(h)
	numeric = (f2 - f0) / (x2 - x0)
	scale := max(1, math.Abs(claimed), math.Abs(numeric))
	if gap = math.Abs(numeric-claimed) / scale; gap <= d.tolerance || math.IsNaN(gap) {
		return numeric, gap
	}
	x1, f1 := eval(0)
	left, right := (f1-f0)/(x1-x0), (f2-f1)/(x2-x1)
	noise := d.rounding * math.Abs(f1) / h
	return numeric, max(0, min(left, right)-noise-claimed, claimed-max(left, right)-noise) / scale
}
