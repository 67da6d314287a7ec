package main

import "math"

// value is a few vectors that go through a formula side by side, so that one's instructions fill
// the latencies of another's. A value of one vector stands for any number of copies.
type value []vector

func (x value) vector(i int) vector { return x[i%len(x)] }

// truths is to mask what value is to vector.
type truths []mask

func (g *generator) zeros(n int) value { return times(n, func(int) vector { return g.zero() }) }

func (g *generator) bitsOf(x float64) uint64 {
	if g.size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func (g *generator) pattern(bits uint64) value { return value{g.constant(bits)} }

func (g *generator) number(x float64) value { return g.pattern(g.bitsOf(x)) }

// laneNumbers returns the integers from first on.
func (g *generator) laneNumbers(first int) vector {
	return g.constant(times(g.lanes(), func(i int) uint64 { return uint64(first + i) })...)
}

// byType returns the first argument in float32 and the second in float64.
func (g *generator) byType(single, double int) int {
	if g.size == 4 {
		return single
	}
	return double
}

func (g *generator) fractionBits() int { return g.byType(23, 52) }
func (g *generator) exponentBias() int { return g.byType(127, 1023) }
func (g *generator) signBit() uint64   { return 1 << (8*g.size - 1) }

func (g *generator) do(op operation, a, b value) value {
	return times(max(len(a), len(b)), func(i int) vector {
		v := g.newVector()
		g.apply(op, v, a.vector(i), b.vector(i))
		return v
	})
}

// fused returns c + a·b or c − a·b.
func (g *generator) fused(c value, op operation, a, b value) value {
	return times(max(len(a), len(b), len(c)), func(i int) vector {
		v := g.newVector()
		g.move(v, c.vector(i))
		g.accumulate(v, op, a.vector(i), b.vector(i))
		return v
	})
}

func (g *generator) assign(dst, src value) {
	for i, v := range dst {
		g.move(v, src.vector(i))
	}
}

func (g *generator) root(x value) value {
	return times(len(x), func(i int) vector { return g.sqrt(x[i]) })
}

func (g *generator) shifted(x value, s shift, bits int) value {
	return times(len(x), func(i int) vector { return g.shift(x[i], s, bits) })
}

func (g *generator) is(a value, r relation, b value) truths {
	return times(max(len(a), len(b)), func(i int) mask { return g.compare(a.vector(i), r, b.vector(i)) })
}

func (g *generator) where(t truths, a, b value) value {
	return times(len(t), func(i int) vector { return g.choose(t[i], a.vector(i), b.vector(i)) })
}

func (g *generator) only(t truths, x value) value {
	return times(len(t), func(i int) vector { return g.keep(t[i], x.vector(i)) })
}

func (g *generator) neg(x value) value { return g.do(xor, x, g.pattern(g.signBit())) }
func (g *generator) abs(x value) value { return g.do(and, x, g.pattern(g.signBit()-1)) }

// spoiled returns x, or NaN where a or b is NaN.
func (g *generator) spoiled(x, a, b value) value {
	return g.do(or, x, g.only(g.is(a, unordered, b), g.number(math.NaN())))
}

// series returns the sum of coefficient(i)·xⁱ over the first terms.
func (g *generator) series(x value, terms int, coefficient func(i int) float64) value {
	sum := g.number(coefficient(terms - 1))
	for i := terms - 2; i >= 0; i-- {
		sum = g.fused(g.number(coefficient(i)), add, sum, x)
	}
	return sum
}

// fold combines all the lanes of x, and leaves the result in each.
func (g *generator) fold(x vector, combine func(a, b value) value) vector {
	for bytes := g.width / 2; bytes >= g.size; bytes /= 2 {
		x = combine(value{x}, value{g.swap(x, bytes)})[0]
	}
	return x
}

func (g *generator) plus(a, b value) value { return g.do(add, a, b) }
