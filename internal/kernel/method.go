package kernel

import "slices"

// method is a way to multiply.
type method int

const (
	everyElement method = iota
	skipping            // the zeros of A, or its base values if it has two levels
	byTables            // of subset sums, in the cache
	byRegisters         // that hold such tables
)

// segment is the part of a term that covers depth values of k from start on.
type segment[T Float] struct {
	*Term[T]
	method       method
	start, depth int
	levels       *levels[T] // A as bits, if the method reads it so
	packed       panels[T]  // all of B, if the term keeps it packed
}

// cutTerms chooses each term's method, from its shape and from what A holds, and cuts it into segments.
func (p *plan[T]) cutTerms() {
	p.segments, p.rowUnit, p.columnUnit = p.segments[:0], stripRows, p.lanes
	for i := range p.terms {
		t := &p.terms[i]
		t.A.mustHold(p.m, t.K)
		t.B.mustHold(t.K, p.n)
		if t.K == 0 {
			continue
		}
		if len(p.levels) <= i {
			p.levels = append(p.levels, make([]*levels[T], i+1-len(p.levels))...)
		}
		if p.levels[i] == nil {
			p.levels[i] = new(levels[T])
		}
		s := p.choose(t, p.levels[i])
		depth, width := evenPart(t.K, p.depth), p.panelWidth
		switch s.method {
		case skipping:
			depth, width = markBits, p.sparseColumns
		case byTables:
			depth, width = t.K, p.sparseColumns
		case byRegisters:
			if t.Packed != nil && !t.B.Trans { // Its columns are read faster if each lies in one piece.
				columns := t.Packed.inPanels(p.routines, t.B, t.K, p.n, 1)
				t.B = Operand[T]{Data: columns.data, Stride: columns.step, Trans: true}
			}
			p.cutGroups(s)
			continue
		}
		if p.columnUnit = max(p.columnUnit, width, p.panelWidth); t.Packed != nil && p.n > 1 {
			s.packed = t.Packed.inPanels(p.routines, t.B, t.K, p.n, width)
		}
		for ; s.start < t.K; s.start += depth {
			s.depth = min(depth, t.K-s.start)
			p.segments = append(p.segments, s)
		}
	}
	// Those that go by registers come first, so that their sums are transposed only once.
	slices.SortStableFunc(p.segments, func(a, b segment[T]) int { return int(b.method/byRegisters - a.method/byRegisters) })
}

// cutGroups cuts a term into segments of whole groups, and a dense one for the few columns that are left.
func (p *plan[T]) cutGroups(s segment[T]) {
	end, word := s.K-s.K%p.selectorBits(), wordGroups*p.selectorBits()
	for depth := evenPart(ceilDiv(end, word), recipeWords) * word; s.start < end; s.start += depth {
		s.depth = min(depth, end-s.start)
		p.segments = append(p.segments, s)
	}
	if p.rowUnit = p.lanes; end < s.K {
		p.segments = append(p.segments, segment[T]{Term: s.Term, start: end, depth: s.K - end})
	}
}

// choose returns a term's first segment, without its depth. It may read A into bits.
func (p *plan[T]) choose(t *Term[T], bits *levels[T]) segment[T] {
	isLarge := p.m >= leastTableRows && p.n >= leastTableVectors*p.lanes && t.K >= tableDepth
	if t.TwoValued && isLarge && bits.read(p, t.A, p.m, t.K) {
		dearer := max(1, float64(p.m+tableCostRows)/float64(p.m)*usualRows/(usualRows+tableCostRows))
		if bits.density() <= dearer*p.tableDensity {
			return segment[T]{Term: t, method: skipping, levels: bits}
		}
		if p.mergeTransposed != nil {
			return segment[T]{Term: t, method: byRegisters, levels: bits}
		}
		return segment[T]{Term: t, method: byTables, levels: bits}
	}
	if t.SkipZeros && p.density(t) <= p.sparseDensity {
		return segment[T]{Term: t, method: skipping}
	}
	return segment[T]{Term: t}
}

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
