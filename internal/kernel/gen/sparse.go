package main

// sparseVectors is enough independent sums for two multiply-adds a cycle at a latency of four.
const sparseVectors = 8

func (g *generator) markNonzeros() {
	g.routine("markNonzeros", "(marks []uint64, a []T, lda, cols int)")
	zero := g.zero()
	g.markRows(func(x vector, _ func(integer) address) mask { return g.compare(x, notEqual, zero) })
}

// markRows takes each row's vectors from the last to the first, shifting the bits of a test into one word.
// The test's second argument gives the vector's place in any other row.
func (g *generator) markRows(test func(x vector, place func(row integer) address) mask) {
	const rowsAhead = 8
	marks, row, lda := g.argument("marks"), g.argument("a"), g.stride("lda")
	whole, rest := g.argument("cols"), g.argument("cols") // The last vector has from one to all of its lanes.
	g.advance(-1, whole)
	g.clearBits(whole, g.lanes()-1)
	g.subtract(rest, whole)
	part := g.firstLanes(rest)
	g.countDown(g.length("marks"), 1, func() {
		g.prefetchVectors(indexed(row, lda, rowsAhead), markBits/g.lanes(), 1)
		col := g.pointer(at(whole))
		last := func(row integer) address { return indexed(row, col, g.size) }
		before := func(row integer) address { return last(row).plus(-g.width) }
		word := g.truthBits(test(g.loadPart(last(row), part), last))
		g.countDown(col, g.lanes(), func() {
			g.shiftLeft(word, g.lanes())
			g.addTo(word, g.truthBits(test(g.load(before(row)), before)))
		})
		g.storeWord(at(marks), word)
		g.advance(8, marks)
		g.addTo(row, lda)
	})
	g.ret()
}

// sparse adds up, for each row of A, the rows of a panel that its non-zeros select.
func (g *generator) sparse() {
	g.routine("sparse", "(c, a, b, fetch []T, marks []uint64, ldc, lda, ldf, cols int, alpha, beta T)")
	c, a, b, fetch, cols := g.argument("c"), g.argument("a"), g.argument("b"), g.argument("fetch"), g.argument("cols")
	marks, rows, ldc, lda, ldf := g.argument("marks"), g.length("marks"), g.stride("ldc"), g.stride("lda"), g.stride("ldf")
	eachRow := func(s span) {
		g.countDown(rows, 1, func() {
			g.prefetchVectors(at(c), s.vectors, 1)
			g.prefetchVectors(at(fetch), s.vectors, 2)
			g.prefetchVectors(indexed(a, lda, 1), 64/g.lanes(), 1)
			sums, word := g.zeros(s.vectors), g.loadWord(at(marks))
			g.unless(word, equal, 0, func() {
				loop := g.newLabel("loop")
				g.label(loop)
				k := g.takeLowestBit(word)
				factor := g.broadcast(indexed(a, k, g.size))
				g.scale(k, sparseVectors*g.width)
				g.addTo(k, b)
				g.addRow(sums, add, factor, k, span{vectors: s.vectors})
				g.branch(word, notEqual, 0, loop)
			})
			g.merge([]address{at(c)}, s, []value{sums})
			g.addTo(c, ldc)
			g.addTo(a, lda)
			g.addTo(fetch, ldf)
			g.advance(8, marks)
		})
	}
	g.unless(cols, less, sparseVectors*g.lanes(), func() {
		eachRow(span{vectors: sparseVectors})
		g.ret()
	})
	g.cases(cols, g.lanes(), sparseVectors, func(needed int) { eachRow(g.tail(cols, needed)) })
	g.ret()
}
