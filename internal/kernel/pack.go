package kernel

// panels is a block of B as the routines read it: cut into strips of columns, each of which lies row after row.
type panels[T Float] struct {
	data         []T
	stride, step int // between rows, and between panels
}

// panelStep returns the distance between packed panels. The spare cache line keeps the same row of
// different panels out of one cache set while they are written.
func panelStep[T Float](depth, width int) int { return depth*width + cacheLine/sizeOf[T]() }

// packPanels copies the depth×cols block of b at (p, j) into panels of the given width.
func packPanels[T Float](r *routines[T], dst []T, b Operand[T], p, j, depth, cols, width int) panels[T] {
	packed := panels[T]{dst, width, panelStep[T](depth, width)}
	packed.fill(r, b, p, j, depth, cols)
	return packed
}

// fill is packPanels for panels that are laid out already.
func (to panels[T]) fill(r *routines[T], b Operand[T], p, j, depth, cols int) {
	width := to.stride
	if width == 1 && !b.Trans {
		r.transpose(to.data, b.from(p, j), to.step, b.Stride, depth, cols)
		return
	}
	if !b.Trans {
		r.pack(to.data, b.from(p, j), b.Stride, depth, cols, width, to.step)
		return
	}
	for col, at := 0, 0; col < cols; col, at = col+width, at+to.step {
		n := min(width, cols-col)
		if n%r.lanes != 0 {
			// Spare lanes are computed and dropped; stale subnormal numbers would slow them down.
			clear(to.data[at:][:depth*width])
		}
		r.transpose(to.data[at:], b.from(p, j+col), width, b.Stride, n, depth)
	}
}

// from returns the panels from a row on, and from a column at which one starts.
func (to panels[T]) from(row, col int) panels[T] {
	to.data = to.data[col/to.stride*to.step+row*to.stride:]
	return to
}

// Packed keeps one right operand, as the products that use it have rearranged it, for those that follow. The zero value
// is ready to use.
type Packed[T Float] struct{ copies []*packedCopy[T] }

// Reset says that the operand's values have changed.
func (p *Packed[T]) Reset() {
	for _, c := range p.copies {
		c.isCurrent = false
	}
}

// packedCopy is a whole operand in panels of one width. Zeros pad their depth to whole tables.
type packedCopy[T Float] struct {
	panels[T]
	k, n      int
	isCurrent bool

	routines *routines[T]
	source   Operand[T]
}

// inPanels returns the k×n matrix b in panels of the given width, packing it unless that has been done.
func (p *Packed[T]) inPanels(r *routines[T], b Operand[T], k, n, width int) panels[T] {
	at := 0
	for at < len(p.copies) && p.copies[at].stride != width {
		at++
	}
	if at == len(p.copies) {
		step := panelStep[T](ceilDiv(k, tableDepth)*tableDepth, width)
		p.copies = append(p.copies, &packedCopy[T]{panels: panels[T]{new(aligned[T]).take(ceilDiv(n, width) * step), width, step}, k: k, n: n})
	}
	c := p.copies[at]
	if c.k != k || c.n != n {
		panic("kernel: operand was packed for another product")
	}
	if !c.isCurrent {
		c.routines, c.source, c.isCurrent = r, b, true
		Do(ceilDiv(k, packedSide)*ceilDiv(n, packedSide), c)
	}
	return c.panels
}

// packedSide is the side of one thread's share of packing: a multiple of every panel width.
const packedSide = 256

func (c *packedCopy[T]) Run(_, i int) {
	across := ceilDiv(c.n, packedSide)
	row, col := i/across*packedSide, i%across*packedSide
	c.from(row, col).fill(c.routines, c.source, row, col, min(packedSide, c.k-row), min(packedSide, c.n-col))
}
