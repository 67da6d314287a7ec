package lasso

import (
	"cmp"
	"errors"
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// ErrUnbounded says that a code grew without limit.
var ErrUnbounded = errors.New("the codes grow without limit, so the objective has no minimum")

// Penalty is a term P(a) beside the weighted ℓ1 norm. It may have a kink where a coefficient is 0.
type Penalty interface {
	// Evaluate returns P(code), and its one-sided slopes: up[j] as a_j grows, and down[j] as it shrinks.
	// Of a coefficient that is not 0, only the slope away from 0 is read.
	Evaluate(code, up, down []float64) (float64, error)
}

type noPenalty struct{}

func (noPenalty) Evaluate(_, _, _ []float64) (float64, error) { return 0, nil }

// Map is a further penalty, given by its proximal map: it overwrites x with the u that minimises ½‖u − x‖² + step × the
// penalty, and returns the penalty there. It must grow with each |u_j| and ignore signs, so that it can follow the ℓ1 shrinkage.
type Map = func(x []float64, step float64) float64

// Penalised minimises ‖x − aB‖² + Σ w_j |a_j| + P(a), or the same with a Loss or a Map, by descent: a step is kept only
// if it lowers that sum, whichever method proposed it.
type Penalised struct {
	slopes
	Settings
	newton
	weights, tangent []float64
	row, model       Row // model is what Lasso is given
	at, next         point
	other            []float64
	stride           float64 // of the next proximal step
	shared           []bool  // whether a zero shares its kink with others
	entrants         []int   // the zeros that enter tries
}

// Settings configure a Penalised.
type Settings struct {
	Penalty     Penalty // may be nil, as may the next two
	Map         Map     // Lasso must have it too
	Loss        Loss    // needs a weighted Gram
	Lasso       Solver  // solves the linearised problems; nil leaves all to proximal gradient
	Concave     bool    // P is concave in |a|; if not, Lasso only proposes a start
	NonNegative bool
	Tolerance   float64 // of the violation, relative to ‖x‖
	MaxSteps    int
}

// point is a code with what is known of the objective there.
type point struct {
	code, slope, up, down []float64 // slope is that of the data term
	penalty               float64   // P and the Map's
	cells                 cells
}

// NewPenalised returns a solver for one thread.
func NewPenalised(g *Gram, settings Settings) *Penalised {
	vector := func() []float64 { return make([]float64, g.Atoms) }
	newPoint := func() point { return point{code: vector(), slope: vector(), up: vector(), down: vector()} }
	p := &Penalised{
		slopes: newSlopes(g), Settings: settings,
		weights: vector(), tangent: vector(), other: vector(), at: newPoint(), next: newPoint(),
		shared: make([]bool, g.Atoms), entrants: make([]int, 0, g.Atoms),
	}
	if p.Penalty == nil {
		p.Penalty = noPenalty{}
	}
	if p.Loss != nil {
		p.prepareNewton()
	}
	return p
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
	p.start(row.X)
	if p.Penalty == (noPenalty{}) {
		return p.descend(code, false)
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
	if p.Loss != nil && !(kernel.AllFinite(p.at.slope) && math.Abs(p.at.cells.loss) <= math.MaxFloat64) {
		return Outcome{Err: ErrLoss}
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
	if p.Loss == nil {
		p.gradient(at.slope, p.row, at.code)
	} else if err := p.evaluateLoss(at); err != nil {
		return err
	}
	if at.penalty, err = p.Penalty.Evaluate(at.code, at.up, at.down); p.Map != nil {
		at.penalty += p.Map(at.code, 0)
	}
	return err
}

// value returns the objective at p.at, less a constant.
func (p *Penalised) value() float64 {
	sum := p.at.penalty + p.at.cells.loss
	for j, a := range p.at.code {
		if a != 0 {
			sum += p.weights[j] * math.Abs(a)
		}
		if a != 0 && p.Loss == nil {
			sum += a * (p.at.slope[j]/2 - p.gram.norms[j]*p.row.Correlations[j])
		}
	}
	return sum
}

// change returns the objective at p.next less that at p.at.
func (p *Penalised) change() float64 {
	tangent, bend := p.changes()
	return tangent + bend
}

// changes splits that into what it would be if the data term were linear, and the rest. The trapezoid rule gives the rest
// exactly for squared error. For a Loss it serves where it agrees with the difference of two values, as it is more precise.
func (p *Penalised) changes() (tangent, bend float64) {
	var linear float64
	for j, a := range p.at.code {
		if b := p.next.code[j]; a != b {
			linear += (b - a) * p.at.slope[j]
			bend += (b - a) * (p.next.slope[j] - p.at.slope[j]) / 2
			tangent += p.weights[j] * (math.Abs(b) - math.Abs(a))
		}
	}
	const lossRounding = 1e-13
	before := p.at.cells.loss
	if exact := p.next.cells.loss - before - linear; p.Loss != nil && !(math.Abs(exact-bend) <= lossRounding*(math.Abs(before)+p.row.Length*p.row.Length)) {
		bend = exact
	}
	return tangent + linear + (p.next.penalty - p.at.penalty), bend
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

// violation returns the size of the least subgradient. Only a step can tell that of a Map, so it uses p.next.
func (p *Penalised) violation() (worst float64) {
	const shortStride = 1e-4
	if p.Map != nil {
		p.stepTo(p.next.code, shortStride)
	}
	for j, a := range p.at.code {
		v := math.Abs(p.steepest(&p.at, j))
		if p.Map != nil {
			v = math.Abs(p.next.code[j]-a) / shortStride
		}
		if !(v <= worst) {
			worst = v
		}
	}
	return worst
}
