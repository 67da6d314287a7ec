package main

import "math"

// ln 2 in two parts. The first is short enough that its product with any exponent is exact.
const (
	ln2High = 355.0 / 512
	ln2Low  = math.Ln2 - ln2High
)

func factorial(n int) float64 { return math.Round(math.Gamma(float64(n + 1))) }

// splitExp writes exp(x) as half·(2 + r·slope), where x = n·ln 2 + r, |r| ≤ ln(2)/2 and half = 2ⁿ⁻¹.
// At the two limits of n, the bits of half are those of zero and of infinity. So results below √2
// times the least normal number become zero, and no later product is slowed by a subnormal one.
func (g *generator) splitExp(x value) (half, r, slope value) {
	bias := float64(g.exponentBias())
	x = g.do(maximum, g.number((1-bias)*math.Ln2), x)
	x = g.do(minimum, g.number((bias+2)*math.Ln2), x)
	// Adding this rounds to an integer, and leaves the exponent of half in the lowest bits.
	rounder := g.number(math.Ldexp(1.5, g.fractionBits()) + bias - 1)
	rounded := g.fused(rounder, add, x, g.number(math.Log2E))
	n := g.do(sub, rounded, rounder)
	r = g.fused(g.fused(x, sub, n, g.number(ln2High)), sub, n, g.number(ln2Low))
	half = g.shifted(rounded, left, g.fractionBits())
	return half, r, g.series(r, g.byType(7, 13), func(i int) float64 { return 2 / factorial(i+1) })
}

func (g *generator) exp(x value) value {
	half, r, slope := g.splitExp(x)
	return g.do(mul, g.fused(g.number(2), add, r, slope), half)
}

func (g *generator) sigmoid(x value) value {
	e := g.exp(g.neg(x))
	one := g.number(1)
	return g.do(div, one, g.do(add, e, one))
}

// tanh uses tanh|x| = −m/(m + 2) with m = exp(−2|x|) − 1, which is accurate near zero too.
func (g *generator) tanh(x value) value {
	half, r, slope := g.splitExp(g.do(mul, g.abs(x), g.number(-2)))
	rest, two := g.do(mul, r, slope), g.number(2)
	m := g.fused(g.fused(g.number(-1), add, half, two), add, half, rest)
	size := g.abs(g.do(div, m, g.do(add, m, two)))
	return g.do(or, size, g.do(and, x, g.pattern(g.signBit())))
}

// logNormal is log for positive, finite and normal x = 2ⁿ·m, where √½ ≤ m < √2. It sums the series
// of log m = 2·atanh s, where s = (m − 1)/(m + 1).
func (g *generator) logNormal(x value) value {
	fraction, least := g.fractionBits(), g.bitsOf(math.Sqrt2/2)
	carried := g.do(addBits, x, g.pattern(g.bitsOf(1)-least))
	m := g.do(addBits, g.do(and, carried, g.pattern(1<<fraction-1)), g.pattern(least))
	// An integer in the lowest bits of this number is added to it.
	carrier := math.Ldexp(1, fraction)
	n := g.do(or, g.shifted(carried, right, fraction), g.number(carrier))
	n = g.do(sub, n, g.number(carrier+float64(g.exponentBias())))
	one := g.number(1)
	s := g.do(div, g.do(sub, m, one), g.do(add, m, one))
	sum := g.series(g.do(mul, s, s), g.byType(5, 11), func(i int) float64 { return 2 / float64(2*i+1) })
	return g.fused(g.do(mul, s, sum), add, n, g.number(math.Ln2))
}

// logLimits corrects y = log x where x is zero, negative, infinite or NaN.
func (g *generator) logLimits(y, x value) value {
	y = g.where(g.is(x, less, g.number(math.Inf(1))), y, x)
	y = g.where(g.is(x, equal, g.zeros(1)), g.number(math.Inf(-1)), y)
	return g.where(g.is(x, less, g.zeros(1)), g.number(math.NaN()), y)
}

func (g *generator) log(x value) value {
	subnormal := g.is(x, less, g.pattern(1<<g.fractionBits()))
	y := g.logNormal(g.where(subnormal, g.do(mul, x, g.number(math.Ldexp(1, g.fractionBits()))), x))
	y = g.do(sub, y, g.only(subnormal, g.number(float64(g.fractionBits())*math.Ln2)))
	return g.logLimits(y, x)
}

// log1pFinite returns log(1 + x), given the rounded sum u = 1 + x, by adding back what u lost.
func (g *generator) log1pFinite(x, u value) value {
	lost := g.do(div, g.do(sub, x, g.do(sub, u, g.number(1))), u)
	return g.do(add, g.logNormal(u), lost)
}

func (g *generator) log1p(x value) value {
	u := g.do(add, x, g.number(1))
	return g.logLimits(g.log1pFinite(x, u), u)
}

func (g *generator) softplus(x value) value {
	e := g.exp(g.do(or, x, g.pattern(g.signBit())))
	return g.do(add, g.log1pFinite(e, g.do(add, e, g.number(1))), g.do(maximum, g.zeros(1), x))
}

func (g *generator) sign(x value) value {
	unit := g.do(or, g.do(and, x, g.pattern(g.signBit())), g.number(1))
	return g.spoiled(g.only(g.is(x, notEqual, g.zeros(1)), unit), x, x)
}

// sinCos returns sin 2πt and cos 2πt for |t| ≤ ½, from the series for half that angle.
func (g *generator) sinCos(t value) (sin, cos value) {
	square, terms := g.do(mul, t, t), g.byType(7, 11)
	taylor := func(first int) value {
		return g.series(square, terms, func(i int) float64 {
			return math.Pow(-1, float64(i)) * math.Pow(math.Pi, float64(2*i+first)) / factorial(2*i+first)
		})
	}
	s := g.do(mul, taylor(1), t)
	c := taylor(0)
	twice := g.do(add, s, s)
	return g.do(mul, twice, c), g.fused(g.number(1), sub, twice, s)
}
