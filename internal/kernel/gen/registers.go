package main

import (
	"fmt"
	"math"
)

// These agree with blocking.go in package kernel, whose registers.go explains the method.
const (
	selectorVectors = 8
	tableColumns    = 3
	wordGroups      = 6
	columnBytes     = (selectorVectors + 1) * cacheLine
)

// permuter is a machine whose vectors are long enough to serve as tables.
type permuter interface {
	// permute returns, in each lane, the element of table that the lowest bits of selector's lane name.
	permute(table, selector vector) vector
	// timesElement returns v times the element at a, and addTimesElement adds that to dst.
	timesElement(v vector, a address) vector
	addTimesElement(dst, v vector, a address)
}

// selectorBits is the rows of B in one table: as many as the bits of a lane's number, and one for the sign.
func (g *generator) selectorBits() int { return log2(g.lanes()) + 1 }

func (g *generator) registerTables(p permuter) {
	g.writeSigns()
	g.writeSelectors()
	for vectors := 1; vectors <= selectorVectors; vectors++ {
		g.selectSums(p, vectors)
	}
	g.mergeTransposed()
}

// writeSigns divides by the size of each lane's selector, which its lowest bits have raised above 1.
func (g *generator) writeSigns() {
	g.routine("writeSigns", "(dst, rise []T, stride, groups int, scale T)")
	dst, rise, stride, scale := g.argument("dst"), g.argument("rise"), g.stride("stride"), value{g.splat("scale")}
	signs := times(g.selectorBits(), func(bit int) value {
		return g.do(mul, scale, value{g.constant(times(g.lanes(), func(lane int) uint64 {
			return g.bitsOf(float64(2*(lane>>bit&1)-1) / (1 + math.Ldexp(float64(lane), -g.fractionBits())))
		})...)})
	})
	g.countDown(g.argument("groups"), 1, func() {
		for bit, sign := range signs {
			g.store(at(dst).plus(bit*g.width), g.do(mul, sign, value{g.broadcast(at(rise).plus(bit * g.size))})[0])
		}
		g.advance(len(signs)*g.size, rise)
		g.addTo(dst, stride)
	})
	g.ret()
}

// writeSelectors makes the selector negative where a group's last column is marked, and then flips the other marks.
func (g *generator) writeSelectors() {
	g.routine("writeSelectors", "(dst, words []T, stride int)")
	dst, words, stride := g.argument("dst"), g.argument("words"), g.stride("stride")
	one, lowest, signBit := g.number(1), g.pattern(uint64(g.lanes()-1)), g.pattern(g.signBit())
	g.countDown(g.length("words"), g.lanes(), func() {
		word, to := value{g.load(at(words))}, g.pointer(at(dst))
		for group := range wordGroups {
			unit := g.do(or, g.do(and, g.shifted(word, left, 8*g.size-(group+1)*g.selectorBits()), signBit), one)
			lane := g.do(xor, g.shifted(word, right, group*g.selectorBits()), g.only(g.is(unit, less, one), lowest))
			g.store(at(to), g.do(or, g.do(and, lane, lowest), unit)[0])
			g.addTo(to, stride)
		}
		g.advance(g.width, dst, words)
	})
	g.ret()
}

// selectSums gives each column of B a register, because x86 splits an instruction in two if its address has an index.
func (g *generator) selectSums(p permuter, vectors int) {
	g.routine(fmt.Sprintf("selectSums[%d]", vectors-1), "(sums, recipe, middles, b []T, fetch *[5]int, ldb, groups, cols, keep int)")
	to, b, ldb := g.argument("sums"), g.argument("b"), g.stride("ldb")
	store := func(sums []value, first int) {
		g.unless(g.argument("keep"), equal, 0, func() {
			for col, column := range sums {
				for i, sum := range column {
					g.apply(add, sum, sum, g.loadFactor(at(to).plus(col*columnBytes+(first+i)*g.width)))
				}
			}
		})
		for col, column := range sums {
			g.write(at(to).plus(col*columnBytes+first*g.width), span{vectors: len(column)}, column)
		}
	}
	columns := func() []integer {
		return []integer{g.pointer(at(b)), g.pointer(indexed(b, ldb, 1)), g.pointer(indexed(b, ldb, 2))}
	}
	g.countDown(g.argument("cols"), tableColumns, func() {
		starts, middles, shares := columns(), g.argument("middles"), times(tableColumns, func(int) value { return g.zeros(1) })
		g.sweep(g.length("middles"), append(starts, middles), []int{1}, func(s span) {
			middle := g.readVector(at(middles), s, 0)
			for col, start := range starts {
				g.addRow(shares[col], add, middle, start, s)
			}
		})
		store(shares, selectorVectors)
		store(g.followRecipe(p, columns(), vectors), 0)
		g.advance(tableColumns*columnBytes, to)
		g.point(b, indexed(b, ldb, 2))
		g.addTo(b, ldb)
	})
	g.ret()
}

// followRecipe returns the sums of the columns of B that begin at starts.
func (g *generator) followRecipe(p permuter, starts []integer, vectors int) []value {
	element := func(row, col int) address { return at(starts[col]).plus(row * g.size) }
	sums, recipe, fetch := times(tableColumns, func(int) value { return g.zeros(vectors) }), g.argument("recipe"), g.openCursor()
	// The next group's tables are made between this one's look-ups, which hides the latency of their sums.
	addRow := func(tables value, row, ahead int) {
		signs := g.load(at(recipe).plus((ahead + row) * g.width))
		for col := range tables {
			if row == 0 {
				tables[col] = p.timesElement(signs, element(row, col))
			} else {
				p.addTimesElement(tables[col], signs, element(row, col))
			}
		}
		if row == g.selectorBits()-1 {
			g.advance(g.selectorBits()*g.size, starts...)
		}
	}
	tables, next, groupVectors := make(value, tableColumns), make(value, tableColumns), g.selectorBits()+vectors
	lookUp := func(i int) {
		selector := g.load(at(recipe).plus((g.selectorBits() + i) * g.width))
		for col, table := range tables {
			g.accumulate(sums[col][i], add, p.permute(table, selector), selector)
		}
	}
	for row := range g.selectorBits() {
		addRow(tables, row, 0)
	}
	groups := g.argument("groups")
	g.advance(-1, groups)
	g.countDown(groups, 1, func() {
		g.fetchLine(fetch) // The next block of B takes a line for each group.
		g.fetchLine(fetch)
		for i := range max(vectors, g.selectorBits()) {
			if i < g.selectorBits() {
				addRow(next, i, groupVectors)
			}
			if i < vectors {
				lookUp(i)
			}
		}
		g.assign(tables, next)
		g.advance(groupVectors*g.width, recipe)
	})
	for i := range vectors {
		lookUp(i)
	}
	g.closeCursor(fetch)
	return sums
}

func (g *generator) mergeTransposed() {
	g.routine("mergeTransposed", "(c, sums, shared []T, ldc, rows, cols int, beta T)")
	c, sums, shared, ldc, rows, beta := g.argument("c"), g.argument("sums"), g.argument("shared"), g.stride("ldc"), g.argument("rows"), g.splat("beta")
	blocks := func(readsC bool) {
		g.sweep(g.argument("cols"), []integer{c, shared}, []int{1}, func(s span) {
			block := g.loadTransposed(times(g.lanes(), func(col int) address { return at(sums).plus(col * columnBytes) }))
			common, to, done := g.read(at(shared), s), g.pointer(at(c)), g.newLabel("done")
			for i, row := range block {
				g.branch(rows, equal, i, done)
				sum := g.plus(value{row}, common)
				if readsC {
					g.accumulate(sum[0], add, beta, g.readVector(at(to), s, 0))
				}
				g.write(at(to), s, sum)
				g.addTo(to, ldc)
			}
			g.label(done)
			g.advance(g.lanes()*columnBytes, sums)
		})
		g.ret()
	}
	g.unless(g.firstTruth(g.compare(beta, equal, g.zero())), equal, 1, func() { blocks(true) })
	blocks(false)
}
