package main

// The places of the fields of a cursor; see fetch.go in package kernel.
const (
	cursorNext = 8 * iota
	cursorLeft
	cursorRows
	cursorLines
	cursorGap
)

// cursor holds the busiest fields of the argument fetch.
type cursor struct{ next, left integer }

func (g *generator) openCursor() cursor {
	fields := at(g.argument("fetch"))
	return cursor{g.loadWord(fields.plus(cursorNext)), g.loadWord(fields.plus(cursorLeft))}
}

func (g *generator) closeCursor(c cursor) {
	fields := at(g.argument("fetch"))
	g.storeWord(fields.plus(cursorNext), c.next)
	g.storeWord(fields.plus(cursorLeft), c.left)
}

// fetchLine asks for the cursor's next line, if it has one.
func (g *generator) fetchLine(c cursor) {
	done := g.newLabel("done")
	g.branch(c.left, equal, 0, done)
	g.prefetch(at(c.next), 2)
	g.advance(cacheLine, c.next)
	g.advance(-1, c.left)
	g.branch(c.left, notEqual, 0, done)

	field := func(offset int) address { return at(g.argument("fetch")).plus(offset) }
	rows := g.loadWord(field(cursorRows))
	g.branch(rows, equal, 0, done)
	g.advance(-1, rows)
	g.storeWord(field(cursorRows), rows)
	g.addTo(c.next, g.loadWord(field(cursorGap)))
	g.addTo(c.left, g.loadWord(field(cursorLines)))
	g.label(done)
}
