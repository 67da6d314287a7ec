package main

// pack reads its source row by row, as memory is best read, and deals each row out to the panels.
// A last, partial vector is padded with zeros.
func (g *generator) pack() {
	const rowsAhead = 4
	g.routine("pack", "(dst, src []T, lds, rows, cols, width, panelStride int)")
	dst, src, rows := g.argument("dst"), g.argument("src"), g.argument("rows")
	lds, panelStride := g.stride("lds"), g.stride("panelStride")
	deal := func(vectors int) {
		g.countDown(rows, 1, func() {
			to, from, cols := g.pointer(at(dst)), g.pointer(at(src)), g.argument("cols")
			copySpan := func(s span) {
				for offset := 0; offset < s.vectors*g.width; offset += cacheLine {
					g.prefetch(indexed(from, lds, rowsAhead).plus(offset), 1)
				}
				g.write(at(to), span{vectors: s.vectors}, g.read(at(from), s))
			}
			g.countDown(cols, vectors*g.lanes(), func() {
				copySpan(span{vectors: vectors})
				g.advance(vectors*g.width, from)
				g.addTo(to, panelStride)
			})
			g.sweep(cols, []integer{to, from}, []int{1}, copySpan)
			g.advance(vectors*g.width, dst)
			g.addTo(src, lds)
		})
		g.ret()
	}
	g.unless(g.argument("width"), equal, sparseVectors*g.lanes(), func() { deal(g.target.panelVectors) })
	deal(sparseVectors)
}

// transpose moves square blocks, and so needs at least a vector's worth of rows and of columns.
func (g *generator) transpose() {
	g.routine("transpose", "(dst, src []T, ldd, lds, rows, cols int)")
	ldd, lds, side := g.stride("ldd"), g.stride("lds"), g.lanes()
	corner := func(name string, row, stride, col integer) integer {
		p := g.pointer(at(row))
		g.multiply(p, stride)
		g.addTo(p, g.argument(name))
		g.point(p, indexed(p, col, g.size))
		return p
	}
	g.overlappingBlocks("rows", func(i integer) {
		g.overlappingBlocks("cols", func(j integer) {
			from := corner("src", i, lds, j)
			columns := g.loadTransposed(g.rows(from, lds, side))
			for _, row := range g.rows(g.pointer(indexed(g.pointer(indexed(from, lds, side/2)), lds, side/2)), lds, side) {
				g.prefetch(row, 2)
			}
			to := corner("dst", j, ldd, i)
			for _, column := range columns {
				g.store(at(to), column)
				g.addTo(to, ldd)
			}
		})
	})
	g.ret()
}

// overlappingBlocks runs body for the start of each block along the size that an argument gives.
// The last block is moved back to end with the matrix.
func (g *generator) overlappingBlocks(size string, body func(start integer)) {
	start, last := g.counter(), g.argument(size)
	g.advance(-g.lanes(), last)
	loop, done := g.newLabel("loop"), g.newLabel("done")
	g.label(loop)
	body(start)
	g.branchOn(start, equal, last, done)
	g.advance(g.lanes(), start)
	g.branchOn(start, less, last, loop)
	g.point(start, at(last))
	g.jump(loop)
	g.label(done)
}
