package data

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/npy"
	"github.com/harmonium/harmonium/internal/rounding"
)

// fill reads an input into a block of n rows. Those that it lacks are NaN.
func (l *loader) fill(in *input, n int) (block splits.Block, err error) {
	if first := in.parts[0]; first.pictures != nil {
		block, err = l.fillPictures(in, n)
	} else {
		block = splits.Block{Shape: in.shape, Columns: first.keptNames()}
		block.Matrix, err = l.fillMatrix(in, n)
	}
	return block, err
}

func (l *loader) fillMatrix(in *input, n int) (*dense.Matrix, error) {
	precision := l.env.Precision
	if in.reading.Float64 {
		precision = dense.Float64
	}
	into, err := in.newStorage(precision, n)
	if err != nil {
		return nil, fault.At(in.key, fmt.Errorf("%s: %w (limit and columns take less of it)", in.name(), err))
	}
	var exact []rounding.Span
	if precision != dense.Float64 && l.learnsFrom(in) && !in.parts[0].Scaled {
		exact = rounding.Spans(len(in.parts[0].columns))
	}
	missing := make([]int, len(in.parts))
	for k, p := range in.parts {
		sink := into.sink(in.placesOf(k), sheet.Places(p.columns, p.Cols))
		sink.Spans = exact
		if kept(sink.Rows) > 0 {
			if err := p.Pour(sink); err != nil {
				return nil, in.blame(p, err)
			}
		}
		missing[k] = sink.Missing
	}
	m, err := into.matrix()
	if err != nil {
		return nil, err
	}
	m = in.markAbsent(m)
	if exact != nil && losesDigits(m, exact) {
		in.reading.Float64 = true
		return l.fillMatrix(in, n)
	}
	for k, p := range in.parts {
		rows := in.placesOf(k)
		if rescale := in.matchPixels(p, runsOf(m, rows)); rescale != nil {
			m = changeRows(m, rows, rescale)
		}
		size := count(m.Cols, "column")
		if in.shape != nil {
			size += " (" + npy.FormatShape(in.shape) + ")"
		}
		if precision != l.env.Precision {
			p.Notes = append(p.Notes, "in float64 until preprocessed")
		}
		in.warnOfSuspects(p, m, rows)
		l.report(p, rows, size+", "+count(missing[k], "missing cell"))
		if missing[k] > 0 && len(in.parts) == 1 {
			l.warnOfEmptyColumn(p, m, rows)
		}
	}
	return m, nil
}

// placesOf returns the places of the rows of part k.
func (in *input) placesOf(k int) []int {
	place := in.place
	for _, p := range in.parts[:k] {
		place = place[p.Rows:]
	}
	return place[:in.parts[k].Rows]
}

// learnsFrom reports whether preprocessing may be fitted on an input's rows.
func (l *loader) learnsFrom(in *input) bool {
	return in.training || slices.Contains(l.unlabeled.views, in)
}

// losesDigits reports whether a column of m varies, but by too little for float32. exact has the ranges
// before rounding, but without the zeros that a sparse file leaves out.
func losesDigits(m *dense.Matrix, exact []rounding.Span) bool {
	return slices.ContainsFunc(rounding.Narrow(m), func(rounded rounding.Span) bool {
		span := exact[rounded.Column]
		if rounded.Low == 0 || rounded.High == 0 {
			span.Include(0)
		}
		return !span.IsNoise()
	})
}

func (l *loader) warnOfEmptyColumn(p *part, m *dense.Matrix, rows []int) {
	for k, j := range p.columns {
		if !slices.ContainsFunc(rows, func(row int) bool { return row != sheet.Dropped && !math.IsNaN(m.At(row, k)) }) {
			l.env.warnf("%s: column %d has no values; leave it out with columns", p.name, j)
			return
		}
	}
}

// pictureNames returns the name of the file behind each of n rows, or nil unless each has one.
func (in *input) pictureNames(n int) []string {
	if in.parts[0].pictures == nil || kept(in.place) < n {
		return nil
	}
	names := make([]string, n)
	for i, row := range in.place {
		if row != sheet.Dropped {
			names[row] = in.parts[0].pictures[i].Name
		}
	}
	return names
}

func (l *loader) fillPictures(in *input, n int) (splits.Block, error) {
	p, paths := in.parts[0], make([]string, n)
	for i, row := range in.place {
		if row != sheet.Dropped {
			paths[row] = p.pictures[i].Path
		}
	}
	block, err := pictures.Read(paths, l.env.Precision, in.holes, p.warnf)
	if err != nil {
		return block, in.blame(p, err)
	}
	if block.Matrix != nil {
		in.markAbsent(block.Matrix)
	}
	if rescale := in.matchPixels(p, block.Matrices()); rescale != nil {
		for _, m := range block.Matrices() {
			rescale(m)
		}
	}
	if p.skipped != nil {
		p.warnf("skipped %s that cannot be read, in every view: %s", count(len(p.skipped), "picture"), sheet.List(p.skipped))
	}
	size := "pictures of several sizes"
	if block.Shape != nil {
		size = "pictures of " + npy.FormatShape(block.Shape)
	}
	l.report(p, in.place, size)
	return block, nil
}

// report tells what a part held, once for each way in which it is read.
func (l *loader) report(p *part, place []int, contents string) {
	rows := count(p.Rows-len(p.Blank), "row")
	if n := kept(place); n > p.Rows-len(p.Blank) {
		rows = count(n, "row")
	} else if n < p.Rows-len(p.Blank) {
		rows = fmt.Sprintf("%d of %s", n, rows)
	}
	line := fmt.Sprintf("read %s: %s, %s", p.name, rows, contents)
	if p.Notes != nil {
		line += "; " + strings.Join(p.Notes, ", ")
	}
	l.env.logf("%s", line)
	for _, warning := range p.Warnings {
		if warning = p.name + ": " + warning; !l.warned[warning] {
			l.warned[warning] = true
			l.env.warnf("%s", warning)
		}
	}
}

// kept counts the rows that have a place.
func kept(place []int) (n int) {
	for _, row := range place {
		if row != sheet.Dropped {
			n++
		}
	}
	return n
}
