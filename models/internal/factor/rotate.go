package factor

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/kernel"
)

// basis is a change of the factors' coordinates under way. Mixing the factors, and the loadings inversely, leaves η
// as it is, so the updates of one side given the other find the best mixture only very slowly (Virtanen et al., 2012).
// With each α at its optimum, the bound depends on the mixture by
//
//	−tr(S)/2 + (rows − columns) log |det| − Σ_views columns/2 Σⱼ log C[j][j],
//
// where S and C are the second moments of the factors and of a view's loadings, summed over their items. The logarithms
// favour factors that keep out of whole views. A sweep improves this for one pair of factors at a time.
type basis struct {
	k       int
	t, s    []float64   // the map of the factors so far, and S
	c       [][]float64 // of each view
	columns []float64   // of each view
	rows    float64
	least   float64 // the gain in the bound that is worth a move
}

// rotate makes a sweep, applies it to the factors and sets α. The loadings are left stale.
func (f *Fit) rotate() {
	k := f.rows.means.Cols
	b := &basis{k: k, t: selection(indices.UpTo(k), 0, k).F64, s: sumOfRows(f.rows.secondMoments()), rows: float64(f.x.Rows)}
	b.least = f.tolerance() / float64(k*k)
	for j := 1; j < k; j++ {
		b.s[j*k+j] += f.leftOut(j)
	}
	moments := f.columns.secondMoments()
	var views []int
	for v, view := range f.views {
		if view.columns > 0 {
			views, b.c, b.columns = append(views, v), append(b.c, sumOfRows(moments.Slice(view.from, view.to))), append(b.columns, view.columns)
		}
	}
	for i := 1; i < k; i++ {
		b.shear(i, 0)
		for j := 1; j < i; j++ {
			b.turn(i, j)
			b.shear(i, j)
			b.shear(j, i)
		}
		b.stretch(i)
	}
	f.rows.transform(dense.Of(k, k, b.t))
	for n, v := range views {
		for j := 1; j < k; j++ {
			f.alpha.Set(v, j, b.precision(n, j))
		}
	}
}

func sumOfRows(m *dense.Matrix) []float64 {
	sum := make([]float64, m.Cols)
	for i := range m.Rows {
		floats.Add(sum, row(m, i))
	}
	return sum
}

// precision returns the best α.
func (b *basis) precision(view, j int) float64 {
	if j == 0 {
		return biasPrecision
	}
	return b.columns[view] / b.c[view][j*b.k+j]
}

// If a turn might gain leapGain nats, this many angles within a quarter circle are tried. Smaller turns do the rest.
const angles, leapGain = 12, 3

// turn rotates two factors by the best of some angles, which can lift the pair out of a local optimum.
func (b *basis) turn(i, j int) {
	most := 0.0 // No turn does better than to make the two loadings orthogonal in every view.
	for v, c := range b.c {
		square := c[i*b.k+j] * c[i*b.k+j]
		most += b.columns[v] * square / (c[i*b.k+i]*c[j*b.k+j] - square) / 2
	}
	best, lowest := 0.0, math.Inf(1)
	for n := 0; n < angles && most > leapGain; n++ {
		angle := math.Pi / 2 * float64((n+angles/2)%angles-angles/2) / angles // 0 comes first, and so wins a tie.
		sin, cos := math.Sincos(angle)
		cost := 0.0
		for v, c := range b.c {
			ii, jj, ij := c[i*b.k+i], c[j*b.k+j], 2*sin*cos*c[i*b.k+j]
			cost += b.columns[v] * math.Log((cos*cos*ii+sin*sin*jj+ij)*(sin*sin*ii+cos*cos*jj-ij))
		}
		if cost < lowest {
			best, lowest = angle, cost
		}
	}
	// A small angle is found as a shear is, since the two shears that make it up each strain S.
	if best == 0 {
		slope, curvature := 0.0, 0.0
		for v, c := range b.c {
			gap := b.precision(v, j) - b.precision(v, i)
			slope, curvature = slope+gap*c[i*b.k+j], curvature+gap*(c[i*b.k+i]-c[j*b.k+j])
		}
		if (math.Hypot(2*slope, curvature)-curvature)/4 < b.least {
			return
		}
		best = math.Atan2(2*slope, curvature) / 2
	}
	sin, cos := math.Sincos(best)
	b.apply(i, j, [4]float64{cos, sin, -sin, cos})
}

// shear adds a multiple of factor j to factor i: the best one for the present α.
func (b *basis) shear(i, j int) {
	slope, curvature := -b.s[i*b.k+j], b.s[j*b.k+j]
	for v, c := range b.c {
		slope, curvature = slope+b.precision(v, j)*c[i*b.k+j], curvature+b.precision(v, j)*c[i*b.k+i]
	}
	if slope*slope/(2*curvature) >= b.least {
		b.apply(i, j, [4]float64{1, slope / curvature, 0, 1})
	}
}

// stretch gives a factor the mean square 1.
func (b *basis) stretch(i int) {
	b.apply(i, 0, [4]float64{math.Sqrt(b.rows / b.s[i*b.k+i]), 0, 0, 1})
}

// apply maps the factors i and j by a 2 × 2 matrix, and their loadings by the transpose of its inverse.
func (b *basis) apply(i, j int, m [4]float64) {
	b.mixRows(b.t, i, j, m)
	b.mix(b.s, i, j, m)
	det := m[0]*m[3] - m[1]*m[2]
	for _, c := range b.c {
		b.mix(c, i, j, [4]float64{m[3] / det, -m[2] / det, -m[1] / det, m[0] / det})
	}
}

// mix replaces a symmetric matrix by m a mᵀ.
func (b *basis) mix(a []float64, i, j int, m [4]float64) {
	b.mixRows(a, i, j, m)
	for _, n := range [2]int{i, j} {
		x, y := a[n*b.k+i], a[n*b.k+j]
		a[n*b.k+i], a[n*b.k+j] = m[0]*x+m[1]*y, m[2]*x+m[3]*y
	}
	for n := range b.k {
		a[n*b.k+i], a[n*b.k+j] = a[i*b.k+n], a[j*b.k+n]
	}
}

func (b *basis) mixRows(a []float64, i, j int, m [4]float64) {
	first, second := a[i*b.k:][:b.k], a[j*b.k:][:b.k]
	if m[2] == 0 && m[3] == 1 {
		kernel.Axpby(first, m[0], first, m[1], second)
		return
	}
	for n, x := range first {
		first[n], second[n] = m[0]*x+m[1]*second[n], m[2]*x+m[3]*second[n]
	}
}
