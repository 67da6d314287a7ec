package main

import "math"

func (g *generator) finders() {
	g.routine("findBelow", "(found []int32, x []T, limit T) int")
	limit := value{g.splat("limit")}
	g.find([]string{"x"}, func(x value) truths { return g.is(x, less, limit) })

	g.routine("findNonzero", "(found []int32, x []T) int")
	zero := g.zeros(1)
	g.find([]string{"x"}, func(x value) truths { return g.is(x, notEqual, zero) })
}

// find lists the positions that pass a test, without branching on it. No more have been found than
// read, so the spare indices that a store writes stay inside found.
func (g *generator) find(names []string, test func(x value) truths) {
	found, n, pointers := g.argument("found"), g.length("found"), g.arguments(names)
	j, count := g.counter(), g.counter()
	next := indexed(found, count, 4)
	passes := func(load func(address) vector) mask {
		return test(times(len(names), func(i int) vector { return load(indexed(pointers[i], j, g.size)) }))[0]
	}
	g.countDown(n, g.lanes(), func() {
		g.addTo(count, g.storeIndices(next, passes(g.load), j))
		g.advance(g.lanes(), j)
	})
	g.countDown(n, 1, func() {
		g.storeIndex(next, j)
		g.addTo(count, g.firstTruth(passes(g.broadcast)))
		g.advance(1, j)
	})
	g.returnInteger(count)
}

// addRow adds or subtracts coefficient times a row of a matrix.
func (g *generator) addRow(sums value, op operation, coefficient vector, row integer, s span) {
	for i, sum := range sums {
		if s.part != 0 && i == len(sums)-1 {
			g.accumulate(sum, op, coefficient, g.readVector(at(row), s, i))
		} else {
			g.accumulate(sum, op, coefficient, g.loadFactor(at(row).plus(i*g.width)))
		}
	}
}

func (g *generator) subtractRows() {
	g.routine("subtractRows", "(dst, base, matrix []T, stride int, index []int32, coef []T)")
	dst, base, matrix, stride := g.argument("dst"), g.argument("base"), g.argument("matrix"), g.stride("stride")
	index, coef, count := g.argument("index"), g.argument("coef"), g.length("index")
	g.sweep(g.length("dst"), []integer{dst, base, matrix}, []int{8, 4, 2, 1}, func(s span) {
		sums, i := g.read(at(base), s), g.counter()
		g.while(i, count, func() {
			row := g.loadIndex(indexed(index, i, 4))
			g.multiply(row, stride)
			g.addTo(row, matrix)
			g.addRow(sums, sub, g.broadcast(indexed(coef, i, g.size)), row, s)
			g.advance(1, i)
		})
		g.write(at(dst), s, sums)
	})
	g.ret()
}

func (g *generator) laneMaxima() {
	const group = 16
	g.begin("laneMaxima", "(x, limit []float32, mirror float32, best *[16]float32, at *[16]int32)")
	x, limit, mirror := g.argument("x"), g.argument("limit"), value{g.splat("mirror")}
	s := span{vectors: group / g.lanes()}
	best := value(times(s.vectors, func(int) vector { return g.number(math.Inf(-1))[0] }))
	bestStart, start := g.zeros(s.vectors), g.zeros(1)
	g.countDown(g.length("x"), group, func() {
		v := g.read(at(x), s)
		excess := g.do(sub, g.do(maximum, v, g.do(mul, v, mirror)), g.read(at(limit), s))
		g.assign(bestStart, g.where(g.is(best, less, excess), start, bestStart))
		g.assign(best, g.do(maximum, excess, best))
		g.assign(start, g.do(addBits, start, g.pattern(group)))
		g.advance(group*g.size, x, limit)
	})
	lanes := times(s.vectors, func(i int) vector { return g.laneNumbers(i * g.lanes()) })
	g.write(at(g.argument("best")), s, best)
	g.write(at(g.argument("at")), s, g.do(addBits, bestStart, lanes))
	g.ret()
}
