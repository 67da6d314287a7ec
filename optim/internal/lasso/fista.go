package lasso

import (
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// FISTA is the accelerated proximal gradient method of Beck and Teboulle (2009), with each atom's
// step scaled by its squared length. A step that would raise the objective is dropped and the
// momentum restarted, so the objective never rises.
//
// With a Map, all atoms take one step, since that is what the map is exact for.
type FISTA struct {
	slopes
	nonNegative bool
	tolerance   float64
	maxSteps    int
	weights     []float64
	proximal    Map // may be nil

	metric               []float64 // each atom's squared length, or with a Map the largest
	penalty, nextPenalty float64   // the Map's

	// The gradient is affine, so at the extrapolated point it follows from the last two.
	slope, next, nextSlope, ahead, aheadSlope []float64
}

// NewFISTA returns a solver that stops at a violation of tolerance × ‖x‖, or after maxSteps.
func NewFISTA(g *Gram, nonNegative bool, proximal Map, tolerance float64, maxSteps int) *FISTA {
	vector := func() []float64 { return make([]float64, g.Atoms) }
	return &FISTA{
		slopes: newSlopes(g), nonNegative: nonNegative, tolerance: tolerance, maxSteps: maxSteps, proximal: proximal, metric: vector(),
		weights: vector(), slope: vector(), next: vector(), nextSlope: vector(), ahead: vector(), aheadSlope: vector(),
	}
}

// SetWeights implements Solver.
func (f *FISTA) SetWeights(w []float64) { copy(f.weights, w) }

// Solve implements Solver.
func (f *FISTA) Solve(row Row, code []float64) (out Outcome) {
	for j, a := range code {
		if row.Length == 0 || f.gram.norms[j] == 0 || !feasible(a, f.weights[j], f.nonNegative) {
			code[j] = 0
		}
	}
	out.Violation = f.start(row, code)
	// The curvature along one unit atom is 2; backtracking raises this as far as the row needs.
	curvature, t := 2.0, f.restart(code)
	for out.Violation > f.tolerance*row.Length {
		if out.Steps == f.maxSteps {
			out.End = OutOfSteps
			break
		}
		out.Steps++
		if !f.propose(row, curvature) {
			curvature *= 1.5
			continue
		}
		// The Map's values have rounding errors. Where those hide the change, momentum restarts if it points uphill.
		if !(f.change(code) < penaltyRounding*f.penalty) {
			if t == 1 {
				out.End = Stalled
				break
			}
			t = f.restart(code)
			continue
		}
		if f.proximal != nil {
			var uphill bool
			if out.Violation, uphill = f.examine(code, curvature); uphill {
				t = 1
			}
		}
		later := (1 + math.Sqrt(1+4*t*t)) / 2
		momentum := (t - 1) / later
		for j, a := range f.next {
			f.ahead[j] = a + momentum*(a-code[j])
			f.aheadSlope[j] = f.nextSlope[j] + momentum*(f.nextSlope[j]-f.slope[j])
		}
		copy(code, f.next)
		f.slope, f.nextSlope, f.penalty, t = f.nextSlope, f.slope, f.nextPenalty, later
		if f.proximal == nil {
			out.Violation = f.violation(code)
		}
	}
	if out.End != Converged && math.IsInf(out.Violation, 0) { // No step was taken, so the last one tried has to tell.
		out.Violation, _ = f.examine(code, curvature)
	}
	return out
}

// penaltyRounding is the relative error in a difference of two values of a Map.
const penaltyRounding = 1e-14

// start returns the violation at code. With a Map, that is not known before a step.
func (f *FISTA) start(row Row, code []float64) float64 {
	f.gradient(f.slope, row, code)
	kernel.Zip(kernel.Mul, f.metric, f.gram.Norms(), f.gram.Norms())
	longest := kernel.Max(f.metric)
	if f.proximal == nil || longest == 0 || row.Length == 0 {
		return f.violation(code)
	}
	kernel.Fill(f.metric, longest)
	f.penalty = f.proximal(code, 0)
	return math.Inf(1)
}

// examine returns the size of the subgradient at next that the proximal step implies, and whether that step went against
// the way from code, which is the test of O'Donoghue and Candès (2015).
func (f *FISTA) examine(code []float64, curvature float64) (violation float64, uphill bool) {
	along := 0.0
	for j, y := range f.ahead {
		back := y - f.next[j]
		along += back * (f.next[j] - code[j])
		if v := math.Abs(curvature*f.metric[j]*back + f.nextSlope[j] - f.aheadSlope[j]); v > violation {
			violation = v
		}
	}
	return violation, along > 0
}

func (f *FISTA) restart(code []float64) float64 {
	copy(f.ahead, code)
	copy(f.aheadSlope, f.slope)
	return 1
}

// propose takes a proximal step from the extrapolated point, and reports whether the objective
// curves no more along it than was assumed.
func (f *FISTA) propose(row Row, curvature float64) bool {
	for j, y := range f.ahead {
		f.next[j] = 0
		if scale := curvature * f.metric[j]; scale > 0 {
			f.next[j] = shrink(y*scale-f.aheadSlope[j], f.weights[j], f.nonNegative) / scale
		}
	}
	if f.proximal != nil {
		f.nextPenalty = f.proximal(f.next, 1/(curvature*f.metric[0]))
	}
	f.gradient(f.nextSlope, row, f.next)
	var actual, assumed float64
	for j, y := range f.ahead {
		d := f.next[j] - y
		actual += d * (f.nextSlope[j] - f.aheadSlope[j])
		assumed += d * d * f.metric[j]
	}
	return actual <= curvature*assumed
}

// change returns the objective at next less that at code. The trapezoid rule is exact for a
// quadratic, and unlike a difference of two values it keeps its precision near the minimum.
func (f *FISTA) change(code []float64) (sum float64) {
	for j, a := range code {
		if b := f.next[j]; a != b {
			sum += (b-a)*(f.slope[j]+f.nextSlope[j])/2 + f.weights[j]*(math.Abs(b)-math.Abs(a))
		}
	}
	return sum + (f.nextPenalty - f.penalty)
}

func (f *FISTA) violation(code []float64) (worst float64) {
	for j, a := range code {
		if v := violation(a, f.slope[j], f.weights[j], f.nonNegative); v > worst {
			worst = v
		}
	}
	return worst
}

// shrink is the proximal map of by × |x|.
func shrink(x, by float64, nonNegative bool) float64 {
	switch {
	case x > by:
		return x - by
	case x < -by && !nonNegative:
		return x + by
	default:
		return 0
	}
}
