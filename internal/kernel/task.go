package kernel

// workspace is the memory of one worker.
type workspace[T Float] struct {
	a, b, c, tables, bases, columns aligned[T]
	index                           []int32
	marks                           [chunkRows]uint64
	fetch                           cursor
	_                               [cacheLine]byte // Keeps the workers' cursors apart.
}

// task is a rectangle of C that one worker computes. It packs a block of B into its own L2 cache,
// and passes the rows of A over it, a strip at a time, from where they lie.
type task[T Float] struct {
	*plan[T]
	memory *workspace[T]
	tile   Tile[T]
	number int
	// transient is set when nothing outlives the epilogue, so that all strips can share memory.
	transient bool
}

// maxStacked is the most segments that share one pass over C.
const maxStacked = 4

// Run computes task i.
func (p *plan[T]) Run(worker, i int) {
	t := task[T]{plan: p, memory: &p.workers[worker], number: i}
	tile := &t.tile
	tile.Worker = worker
	tile.Row, tile.Rows = share(p.m, p.rowUnit, p.down, i/p.along)
	tile.Col, tile.Cols = share(p.n, p.columnUnit, p.along, i%p.along)
	if tile.Rows == 0 {
		return
	}
	if p.c != nil {
		tile.Values, tile.Stride = p.c[tile.Row*p.ldc+tile.Col:], p.ldc
	} else {
		tile.Stride = paddedStride[T](tile.Cols)
		tile.Values = t.memory.c.take(tile.Rows * tile.Stride)
	}

	if len(p.segments) == 0 {
		t.scaleOnly()
	}
	for rest, beta := p.segments, p.beta; len(rest) > 0; beta = 1 {
		n := 1
		switch {
		case rest[0].method == byRegisters:
			for n < len(rest) && rest[n].method == byRegisters {
				n++
			}
			t.registerPass(rest, n, beta)
		case rest[0].method == byTables:
			t.tablePass(rest[0], beta, len(rest) == 1)
		case rest[0].method == skipping:
			t.sparsePass(rest, beta)
		case p.n == 1:
			t.vectorPass(rest[0], beta, len(rest) == 1)
		default:
			n = p.stackable(rest)
			t.transient = p.c == nil && n == len(p.segments)
			t.densePass(rest[:n], rest[n:], beta)
		}
		rest = rest[n:]
	}
}

// paddedStride returns a stride of an odd number of cache lines, so that rows use different sets.
func paddedStride[T Float](cols int) int {
	line := cacheLine / sizeOf[T]()
	return (ceilDiv(cols, line) | 1) * line
}

// stackable returns how many of the first segments are dense and fit in one block together.
func (p *plan[T]) stackable(segments []segment[T]) int {
	depth := 0
	for i, s := range segments {
		depth += s.depth
		if i == maxStacked || s.method != everyElement || depth > p.depth {
			return i
		}
	}
	return len(segments)
}

// densePass adds the segments' products to beta·C. Meanwhile it fetches the next block of B, and after
// that what the next strips will need.
func (t *task[T]) densePass(segments, later []segment[T], beta T) {
	var (
		a [maxStacked]Operand[T]
		b [maxStacked]panels[T]
	)
	tile, fetch, last := &t.tile, &t.memory.fetch, len(later) == 0
	*fetch = t.nextBlock(later)
	count, sizeA, sizeB := ceilDiv(tile.Cols, t.panelWidth), 0, 0
	for _, s := range segments {
		sizeA += chunkRows * paddedStride[T](s.depth)
		sizeB += count * panelStep[T](s.depth, t.panelWidth)
	}
	free := t.memory.b.take(sizeB)
	for i, s := range segments {
		b[i] = t.right(s, free)
		free = free[count*panelStep[T](s.depth, t.panelWidth):]
	}
	for top := 0; top < tile.Rows; top += chunkRows {
		height := min(chunkRows, tile.Rows-top)
		free = t.memory.a.take(sizeA)
		for i, s := range segments {
			a[i] = t.left(s, top, height, free)
			free = free[chunkRows*paddedStride[T](s.depth):]
		}
		for row, rows := 0, 0; row < height; row += rows {
			rows = stripHeight(height - row)
			c, scale := t.rowsFrom(top+row), beta
			for i, s := range segments {
				if fetch.done() {
					*fetch = t.upcoming(top+row, rows, last && i == 0)
				}
				t.strip[rows-1](c, a[i].Data[row*a[i].Stride:], b[i].data, (*[5]int)(fetch),
					tile.Stride, a[i].Stride, b[i].stride, b[i].step, s.depth, tile.Cols, s.Alpha, scale)
				scale = 1
			}
			if last {
				t.finish(top+row, rows)
			}
		}
	}
}

// stripHeight returns the height of the next strip. The last two share their rows evenly, because
// fewer than four rows have too few sums to hide the latency of a multiply-add.
func stripHeight(remaining int) int {
	if remaining > stripRows && remaining < stripRows+4 {
		return max(4, remaining-4)
	}
	return min(stripRows, remaining)
}

// left returns rows of a segment of A with k along each row, transposing into buffer if need be.
func (t *task[T]) left(s segment[T], top, rows int, buffer []T) Operand[T] {
	return s.A.plain(t.routines, t.tile.Row+top, s.start, rows, s.depth, buffer)
}

// right returns the task's columns of a segment of B, packing them into buffer if that pays.
func (t *task[T]) right(s segment[T], buffer []T) panels[T] {
	tile := &t.tile
	switch {
	case s.packed.data != nil:
		return s.packed.from(s.start, tile.Col)
	case tile.Rows <= inPlaceRows && !s.B.Trans && tile.Cols%t.lanes == 0:
		return panels[T]{s.B.from(s.start, tile.Col), s.B.Stride, t.panelWidth}
	}
	return packPanels(t.routines, buffer, s.B, s.start, tile.Col, s.depth, tile.Cols, t.panelWidth)
}

// vectorPass is densePass for a B of one column, which would fill one lane of each vector.
func (t *task[T]) vectorPass(s segment[T], beta T, last bool) {
	column, step := s.B.from(s.start, 0), s.B.Stride
	if !s.B.Trans && step != 1 {
		gathered := t.memory.b.take(s.depth)
		transposeGo(gathered, column, s.depth, step, s.depth, 1)
		column = gathered
	}
	column = column[:s.depth]
	sums, alpha := t.memory.a.take(t.tile.Rows), s.Alpha
	if s.A.Trans {
		index := t.memory.index[:0]
		for p := range int32(s.depth) {
			index = append(index, p)
		}
		clear(sums)
		t.subtractRows(sums, sums, s.A.from(t.tile.Row, s.start), s.A.Stride, index, column)
		t.memory.index, alpha = index, -alpha
	} else {
		for i := range sums {
			sums[i] = t.dot(s.A.from(t.tile.Row+i, s.start)[:s.depth], column)
		}
	}
	for i := range sums {
		mergeGo(t.rowsFrom(i)[:1], sums[i:], alpha, beta)
	}
	if last {
		t.finish(0, t.tile.Rows)
	}
}

// scaleOnly computes a product without terms.
func (t *task[T]) scaleOnly() {
	for i := range t.tile.Rows {
		if row := t.rowsFrom(i)[:t.tile.Cols]; t.beta == 0 {
			clear(row)
		} else {
			Scale(t.beta, row)
		}
	}
	t.finish(0, t.tile.Rows)
}

// rowsFrom returns the memory of the task's result from one of its rows on.
func (t *task[T]) rowsFrom(row int) []T {
	if t.transient {
		return t.tile.Values
	}
	return t.tile.Values[row*t.tile.Stride:]
}

// finish hands complete rows to the epilogue, a strip at a time.
func (t *task[T]) finish(top, rows int) {
	if t.epilogue == nil {
		return
	}
	for row := top; row < top+rows; row += stripRows {
		strip := t.tile
		strip.Row, strip.Rows, strip.Values = strip.Row+row, min(stripRows, top+rows-row), t.rowsFrom(row)
		t.epilogue(strip)
	}
}
