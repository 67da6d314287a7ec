package kernel

// sparsePass adds the product of the first of the segments to beta·C, skipping the zeros of A. Each non-zero
// then costs a load for every multiply-add, so the panel of B that all rows draw from has to stay in L1.
//
// Of a two-valued A it skips the base values. Their share is the same in every row, and is added at the term's end.
func (t *task[T]) sparsePass(segments []segment[T], beta T) {
	s, last := segments[0], len(segments) == 1
	tile, width := &t.tile, t.sparseColumns
	var b panels[T]
	if s.packed.data != nil {
		b = s.packed.from(s.start, tile.Col)
	} else {
		buffer := t.memory.b.take(ceilDiv(tile.Cols, width) * panelStep[T](s.depth, width))
		b = packPanels(t.routines, buffer, s.B, s.start, tile.Col, s.depth, tile.Cols, width)
	}
	shared := t.addBases(s, b)
	for top := 0; top < tile.Rows; top += chunkRows {
		rows := min(chunkRows, tile.Rows-top)
		a, marks := t.marked(s, top, rows)
		for col, at := 0, 0; col < tile.Cols; col, at = col+width, at+b.step {
			c := t.rowsFrom(top)[col:]
			fetch, stride := c, 0
			switch {
			case last && len(t.companions) > 0:
				fetch, stride = t.companions[0].from(tile.Row+top, tile.Col+col), t.n
			case last || top > 0:
			case segments[1].packed.data != nil:
				next := segments[1].packed.from(segments[1].start, tile.Col+col)
				fetch, stride = next.data, next.stride
			default:
				next := segments[1]
				fetch, stride = next.B.from(next.start, tile.Col+col), next.B.Stride
			}
			t.sparse(c, a.Data, b.data[at:], fetch, marks, tile.Stride, a.Stride, stride, min(width, tile.Cols-col), s.Alpha, beta)
		}
		for row := top; shared != nil && row < top+rows; row++ {
			t.zip[Add](t.rowsFrom(row)[:tile.Cols], t.rowsFrom(row), shared)
		}
		if last {
			t.finish(top, rows)
		}
	}
}

// marked returns some rows of a segment of A, and which of their elements are not to be skipped.
func (t *task[T]) marked(s segment[T], top, rows int) (a Operand[T], marks []uint64) {
	if s.levels != nil {
		return Operand[T]{Data: s.levels.rise[s.start:]}, s.levels.words(s.start, t.tile.Row+top, rows)
	}
	a = t.left(s, top, rows, t.memory.a.take(chunkRows*paddedStride[T](s.depth)))
	t.markNonzeros(t.memory.marks[:rows], a.Data, a.Stride, s.depth)
	return a, t.memory.marks[:rows]
}

// addBases adds up the product of A's base values with b, a segment at a time. It returns the sum with the last one.
func (t *task[T]) addBases(s segment[T], b panels[T]) []T {
	if s.levels == nil || !s.levels.hasBase.Load() {
		return nil
	}
	sum, every, width := t.memory.bases.take(t.tile.Cols), t.memory.marks[:1], t.sparseColumns
	if every[0] = 1<<s.depth - 1; s.start == 0 {
		clear(sum)
	}
	for col, at := 0, 0; col < len(sum); col, at = col+width, at+b.step {
		t.sparse(sum[col:], s.levels.base[s.start:], b.data[at:], sum, every, 0, 0, 0, min(width, len(sum)-col), s.Alpha, 1)
	}
	if s.start+s.depth < s.K {
		return nil
	}
	return sum
}
