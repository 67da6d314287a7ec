package main

// These agree with blocking.go in package kernel.
const (
	markBits    = 64
	groupBits   = 4
	tableGroups = 4
)

// entryBytes is the size of one subset sum.
func (g *generator) entryBytes() int { return sparseVectors * g.width }

// markLevels marks the elements that differ from the first row of seen. Over those, it gathers the bitwise or into
// the second row and the bitwise and into the third, which end up equal where a column has just one other value.
func (g *generator) markLevels() {
	g.routine("markLevels", "(marks []uint64, a, seen []T, lda, cols int)")
	seen, ones := g.argument("seen"), g.constant(1<<64-1)
	g.markRows(func(x vector, place func(row integer) address) mask {
		first := place(seen)
		differs := g.compare(x, notEqual, g.load(first))
		union, common := first.plus(markBits*g.size), first.plus(2*markBits*g.size)
		g.store(union, g.do(or, value{g.keep(differs, x)}, value{g.load(union)})[0])
		g.store(common, g.do(and, value{g.choose(differs, x, ones)}, value{g.load(common)})[0])
		return differs
	})
}

// tabulate makes each entry from the one that lacks its last row, by one addition.
func (g *generator) tabulate() {
	g.routine("tabulate", "(tables, b, base, rise []T, ldb, cols int)")
	table, b, base, rise, ldb := g.argument("tables"), g.argument("b"), g.argument("base"), g.argument("rise"), g.stride("ldb")
	groups := g.newInteger()
	g.set(groups, tableGroups)
	g.countDown(groups, 1, func() {
		rises := times(groupBits, func(i int) value { return value{g.broadcast(at(rise).plus(i * g.size))} })
		to, rows, cols := g.pointer(at(table)), g.rows(b, ldb, groupBits), g.argument("cols")
		g.advance(g.lanes()-1, cols)
		g.countDown(cols, g.lanes(), func() {
			empty := g.zeros(1)
			gains := times(groupBits, func(i int) value {
				row := g.load(rows[i])
				g.accumulate(empty[0], add, row, g.broadcastFactor(at(base).plus(i*g.size)))
				return g.do(mul, value{row}, rises[i])
			})
			var extend func(sum value, subset, from int)
			extend = func(sum value, subset, from int) {
				g.store(at(to).plus(subset*g.entryBytes()), sum[0])
				for i := from; i < groupBits; i++ {
					extend(g.plus(sum, gains[i]), subset|1<<i, i+1)
				}
			}
			extend(empty, 0, 0)
			g.advance(g.width, to)
			g.advanceRows(rows, g.width)
		})
		g.advance(g.entryBytes()<<groupBits, table)
		g.point(b, indexed(b, ldb, groupBits))
		g.advance(groupBits*g.size, base, rise)
	})
	g.ret()
}

// lookUp turns each group of a row's marks into the offset of its entry, by one rotation and one mask.
func (g *generator) lookUp() {
	g.routine("lookUp", "(sums, tables []T, marks []uint64, fetch *[5]int, firstByte, cols int)")
	sums, tables, marks, rows := g.argument("sums"), g.argument("tables"), g.argument("marks"), g.length("marks")
	g.addTo(marks, g.argument("firstByte"))
	fetch := g.openCursor()
	g.cases(g.argument("cols"), g.lanes(), sparseVectors, func(vectors int) {
		g.countDown(rows, 1, func() {
			word, row := g.loadWord(at(marks)), g.read(at(sums), span{vectors: vectors})
			for group := range tableGroups {
				entry := g.rotatedRight(word, group*groupBits-log2(g.entryBytes()))
				g.clearBits(entry, ^((1<<groupBits - 1) * g.entryBytes()))
				g.addTo(entry, tables)
				for i, sum := range row {
					g.apply(add, sum, sum, g.loadFactor(at(entry).plus(group<<groupBits*g.entryBytes()+i*g.width)))
				}
			}
			g.write(at(sums), span{vectors: vectors}, row)
			g.advance(g.entryBytes(), sums)
			g.advance(8, marks)
			if g.target.hints {
				g.fetchLine(fetch)
			}
		})
	})
	g.closeCursor(fetch)
	g.ret()
}

// mergeSums ends what lookUp began.
func (g *generator) mergeSums() {
	g.routine("mergeSums", "(c, sums []T, ldc, rows, cols int, alpha, beta T)")
	c, sums, ldc, rows, cols := g.argument("c"), g.argument("sums"), g.stride("ldc"), g.argument("rows"), g.argument("cols")
	g.cases(cols, g.lanes(), sparseVectors, func(vectors int) {
		s := g.tail(cols, vectors)
		g.countDown(rows, 1, func() {
			g.merge([]address{at(c)}, s, []value{g.read(at(sums), span{vectors: vectors})})
			g.addTo(c, ldc)
			g.advance(g.entryBytes(), sums)
		})
	})
	g.ret()
}
