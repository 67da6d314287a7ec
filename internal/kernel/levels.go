package kernel

import (
	"math/bits"
	"slices"
	"sync/atomic"
)

// levels is a matrix with at most two values in each column, held as bits: element (i, k) is base[k], plus rise[k] if
// it is marked. Binary states are of this kind, whether they are 0 and 1 or ±1, and remain so once centred or gated.
// The base is the value nearer to 0, or the lower of two that are as near. With centred states that is the commoner one.
type levels[T Float] struct {
	rows, cols int
	marks      []uint64 // a word for each row, for the first markBits columns, then for the next, and so on
	base, rise []T      // with zeros up to a whole word
	marked     atomic.Int64
	hasBase    atomic.Bool // some base is not 0

	plan   *plan[T]
	source Operand[T]
	failed atomic.Bool
}

// read takes in the rows×cols matrix a, and reports whether it is of this kind.
func (l *levels[T]) read(p *plan[T], a Operand[T], rows, cols int) bool {
	words := ceilDiv(cols, markBits)
	l.plan, l.source, l.rows, l.cols = p, a, rows, cols
	l.marks = resized(l.marks, words*rows+1) // lookUp reads a little past the last word.
	l.base, l.rise = resized(l.base, words*markBits), resized(l.rise, words*markBits)
	l.marked.Store(0)
	l.hasBase.Store(false)
	l.failed.Store(false)
	if rows*cols < taskMarks {
		for word := range words {
			l.Run(0, word)
		}
	} else {
		Do(words, l)
	}
	l.source.Data = nil
	return !l.failed.Load()
}

func resized[E any](x []E, n int) []E { return slices.Grow(x[:0], n)[:n] }

// density returns the share of the elements that are marked.
func (l *levels[T]) density() float64 { return float64(l.marked.Load()) / float64(l.rows*l.cols) }

// words returns the marks of some rows, in the columns from start on.
func (l *levels[T]) words(start, top, rows int) []uint64 {
	return l.marks[start/markBits*l.rows+top:][:rows]
}

// Run reads the columns of one word.
func (l *levels[T]) Run(worker, word int) {
	if l.failed.Load() {
		return
	}
	start, memory := word*markBits, &l.plan.workers[worker]
	cols, marks, seen := min(markBits, l.cols-start), l.words(start, 0, l.rows), memory.b.take(3*markBits)
	first, union, common := seen[:markBits], seen[markBits:2*markBits], seen[2*markBits:]
	clear(seen)
	l.plan.fill(common, allBits[T]())
	for top := 0; top < l.rows; top += chunkRows {
		rows := min(chunkRows, l.rows-top)
		a := l.source.plain(l.plan.routines, top, start, rows, cols, memory.a.take(chunkRows*paddedStride[T](cols)))
		if top == 0 {
			copy(first, a.Data[:cols])
		}
		l.plan.markLevels(marks[top:top+rows], a.Data, seen, a.Stride, cols)
	}
	var varies, swapped uint64
	for _, row := range marks {
		varies |= row
	}
	hasBase := false
	for k, base := range first {
		other := union[k] // It is 0 for a constant column.
		if varies>>k&1 == 1 && other != common[k] || (other-base)*0 != 0 {
			l.failed.Store(true) // There is a third value, or one is not finite.
			return
		}
		if (other-base)*(other+base) < 0 || other == -base && other < base {
			base, other, swapped = other, base, swapped|1<<k
		}
		l.base[start+k], l.rise[start+k], hasBase = base, other-base, hasBase || base != 0
	}
	marked := 0
	for i := range marks {
		marks[i] ^= swapped
		marked += bits.OnesCount64(marks[i])
	}
	l.marked.Add(int64(marked))
	if hasBase {
		l.hasBase.Store(true)
	}
}

// allBits returns the NaN in which every bit is set.
func allBits[T Float]() (x T) {
	setBitsOf(&x, 1<<64-1)
	return x
}
