package matfile

import (
	"io"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/hdf5"
	"github.com/harmonium/harmonium/internal/npy"
)

// readV73 reads a file of version 7.3, which is HDF5 behind MATLAB's header. Each variable is a member
// of the root, and attributes tell its class. A data set has MATLAB's dimensions in reverse, so that its
// elements lie in MATLAB's own order. The elements of cells and of struct arrays are references.
func readV73(file *io.SectionReader) ([]*Value, error) {
	root, err := hdf5.Open(file)
	if err != nil {
		return nil, err
	}
	var variables []*Value
	tree := new(hdf5Tree)
	for _, name := range root.Names() {
		if strings.HasPrefix(name, "#") { // #refs# and #subsystem# hold the insides of cells and objects.
			continue
		}
		o, err := root.Get(name)
		if err != nil {
			return nil, err
		}
		v, err := tree.value(o, name, 0)
		if err != nil {
			return nil, err
		}
		variables = append(variables, v)
	}
	return variables, nil
}

// An hdf5Tree turns objects into values, and counts them.
type hdf5Tree struct{ values int }

func (t *hdf5Tree) value(o *hdf5.Object, name string, depth int) (*Value, error) {
	t.values++
	if err := checkLimits(t.values, depth, name); err != nil {
		return nil, err
	}
	class, err := o.Text("MATLAB_class")
	if err != nil {
		return nil, err
	}
	v := &Value{Name: name, Class: classNamed(class), Dims: []int{1, 1}}
	switch {
	case o.Attributes["MATLAB_object_decode"] != nil, class == "function_handle":
		v.Class = Object
	case o.Attributes["MATLAB_sparse"] != nil:
		err = v.setSparse(o)
	case o.Array == nil:
		err = t.structure(v, o, depth)
	case o.Attributes["MATLAB_empty"] != nil:
		err = v.setEmpty(o.Array)
	default:
		err = t.array(v, o, depth)
	}
	return v, err
}

func classNamed(class string) Class {
	switch class {
	case "char":
		return Char
	case "cell":
		return Cell
	case "struct":
		return Struct
	}
	return Numeric
}

// dimsOf returns the dimensions that MATLAB gives an array, of which there are always two or more.
func dimsOf(a *hdf5.Array) []int {
	dims := slices.Clone(a.Shape)
	slices.Reverse(dims)
	for len(dims) < 2 {
		dims = append(dims, 1)
	}
	return dims
}

func (t *hdf5Tree) array(v *Value, o *hdf5.Object, depth int) error {
	v.Dims = dimsOf(o.Array)
	switch {
	case o.Array.Type.Kind == hdf5.Records: // of a real and an imaginary part
		v.Class = Complex
	case v.Class == Cell:
		references, err := o.Array.References()
		if err != nil {
			return err
		}
		return t.follow(v, o, references, depth)
	case v.Class == Char:
		r, err := o.Array.Open()
		if err != nil {
			return err
		}
		return v.readText(r, o.Array.Type.Number, v.Len())
	default:
		a := packed.HDF5(o.Array)
		a.Shape, a.Fortran = v.Dims, true
		v.open = a.Sheet
	}
	return nil
}

// follow gives v the items that some references point to.
func (t *hdf5Tree) follow(v *Value, from *hdf5.Object, references []hdf5.Reference, depth int) error {
	for i, r := range references {
		o, err := from.Follow(r, v.itemName(i))
		if err == nil {
			err = t.addItem(v, o, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *hdf5Tree) addItem(v *Value, o *hdf5.Object, depth int) error {
	item, err := t.value(o, v.itemName(len(v.Items)), depth+1)
	v.Items = append(v.Items, item)
	return err
}

// structure reads a struct, which is a group of its fields. In an array of structs, each field is
// an array of references that has no class of its own.
func (t *hdf5Tree) structure(v *Value, group *hdf5.Object, depth int) (err error) {
	v.Class, v.Fields = Struct, group.Names()
	if order := group.Attributes["MATLAB_fields"]; order != nil && order.Type.Kind == hdf5.Text {
		if v.Fields, err = order.Strings(); err != nil {
			return err
		}
	}
	var columns [][]hdf5.Reference
	for _, name := range v.Fields {
		field, err := group.Get(name)
		if err != nil {
			return err
		}
		if field.Array == nil || field.Array.Type.Kind != hdf5.References || field.Attributes["MATLAB_class"] != nil {
			if err := t.addItem(v, field, depth); err != nil {
				return err
			}
			continue
		}
		column, err := field.Array.References()
		if err != nil {
			return err
		}
		v.Dims, columns = dimsOf(field.Array), append(columns, column)
	}
	if columns == nil {
		return nil
	}
	var references []hdf5.Reference
	for i := range v.Len() {
		for _, column := range columns {
			if len(column) != v.Len() || len(columns) != len(v.Fields) {
				return errDamaged
			}
			references = append(references, column[i])
		}
	}
	return t.follow(v, group, references, depth)
}

// setEmpty reads an empty array, which stores its dimensions in place of its elements.
func (v *Value) setEmpty(a *hdf5.Array) error {
	dims, err := a.Ints()
	if err != nil {
		return err
	}
	v.Dims = nil
	for _, n := range dims {
		v.Dims = append(v.Dims, int(n))
	}
	if len(dims) < 2 || len(dims) > maxDimensions || v.Len() > 0 && v.Class != Struct { // A struct with no fields counts as empty.
		return errDamaged
	}
	return nil
}

// setSparse reads a group of compressed columns. One that is all zeros has only their starts.
func (v *Value) setSparse(group *hdf5.Object) error {
	rows, err := group.Attributes["MATLAB_sparse"].Ints()
	if err != nil {
		return err
	}
	starts, err := group.DataSet("jc")
	if err != nil {
		return err
	}
	if len(rows) != 1 || starts.Len() == 0 {
		return errDamaged
	}
	v.Class, v.Dims = Sparse, []int{int(rows[0]), starts.Len() - 1}
	nothing := packed.Array{Header: npy.Header{Shape: []int{0}}, Open: starts.Open}
	columns := packed.CompressedRows{Rows: v.Dims[1], Cols: v.Dims[0], Starts: packed.HDF5(starts), Indices: nothing, Values: nothing}
	if group.Has("data") {
		values, err := group.DataSet("data")
		if err != nil {
			return err
		}
		if values.Type.Kind == hdf5.Records {
			v.Class = Complex
			return nil
		}
		if columns, err = packed.CompressedHDF5(group, columns.Rows, columns.Cols, "jc", "ir", "data"); err != nil {
			return err
		}
	}
	v.open = func(transposed bool) (*sheet.Sheet, error) { return columns.Sheet(!transposed) }
	return nil
}
