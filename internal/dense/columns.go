package dense

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// Statistics sums up each column of a matrix over the cells that are not missing, which is to say not NaN.
// A column with no such cell has a mean and a variance of 0.
type Statistics struct {
	Counts    []int
	Means     []float64 // exactly the value of a constant column
	Variances []float64 // with the divisor n
	Low, High []float64
}

// Statistics makes one pass over m.
func (m *Matrix) Statistics() Statistics {
	floats := func() []float64 { return memory.Make[float64](m.Cols) }
	s := Statistics{Counts: memory.Make[int](m.Cols), Means: floats(), Variances: floats(), Low: floats(), High: floats()}
	for j := range m.Cols {
		s.Low[j], s.High[j] = math.Inf(1), math.Inf(-1)
	}
	// Squares are taken about each column's first value, so that a large offset costs the variance no digits.
	origins, deviations, row := floats(), floats(), floats()
	hasOrigins, wholeRows := false, 0
	for i := range m.Rows {
		if m.ReadRow(row, i); hasOrigins && kernel.AllFinite(row) { // The same sums as below, in vectors.
			kernel.Zip(kernel.Minimum, s.Low, s.Low, row)
			kernel.Zip(kernel.Maximum, s.High, s.High, row)
			kernel.Zip(kernel.Add, s.Means, s.Means, row)
			kernel.Zip(kernel.Sub, row, row, origins)
			kernel.Zip(kernel.Add, deviations, deviations, row)
			kernel.Map(kernel.Square, row, row)
			kernel.Zip(kernel.Add, s.Variances, s.Variances, row)
			wholeRows++
			continue
		}
		for j, x := range row {
			if math.IsNaN(x) {
				continue
			}
			if s.Counts[j] == 0 {
				origins[j] = x
			}
			deviation := x - origins[j]
			s.Counts[j]++
			s.Means[j] += x
			deviations[j] += deviation
			s.Variances[j] += deviation * deviation
			if x < s.Low[j] {
				s.Low[j] = x
			}
			if x > s.High[j] {
				s.High[j] = x
			}
		}
		hasOrigins = hasOrigins || !slices.Contains(s.Counts, 0)
	}
	for j := range s.Counts {
		s.Counts[j] += wholeRows
		if n := float64(s.Counts[j]); n > 0 {
			s.Means[j] = min(max(s.Means[j]/n, s.Low[j]), s.High[j])
			s.Variances[j] = max(0, s.Variances[j]-deviations[j]*deviations[j]/n) / n
		}
	}
	return s
}

// Centered returns m less a row of means, in float64, with 0 in each missing cell.
func (m *Matrix) Centered(means []float64) *Matrix {
	out := New(Float64, m.Rows, m.Cols)
	for i := range m.Rows {
		Center(m.ReadRow(out.F64[i*m.Cols:], i), means)
	}
	return out
}

// UnitColumns returns m's columns centred and of norm 1, so that their products are correlations. A constant one becomes 0.
func (m *Matrix) UnitColumns() *Matrix {
	s := m.Statistics()
	x := m.Centered(s.Means)
	for at := range x.F64 {
		if j := at % x.Cols; s.Variances[j] > 0 {
			x.F64[at] /= math.Sqrt(s.Variances[j] * float64(s.Counts[j]))
		}
	}
	return x
}

// Center subtracts the means from a row, and leaves 0 in each missing cell.
func Center(row, means []float64) {
	for j, x := range row {
		if row[j] = x - means[j]; math.IsNaN(x) {
			row[j] = 0
		}
	}
}

// Filled returns m if no cell is missing, and otherwise a copy with its column's value in each such cell.
func (m *Matrix) Filled(values []float64) *Matrix {
	if !m.HasMissing() {
		return m
	}
	out := m.Clone()
	for i := range m.Rows {
		for j, value := range values {
			if math.IsNaN(m.At(i, j)) {
				out.Set(i, j, value)
			}
		}
	}
	return out
}

// FillFrom gives each missing cell of m the value that guess has there.
func (m *Matrix) FillFrom(guess mat.Matrix) {
	for i := range m.Rows {
		for j := range m.Cols {
			if math.IsNaN(m.At(i, j)) {
				m.Set(i, j, guess.At(i, j))
			}
		}
	}
}

// Find returns the place of the first cell that passes a test.
func (m *Matrix) Find(test func(x float64) bool) (row, col int, found bool) {
	cells := memory.Make[float64](m.Cols)
	for i := range m.Rows {
		if j := slices.IndexFunc(m.ReadRow(cells, i), test); j >= 0 {
			return i, j, true
		}
	}
	return 0, 0, false
}

// HasMissing reports whether any cell is NaN.
func (m *Matrix) HasMissing() bool { return math.IsNaN(m.Largest()) }

// Largest returns the largest magnitude in m, or NaN if there is one.
func (m *Matrix) Largest() (largest float64) {
	if m.lazy != nil {
		for _, block := range m.Blocks() {
			largest = max(largest, block.Largest())
		}
		return largest
	}
	// Without their signs, the bits of floats are in the order of their magnitudes, with NaN last.
	var bits32 uint32
	for _, x := range m.F32 {
		bits32 = max(bits32, math.Float32bits(x)<<1)
	}
	var bits64 uint64
	for _, x := range m.F64 {
		bits64 = max(bits64, math.Float64bits(x)<<1)
	}
	return float64(math.Float32frombits(bits32>>1)) + math.Float64frombits(bits64>>1)
}

// TakeColumns returns a copy of the listed columns, which is lazy if m is.
func (m *Matrix) TakeColumns(columns []int) *Matrix {
	if m.lazy != nil {
		return m.Derive(m.Precision(), len(columns), func(dst, src *Matrix, _ []int) { dst.CopyFrom(src.TakeColumns(columns)) })
	}
	out := New(m.Precision(), m.Rows, len(columns))
	for i := range m.Rows {
		for j, column := range columns {
			out.Set(i, j, m.At(i, column))
		}
	}
	return out
}

// SliceColumns returns a copy of the columns from up to to.
func (m *Matrix) SliceColumns(from, to int) *Matrix {
	out, row := New(m.Precision(), m.Rows, to-from), make([]float64, m.Cols)
	for i := range m.Rows {
		out.SetRow(i, m.ReadRow(row, i)[from:])
	}
	return out
}

// Missing returns a matrix in which every cell is missing.
func Missing(rows, cols int) *Matrix {
	return Of(rows, cols, slices.Repeat([]float32{float32(math.NaN())}, rows*cols))
}
