package data

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// storage is where the numbers of a view are kept. All kinds give the same rows.
type storage struct {
	sink   func(rows, cols []int) *sheet.Sink
	matrix func() (*dense.Matrix, error) // once every part has been poured
}

const (
	// A sparse file stays sparse if it would take this many bytes in full. A smaller one is read faster when it is not.
	leastSparseBytes = 32 << 20
	// It must also have no more than one entry to so many cells.
	leastCellsPerEntry = 4
	// An array is left in its file if it would take more than this share of the memory that is free, since training needs some too.
	mostHeldShare = 0.5
)

// newStorage chooses how to keep n rows of an input.
func (in *input) newStorage(p dense.Precision, n int) (storage, error) {
	cols := len(in.parts[0].columns)
	bytes, every := memory.Bytes(p.Size(), n, cols), func(is func(*part) bool) bool {
		return !slices.ContainsFunc(in.parts, func(p *part) bool { return !is(p) })
	}
	switch {
	case bytes < leastSparseBytes:
	case every(func(p *part) bool { return p.Sparse }):
		return in.sparseStorage(p, n, cols), nil
	case every(func(p *part) bool { return p.Plain != nil }) && float64(bytes) > mostHeldShare*float64(memory.Available()):
		check := func(rows, cols []int) *sheet.Sink {
			return sheet.NewCollector(p, func(int, int, float64) {}, rows, cols)
		}
		return storage{check, func() (*dense.Matrix, error) { return in.mapped(p, n) }}, nil
	}
	m, err := sheet.NewMatrix(p, n, cols)
	return storage{func(rows, cols []int) *sheet.Sink { return sheet.NewSink(m, rows, cols) }, func() (*dense.Matrix, error) { return m, nil }}, err
}

func (in *input) sparseStorage(p dense.Precision, n, cols int) storage {
	entries := new(dense.Entries)
	return storage{
		sink: func(rows, cols []int) *sheet.Sink { return sheet.NewCollector(p, entries.Add, rows, cols) },
		matrix: func() (*dense.Matrix, error) {
			m, count := entries.Matrix(p, n, cols), entries.Len()
			if *entries = (dense.Entries{}); leastCellsPerEntry*count > n*cols {
				return m.Held(), nil
			}
			in.parts[0].Notes = append(in.parts[0].Notes, fmt.Sprintf("kept sparse, with %d entries", count))
			return m, nil
		},
	}
}

// mapped returns a lazy matrix over the files of an input.
func (in *input) mapped(p dense.Precision, n int) (*dense.Matrix, error) {
	type origin struct {
		*mapping
		row int
	}
	origins := memory.Make[origin](n)
	for k, part := range in.parts {
		file, err := newMapping(part)
		if err != nil {
			return nil, in.blame(part, err)
		}
		for row, place := range in.placesOf(k) {
			if place != sheet.Dropped {
				origins[place] = origin{file, row}
			}
		}
		part.Notes = append(part.Notes, "mapped, as it is too large for memory")
	}
	return dense.Lazy(p, n, len(in.parts[0].columns), func(dst *dense.Matrix, rows []int) {
		for i, row := range rows {
			if from := origins[row]; from.mapping != nil {
				from.read(dst.Slice(i, i+1), from.row)
			}
		}
	}), nil
}

// mapping is a part's file in the address space.
type mapping struct {
	name     string
	elements []byte
	dtype    npy.Dtype
	width    int
	columns  []int // nil for all
}

func newMapping(p *part) (*mapping, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("it is too large for memory, and cannot be mapped either (%w); limit and columns take less of it", err)
	}
	size := p.Rows * p.Cols * p.Plain.Size
	m := &mapping{name: p.name, elements: content[max(len(content)-size, 0):], dtype: *p.Plain, width: p.Cols}
	runtime.AddCleanup(m, func(content mmap.MMap) { _ = content.Unmap() }, content) // Nothing can read it by then.
	if !slices.Equal(p.columns, indices.UpTo(p.Cols)) {
		m.columns = p.columns
	}
	if len(content) < size {
		return nil, sheet.ErrChanged
	}
	return m, nil
}

// read overwrites dst with a row.
func (m *mapping) read(dst *dense.Matrix, row int) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch panicked := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			memory.Refuse(fault.Inputf("%s can no longer be read: it was cut short or lost during the run; leave it in place, and go on with -resume", m.name))
		default:
			panic(panicked)
		}
		runtime.KeepAlive(m)
	}()
	if cells := m.elements[row*m.width*m.dtype.Size:]; dst.F32 != nil {
		decodeColumns(dst.F32, cells, m)
	} else {
		decodeColumns(dst.F64, cells, m)
	}
}

func decodeColumns[T dense.Float](dst []T, cells []byte, m *mapping) {
	if m.columns == nil {
		npy.Convert(dst, cells, m.dtype)
	}
	for k, column := range m.columns {
		npy.Convert(dst[k:k+1], cells[column*m.dtype.Size:], m.dtype)
	}
}

// changeRows has change overwrite the listed rows of m: now, or whenever they are read if m is lazy. It returns the result.
func changeRows(m *dense.Matrix, rows []int, change func(row *dense.Matrix)) *dense.Matrix {
	isListed := make([]bool, m.Rows)
	for _, row := range rows {
		if row != sheet.Dropped {
			isListed[row] = true
		}
	}
	changeListed := func(dst, _ *dense.Matrix, rows []int) {
		for i, row := range rows {
			if isListed[row] {
				change(dst.Slice(i, i+1))
			}
		}
	}
	if m.IsLazy() {
		return m.Derive(m.Precision(), m.Cols, changeListed)
	}
	changeListed(m, m, indices.UpTo(m.Rows))
	return m
}

// markAbsent gives m NaN in the rows that an input lacks.
func (in *input) markAbsent(m *dense.Matrix) *dense.Matrix {
	absent := indices.UpTo(m.Rows)
	for _, row := range in.place {
		if row != sheet.Dropped {
			absent[row] = sheet.Dropped
		}
	}
	if kept(absent) == 0 {
		return m
	}
	missing := slices.Repeat([]float64{math.NaN()}, m.Cols)
	return changeRows(m, absent, func(row *dense.Matrix) { row.SetRow(0, missing) })
}
