package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// settleColumns decides which columns a view's inputs give, and checks that they agree.
func settleColumns(v View, inputs []*input) error {
	if err := frameSVMlight(v, inputs); err != nil {
		return err
	}
	var first *part // of the inputs that are not images
	for _, in := range inputs {
		if in.parts[0].pictures != nil {
			continue
		}
		for _, p := range in.parts {
			if err := p.selectColumns(in.src.Columns); err != nil {
				return in.blame(p, err)
			}
		}
		if err := in.settleShape(v.Shape); err != nil {
			return in.blame(in.parts[0], err)
		}
		like := in.parts[0]
		if len(v.Columns) == len(like.columns) {
			like.orderLike(v.Columns, "the training file")
		}
		if in.shape == nil {
			first = cmp.Or(first, like)
			like = first
		}
		for _, p := range in.parts {
			if err := p.agreeWith(like, in.src); err != nil {
				return in.blame(p, err)
			}
		}
	}
	return nil
}

func (p *part) agreeWith(other *part, src *Source) error {
	if len(p.columns) != len(other.columns) {
		return fmt.Errorf("it gives %s but %s gives %d; choose the same ones with columns", count(len(p.columns), "column"), other.name, len(other.columns))
	}
	if p.Shape != nil && other.Shape != nil && !slices.Equal(p.Shape, other.Shape) {
		return fmt.Errorf("its images are %s but those of %s are %s", npy.FormatShape(p.Shape), other.name, npy.FormatShape(other.Shape))
	}
	p.orderLike(other.keptNames(), other.name)
	if names := p.keptNames(); src.Columns == nil && len(names) > 1 {
		for _, name := range []string{names[0], names[len(names)-1]} {
			if slices.Contains([]string{"id", "index", "label", "class", "target"}, strings.ToLower(name)) {
				p.Warnings = append(p.Warnings, fmt.Sprintf("the column %q is read as a feature; if it is not one, set id or columns", name))
			}
		}
	}
	return nil
}

// frameSVMlight gives all of a view's SVMlight files the same first index and width.
func frameSVMlight(v View, inputs []*input) error {
	first, largest := 1, 0
	for _, in := range inputs {
		for _, p := range in.parts {
			if p.svmlight != nil {
				largest = max(largest, p.svmlight.Largest)
				if p.svmlight.HasZero {
					first = 0
				}
			}
		}
	}
	for _, in := range inputs {
		first := *cmp.Or(in.src.FirstIndex, &first)
		width, shape := in.src.Width, in.declaredShape(v.Shape)
		if width == 0 && in.src.Columns == nil && shape != nil {
			width = int(memory.Bytes(shape...))
		} else if width == 0 && in.src.Columns == nil {
			width = v.Width
		}
		for _, p := range in.parts {
			if p.svmlight == nil {
				continue
			}
			if err := p.svmlight.Frame(first, cmp.Or(width, largest-first+1)); err != nil {
				return in.blame(p, err)
			}
		}
	}
	return nil
}

func (in *input) declaredShape(viewShape []int) []int {
	if in.src.Shape != nil {
		return in.src.Shape
	}
	return viewShape
}

// settleShape takes the declared shape if it fits, and otherwise the file's own.
func (in *input) settleShape(viewShape []int) error {
	p, declared := in.parts[0], in.declaredShape(viewShape)
	if in.src.Columns == nil {
		in.shape = p.Shape
	}
	switch {
	case declared == nil:
	case memory.Bytes(declared...) == int64(len(p.columns)):
		if in.shape = declared; len(declared) == 3 && declared[2] == 1 {
			in.shape = declared[:2]
		}
	case in.shape == nil || in.src.Shape != nil:
		return fmt.Errorf("it gives %s, but images of shape %s have %d values; mend shape, or choose the pixels with columns",
			count(len(p.columns), "column"), npy.FormatShape(declared), memory.Bytes(declared...))
	}
	return nil
}

// fill reads an input into a block of n rows. Those that it lacks are NaN.
func (l *loader) fill(in *input, n int) (block dataset.Block, err error) {
	if first := in.parts[0]; first.pictures != nil {
		block, err = l.fillPictures(in, n)
	} else {
		block = dataset.Block{Shape: in.shape, Columns: first.keptNames()}
		block.Matrix, err = l.fillMatrix(in, n)
	}
	if err != nil || block.Matrix == nil {
		return block, err
	}
	present := make([]bool, n)
	for _, row := range in.place {
		if row != sheet.Dropped {
			present[row] = true
		}
	}
	if slices.Contains(present, false) {
		absent := slices.Repeat([]float64{math.NaN()}, block.Matrix.Cols)
		for row := range n {
			if !present[row] {
				block.Matrix.SetRow(row, absent)
			}
		}
	}
	return block, nil
}

func (l *loader) fillMatrix(in *input, n int) (*dense.Matrix, error) {
	m, err := sheet.NewMatrix(l.env.Precision, n, len(in.parts[0].columns))
	if err != nil {
		return nil, fault.At(in.key, fmt.Errorf("%s: %w (limit and columns take less of it)", in.name(), err))
	}
	place := in.place
	for _, p := range in.parts {
		rows := place[:p.Rows]
		place = place[p.Rows:]
		sink := sheet.NewSink(m, rows, sheet.Places(p.columns, p.Cols))
		if kept(rows) > 0 {
			if err := p.Pour(sink); err != nil {
				return nil, in.blame(p, err)
			}
		}
		size := count(m.Cols, "column")
		if in.shape != nil {
			size += " (" + npy.FormatShape(in.shape) + ")"
		}
		l.report(p, rows, size+", "+count(sink.Missing, "missing cell"))
		if sink.Missing > 0 && len(in.parts) == 1 {
			l.warnOfEmptyColumn(p, m, rows)
		}
	}
	return m, nil
}

func (l *loader) warnOfEmptyColumn(p *part, m *dense.Matrix, rows []int) {
	for k, j := range p.columns {
		if !slices.ContainsFunc(rows, func(row int) bool { return row != sheet.Dropped && !math.IsNaN(m.At(row, k)) }) {
			l.env.warnf("%s: column %d has no values; leave it out with columns", p.name, j)
			return
		}
	}
}

func (l *loader) fillPictures(in *input, n int) (dataset.Block, error) {
	p, paths := in.parts[0], make([]string, n)
	for i, row := range in.place {
		if row != sheet.Dropped {
			paths[row] = p.pictures[i]
		}
	}
	block, err := pictures.Read(paths, l.env.Precision)
	if err != nil {
		return block, in.blame(p, err)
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
