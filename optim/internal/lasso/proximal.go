package lasso

const (
	sufficientDecrease = 1e-4
	longestStride      = 1e20
)

// proximalStep takes one step of monotone proximal gradient, and reports whether it found descent.
//
// The step stays in one orthant, where the ℓ1 term is linear and the penalty has no kink, so the
// proximal map is a clip at 0, and then any Map. Its length is Barzilai and Borwein's, halved until the objective falls.
func (p *Penalised) proximalStep() (bool, error) {
	for {
		p.stepTo(p.next.code, p.stride)
		length := 0.0
		for j, a := range p.at.code {
			length += (p.next.code[j] - a) * (p.next.code[j] - a)
		}
		// To first order the objective falls by length/stride. Below rounding, a fall would be chance.
		if !(length > p.stride*p.rounding()) {
			return false, nil
		}
		if err := p.evaluate(&p.next); err != nil {
			return false, err
		}
		if -p.change() >= max(sufficientDecrease*length/p.stride, p.rounding()/4) {
			p.stride = p.nextStride()
			return true, nil
		}
		p.stride /= 2
	}
}

// stepTo writes the proximal step from p.at to code.
func (p *Penalised) stepTo(code []float64, stride float64) {
	for j, a := range p.at.code {
		if code[j] = a - stride*p.steepest(&p.at, j); a*code[j] < 0 {
			code[j] = 0
		}
	}
	if p.Map != nil {
		p.Map(code, stride)
	}
}

// nextStride estimates the inverse curvature from the coefficients that stayed away from 0.
func (p *Penalised) nextStride() float64 {
	var sy, yy float64
	for j, a := range p.at.code {
		if b := p.next.code[j]; a*b > 0 {
			y := p.steepest(&p.next, j) - p.steepest(&p.at, j)
			sy += (b - a) * y
			yy += y * y
		}
	}
	if sy <= 0 {
		return min(2*p.stride, longestStride)
	}
	return min(sy/yy, longestStride)
}
