package codepenalty

import (
	"math"
	"math/rand/v2"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/objectives"
)

// Shape is what Examine found.
type Shape struct {
	Even    bool // the penalty depends on |a| alone
	Concave bool // it is even and lies below its tangents in |a|, and with β it never falls as |a| grows
}

// Examine tests the sum of an objective's penalties on fixed pairs of codes: near and far apart, sparse
// and dense, from 10⁻⁴ to 10⁴ in size. Names count for nothing, since a negative weight turns a concave
// penalty convex. The solver repeats the test of descent on every step it takes.
func Examine(objective objectives.SparseCoding, atoms int) (Shape, error) {
	e, err := NewEvaluator(objective.Penalty, 1, atoms, false)
	if err != nil {
		return Shape{}, err
	}
	vector := func() []float64 { return make([]float64, atoms) }
	p := prober{
		Evaluator: e, objective: objective, rng: rand.New(rand.NewPCG(1, 2)), shape: Shape{true, true},
		u: vector(), v: vector(), up: vector(), down: vector(), unused: vector(),
	}
	for exponent := -4.0; exponent <= 4; exponent += 0.25 {
		for _, density := range []float64{0, 1.5 / float64(atoms), 0.2, 1} {
			p.draw(math.Pow(10, exponent), density)
			if err := p.probe(math.Pow(10, exponent)); err != nil {
				return Shape{}, err
			}
		}
	}
	return p.shape, nil
}

type prober struct {
	*Evaluator
	objective              objectives.SparseCoding
	rng                    *rand.Rand
	shape                  Shape
	u, v, up, down, unused []float64
}

func (p *prober) draw(size, density float64) {
	for j := range p.u {
		p.u[j] = 0
		if p.rng.Float64() < density {
			p.u[j] = size * math.Abs(p.rng.NormFloat64())
		}
	}
}

// probe compares the penalty at u ≥ 0 with its values at u under other signs, and at points around u.
func (p *prober) probe(size float64) error {
	at, err := p.Evaluate(p.u, p.up, p.down)
	if err != nil {
		return err
	}
	if size <= 1 && (math.IsNaN(at) || math.IsInf(at, 0)) {
		return notFinite(at)
	}
	for _, slope := range p.up {
		if !(p.objective.Beta+slope >= -1e-12) {
			p.shape.Concave = false
		}
	}
	for _, reach := range []float64{0, 0.01, 0.3, 3} {
		tangent, scale := at, math.Abs(at)
		one := p.rng.IntN(len(p.u))
		for j, a := range p.u {
			if a != 0 || j == one {
				p.v[j] = max(0, a+reach*size*p.rng.NormFloat64())
			} else {
				p.v[j] = 0
			}
			rise := p.up[j] * (p.v[j] - a)
			tangent, scale = tangent+rise, scale+math.Abs(rise)+math.Abs(p.up[j]*a)+1e-3*a
			if !p.objective.NonNegative && p.rng.IntN(2) == 0 {
				p.v[j] = -p.v[j]
			}
		}
		value, err := p.Evaluate(p.v, p.unused, p.down)
		if err != nil {
			return err
		}
		if size <= 1 && math.IsNaN(value) {
			return notFinite(value)
		}
		rounding := 1e-11*scale + 1e-15*float64(len(p.u))
		if reach == 0 && math.Abs(value-at) > rounding {
			p.shape = Shape{}
		}
		if !(value <= tangent+rounding) {
			p.shape.Concave = false
		}
	}
	return nil
}

func notFinite(value float64) error {
	return fault.Atf("penalties", "the penalty on a is %v for some codes; it must be finite where coefficients are 0 or negative, "+
		"as log(1 + abs(a)/0.1) is and log(a) is not", value)
}
