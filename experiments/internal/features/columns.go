package features

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/rounding"
)

func init() {
	Steps.Register("standardize", "subtract each column's mean and divide by its standard deviation", func() Step {
		return &standardize{Center: true, Per: "column"}
	})
	Steps.Register("min-max", "map each column's range to 0 to 1", func() Step { return &minMax{Clip: true, Per: "column"} })
}

type standardize struct {
	Center bool   `option:"center" json:"center" help:"subtract the mean"`
	Per    string `option:"per" json:"per" help:"measure each column, or all the view's cells together" choices:"column,view"`
	affine
}

func (o *standardize) fit(j *job, learning splits.Block) (state, error) {
	return fitAffine(j, learning, o.Per, func(c summary) (shift, scale float64) {
		if o.Center {
			shift = c.mean
		}
		return shift, math.Sqrt(c.squares / c.count)
	})
}

type minMax struct {
	Clip bool   `option:"clip" json:"clip" help:"bring values beyond the learning rows' range back to 0 or 1"`
	Per  string `option:"per" json:"per" help:"measure each column, or all the view's cells together" choices:"column,view"`
	affine
}

func (o *minMax) fit(j *job, learning splits.Block) (state, error) {
	return fitAffine(j, learning, o.Per, func(c summary) (shift, scale float64) { return c.low, c.high - c.low })
}

func (o *minMax) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	if o.Clip {
		return applyAffine(j, in, s, 0, 1)
	}
	return o.affine.apply(j, in, s)
}

// affine is the part of a step that maps x to (x − shift) / scale. Both hold a value for each column, or one for all.
type affine struct{}

func (affine) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	return applyAffine(j, in, s, math.Inf(-1), math.Inf(1))
}

func applyAffine(j *job, in splits.Block, s state, low, high float64) (splits.Block, error) {
	if s["shift"] == nil || s["scale"] == nil || len(s["shift"].F64) != len(s["scale"].F64) {
		return in, errIncomplete
	}
	shift, scale := s["shift"].F64, s["scale"].F64
	stride := 1
	if s["whole"] != nil {
		stride = 0
	} else if err := needMatrix(in, len(shift)); err != nil {
		return in, err
	}
	return j.mapRows(in, func(row []float64) error {
		for i, x := range row {
			x = (x - shift[i*stride]) / scale[i*stride]
			if x < low {
				x = low
			} else if x > high {
				x = high
			}
			row[i] = x
		}
		return nil
	})
}

func (affine) invert(m *dense.Matrix, s state, directions bool) *dense.Matrix {
	shift, scale := s["shift"], s["scale"]
	if shift == nil || scale == nil || (s["whole"] == nil && scale.Cols != m.Cols) {
		return nil
	}
	for i := range m.Rows {
		for col := range m.Cols {
			x := m.At(i, col) * scale.F64[col%scale.Cols]
			if !directions {
				x += shift.F64[col%shift.Cols]
			}
			m.Set(i, col, x)
		}
	}
	return m
}

// wholeAffine returns the state that treats every cell alike, in rows of any length.
func wholeAffine(shift, scale float64) state {
	return state{"shift": dense.Of(1, 1, []float64{shift}), "scale": dense.Of(1, 1, []float64{scale}), "whole": dense.Of(1, 1, []float64{1})}
}

// fitAffine measures each column, or the whole view. A column that is constant or never observed gets scale 1.
func fitAffine(j *job, learning splits.Block, per string, measure func(summary) (shift, scale float64)) (state, error) {
	var columns []summary
	if per == "view" {
		columns = []summary{summarizeWhole(learning)}
	} else {
		if err := needMatrix(learning, 0); err != nil {
			return nil, err
		}
		columns = summarize(learning.Matrix)
	}
	shift, scale := memory.Make[float64](len(columns)), memory.Make[float64](len(columns))
	var noisy []int
	for i, c := range columns {
		if c.count > 0 {
			shift[i], scale[i] = measure(c)
		}
		if sum := shift[i] + scale[i]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fault.Inputf("column %d (from 1) runs from %g to %g, which is too wide to measure; mend those values, or put log1p first", i+1, c.low, c.high)
		}
		if c.low != c.high && c.isNoise(learning) {
			noisy = append(noisy, i+1)
			scale[i] = max(1, math.Abs(c.mean)) // or a large column's rounding would still show
		}
		if scale[i] == 0 {
			scale[i] = 1
		}
	}
	if noisy != nil {
		j.warnf("%s takes column %d (from 1) as constant, since its values differ only by rounding (%d of the %d columns do)", j.step, noisy[0], len(noisy), len(columns))
	}
	if per == "view" {
		return wholeAffine(shift[0], scale[0]), nil
	}
	return state{"shift": dense.Of(1, len(shift), shift), "scale": dense.Of(1, len(scale), scale)}, nil
}

// summary describes the observed cells of a column. squares is the sum of their squared deviations from the mean.
type summary struct{ count, mean, squares, low, high float64 }

// isNoise reports whether the cells differ by no more than rounding in b's precision explains.
func (s summary) isNoise(b splits.Block) bool {
	const float32Steps = 0x1p-22 // two units in the last place
	span := rounding.Span{Low: s.low, High: s.high}
	if b.Matrix == nil || b.Matrix.Precision() == dense.Float32 {
		return s.high-s.low <= float32Steps*span.Magnitude()
	}
	return span.IsNoise()
}

// merge adds other's cells, by the pairwise update of Chan, Golub and LeVeque.
func (s *summary) merge(other summary) {
	if s.count == 0 {
		*s = other
	} else if other.count > 0 {
		count, gap := s.count+other.count, other.mean-s.mean
		s.squares += other.squares + gap*gap*s.count*other.count/count
		s.mean += gap * other.count / count
		s.count, s.low, s.high = count, min(s.low, other.low), max(s.high, other.high)
	}
}

// summarize describes each column of m. The rows are cut into parts by their number alone, which fixes the order of the sums.
func summarize(m *dense.Matrix) []summary {
	parts := make([][]summary, min(m.Rows/4096+1, 64))
	kernel.For(len(parts), func(_, p int) {
		rows := m.Slice(p*m.Rows/len(parts), (p+1)*m.Rows/len(parts))
		for _, block := range rows.Blocks() {
			if block.F32 != nil {
				parts[p] = mergeColumns(parts[p], summarizePart(block.F32, m.Cols))
			} else {
				parts[p] = mergeColumns(parts[p], summarizePart(block.F64, m.Cols))
			}
		}
	})
	for _, part := range parts[1:] {
		mergeColumns(parts[0], part)
	}
	return parts[0]
}

// mergeColumns adds to into, which may be nil, the summaries of more rows.
func mergeColumns(into, more []summary) []summary {
	if into == nil {
		return more
	}
	for col := range more {
		into[col].merge(more[col])
	}
	return into
}

// summarizePart sums each column's deviations from its first value, so a constant column has exactly no spread
// and a large mean costs no accuracy.
func summarizePart[T dense.Float](values []T, cols int) []summary {
	out, first := memory.Make[summary](cols), memory.Make[float64](cols)
	for ; len(values) > 0; values = values[cols:] {
		for col, v := range values[:cols] {
			x, s := float64(v), &out[col]
			switch {
			case math.IsNaN(x):
				continue
			case s.count == 0:
				first[col], s.low, s.high = x, x, x
			case x < s.low:
				s.low = x
			case x > s.high:
				s.high = x
			}
			x -= first[col]
			s.count++
			s.mean += x
			s.squares += x * x
		}
	}
	for col := range out {
		if s := &out[col]; s.count > 0 {
			s.squares = max(s.squares-s.mean*s.mean/s.count, 0)
			s.mean = first[col] + s.mean/s.count
		}
	}
	return out
}

func summarizeWhole(b splits.Block) (whole summary) {
	if b.Matrix != nil {
		for _, column := range summarize(b.Matrix) {
			whole.merge(column)
		}
	}
	for _, im := range b.Images {
		whole.merge(summarizePart(im.Pixels, 1)[0])
	}
	return whole
}
