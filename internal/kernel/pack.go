package kernel

// panels is a block of B as the strip routines read it.
type panels[T Float] struct {
	data         []T
	stride, step int // between rows, and between panels
}

// panelStep returns the distance between packed panels. The spare cache line keeps the same row of
// different panels out of one cache set while they are written.
func panelStep[T Float](depth, width int) int { return depth*width + cacheLine/sizeOf[T]() }

// packPanels copies the depth×cols block of b at (p, j) into panels of the given width.
func packPanels[T Float](r *routines[T], dst []T, b Operand[T], p, j, depth, cols, width int) panels[T] {
	step := panelStep[T](depth, width)
	if !b.Trans {
		r.pack(dst, b.from(p, j), b.Stride, depth, cols, width, step)
		return panels[T]{dst, width, step}
	}
	for col, at := 0, 0; col < cols; col, at = col+width, at+step {
		n := min(width, cols-col)
		if n%r.lanes != 0 {
			// Spare lanes are computed and dropped; stale subnormal numbers would slow them down.
			clear(dst[at:][:depth*width])
		}
		r.transpose(dst[at:], b.from(p, j+col), width, b.Stride, n, depth)
	}
	return panels[T]{dst, width, step}
}

// Packed is the right operand of products, rearranged once for all of them. The zero value is ready
// for Pack.
type Packed[T Float] struct {
	routines *routines[T]
	source   Operand[T]
	k, n     int
	depth    int // of each block but the last
	size     int // of each block
	memory   aligned[T]
}

// Pack copies the k×n matrix b, reusing the memory of earlier calls.
func (p *Packed[T]) Pack(b Operand[T], k, n int) {
	b.mustHold(k, n)
	r := current[T]()
	p.routines, p.source, p.k, p.n = r, b, k, n
	if k == 0 || n == 0 {
		return
	}
	p.depth = evenPart(k, r.depth)
	p.size = ceilDiv(n, r.panelWidth) * panelStep[T](p.depth, r.panelWidth)
	blocks := ceilDiv(k, p.depth)
	p.memory.take(blocks * p.size)
	Do(blocks*ceilDiv(n, packColumns), (*packJob[T])(p))
}

// packColumns is the width of one thread's share of packing: a multiple of every panel width.
const packColumns = 256

type packJob[T Float] Packed[T]

func (job *packJob[T]) Run(_, i int) {
	p, across := (*Packed[T])(job), ceilDiv(job.n, packColumns)
	row, col := i/across*p.depth, i%across*packColumns
	packPanels(p.routines, p.block(row, col).data, p.source, row, col,
		min(p.depth, p.k-row), min(packColumns, p.n-col), p.routines.panelWidth)
}

// block returns the panels from column col on, in the block that starts at the given row.
func (p *Packed[T]) block(row, col int) panels[T] {
	width := p.routines.panelWidth
	step := panelStep[T](min(p.depth, p.k-row), width)
	return panels[T]{p.memory.values[row/p.depth*p.size+col/width*step:], width, step}
}
