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
	if s := later[0]; s.Packed == nil && s.method != byTables && cols > 0 {
		return cursorOver(s.B, s.start, col, s.depth, cols)
	}
	return cursor{}
}

// upcoming returns what is worth fetching during a strip: its rows of the companion, if those are wanted and there
// is one, and otherwise the next strip of C.
func (t *task[T]) upcoming(row, rows int, companion bool) cursor {
	tile := &t.tile
	if companion && t.companion != nil {
		return cursorOver(Operand[T]{Data: t.companion, Stride: t.ldc}, tile.Row+row, tile.Col, rows, tile.Cols)
	}
	if t.c == nil {
		return cursor{}
	}
	next := row + rows
	return cursorOver(Operand[T]{Data: tile.Values, Stride: tile.Stride}, next, 0, min(stripRows, tile.Rows-next), tile.Cols)
}
