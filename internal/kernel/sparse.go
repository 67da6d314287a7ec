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

// sparsePass adds the product of the first of the segments to beta·C, skipping the zeros of A. Each non-zero
// then costs a load for every multiply-add, so the panel of B that all rows draw from has to stay in L1.
func (t *task[T]) sparsePass(segments []segment[T], beta T) {
	s, last := segments[0], len(segments) == 1
	tile, width := &t.tile, t.sparseColumns
	buffer := t.memory.b.take(ceilDiv(tile.Cols, width) * panelStep[T](s.depth, width))
	b := packPanels(t.routines, buffer, s.B, s.start, tile.Col, s.depth, tile.Cols, width)
	for top := 0; top < tile.Rows; top += chunkRows {
		rows := min(chunkRows, tile.Rows-top)
		a := t.left(s, top, rows, t.memory.a.take(chunkRows*paddedStride[T](s.depth)))
		marks := t.memory.marks[:rows]
		t.markNonzeros(marks, a.Data, a.Stride, s.depth)
		for col, at := 0, 0; col < tile.Cols; col, at = col+width, at+b.step {
			c := t.rowsFrom(top)[col:]
			fetch, stride := c, 0
			switch {
			case last && t.companion != nil:
				fetch, stride = t.companion[(tile.Row+top)*t.ldc+tile.Col+col:], t.ldc
			case !last && top == 0:
				next := segments[1]
				fetch, stride = next.B.from(next.start, tile.Col+col), next.B.Stride
			}
			t.sparse(c, a.Data, b.data[at:], fetch, marks, tile.Stride, a.Stride, stride, min(width, tile.Cols-col), s.Alpha, beta)
		}
		if last {
			t.finish(top, rows)
		}
	}
}
