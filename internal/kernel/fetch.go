package kernel

import "unsafe"

// cursor walks over the cache lines of a matrix that will soon be needed. A strip routine fetches them
// one at a time between its multiply-adds, so that the wait for memory is hidden. It only ever gives hints.
type cursor [5]int

// The fields of a cursor.
const (
	cursorNext  = iota // the address of the next line
	cursorLeft         // lines left in its row
	cursorRows         // rows after that one
	cursorLines        // in each row
	cursorGap          // bytes from the end of one row's lines to the next row
)

// cursorOver returns a cursor at the start of the rows×cols block of m at (i, j).
func cursorOver[T Float](m Operand[T], i, j, rows, cols int) cursor {
	if rows <= 0 {
		return cursor{}
	}
	if m.Trans {
		rows, cols = cols, rows
	}
	lines := ceilDiv(cols*sizeOf[T](), cacheLine) + 1 // A row need not start on a line.
	return cursor{
		cursorNext: int(uintptr(unsafe.Pointer(&m.from(i, j)[0]))), cursorLeft: lines,
		cursorRows: rows - 1, cursorLines: lines, cursorGap: m.Stride*sizeOf[T]() - lines*cacheLine,
	}
}

func (c *cursor) done() bool { return c[cursorLeft] == 0 }

// nextBlock returns the block of B that this worker will pack next: that of a later segment, or else the first
// of the task that it is likely to get.
func (t *task[T]) nextBlock(later []segment[T]) cursor {
	col, cols := t.tile.Col, t.tile.Cols
	if len(later) == 0 {
		next := t.number + t.threads
		if next >= t.down*t.along {
			return cursor{}
		}
		later = t.segments
		col, cols = share(t.n, t.columnUnit, t.along, next%t.along)
	}
	if s := later[0]; s.packed.data == nil && s.method != byTables && cols > 0 {
		return cursorOver(s.B, s.start, col, s.depth, cols)
	}
	return cursor{}
}

// fetcher shares out the hints of a pass by tables. The next block of B comes first, and the time that is left goes to
// a block of C and of each companion.
type fetcher[T Float] struct {
	ofB, ofResults       cursor
	row, col, rows, cols int
	next                 int // 0 for C, and then the companions
}

// lend returns the most urgent cursor, in the worker's memory. A routine moves it on, and takeBack keeps its place.
func (f *fetcher[T]) lend(t *task[T]) *[5]int {
	for ; f.ofResults.done() && f.next <= len(t.companions); f.next++ {
		m := Operand[T]{Data: t.c, Stride: t.ldc}
		if f.next > 0 {
			m = t.companions[f.next-1]
		}
		if m.Data != nil {
			f.ofResults = cursorOver(m, f.row, f.col, f.rows, f.cols)
		}
	}
	t.memory.fetch = *f.urgent()
	return (*[5]int)(&t.memory.fetch)
}

func (f *fetcher[T]) takeBack(t *task[T]) { *f.urgent() = t.memory.fetch }

func (f *fetcher[T]) urgent() *cursor {
	if f.ofB.done() {
		return &f.ofResults
	}
	return &f.ofB
}

// upcoming returns what is worth fetching during a strip: its rows of the first companion, if those are wanted and there
// is one, and otherwise the next strip of C.
func (t *task[T]) upcoming(row, rows int, companion bool) cursor {
	tile := &t.tile
	if companion && len(t.companions) > 0 {
		return cursorOver(t.companions[0], tile.Row+row, tile.Col, rows, tile.Cols)
	}
	if t.c == nil {
		return cursor{}
	}
	next := row + rows
	return cursorOver(Operand[T]{Data: tile.Values, Stride: tile.Stride}, next, 0, min(stripRows, tile.Rows-next), tile.Cols)
}
