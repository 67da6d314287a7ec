package main

import "fmt"

const (
	stripRows = 6
	// depthUnroll is how many values of k the main loop of a strip takes at a time.
	depthUnroll = 4
	// prefetchRows is how far ahead a panel of B is fetched from L2.
	prefetchRows = 8
)

// strip multiplies some rows of A by the panels of a block of B. For each k it loads a row of the
// panel, broadcasts one element of each row of A, and adds their outer product to a tile in registers.
func (g *generator) strip(rows int) {
	g.routine(fmt.Sprintf("strip[%d]", rows-1),
		"(c, a, b []T, fetch *[5]int, ldc, lda, ldb, panelStride, depth, cols int, alpha, beta T)")
	c, panel, cols := g.argument("c"), g.argument("b"), g.argument("cols")
	lda, ldb, vectors := g.stride("lda"), g.stride("ldb"), g.target.panelVectors

	// Each panel fetches one more row of the strips to come.
	nextRow := g.pointer(indexed(g.pointer(indexed(g.argument("a"), lda, 4)), lda, stripRows-4))

	multiply := func(vectors int, whole bool) []value {
		for _, row := range g.rows(c, g.stride("ldc"), rows) {
			g.prefetchVectors(row, vectors, 1)
		}
		sums := times(rows, func(int) value { return g.zeros(vectors) })
		a, b, depth := g.rows(g.argument("a"), lda, rows), g.pointer(at(panel)), g.argument("depth")
		take := func(n int) {
			for k := range n {
				g.outerProduct(sums, a, k, b, ldb)
			}
			g.advanceRows(a, n*g.size)
		}
		switch {
		case whole && !g.target.hints:
			g.countDown(depth, depthUnroll, func() { take(depthUnroll) })
		case whole:
			ahead, fetch := g.pointer(at(nextRow)), g.openCursor()
			g.countDown(depth, depthUnroll, func() {
				g.prefetch(at(ahead), 2)
				g.advance(depthUnroll*g.size, ahead)
				g.fetchLine(fetch)
				take(depthUnroll)
			})
			g.closeCursor(fetch)
		}
		g.countDown(depth, 1, func() { take(1) })
		return sums
	}
	finish := func(sums []value, s span) { g.merge(g.rows(c, g.stride("ldc"), rows), s, sums) }

	g.countDown(cols, vectors*g.lanes(), func() {
		finish(multiply(vectors, true), span{vectors: vectors})
		g.advance(vectors*g.width, c)
		g.addTo(panel, g.stride("panelStride"))
		g.addTo(nextRow, lda)
	})
	g.cases(cols, g.lanes(), vectors, func(needed int) {
		sums := multiply(needed, false)
		finish(sums, g.tail(cols, needed))
	})
	g.ret()
}

// prefetchVectors asks for the lines that hold the ends of some unaligned vectors.
func (g *generator) prefetchVectors(a address, vectors, level int) {
	for end := vectors * g.width; end > 0; end -= cacheLine {
		g.prefetch(a.plus(end-1), level)
	}
}

// outerProduct adds column k of a times the row at b to sums, and moves b to the next row.
func (g *generator) outerProduct(sums []value, a []address, k int, b, ldb integer) {
	row := g.read(at(b), span{vectors: len(sums[0])})
	for offset := 0; offset < len(row)*g.width; offset += cacheLine {
		g.prefetch(indexed(b, ldb, prefetchRows).plus(offset), 1)
	}
	g.addTo(b, ldb)
	for i, sum := range sums {
		factor := g.broadcastFactor(a[i].plus(k * g.size))
		for j := range row {
			g.accumulate(sum[j], add, row[j], factor)
		}
	}
}

// merge sets rows of C to alpha·sums + beta·C, without reading them if beta is zero.
func (g *generator) merge(c []address, s span, sums []value) {
	alpha := g.splat("alpha")
	for _, row := range sums {
		for _, sum := range row {
			g.apply(mul, sum, sum, alpha)
		}
	}
	beta := g.splat("beta")
	g.unless(g.firstTruth(g.compare(beta, equal, g.zero())), equal, 1, func() {
		for i, row := range sums {
			for j, sum := range row {
				g.accumulate(sum, add, beta, g.readVector(c[i], s, j))
			}
		}
	})
	for i, row := range sums {
		g.write(c[i], s, row)
	}
}
