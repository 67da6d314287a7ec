package kernel

// tablePass adds the product of a two-valued A to beta·C, with no multiplication in its inner loop (the method of the
// Four Russians). For each group of rows of B it tabulates the sum that each setting of the group's marks stands for,
// over a strip narrow enough for the tables to stay in L1. A row of A then adds one entry for the whole group.
func (t *task[T]) tablePass(s segment[T], beta T, last bool) {
	tile, width := &t.tile, t.sparseColumns
	tables, height := t.memory.tables.take(tableGroups<<groupBits*width), evenPart(tile.Rows, scratchRows)
	for top := 0; top < tile.Rows; top += height {
		rows := min(height, tile.Rows-top)
		sums := t.memory.a.take(rows * width)
		for col := 0; col < tile.Cols; col += width {
			cols := min(width, tile.Cols-col)
			clear(sums)
			fetch := fetcher[T]{row: tile.Row + top, col: tile.Col + col, rows: rows, cols: cols}
			for start := 0; start < s.K; start += markBits {
				depth := min(markBits, s.K-start)
				b := t.tableRows(s, start, tile.Col+col, depth, cols)
				fetch.ofB = t.afterRows(s, start, tile.Col+col)
				marks := s.levels.words(start, tile.Row+top, rows)
				for k := 0; k < depth; k += tableDepth {
					t.tabulate(tables, b.data[k*b.stride:], s.levels.base[start+k:], s.levels.rise[start+k:], b.stride, cols)
					t.lookUp(sums, tables, marks, fetch.lend(t), k/8, cols)
					fetch.takeBack(t)
				}
			}
			t.mergeSums(t.rowsFrom(top)[col:], sums, tile.Stride, rows, cols, s.Alpha, beta)
		}
		if last {
			t.finish(top, rows)
		}
	}
}

// tableRows returns the depth×cols block of B at (start, col), padded with zeros to whole tables and vectors.
func (t *task[T]) tableRows(s segment[T], start, col, depth, cols int) panels[T] {
	switch {
	case s.packed.data != nil:
		return s.packed.from(start, col)
	case !s.B.Trans && depth%tableDepth == 0 && cols%t.lanes == 0:
		return panels[T]{data: s.B.from(start, col), stride: s.B.Stride}
	}
	b := panels[T]{data: t.memory.b.take(markBits * t.sparseColumns), stride: t.sparseColumns}
	clear(b.data[depth*b.stride:])
	b.fill(t.routines, s.B, start, col, depth, cols)
	return b
}

// afterRows returns the block of B that follows the one at (start, col): the next in its strip, or the first of the next strip.
func (t *task[T]) afterRows(s segment[T], start, col int) cursor {
	if start += markBits; start >= s.K {
		start, col = 0, col+t.sparseColumns
	}
	depth := min(markBits, s.K-start)
	switch {
	case col >= t.n:
		return cursor{}
	case s.packed.data != nil:
		return cursorOver(Operand[T]{Data: s.packed.from(start, col).data}, 0, 0, 1, depth*t.sparseColumns)
	}
	return cursorOver(s.B, start, col, depth, min(t.sparseColumns, t.n-col))
}
