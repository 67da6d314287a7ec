package kernel

import "slices"

// density estimates the share of non-zeros in a term's A from evenly spaced rows of its storage.
func (p *plan[T]) density(t *Term[T]) float64 {
	rows, cols := p.m, t.K
	if t.A.Trans {
		rows, cols = cols, rows
	}
	memory := &p.workers[0]
	memory.index = slices.Grow(memory.index[:0], cols)[:cols]
	samples, count := min(rows, densitySamples), 0
	for i := range samples {
		row := (2*i + 1) * rows / (2 * samples)
		count += p.findNonzero(memory.index, t.A.Data[row*t.A.Stride:][:cols])
	}
	return float64(count) / float64(samples*cols)
}

// sparsePass adds a segment's product to beta·C, skipping the zeros of A. Each non-zero then costs
// a load for every multiply-add, so the panel of B that all rows draw from has to stay in L1.
func (t *task[T]) sparsePass(s segment[T], beta T, last bool) {
	tile, width := &t.tile, t.sparseColumns
	buffer := t.memory.b.take(ceilDiv(tile.Cols, width) * panelStep[T](s.depth, width))
	b := packPanels(t.routines, buffer, s.B, s.start, tile.Col, s.depth, tile.Cols, width)
	for top := 0; top < tile.Rows; top += chunkRows {
		rows := min(chunkRows, tile.Rows-top)
		a := t.left(s, top, rows, t.memory.a.take(chunkRows*paddedStride[T](s.depth)))
		index, ends := t.listNonzeros(a, rows, s.depth)
		for col, at := 0, 0; col < tile.Cols; col, at = col+width, at+b.step {
			t.sparse(t.rowsFrom(top)[col:], a.Data, b.data[at:], t.companionFrom(top, last)[col:], index, ends,
				tile.Stride, a.Stride, min(width, tile.Cols-col), s.Alpha, beta)
		}
		if last {
			t.finish(top, rows)
		}
	}
}

// listNonzeros returns the columns of a's non-zeros, row after row, and where each row's list ends.
func (t *task[T]) listNonzeros(a Operand[T], rows, cols int) (index, ends []int32) {
	index = slices.Grow(t.memory.index[:0], rows*cols)[:rows*cols]
	ends = slices.Grow(t.memory.ends[:0], rows)[:rows]
	t.memory.index, t.memory.ends = index, ends
	count := 0
	for i := range ends {
		count += t.findNonzero(index[count:][:cols], a.from(i, 0)[:cols])
		ends[i] = int32(count)
	}
	return index, ends
}
