package optim

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// atomFit is the problem of n atoms: minimise tr(BᵀGB) − 2 tr(BᵀC), which is ‖X − AB‖² less a constant, over rows of
// length at most 1. Any terms change that.
type atomFit struct {
	AtomOptions
	n, d   int
	g, c   []float64 // G = AᵀA and C = AᵀX
	terms  *atomTerms
	metric []float64 // about half the curvature along each atom; 0 for one that is to stay as it is
	err    error     // the first from a graph of the terms

	start      atomPoint
	best, next atomPoint // a method leaves its answer in best, and may use next
	moved      []float64
}

// atomPoint is a dictionary B with half the data term's gradient there, which is GB − C for the quadratic.
type atomPoint struct {
	b, slope []float64

	loss, penalty float64   // of the terms
	up, down      []float64 // the penalties' slopes as each element grows and as it shrinks
}

func (p *atomPoint) copyFrom(q *atomPoint) {
	copy(p.b, q.b)
	copy(p.slope, q.slope)
	p.loss, p.penalty, p.up, p.down = q.loss, q.penalty, append(p.up[:0], q.up...), append(p.down[:0], q.down...)
}

func (p *atomPoint) resize(size int) {
	p.b, p.slope = resized(p.b, size), resized(p.slope, size)
}

func (p *atomPoint) isFinite() bool {
	return math.Abs(kernel.Dot(p.slope, p.slope)+p.loss+p.penalty) <= math.MaxFloat64
}

func resized(x []float64, size int) []float64 {
	if cap(x) < size {
		return memory.Make[float64](size)
	}
	return x[:size]
}

func (f *atomFit) row(m []float64, j int) []float64 { return m[j*f.d:][:f.d] }

// usage returns G_jj, the sum of an atom's squared coefficients.
func (f *atomFit) usage(j int) float64 { return f.g[j*f.n+j] }

func (f *atomFit) hasLoss() bool { return f.terms != nil && f.terms.loss != nil }

// scale sets the metric, once the start has been measured.
func (f *atomFit) scale() {
	f.metric = resized(f.metric, f.n)
	for j := range f.n {
		f.metric[j] = f.usage(j)
	}
	t := f.terms
	if f.hasLoss() {
		kernel.Scale(t.loss.steepness(), f.metric)
	}
	if t != nil && (t.penalty != nil || t.proximal != nil) {
		// An atom that no code uses feels the penalties alone, and takes a long step towards their minimum.
		const unusedShare = 1e-6
		kernel.Affine(f.metric, f.metric, 1, t.rows*t.stiffness+unusedShare*cmp.Or(kernel.Max(f.metric), 1))
	}
}

// settle projects p's atoms onto the constraints and the unit ball, and measures them.
func (f *atomFit) settle(p *atomPoint) {
	f.project(p.b, 0)
	f.measure(p)
}

// project applies the constraints, any proximal map for a step of 1/(curvature × metric), and the unit ball. A curvature
// of 0 leaves out the map. That order gives the exact proximal step for non-negative atoms and groups.
func (f *atomFit) project(b []float64, curvature float64) {
	t := f.terms
	if t != nil {
		f.err = cmp.Or(f.err, t.constrain(b))
	}
	for j := range f.n {
		if t != nil && t.proximal != nil && curvature > 0 {
			t.proximal(f.row(b, j), t.rows/(2*curvature*f.metric[j]))
		}
		projectAtom(f.row(b, j))
	}
}

func projectAtom(atom []float64) {
	if squared := kernel.Dot(atom, atom); squared > 1 {
		kernel.Scale(1/math.Sqrt(squared), atom)
	}
}

// measure computes the rest of p from its atoms.
func (f *atomFit) measure(p *atomPoint) {
	if f.hasLoss() {
		f.err = cmp.Or(f.err, f.terms.loss.measure(p))
	} else {
		copy(p.slope, f.c)
		kernel.Gemm(false, false, f.n, f.d, f.n, 1, f.g, f.n, p.b, f.d, -1, p.slope, f.d)
	}
	if f.terms != nil {
		f.err = cmp.Or(f.err, f.terms.penalise(p, f.d))
	}
}

// step writes to b the proximal gradient step from p. With a curvature of 1 on the quadratic, that is where each atom
// would go if it alone were optimised.
func (f *atomFit) step(b []float64, p *atomPoint, curvature float64) {
	for j, metric := range f.metric {
		step := 0.0
		if metric > 0 {
			step = 1 / (curvature * metric)
		}
		if f.terms == nil || f.terms.penalty == nil {
			kernel.AddScaled(f.row(b, j), f.row(p.b, j), -step, f.row(p.slope, j))
			continue
		}
		for i := j * f.d; i < (j+1)*f.d; i++ {
			b[i] = f.terms.descend(p, i, step)
		}
	}
	f.project(b, curvature)
}

// change returns the objective at to less that at from. The trapezoid rule is exact for the quadratic, and subtracts no
// two large values.
func (f *atomFit) change(from, to *atomPoint) (sum float64) {
	if f.hasLoss() {
		sum = to.loss - from.loss
	} else {
		for i, b := range to.b {
			sum += (b - from.b[i]) * (from.slope[i] + to.slope[i])
		}
	}
	return sum + (to.penalty - from.penalty)
}

// violation returns the farthest that an atom would move in one step.
func (f *atomFit) violation(p *atomPoint) (worst float64) {
	f.moved = resized(f.moved, len(p.b))
	f.step(f.moved, p, 1)
	floats.Sub(f.moved, p.b)
	for j := range f.n {
		worst = max(worst, kernel.Dot(f.row(f.moved, j), f.row(f.moved, j)))
	}
	return math.Sqrt(worst)
}

// relax moves best further from the start, as far as still leaves the objective below the start's.
func (f *atomFit) relax() {
	for extra := f.Relax - 1; extra > 0.05; extra /= 2 {
		for i, b := range f.best.b {
			if f.next.b[i] = b; b != 0 || f.terms == nil { // What a penalty or a constraint has emptied stays so.
				f.next.b[i] += extra * (b - f.start.b[i])
			}
		}
		f.settle(&f.next)
		if f.change(&f.start, &f.next) < 0 {
			f.best, f.next = f.next, f.best
			return
		}
	}
}
