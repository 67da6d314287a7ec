package dense

import "github.com/harmonium/harmonium/internal/memory"

// Entries collects the non-zero cells of a sparse matrix, in any order. The zero value has none.
type Entries struct {
	pages [][]entry // A single list would be copied as it grew.
	count int
}

type entry struct {
	row, col int32
	value    float64
}

const pageEntries = 1 << 14

// Add adds x to the cell in row i and column j.
func (e *Entries) Add(i, j int, x float64) {
	if x == 0 {
		return
	}
	if e.count%pageEntries == 0 {
		e.pages = append(e.pages, memory.Make[entry](pageEntries)[:0])
	}
	last := &e.pages[len(e.pages)-1]
	*last, e.count = append(*last, entry{int32(i), int32(j), x}), e.count+1
}

// Len returns the number of entries.
func (e *Entries) Len() int { return e.count }

// Matrix returns a lazy matrix that keeps the entries as compressed rows.
func (e *Entries) Matrix(p Precision, rows, cols int) *Matrix {
	if p == Float32 {
		return compress[float32](e, p, rows, cols)
	}
	return compress[float64](e, p, rows, cols)
}

func compress[T Float](e *Entries, p Precision, rows, cols int) *Matrix {
	// The entries are sorted by counting. While they are placed, starts[i+1] moves from the start of row i to its end.
	starts, columns, values := memory.Make[int](rows+2), memory.Make[int32](e.count), memory.Make[T](e.count)
	for _, page := range e.pages {
		for _, cell := range page {
			starts[int(cell.row)+2]++
		}
	}
	for i := range rows {
		starts[i+2] += starts[i+1]
	}
	for _, page := range e.pages {
		for _, cell := range page {
			at := &starts[int(cell.row)+1]
			columns[*at], values[*at] = cell.col, T(cell.value)
			*at++
		}
	}
	return Lazy(p, rows, cols, func(dst *Matrix, wanted []int) {
		cells := Values[T](dst)
		clear(cells)
		for n, i := range wanted {
			for at := starts[i]; at < starts[i+1]; at++ {
				cells[n*cols+int(columns[at])] += values[at]
			}
		}
	})
}
