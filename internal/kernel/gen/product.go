package main

import "fmt"

const (
	stripRows = 6
	// sparseVectors is enough independent sums for two multiply-adds a cycle at a latency of four.
	sparseVectors = 8
	// depthUnroll is how many values of k the main loop of a strip takes at a time.
	depthUnroll = 4
	// prefetchRows is how far ahead a panel of B is fetched from L2.
	prefetchRows = 8
)

// strip multiplies some rows of A by the panels of a block of B. For each k it loads a row of the
// panel, broadcasts one element of each row of A, and adds their outer product to a tile in registers.
func (g *generator) strip(rows int) {
	g.routine(fmt.Sprintf("strip[%d]", rows-1),
		"(c, a, b, companion []T, ldc, lda, ldb, panelStride, depth, cols int, alpha, beta T)")
	c, panel, cols := g.argument("c"), g.argument("b"), g.argument("cols")
	lda, ldb, vectors := g.stride("lda"), g.stride("ldb"), g.target.panelVectors

	// Each panel fetches one more row of the strips to come.
	nextRow := g.pointer(indexed(g.pointer(indexed(g.argument("a"), lda, 4)), lda, stripRows-4))

	multiply := func(vectors int, unrolls ...int) []value {
		for _, row := range g.rows(c, g.stride("ldc"), rows) {
			g.prefetchVectors(row, vectors, 1)
		}
		for _, row := range g.rows(g.companionOf(c), g.stride("ldc"), rows) {
			g.prefetchVectors(row, vectors, 2)
		}
		sums := times(rows, func(int) value { return g.zeros(vectors) })
		a, b, depth := g.rows(g.argument("a"), lda, rows), g.pointer(at(panel)), g.argument("depth")
		ahead := g.pointer(at(nextRow))
		for _, unroll := range unrolls {
			g.countDown(depth, unroll, func() {
				if unroll > 1 {
					g.prefetch(at(ahead), 2)
					g.advance(unroll*g.size, ahead)
				}
				for k := range unroll {
					g.outerProduct(sums, a, k, b, ldb)
				}
				g.advanceRows(a, unroll*g.size)
			})
		}
		return sums
	}
	finish := func(sums []value, s span) { g.merge(g.rows(c, g.stride("ldc"), rows), s, sums) }

	g.countDown(cols, vectors*g.lanes(), func() {
		finish(multiply(vectors, depthUnroll, 1), span{vectors: vectors})
		g.advance(vectors*g.width, c)
		g.addTo(panel, g.stride("panelStride"))
		g.addTo(nextRow, lda)
	})
	g.cases(cols, g.lanes(), vectors, func(needed int) {
		sums := multiply(needed, 1)
		finish(sums, g.tail(cols, needed))
	})
	g.ret()
}

// companionOf returns the place in the companion matrix that matches a place in C.
func (g *generator) companionOf(c integer) integer {
	p := g.argument("companion")
	g.subtract(p, g.argument("c"))
	g.addTo(p, c)
	return p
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

// sparse adds up, for each row of A, the rows of a panel that its non-zeros select.
func (g *generator) sparse() {
	g.routine("sparse", "(c, a, b, companion []T, index, ends []int32, ldc, lda, cols int, alpha, beta T)")
	c, a, b, cols := g.argument("c"), g.argument("a"), g.argument("b"), g.argument("cols")
	index, ends, rows, i := g.argument("index"), g.argument("ends"), g.length("ends"), g.counter()
	eachRow := func(s span) {
		g.countDown(rows, 1, func() {
			g.prefetchVectors(at(c), s.vectors, 1)
			g.prefetchVectors(at(g.companionOf(c)), s.vectors, 2)
			sums := g.zeros(s.vectors)
			g.while(i, g.loadIndex(at(ends)), func() {
				k := g.loadIndex(indexed(index, i, 4))
				factor := g.broadcast(indexed(a, k, g.size))
				g.scale(k, sparseVectors*g.width)
				g.addTo(k, b)
				g.addRow(sums, add, factor, k, span{vectors: s.vectors})
				g.advance(1, i)
			})
			g.merge([]address{at(c)}, s, []value{sums})
			g.addTo(c, g.stride("ldc"))
			g.addTo(a, g.stride("lda"))
			g.advance(4, ends)
		})
	}
	g.unless(cols, less, sparseVectors*g.lanes(), func() {
		eachRow(span{vectors: sparseVectors})
		g.ret()
	})
	g.cases(cols, g.lanes(), sparseVectors, func(needed int) { eachRow(g.tail(cols, needed)) })
	g.ret()
}
