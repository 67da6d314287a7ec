package factor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/random"
)

// layout has a factor for each subset of the views. Factor j reaches the views whose bits are set in j+1.
type layout struct {
	rows              int
	widths            []int
	families          []Family // Gaussian if nil
	loading           float64  // the norm of a factor in a view, in sd of the noise
	gaps, absentViews float64  // the shares that are missing
}

func normals(rows, cols int, r *rand.Rand) *dense.Matrix {
	x := zeros(rows, cols)
	for at := range x.F64 {
		x.F64[at] = r.NormFloat64()
	}
	return x
}

func (l layout) plant(r *rand.Rand) (views []View) {
	z := normals(l.rows, 1<<len(l.widths)-1, r)
	for v, width := range l.widths {
		w := normals(z.Cols, width, r)
		for j := range z.Cols {
			floats.Scale(float64((j+1)>>v&1)*l.loading/floats.Norm(row(w, j), 2), row(w, j))
		}
		view := View{Rows: dense.Product(z, false, w, false)}
		if l.families != nil {
			view.Family = l.families[v]
		}
		for i := range l.rows {
			isAbsent := r.Float64() < l.absentViews
			for d, eta := range row(view.Rows, i) {
				if view.Rows.Set(i, d, view.Family.draw(eta, r)); isAbsent || r.Float64() < l.gaps {
					view.Rows.Set(i, d, math.NaN())
				}
			}
		}
		views = append(views, view)
	}
	return views
}

var usual = Options{Factors: 40, Switches: true, Price: 5, Tolerance: 0.02}

func converge(t *testing.T, views []View, o Options) *Fit {
	t.Helper()
	f, err := NewFit(views, o)
	for steps, converged := 0, false; err == nil && !converged; steps++ {
		if converged, err = f.Step(); steps == 300 {
			t.Fatal("the fit does not converge")
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestPlantedFactorsAndTheirViewsAreFound(t *testing.T) {
	for name, l := range map[string]layout{
		"few rows":     {rows: 100, widths: []int{20, 20, 20}, loading: 4},
		"many rows":    {rows: 5000, widths: []int{12, 12}, loading: 4},
		"four views":   {rows: 500, widths: []int{20, 20, 20, 20}, loading: 4},
		"uneven":       {rows: 60, widths: []int{500, 15}, loading: 5},
		"a few gaps":   {rows: 300, widths: []int{20, 20, 20}, loading: 4, gaps: 0.15},
		"many gaps":    {rows: 300, widths: []int{40, 40}, loading: 5, gaps: 0.6},
		"absent views": {rows: 300, widths: []int{20, 20, 20}, loading: 4, absentViews: 0.25},
		"counts":       {rows: 300, widths: []int{20, 60, 60}, families: []Family{Gaussian, 1, Poisson}, loading: 3.5, gaps: 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			f := converge(t, l.plant(random.New(1).Rand()), usual)
			_, odds := f.Model()
			reaches := make([]int, f.Count())
			for j := range reaches {
				for v := range l.widths {
					if odds.At(v, j) > 0 {
						reaches[j] |= 1 << v
					}
				}
			}
			if slices.Sort(reaches); !slices.Equal(reaches, indices.UpTo(1 << len(l.widths))[1:]) {
				t.Errorf("the factors reach %03b", reaches)
			}
		})
	}
}

func TestNoiseHasNoFactor(t *testing.T) {
	for _, l := range []layout{{rows: 40, widths: []int{120, 21}}, {rows: 40, widths: []int{120, 21}, gaps: 0.1}, {rows: 100, widths: []int{30, 30}, families: []Family{1, Poisson}}} {
		if f := converge(t, l.plant(random.New(1).Rand()), usual); f.Count() > 0 {
			t.Errorf("%v has %d factors", l, f.Count())
		}
	}
}

func TestTheBoundRisesWhileTheFormStays(t *testing.T) {
	f, _ := NewFit(layout{rows: 80, widths: []int{15, 25}, loading: 3, absentViews: 0.2}.plant(random.New(2).Rand()), Options{Factors: 10, Tolerance: 1e-4})
	compared := 0
	for range 60 {
		before, count, isGrowing := f.Bound, f.Count(), f.Settled && !f.Grown
		if _, err := f.Step(); err != nil {
			t.Fatal(err)
		}
		if f.Grown && !isGrowing && count == f.Count() {
			if compared++; f.Bound < before-1e-6 {
				t.Errorf("the bound fell from %f to %f", before, f.Bound)
			}
		}
	}
	if compared < 10 {
		t.Errorf("only %d steps were compared", compared)
	}
}

// Scattered gaps share one covariance, which must not bias what is learned.
func TestEachColumnsNoiseIsLearned(t *testing.T) {
	r := random.New(3).Rand()
	views := layout{rows: 3000, widths: []int{30}, loading: 6}.plant(r)
	complete, _ := converge(t, views, usual).Model()
	for at := range views[0].Rows.F64 {
		if views[0].Rows.F64[at] *= float64(1 + at%30); r.Float64() < 0.2 {
			views[0].Rows.F64[at] = math.NaN()
		}
	}
	m, _ := converge(t, views, usual).Model()
	for d, scale := range m.Scales {
		if sd := 1 / scale; !(math.Abs(sd/float64(1+d)-1) < 0.06) {
			t.Errorf("the noise of column %d has the sd %g", d, sd)
		}
	}
	if norm, want := floats.Norm(row(m.Loadings, 0), 2), floats.Norm(row(complete.Loadings, 0), 2); !(math.Abs(norm/want-1) < 0.02) {
		t.Errorf("the loadings have the norm %g, and without gaps %g", norm, want)
	}
}

// The rows that lack view a are of another batch, which shows in b. With no factor to spare for that, a's own is tempted to
// stand for it.
func TestRowsThatLackAViewDoNotLinkIt(t *testing.T) {
	r := random.New(4).Rand()
	a, b := layout{rows: 200, widths: []int{40}, loading: 12}.plant(r)[0], View{Rows: normals(200, 100, r)}
	batch := dense.Product(normals(100, 1, r), false, normals(1, 100, r), false)
	floats.AddScaled(b.Rows.Slice(100, 200).F64, 0.15, batch.F64)
	floats.AddConst(math.NaN(), a.Rows.Slice(100, 200).F64)
	m, odds := converge(t, []View{a, b}, Options{Factors: 1, Switches: true, Price: 5, Tolerance: 0.02}).Model()
	if links := mat.Col(nil, 0, odds); links[0] < 0 || links[1] > 0 || floats.Norm(m.Loadings.F64[40:], 2) > 0 {
		t.Errorf("the links have the odds %v", links)
	}
}
