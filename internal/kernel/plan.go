package kernel

// plan cuts a product into tasks, which are rectangles of C, and its terms into segments, which are
// ranges of k. Every element sums the same segments in the same order whatever task it is in, so
// the number of threads cannot change a bit.
type plan[T Float] struct {
	*routines[T]
	terms     []Term[T]
	m, n      int
	beta      T
	c         []T
	ldc       int
	epilogue  func(Tile[T])
	companion []T

	segments    []segment[T]
	columnUnit  int // tasks start at multiples of it
	down, along int // the grid of tasks
	threads     int // that share them
	workers     []workspace[T]
	transposer  transposer[T]
}

// segment is the part of a term that covers depth values of k from start on.
type segment[T Float] struct {
	*Term[T]
	start, depth int
	skipsZeros   bool
}

var (
	plans32 freeList[plan[float32]]
	plans64 freeList[plan[float64]]
)

func plansOf[T Float]() *freeList[plan[T]] { return pick[T, freeList[plan[T]]](&plans32, &plans64) }

// execute computes the product, and then lets go of the caller's memory.
func (p *plan[T]) execute() {
	p.routines = current[T]()
	threads := Threads()
	for len(p.workers) < threads {
		p.workers = append(p.workers, workspace[T]{})
	}
	if p.m > 0 && p.n > 0 {
		p.cutTerms()
		p.cutResult(available())
		p.transposeShared()
		Do(p.down*p.along, p)
	}
	clear(p.terms)
	p.c, p.epilogue, p.companion = nil, nil, nil
}

func (p *plan[T]) cutTerms() {
	p.segments, p.columnUnit = p.segments[:0], p.panelWidth
	for i := range p.terms {
		t := &p.terms[i]
		t.A.mustHold(p.m, t.K)
		t.B.mustHold(t.K, p.n)
		if b := t.Packed; b != nil && (b.routines != p.routines || b.k != t.K || b.n != p.n) {
			panic("kernel: operand was packed for another product")
		}
		limit, skips := p.depth, t.SkipZeros && t.K > 0 && p.density(t) <= p.sparseDensity
		if skips {
			limit, p.columnUnit = sparseDepth, p.sparseColumns
		}
		depth := evenPart(t.K, limit)
		for start := 0; start < t.K; start += depth {
			p.segments = append(p.segments, segment[T]{t, start, min(depth, t.K-start), skips})
		}
	}
}

// cutResult chooses the grid of tasks: blocks of columns narrow enough for L2, in a number that
// keeps the threads equally busy. Rows are cut last, since tasks above each other pack the same B.
func (p *plan[T]) cutResult(threads int) {
	depth, footprint := 0, p.depth/4 // the rows that a task keeps in L2
	for _, s := range p.segments {
		depth += s.depth
		if s.skipsZeros {
			// These passes are so short that their part of C should stay there too.
			footprint = max(footprint, sparseDepth*7/4)
		} else {
			footprint = max(footprint, s.depth)
		}
	}
	if depth <= p.depth {
		footprint = max(footprint, depth)
	}
	threads = max(1, min(threads, p.m*max(p.n, p.lanes)*depth/taskWork))
	units := ceilDiv(p.n, p.columnUnit)
	widest := p.blockBytes / sizeOf[T]() / footprint
	leastAlong, leastDown := ceilDiv(units, max(1, widest/p.columnUnit)), 1
	if p.c == nil {
		leastDown = ceilDiv(p.m, scratchRows)
	}
	p.down, p.along, p.threads = leastDown, leastAlong, threads
	if threads == 1 {
		return
	}
	best := p.duration(p.down, p.along, threads)
	for down := leastDown; down <= min(p.m/splitRows+1, leastDown+2*threads); down++ {
		for along := leastAlong; along <= min(units, leastAlong+2*threads); along++ {
			if d := p.duration(down, along, threads); d < best {
				best, p.down, p.along = d, down, along
			}
		}
	}
}

// duration estimates the time that a grid takes, in multiply-adds for each value of k. A task also
// pays for packing its columns of B and for fetching its rows of A.
func (p *plan[T]) duration(down, along, threads int) int {
	const packingRows, fetchingColumns = 10, 8
	rows := ceilDiv(p.m, down)
	cols := min(p.n, ceilDiv(ceilDiv(p.n, p.columnUnit), along)*p.columnUnit)
	return ceilDiv(down*along, threads) * (rows + packingRows) * (cols + fetchingColumns)
}

// transposeShared replaces each transposed A by a plain copy, if many tasks would each make one.
func (p *plan[T]) transposeShared() {
	size := 0
	for _, t := range p.terms {
		if t.A.Trans {
			size += p.m * paddedStride[T](t.K)
		}
	}
	if p.along < sharingTasks || size*sizeOf[T]() > sharedBytes {
		return
	}
	free := p.transposer.memory.take(size)
	for i := range p.terms {
		if t := &p.terms[i]; t.A.Trans && t.K > 0 {
			plain := Operand[T]{Data: free, Stride: paddedStride[T](t.K)}
			p.transposer.copy(plain, t.A, p.m, t.K)
			t.A, free = plain, free[p.m*plain.Stride:]
		}
	}
}

// share returns the i-th of parts nearly equal ranges of 0..n that start at multiples of unit.
func share(n, unit, parts, i int) (start, size int) {
	units := ceilDiv(n, unit)
	start = min(n, i*units/parts*unit)
	return start, min(n, (i+1)*units/parts*unit) - start
}
