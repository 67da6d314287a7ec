package lasso

import (
	"cmp"
	"math"
	"slices"
)

const (
	// besideZero is a coefficient that changes no value, but that a penalty's slopes can tell from 0.
	besideZero = 1e-60
	// infiniteSlope is what a slope beside 0 exceeds if it has no limit there, as that of a square root.
	infiniteSlope = 1e10
	// enteringTrials bounds the values that are tried for one coefficient.
	enteringTrials = 16
)

// enter looks for descent that the slopes at p.at do not show, by giving a value to one coefficient that is 0.
// It reports whether it has left a lower point in p.next. Slopes mislead in two ways:
//
//   - Several zeros may share one kink, as in ‖a‖₁ − ‖a‖₂ at a = 0. They are all moved off it together to take their
//     slopes, and the slope along any one of them alone may be far lower.
//   - A penalty that is steep only near 0 makes a code of zeros a local minimum, however long the row is.
func (p *Penalised) enter() (bool, error) {
	if err := p.findSharedKinks(); err != nil {
		return false, err
	}
	empty := isZero(p.at.code)
	p.entrants = p.entrants[:0]
	for j, a := range p.at.code {
		if a == 0 && (empty || p.shared[j]) && p.excess(j) > p.slack() {
			p.entrants = append(p.entrants, j)
		}
	}
	if len(p.entrants) > 0 {
		p.approximate() // for the atoms' lengths
	}
	// Without the penalty, a coefficient would lower the objective by the square of half this.
	gain := func(j int) float64 { return p.excess(j) / p.gram.norms[j] }
	slices.SortStableFunc(p.entrants, func(i, j int) int { return cmp.Compare(gain(j), gain(i)) })
	for _, j := range p.entrants {
		if found, err := p.searchAlong(j); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// findSharedKinks marks the zeros whose slopes depend on the direction in which all the zeros are moved.
func (p *Penalised) findSharedKinks() error {
	for j, a := range p.at.code {
		p.next.code[j] = cmp.Or(a, besideZero*(1+math.Sqrt(float64(j))))
	}
	_, err := p.Penalty.Evaluate(p.next.code, p.next.up, p.next.down)
	for j, slope := range p.at.up {
		p.shared[j] = slope < infiniteSlope && math.Abs(slope-p.next.up[j]) > 1e-9*(p.row.Length+math.Abs(slope))
	}
	return err
}

// excess returns how fast the objective without the penalty falls as coefficient j leaves 0.
func (p *Penalised) excess(j int) float64 {
	if p.NonNegative {
		return -p.at.slope[j] - p.weights[j]
	}
	return math.Abs(p.at.slope[j]) - p.weights[j]
}

// searchAlong starts coefficient j at its best value without the penalty, and shrinks it by the penalty's slope
// there. If the penalty is concave, that leads to the local minimum that is furthest from 0.
func (p *Penalised) searchAlong(j int) (bool, error) {
	curvature, sign := 2*p.gram.norms[j]*p.gram.norms[j], math.Copysign(1, -p.at.slope[j])
	size := p.excess(j) / curvature
	copy(p.next.code, p.at.code)
	for range enteringTrials {
		p.next.code[j] = sign * size
		if err := p.evaluate(&p.next); err != nil {
			return false, err
		}
		if -p.change() > max(p.slack()*size, p.rounding()) {
			return true, nil
		}
		shrunk := size - sign*p.steepest(&p.next, j)/curvature
		if !(shrunk < size) || shrunk <= 0 && !p.shared[j] {
			break
		}
		size = max(shrunk, size/4) // A convex part of the penalty would carry it past 0.
	}
	return false, nil
}

func isZero(code []float64) bool {
	return !slices.ContainsFunc(code, func(a float64) bool { return a != 0 })
}
