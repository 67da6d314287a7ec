package main

// solveRows is how many unknowns a triangular solve finds together: a whole number of vectors.
const solveRows = 4

// triangle holds the arguments of a triangular solve, and the first unknown of the current block.
// Single numbers are kept in every lane of a vector.
type triangle struct {
	x, l, inverse, ld integer
	first             integer
}

func (g *generator) beginSolve(field string) triangle {
	g.begin(field, "(x, l, inverse []float64, ld int)")
	return triangle{g.argument("x"), g.argument("l"), g.argument("inverse"), g.stride("ld"), g.counter()}
}

// blockRows returns the addresses of the current block's rows, from column zero on.
func (g *generator) blockRows(t triangle, n int) []address {
	top := g.pointer(at(t.first))
	g.multiply(top, t.ld)
	g.addTo(top, t.l)
	rows := make([]address, n)
	for i := range rows {
		rows[i] = at(top)
		if i+1 < n {
			top = g.pointer(indexed(top, t.ld, 1))
		}
	}
	return rows
}

// inBlock returns the address of a slice's or a row's i-th element in the current block.
func (g *generator) inBlock(t triangle, start integer, i int) address {
	return indexed(start, t.first, g.size).plus(i * g.size)
}

// settle divides the block's i-th unknown by its diagonal element, and stores it.
func (g *generator) settle(t triangle, unknown vector, i int) {
	g.apply(mul, unknown, unknown, g.broadcast(g.inBlock(t, t.inverse, i)))
	g.storeFirst(g.inBlock(t, t.x, i), unknown)
}

// solveLower substitutes forwards: dot products with the known part of x, then a small triangle.
func (g *generator) solveLower() {
	t := g.beginSolve("solveLower")
	block := func(n int) {
		rows, sums, j := g.blockRows(t, n), g.zeros(n), g.counter()
		g.while(j, t.first, func() {
			known := g.load(indexed(t.x, j, g.size))
			for i, row := range rows {
				g.accumulate(sums[i], add, known, g.loadFactor(indexed(row.base, j, g.size)))
			}
			g.advance(g.lanes(), j)
		})
		x := make([]vector, n)
		for i, row := range rows {
			x[i] = g.broadcast(g.inBlock(t, t.x, i))
			g.apply(sub, x[i], x[i], g.fold(sums[i], g.plus))
			for p := range i {
				g.accumulate(x[i], sub, x[p], g.broadcastFactor(g.inBlock(t, row.base, p)))
			}
			g.settle(t, x[i], i)
		}
	}
	n := g.length("x")
	g.countDown(n, solveRows, func() {
		block(solveRows)
		g.advance(solveRows, t.first)
	})
	g.cases(n, 1, solveRows-1, block)
	g.ret()
}

// solveLowerT substitutes backwards: a small triangle, whose rows are then taken from the rest of x.
func (g *generator) solveLowerT() {
	t := g.beginSolve("solveLowerT")
	block := func(n int) {
		rows := g.blockRows(t, n)
		x := times(n, func(i int) vector { return g.broadcast(g.inBlock(t, t.x, i)) })
		for i := n - 1; i >= 0; i-- {
			g.settle(t, x[i], i)
			for p := range i {
				g.accumulate(x[p], sub, x[i], g.broadcastFactor(g.inBlock(t, rows[i].base, p)))
			}
		}
		j := g.pointer(at(t.first))
		before := func(start integer) address { return indexed(start, j, g.size).plus(-g.width) }
		g.countDown(j, g.lanes(), func() {
			rest := g.load(before(t.x))
			for i := n - 1; i >= 0; i-- {
				g.accumulate(rest, sub, x[i], g.loadFactor(before(rows[i].base)))
			}
			g.store(before(t.x), rest)
		})
	}
	odd := g.length("x")
	g.point(t.first, at(odd))
	g.clearBits(t.first, solveRows-1)
	g.subtract(odd, t.first)
	g.cases(odd, 1, solveRows-1, block)
	g.countDown(g.pointer(at(t.first)), solveRows, func() {
		g.advance(-solveRows, t.first)
		block(solveRows)
	})
	g.ret()
}
