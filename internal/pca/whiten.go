package pca

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
)

// Map is an affine map of rows: x → (x − subtract) analyseᵀ synthesise + rest (x − subtract) + add.
// A nil part is left out.
type Map struct {
	subtract, add       []float64
	analyse, synthesise *dense.Matrix
	rest                float64
}

// Rotation returns the map to the components' coordinates, and its inverse.
func (m *Model) Rotation() (forward, inverse Map) {
	return Map{subtract: m.Mean, analyse: m.Components}, Map{synthesise: m.Components, add: m.Mean}
}

// Whitening is Rotation with coordinate i divided by √(varianceᵢ + epsilon × the columns' mean variance).
func (m *Model) Whitening(epsilon float64) (forward, inverse Map) {
	floor := m.floor(epsilon)
	return Map{subtract: m.Mean, analyse: m.scaled(func(v float64) float64 { return 1 / math.Sqrt(v+floor) })},
		Map{synthesise: m.scaled(func(v float64) float64 { return math.Sqrt(v + floor) }), add: m.Mean}
}

// ZCA is Whitening rotated back to the columns' own axes. Directions that no component spans have variance 0.
func (m *Model) ZCA(epsilon float64) (forward, inverse Map) {
	floor := m.floor(epsilon)
	power := func(p float64) Map {
		f := Map{analyse: m.Components}
		if m.Components.Rows < m.Components.Cols {
			f.rest = math.Pow(floor, p)
		}
		f.synthesise = m.scaled(func(v float64) float64 { return math.Pow(v+floor, p) - f.rest })
		return f
	}
	forward, inverse = power(-0.5), power(0.5)
	forward.subtract, inverse.add = m.Mean, m.Mean
	return forward, inverse
}

// floor is what is added to every variance. It is never 0, so that a direction without variance is not blown up.
func (m *Model) floor(epsilon float64) float64 {
	if m.Total == 0 {
		return 1
	}
	return max(epsilon, 1e-10) * m.Total / float64(len(m.Mean))
}

func (m *Model) scaled(gain func(variance float64) float64) *dense.Matrix {
	out := m.Components.Clone()
	for i, v := range m.Variances {
		floats.Scale(gain(v), out.Slice(i, i+1).F64)
	}
	return out
}

// Linear returns f without its offsets, for rows that are directions and not points.
func (f Map) Linear() Map {
	f.subtract, f.add = nil, nil
	return f
}

// Width returns the number of columns that f makes.
func (f Map) Width() int {
	if f.synthesise != nil {
		return f.synthesise.Cols
	}
	return f.analyse.Rows
}

// Apply writes f of each row of x to dst, which may be x. A missing cell is taken to be at the mean.
func (f Map) Apply(dst, x *dense.Matrix) {
	const chunk = 256
	if f.subtract == nil {
		f.subtract = make([]float64, x.Cols)
	}
	scratch := make([][3][]float64, kernel.Threads())
	kernel.For((x.Rows+chunk-1)/chunk, func(worker, c int) {
		from, rows, width := c*chunk, min(chunk, x.Rows-c*chunk), x.Cols
		buffer := func(i, cols int) []float64 {
			scratch[worker][i] = slices.Grow(scratch[worker][i], rows*cols)
			return scratch[worker][i][:rows*cols]
		}
		in := buffer(0, width)
		for i := range rows {
			dense.Center(x.ReadRow(in[i*width:], from+i), f.subtract)
		}
		out := in
		if a := f.analyse; a != nil {
			out = buffer(1, a.Rows)
			kernel.Gemm(false, true, rows, a.Rows, width, 1, in, width, a.F64, width, 0, out, a.Rows)
			width = a.Rows
		}
		if s := f.synthesise; s != nil {
			scores := out
			out = buffer(2, s.Cols)
			kernel.Gemm(false, false, rows, s.Cols, width, 1, scores, width, s.F64, s.Cols, 0, out, s.Cols)
			width = s.Cols
		}
		if f.rest != 0 {
			floats.AddScaled(out, f.rest, in)
		}
		for i := range rows {
			row := out[i*width : (i+1)*width]
			if f.add != nil {
				floats.Add(row, f.add)
			}
			dst.SetRow(from+i, row)
		}
	})
}

// Times returns the map that gives gain times what f gives. f must come from ZCA, and have no offset to add.
func (f Map) Times(gain float64) Map {
	f.synthesise, f.rest = f.synthesise.Clone(), gain*f.rest
	floats.Scale(gain, f.synthesise.F64)
	return f
}

// WhitenedTotal returns the total variance of the fitted rows after Whitening or ZCA.
func (m *Model) WhitenedTotal(epsilon float64) (total float64) {
	for _, v := range m.Variances {
		total += v / (v + m.floor(epsilon))
	}
	return total
}
