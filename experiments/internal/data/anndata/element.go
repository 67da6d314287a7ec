package anndata

import (
	"cmp"
	"fmt"
	"math"
	"path"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/hdf5"
)

// The encodings of an element are told by their members, which have not changed between versions as their names have.
func (n *node) isSparse() bool { return n.has("data") && n.has("indices") && n.has("indptr") }
func (n *node) isCategorical() bool {
	return n.array == nil && !n.isFrame() && n.has("codes") && n.has("categories")
}
func (n *node) isMasked() bool {
	return n.array == nil && !n.isFrame() && n.has("values") && n.has("mask")
}

// sheet measures an element of any encoding. A vector is a column, even if transposed is set.
func (n *node) sheet(transposed bool) (*sheet.Sheet, error) {
	switch {
	case n.isFrame() && transposed:
		return nil, fmt.Errorf("%s is a data frame, whose rows are its samples; remove transpose", n.path)
	case n.isFrame():
		return n.frame()
	case n.isSparse():
		return n.sparse(transposed)
	case n.isCategorical():
		return n.categorical()
	case n.isMasked():
		return n.masked()
	case n.array == nil:
		return nil, fmt.Errorf("%s is a group that holds %s; choose an array with key", n.path, cmp.Or(sheet.List(n.names()), "nothing"))
	}
	categories, err := n.oldCategories()
	if err != nil {
		return nil, err
	}
	if categories != nil {
		return decodeCategories(n, categories)
	}
	return n.plain(transposed)
}

// plain measures a data set of numbers, strings or an enumeration.
func (n *node) plain(transposed bool) (*sheet.Sheet, error) {
	a := n.array
	switch {
	case a == nil || a.Len() == 0:
		return nil, fmt.Errorf("%s has no elements; choose another key", n.path)
	case a.Type.Kind == hdf5.Text && packed.IsVector(a.Shape):
		cells, err := a.Strings()
		return sheet.OfText(cells), err
	case a.Type.Kind == hdf5.Unreadable:
		_, err := a.Open() // says why
		return nil, err
	case a.Type.Kind != hdf5.Numbers:
		return nil, fmt.Errorf("%s holds %s; choose numbers, or one vector of labels", n.path, a)
	}
	s, err := packed.HDF5(a).Sheet(transposed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.path, err)
	}
	if a.Type.Labels != nil && s.Cols == 1 {
		s.Text = func(int) ([]string, error) {
			codes, err := a.Ints()
			cells := make([]string, len(codes))
			for i, code := range codes {
				cells[i] = a.Type.Labels[code]
			}
			return cells, err
		}
	}
	return s, nil
}

// sparse measures SciPy's compressed rows or columns.
func (n *node) sparse(transposed bool) (*sheet.Sheet, error) {
	formatName, shapeName := "encoding-type", "shape"
	if n.object.Attributes[formatName] == nil {
		formatName, shapeName = "h5sparse_format", "h5sparse_shape" // before anndata 0.7
	}
	format, err := n.object.Text(formatName)
	if err != nil {
		return nil, err
	}
	shape, err := n.object.Attributes[shapeName].Ints()
	if err != nil {
		return nil, err
	}
	byColumn, known := map[string]bool{"csr": false, "csr_matrix": false, "csc": true, "csc_matrix": true}[format]
	if !known || len(shape) != 2 {
		return nil, fmt.Errorf("%s is a sparse matrix without AnnData's attributes encoding-type and shape; save it with anndata", cmp.Or(n.path, "it"))
	}
	rows, cols := int(shape[0]), int(shape[1])
	if byColumn {
		rows, cols = cols, rows
	}
	compressed, err := packed.CompressedHDF5(n.object, rows, cols, "indptr", "indices", "data")
	if err != nil {
		return nil, err
	}
	return compressed.Sheet(transposed != byColumn)
}

func (n *node) pair(first, second string) (a, b *node, err error) {
	if a, err = n.member(first); err == nil {
		b, err = n.member(second)
	}
	return a, b, err
}

func (n *node) categorical() (*sheet.Sheet, error) {
	codes, categories, err := n.pair("codes", "categories")
	if err != nil {
		return nil, err
	}
	return decodeCategories(codes, categories)
}

// oldCategories returns the categories whose codes are in the data set n, or nil. In anndata 0.7, an
// attribute refers to them. Before that, a column NAME had them in uns/NAME_categories.
func (n *node) oldCategories() (*node, error) {
	if pointer := n.object.Attributes["categories"]; pointer != nil && pointer.Type.Kind == hdf5.References && pointer.Len() == 1 {
		references, err := pointer.References()
		if err != nil {
			return nil, err
		}
		o, err := n.object.Follow(references[0], "the categories of "+n.path)
		if err != nil {
			return nil, err
		}
		return &node{path: o.Path, object: o, array: o.Array}, nil
	}
	owner, _ := n.owner()
	if owner == nil || n.parent.array == nil || !owner.has("uns") {
		return nil, nil
	}
	name := path.Base(n.path) + "_categories"
	unstructured, err := owner.member("uns")
	if err != nil || !unstructured.has(name) {
		return nil, err
	}
	return unstructured.member(name)
}

// decodeCategories returns the column whose cells are the categories that codes count from 0. The code -1 marks a missing cell.
func decodeCategories(codes, categories *node) (*sheet.Sheet, error) {
	values := sheet.OfText(nil) // A column with no cell filled has no categories.
	var err error
	switch {
	case categories.isMasked():
		values, err = categories.masked()
	case categories.array == nil || categories.array.Len() > 0:
		values, err = categories.plain(false)
	}
	if err != nil {
		return nil, err
	}
	picks, err := codes.array.Ints()
	if err != nil {
		return nil, err
	}
	for _, pick := range picks {
		if pick < -1 || pick >= int64(values.Rows) {
			return nil, fmt.Errorf("%s has the code %d, but only %d categories; save the file again", codes.path, pick, values.Rows)
		}
	}
	s := gather(values, picks)
	if s.Classes, err = values.Column(0); err != nil {
		return nil, err
	}
	return s, sheet.CheckSize(s.Rows, s.Cols)
}

// masked reads one of pandas' nullable columns, whose mask is true where a value is missing.
func (n *node) masked() (*sheet.Sheet, error) {
	stored, mask, err := n.pair("values", "mask")
	if err != nil {
		return nil, err
	}
	values, err := stored.plain(false)
	if err != nil {
		return nil, err
	}
	picks, err := mask.array.Ints()
	if err != nil {
		return nil, err
	}
	if len(picks) != values.Rows || values.Cols != 1 {
		return nil, fmt.Errorf("%s is not a vector with a mask of its length; choose %s with key", n.path, stored.path)
	}
	for i, missing := range picks {
		picks[i] = int64(i)
		if missing != 0 {
			picks[i] = -1
		}
	}
	return gather(values, picks), nil
}

// gather returns the column whose cell i is cell picks[i] of values, or is missing if that is -1.
func gather(values *sheet.Sheet, picks []int64) *sheet.Sheet {
	s := &sheet.Sheet{Rows: len(picks), Cols: 1}
	s.Text = func(int) ([]string, error) {
		text, err := values.Column(0)
		if err != nil {
			return nil, err
		}
		return pickOr("", text, picks), nil
	}
	s.Scan = func(sink *sheet.Sink) error {
		var numbers []float64
		if values.Rows > 0 {
			m, err := values.Matrix([]int{0})
			if err != nil {
				return err
			}
			numbers = m.F64
		}
		for i, x := range pickOr(math.NaN(), numbers, picks) {
			sink.Set(i, 0, x)
		}
		return nil
	}
	return s
}

func pickOr[T any](missing T, values []T, picks []int64) []T {
	picked := make([]T, len(picks))
	for i, pick := range picks {
		picked[i] = missing
		if pick >= 0 {
			picked[i] = values[pick]
		}
	}
	return picked
}
