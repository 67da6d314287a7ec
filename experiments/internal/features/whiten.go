package features

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/pca"
)

func init() {
	Steps.Register("pca", "project rows on their principal components, and whiten them if asked", func() Step { return &project{Epsilon: 1e-5} })
	Steps.Register("zca", "whiten rows, keeping them on their own axes so that images stay images", func() Step { return &zca{Epsilon: 0.1} })
}

type project struct {
	Components int     `option:"components" json:"components" help:"how many to keep; 0 keeps all" min:"0"`
	Whiten     bool    `option:"whiten" json:"whiten" help:"give each component variance 1"`
	Epsilon    float64 `option:"epsilon" json:"epsilon" help:"added to each variance in whitening, as a share of the columns' mean variance" min:"0"`
}

func (o *project) fit(j *job, learning splits.Block) (state, error) {
	if m := learning.Matrix; m != nil && o.Components > min(m.Rows, m.Cols) {
		return nil, fault.Atf("components", "%d rows of %d columns have at most %d principal components; ask for fewer than %d",
			m.Rows, m.Cols, min(m.Rows, m.Cols), o.Components)
	}
	return fitComponents(j, learning, o.Components)
}

func (o *project) maps(m *pca.Model) (forward, inverse pca.Map) {
	if o.Whiten {
		return m.Whitening(o.Epsilon)
	}
	return m.Rotation()
}

func (o *project) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	m, err := componentsFor(in, s)
	if err != nil {
		return in, err
	}
	forward, _ := o.maps(m)
	return splits.Block{Matrix: mapKeepingMissingRows(forward, in.Matrix, j.Precision)}, nil
}

func (o *project) invert(m *dense.Matrix, s state, directions bool) *dense.Matrix {
	return invertComponents(m, s, directions, o.maps)
}

type zca struct {
	Epsilon float64 `option:"epsilon" json:"epsilon" help:"added to each variance, as a share of the columns' mean variance" above:"0"`
}

func (o *zca) fit(j *job, learning splits.Block) (state, error) {
	return fitComponents(j, learning, 0)
}

func (o *zca) maps(m *pca.Model) (forward, inverse pca.Map) { return m.ZCA(o.Epsilon) }

func (o *zca) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	m, err := componentsFor(in, s)
	if err != nil {
		return in, err
	}
	forward, _ := o.maps(m)
	whiten := func(dst, src *dense.Matrix, _ []int) {
		white := dense.New(dst.Precision(), src.Rows, src.Cols) // The input's missing cells must still be known.
		forward.Apply(white, src)
		for i := range src.Rows {
			for col := range src.Cols {
				if v := src.At(i, col); math.IsNaN(v) {
					white.Set(i, col, v)
				}
			}
		}
		dst.CopyFrom(white)
	}
	x, out := in.Matrix, in
	if x.IsLazy() {
		out.Matrix = x.Derive(j.Precision, x.Cols, whiten)
		return out, nil
	}
	out.Matrix = j.writable(x)
	const chunk = 8192
	for from := 0; from < x.Rows && j.ctx.Err() == nil; from += chunk {
		to := min(from+chunk, x.Rows)
		whiten(out.Matrix.Slice(from, to), x.Slice(from, to), nil)
	}
	return out, j.ctx.Err()
}

func (o *zca) invert(m *dense.Matrix, s state, directions bool) *dense.Matrix {
	return invertComponents(m, s, directions, o.maps)
}

func fitComponents(j *job, learning splits.Block, k int) (state, error) {
	if err := needMatrix(learning, 0); err != nil {
		return nil, err
	}
	fit := func() (state, error) {
		m, err := pca.Fit(learning.Matrix, k)
		if err != nil {
			return nil, err
		}
		return m.Arrays(), nil
	}
	if min(learning.Matrix.Rows, learning.Matrix.Cols) < 512 {
		return fit()
	}
	return j.cachedFit(k, learning, fit)
}

func componentsFor(in splits.Block, s state) (*pca.Model, error) {
	m, err := pca.FromArrays(s)
	if err != nil {
		return nil, errIncomplete
	}
	return m, needMatrix(in, len(m.Mean))
}

func invertComponents(x *dense.Matrix, s state, directions bool, maps func(*pca.Model) (forward, inverse pca.Map)) *dense.Matrix {
	m, err := pca.FromArrays(s)
	if err != nil {
		return nil
	}
	forward, inverse := maps(m)
	if x.Cols != forward.Width() {
		return nil
	}
	if directions {
		inverse = inverse.Linear()
	}
	return mapKeepingMissingRows(inverse, x, x.Precision())
}

func mapKeepingMissingRows(f pca.Map, x *dense.Matrix, p dense.Precision) *dense.Matrix {
	out := dense.New(p, x.Rows, f.Width())
	f.Apply(out, x)
	for i := range x.Rows {
		col := 0
		for col < x.Cols && math.IsNaN(x.At(i, col)) {
			col++
		}
		if col == x.Cols {
			setMissing(out, i)
		}
	}
	return out
}
