package kernel

// plan cuts a product into tasks, which are rectangles of C, and its terms into segments, which are
// ranges of k. Every element sums the same segments in the same order whatever task it is in, so
// the number of threads cannot change a bit.
type plan[T Float] struct {
	*routines[T]
	terms      []Term[T]
	m, n       int
	beta       T
	c          []T
	ldc        int
	epilogue   func(Tile[T])
	companions []Operand[T]

	segments            []segment[T]
	levels              []*levels[T] // for each term
	rowUnit, columnUnit int          // tasks start at multiples of them
	down, along         int          // the grid of tasks
	threads             int          // that share them
	workers             []workspace[T]
	transposer          transposer[T]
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
	clear(p.segments)
	clear(p.companions)
	p.c, p.epilogue, p.companions = nil, nil, p.companions[:0]
}

// cutResult chooses the grid of tasks: blocks of columns narrow enough for L2, in a number that
// keeps the threads equally busy. Rows are cut last, since tasks above each other pack the same B.
func (p *plan[T]) cutResult(threads int) {
	depth, footprint := 0, p.depth/4 // the rows that a task keeps in L2
	for _, s := range p.segments {
		depth += s.depth
		switch s.method {
		case skipping: // These passes are so short that their part of C should stay there too.
			footprint = max(footprint, markBits*7/4)
		case byTables: // Here only C does.
			footprint = max(footprint, min(p.m, scratchRows))
		case byRegisters:
			footprint = max(footprint, registerFootprint)
		default:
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
	if p.goesByRegisters() {
		leastDown = ceilDiv(p.m, selectorVectors*p.lanes)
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

func (p *plan[T]) goesByRegisters() bool {
	return len(p.segments) > 0 && p.segments[0].method == byRegisters
}

// duration estimates the time that a grid takes, in multiply-adds for each value of k. A task also
// pays for packing its columns of B and for fetching its rows of A.
func (p *plan[T]) duration(down, along, threads int) int {
	packingRows, fetchingColumns := 10, 8
	if p.goesByRegisters() {
		packingRows, fetchingColumns = tableCostRows, 12 // for the tables, and for the selectors
	}
	rows := ceilDiv(p.m, down)
	cols := min(p.n, ceilDiv(ceilDiv(p.n, p.columnUnit), along)*p.columnUnit)
	return ceilDiv(down*along, threads) * (rows + packingRows) * (cols + fetchingColumns)
}

// transposeShared replaces each transposed A by a plain copy, if many tasks would each make one.
func (p *plan[T]) transposeShared() {
	size := 0
	for _, s := range p.segments {
		if s.readsTranspose() {
			size += p.m * paddedStride[T](s.K)
		}
	}
	if p.along < sharingTasks || size*sizeOf[T]() > sharedBytes {
		return
	}
	free := p.transposer.memory.take(size)
	for _, s := range p.segments {
		if t := s.Term; s.readsTranspose() {
			plain := Operand[T]{Data: free, Stride: paddedStride[T](t.K)}
			p.transposer.copy(plain, t.A, p.m, t.K)
			t.A, free = plain, free[p.m*plain.Stride:]
		}
	}
}

// readsTranspose reports whether s is the first segment of a term whose tasks would each transpose A.
func (s segment[T]) readsTranspose() bool { return s.start == 0 && s.A.Trans && s.levels == nil }

// share returns the i-th of parts nearly equal ranges of 0..n that start at multiples of unit.
func share(n, unit, parts, i int) (start, size int) {
	units := ceilDiv(n, unit)
	start = min(n, i*units/parts*unit)
	return start, min(n, (i+1)*units/parts*unit) - start
}
