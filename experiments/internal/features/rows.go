package features

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// each calls f for every i below n, in parallel, and returns the error of the lowest i that has one.
func (j *job) each(n int, f func(worker, i int) error) error {
	chunk := min(max(n/(16*kernel.Threads()), 1), 256)
	errs := make([]error, (n+chunk-1)/chunk)
	kernel.For(len(errs), func(worker, c int) {
		errs[c] = j.ctx.Err()
		for i := c * chunk; i < min((c+1)*chunk, n) && errs[c] == nil; i++ {
			errs[c] = f(worker, i)
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// writable returns a matrix of m's size for a step's result: m itself, if the job may overwrite it.
func (j *job) writable(m *dense.Matrix) *dense.Matrix {
	if j.InPlace && m.Precision() == j.Precision {
		return m
	}
	return dense.New(j.Precision, m.Rows, m.Cols)
}

// mapRows lets f change each row, or each image of a ragged block.
func (j *job) mapRows(in splits.Block, f func(row []float64) error) (splits.Block, error) {
	out := in
	if in.Matrix.IsLazy() {
		var err error
		out.Matrix, err = j.mapLazily(in.Matrix, f)
		return out, err
	}
	if in.Matrix != nil {
		out.Matrix = j.writable(in.Matrix)
	} else {
		out.Images = slices.Clone(in.Images)
	}
	buffers := make([][]float64, kernel.Threads())
	return out, j.each(in.Len(), func(worker, i int) error {
		from, to, at := in.Matrix, out.Matrix, i
		if from == nil {
			pixels := in.Images[i].Pixels
			if !j.InPlace {
				out.Images[i].Pixels = make([]float32, len(pixels))
			}
			from, to, at = dense.Of(1, len(pixels), pixels), dense.Of(1, len(pixels), out.Images[i].Pixels), 0
		}
		buffers[worker] = slices.Grow(buffers[worker], from.Cols)
		row := from.ReadRow(buffers[worker], at)
		if err := f(row); err != nil {
			return fault.Inputf("row %d: %w", i+1, err)
		}
		to.SetRow(at, row)
		return nil
	})
}

// mapLazily is mapRows for a lazy matrix, whose rows f changes whenever they are read. It tries them all once, for their errors.
func (j *job) mapLazily(m *dense.Matrix, f func(row []float64) error) (*dense.Matrix, error) {
	for first, block := range m.Blocks() {
		rows := block.As(dense.Float64)
		if err := j.each(rows.Rows, func(_, i int) error {
			if err := f(rows.F64[i*m.Cols:][:m.Cols]); err != nil {
				return fault.Inputf("row %d: %w", first+i+1, err)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	buffers := sync.Pool{New: func() any { return new(memory.Make[float64](m.Cols)) }}
	return m.Derive(j.Precision, m.Cols, func(dst, src *dense.Matrix, _ []int) {
		row := buffers.Get().(*[]float64)
		for i := range src.Rows {
			_ = f(src.ReadRow(*row, i)) // It has passed already.
			dst.SetRow(i, *row)
		}
		buffers.Put(row)
	}), nil
}

// mapImages replaces each image with f's result. Where those are known to share a size, they become a matrix.
// A missing image stays missing, and grey images among coloured ones are spread over the channels.
func (j *job) mapImages(in splits.Block, height, width, channels int, f func(splits.Image) (splits.Image, error)) (splits.Block, error) {
	var out splits.Block
	if height == 0 {
		out.Images = make([]splits.Image, in.Len())
	} else {
		what := fmt.Sprintf("a set of %d images of %d×%d", in.Len(), height, width)
		if err := memory.Need(memory.Bytes(j.Precision.Size(), in.Len(), height, width, channels), what); err != nil {
			return out, err
		}
		out.Matrix, out.Shape = dense.New(j.Precision, in.Len(), height*width*channels), picture.Shape(height, width, channels)
	}
	return out, j.each(in.Len(), func(_, i int) error {
		im := in.Image(i)
		if _, missing := picture.Missing(im); missing {
			if out.Matrix != nil {
				setMissing(out.Matrix, i)
			}
			return nil
		}
		im, err := f(im)
		if err != nil {
			return fault.Inputf("image %d: %w", i+1, err)
		}
		if out.Matrix == nil {
			if !j.InPlace { // f may have returned the input's own pixels
				im.Pixels = slices.Clone(im.Pixels)
			}
			out.Images[i] = im
			return nil
		}
		if im = picture.Spread(im, channels); im.Channels != channels {
			return fault.Inputf("image %d has %d channels, and others have %d; put grey first", i+1, im.Channels, channels)
		}
		out.Matrix.Slice(i, i+1).CopyFrom(dense.Of(1, len(im.Pixels), im.Pixels))
		return nil
	})
}

func setMissing(m *dense.Matrix, row int) {
	for col := range m.Cols {
		m.Set(row, col, math.NaN())
	}
}

func needImages(b splits.Block) error {
	if b.Matrix != nil && len(b.Shape) < 2 {
		return fault.Inputf("this step takes images, and these rows are %d plain columns; give the view a shape such as [28, 28], "+
			"and put the step before any that makes columns of the images", b.Matrix.Cols)
	}
	return nil
}

// needMatrix checks that b's rows have one length, and that it is columns, unless that is 0.
func needMatrix(b splits.Block, columns int) error {
	switch {
	case b.Matrix == nil:
		return fault.Inputf("this step needs rows of one length, and the images differ in size; put {type: resize, size: [height, width]} before it")
	case columns != 0 && b.Matrix.Cols != columns:
		return fault.Inputf("this step was fitted on rows of %d columns, and these are %v; "+
			"give each source a preprocess list that brings its rows to one size", columns, layoutOf(b))
	}
	return nil
}

// Layout describes the rows of a block.
type Layout struct {
	Columns  int   `json:"columns"`            // 0 for images that differ in size
	Shape    []int `json:"shape,omitempty"`    // nil unless the rows are images of one size
	Channels int   `json:"channels,omitempty"` // the most that an image has
}

func layoutOf(b splits.Block) Layout {
	if b.Matrix == nil {
		return Layout{Channels: picture.Channels(b)}
	}
	return Layout{b.Matrix.Cols, b.Shape, picture.Channels(b)}
}

func (l Layout) String() string {
	switch {
	case l.Columns == 0:
		return "images that differ in size"
	case l.Shape != nil:
		return fmt.Sprintf("images of shape %v (%d columns)", l.Shape, l.Columns)
	}
	return fmt.Sprintf("%d columns", l.Columns)
}
