package lasso

import (
	"cmp"
	"errors"
	"math"
)

// ErrUnbounded says that a code grew without limit.
var ErrUnbounded = errors.New("the codes grow without limit, so the objective has no minimum")

// Penalty is a term P(a) beside the weighted ℓ1 norm. It may have a kink where a coefficient is 0.
type Penalty interface {
	// Evaluate returns P(code), and its one-sided slopes: up[j] as a_j grows, and down[j] as it shrinks.
	// Of a coefficient that is not 0, only the slope away from 0 is read.
	Evaluate(code, up, down []float64) (float64, error)
}

// Penalised minimises ‖x − aB‖² + Σ w_j |a_j| + P(a) by descent: a step is kept only if it lowers
// that sum, whichever method proposed it.
type Penalised struct {
	slopes
	Settings
	weights, tangent []float64
	row              Row
	at, next         point
	other            []float64
	stride           float64 // of the next proximal step
	shared           []bool  // whether a zero shares its kink with others
	entrants         []int   // the zeros that enter tries
}

// Settings configure a Penalised.
type Settings struct {
	Penalty     Penalty
	Lasso       Solver // solves the linearised problems; nil leaves all to proximal gradient
	Concave     bool   // P is concave in |a|; if not, Lasso only proposes a start
	NonNegative bool
	Tolerance   float64 // of the violation, relative to ‖x‖
	MaxSteps    int
}

// point is a code with what is known of the objective there.
type point struct {
	code, slope, up, down []float64 // slope is that of the squared error
	penalty               float64
}

// NewPenalised returns a solver for one thread.
func NewPenalised(g *Gram, settings Settings) *Penalised {
	vector := func() []float64 { return make([]float64, g.Atoms) }
	newPoint := func() point { return point{code: vector(), slope: vector(), up: vector(), down: vector()} }
	return &Penalised{
		slopes: newSlopes(g), Settings: settings,
		weights: vector(), tangent: vector(), other: vector(), at: newPoint(), next: newPoint(),
		shared: make([]bool, g.Atoms), entrants: make([]int, 0, g.Atoms),
	}
}

// SetWeights implements Solver.
func (p *Penalised) SetWeights(w []float64) { copy(p.weights, w) }

// Solve implements Solver. It descends by the slopes, and again from each lower point that enter finds.
func (p *Penalised) Solve(row Row, code []float64) Outcome {
	p.row = row
	for j, a := range code {
		if !feasible(a, p.weights[j], p.NonNegative) {
			code[j] = 0
		}
	}
	out := p.descendFromBestStart(code)
	for out.Err == nil && out.End != OutOfSteps {
		var found bool
		copy(p.at.code, code)
		if out.Err = p.evaluate(&p.at); out.Err == nil {
			found, out.Err = p.enter()
		}
		if !found {
			break
		}
		copy(code, p.next.code)
		steps := out.Steps + 1
		out = p.descend(code, false)
		out.Steps += steps
	}
	return out
}

// descendFromBestStart is descend for the code that the caller gave. A concave penalty has many local minima, and a
// steep one makes 0 one of them, so a row that starts from 0 is also solved from a second start, and the better end is kept.
func (p *Penalised) descendFromBestStart(code []float64) Outcome {
	cold := isZero(code)
	out := p.descend(code, cold)
	if !cold || out.Err != nil || p.Lasso == nil || p.row.Length == 0 {
		return out
	}
	value := p.value()
	if found, err := p.secondStart(p.other); err != nil || !found {
		out.Err = err
		return out
	}
	second := p.descend(p.other, false)
	second.Steps += out.Steps
	if second.Err != nil || p.value() < value {
		copy(code, p.other)
		return second
	}
	out.Steps = second.Steps
	return out
}

// descend moves code downhill until it is stationary. It leaves the same point in p.at.
func (p *Penalised) descend(code []float64, cold bool) (out Outcome) {
	copy(p.at.code, code)
	if out.Err = p.evaluate(&p.at); out.Err != nil {
		return out
	}
	reweighting := p.Lasso != nil && (p.Concave || cold)
	p.stride = 0.5
	for out.Violation = p.violation(); out.Violation > p.slack(); out.Steps++ {
		if out.Steps == p.MaxSteps {
			out.End = OutOfSteps
			break
		}
		var moved bool
		if reweighting {
			// Every step tests the concavity again: a row on which it fails goes on by gradient.
			moved, out.Err = p.reweight()
			reweighting = moved && p.Concave
		} else if moved, out.Err = p.proximalStep(); !moved {
			out.End = Stalled
			break
		}
		if out.Err != nil {
			break
		}
		if moved {
			p.at, p.next = p.next, p.at
			out.Violation = p.violation()
		}
		if !(out.Violation < 1e100) || p.value() < -1e30*(1+p.row.Length*p.row.Length) {
			out.Err = ErrUnbounded
			break
		}
	}
	copy(code, p.at.code)
	return out
}

// slack returns the violation that counts as none.
func (p *Penalised) slack() float64 { return p.Tolerance * cmp.Or(p.row.Length, 1) }

func (p *Penalised) evaluate(at *point) (err error) {
	p.gradient(at.slope, p.row, at.code)
	at.penalty, err = p.Penalty.Evaluate(at.code, at.up, at.down)
	return err
}

// value returns the objective at p.at, less ‖x‖².
func (p *Penalised) value() float64 {
	sum := p.at.penalty
	for j, a := range p.at.code {
		if a != 0 {
			sum += a*(p.at.slope[j]/2-p.gram.norms[j]*p.row.Correlations[j]) + p.weights[j]*math.Abs(a)
		}
	}
	return sum
}

// change returns the objective at p.next less that at p.at, with the trapezoid rule for the quadratic.
func (p *Penalised) change() float64 {
	sum := p.next.penalty - p.at.penalty
	for j, a := range p.at.code {
		if b := p.next.code[j]; a != b {
			sum += (b-a)*(p.at.slope[j]+p.next.slope[j])/2 + p.weights[j]*(math.Abs(b)-math.Abs(a))
		}
	}
	return sum
}

// rounding returns the size of the error in a change.
func (p *Penalised) rounding() float64 {
	return 1e-15 * (p.row.Length*p.row.Length + math.Abs(p.at.penalty))
}

// steepest returns coordinate j of the least subgradient.
func (p *Penalised) steepest(at *point, j int) float64 {
	a := at.code[j]
	rising := at.slope[j] + p.weights[j] + at.up[j]
	falling := -at.slope[j] + p.weights[j] + at.down[j]
	switch {
	case a > 0:
		return rising
	case a < 0, !p.NonNegative && falling < 0 && falling < rising:
		return -falling
	case rising < 0:
		return rising
	default:
		return 0
	}
}

func (p *Penalised) violation() (worst float64) {
	for j := range p.at.code {
		if v := math.Abs(p.steepest(&p.at, j)); !(v <= worst) {
			worst = v
		}
	}
	return worst
}
