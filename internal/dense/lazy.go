package dense

import (
	"iter"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/kernel"
)

// A lazy Matrix holds no elements, and makes its rows whenever they are read: from a sparse matrix, from a mapped file,
// or from another Matrix. It can be read through any method, and never written to. Its F32 and F64 are nil, so From
// turns it into a plain one, and only code that asks for it by Lazily meets it.
type lazy struct {
	precision Precision
	fill      func(dst *Matrix, rows []int)

	mu       sync.Mutex
	recent   *Matrix // the row that At read last
	recentAt int
}

// Lazy returns a lazy matrix. fill must overwrite dst with the listed rows, and may be called from several threads.
func Lazy(p Precision, rows, cols int, fill func(dst *Matrix, rows []int)) *Matrix {
	return &Matrix{Rows: rows, Cols: cols, lazy: &lazy{precision: p, fill: fill}}
}

// Lazily is From for a caller that reads through methods alone, and so can leave a lazy matrix as it is.
func Lazily(m mat.Matrix) *Matrix {
	if own, ok := m.(*Matrix); ok {
		return own
	}
	return From(m)
}

// IsLazy reports whether m makes its rows when they are read.
func (m *Matrix) IsLazy() bool { return m != nil && m.lazy != nil }

// Held returns m itself unless it is lazy, and then a plain copy.
func (m *Matrix) Held() *Matrix {
	if m.IsLazy() {
		return m.Clone()
	}
	return m
}

// Derive returns the lazy matrix whose rows f makes from those of m, which it is given with their numbers. dst is src
// itself if the two have one precision and width.
func (m *Matrix) Derive(p Precision, cols int, f func(dst, src *Matrix, rows []int)) *Matrix {
	return Lazy(p, m.Rows, cols, func(dst *Matrix, rows []int) {
		src := dst
		if p != m.Precision() || cols != m.Cols {
			src = New(m.Precision(), len(rows), m.Cols)
		}
		src.Gather(m, rows)
		f(dst, src, rows)
	})
}

// Pick is Take for a caller that only reads the result, which is lazy if m is.
func (m *Matrix) Pick(rows []int) *Matrix {
	if !m.IsLazy() {
		return m.Take(rows)
	}
	rows = append([]int{}, rows...)
	return m.renumbered(len(rows), func(i int) int { return rows[i] })
}

func (m *Matrix) renumbered(count int, origin func(row int) int) *Matrix {
	fill := m.lazy.fill
	return Lazy(m.Precision(), count, m.Cols, func(dst *Matrix, rows []int) {
		origins := make([]int, len(rows))
		for i, row := range rows {
			origins[i] = origin(row)
		}
		fill(dst, origins)
	})
}

// A lazy matrix is read in parts of about partCells, which stay in the cache through all its stages, and in blocks of
// blockParts parts, which threads share.
const partCells, blockParts = 1 << 14, 64

func (m *Matrix) partRows() int { return max(partCells/max(m.Cols, 1), 1) }

// gatherLazy is Gather from a lazy matrix.
func (m *Matrix) gatherLazy(src *Matrix, rows []int) {
	size := src.partRows()
	kernel.For((len(rows)+size-1)/size, func(_, part int) {
		from, to := part*size, min((part+1)*size, len(rows))
		src.lazy.fill(m.Slice(from, to), rows[from:to])
	})
}

// Blocks yields the rows of m in order, as plain matrices with the number of their first row. Those of a lazy matrix
// share one buffer.
func (m *Matrix) Blocks() iter.Seq2[int, *Matrix] {
	return func(yield func(int, *Matrix) bool) {
		if !m.IsLazy() {
			yield(0, m)
			return
		}
		buffer := New(m.Precision(), min(blockParts*m.partRows(), m.Rows), m.Cols)
		rows := make([]int, buffer.Rows)
		for first := 0; first < m.Rows; first += buffer.Rows {
			rows = rows[:min(len(rows), m.Rows-first)]
			for i := range rows {
				rows[i] = first + i
			}
			block := buffer.Slice(0, len(rows))
			if block.Gather(m, rows); !yield(first, block) {
				return
			}
		}
	}
}

// withRow calls use with row i of a lazy matrix. The row is kept, since cells are mostly read one after another.
func (m *Matrix) withRow(i int, use func(row *Matrix)) {
	l := m.lazy
	if !l.mu.TryLock() { // Another thread has the kept row.
		use(m.Take([]int{i}))
		return
	}
	defer l.mu.Unlock()
	if l.recent == nil {
		l.recent, l.recentAt = New(l.precision, 1, m.Cols), -1
	}
	if l.recentAt != i {
		l.recentAt = -1
		l.fill(l.recent, []int{i})
		l.recentAt = i
	}
	use(l.recent)
}
