package tenx

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/internal/hdf5"
)

// FromHDF5 reads a file's lists of cells and features. It returns nil if the file is not Cell Ranger's.
//
// From version 3 on there is one group, named matrix. Before that there was one for each genome, and
// if there are several, each is a view.
func FromHDF5(root *hdf5.Object) (*Output, error) {
	var groups []*hdf5.Object
	for _, name := range root.Names() {
		// A member that cannot be opened may be no part of what is asked for, so it is left to the other reader.
		group, err := root.Get(name)
		if err == nil && group.Has("barcodes") && group.Has("indptr") {
			groups = append(groups, group)
		}
	}
	if groups == nil {
		return nil, nil
	}
	o := new(Output)
	for _, group := range groups {
		kind := geneExpression
		if len(groups) > 1 {
			kind = group.Path
		}
		if err := o.addGroup(group, kind); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// addGroup adds the matrix in a group. Its features are of that kind unless it lists their types.
func (o *Output) addGroup(group *hdf5.Object, kind string) error {
	var err error
	dataSet := func(name string) (a *hdf5.Array) {
		if err == nil {
			a, err = group.DataSet(name)
		}
		return a
	}
	list := func(name string) (text []string) {
		if a := dataSet(name); err == nil {
			text, err = a.Strings()
		}
		return text
	}
	var features, types []string
	if group.Has("features") {
		features, types = list("features/name"), list("features/feature_type")
	} else {
		features = list("gene_names")
		types = slices.Repeat([]string{kind}, len(features))
	}
	barcodes, size := list("barcodes"), dataSet("shape")
	if err != nil {
		return err
	}
	shape, err := size.Ints()
	if err != nil {
		return err
	}
	if len(shape) != 2 {
		return fmt.Errorf("%s/shape is not that of a matrix; copy or download the file again", group.Path)
	}
	cells, err := packed.CompressedHDF5(group, int(shape[1]), int(shape[0]), "indptr", "indices", "data")
	if err != nil {
		return err
	}
	counts, err := cells.Sheet(false)
	if err != nil {
		return err
	}
	return o.add(counts, barcodes, features, types)
}
