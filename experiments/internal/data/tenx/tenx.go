// Package tenx reads the count matrices of 10x Genomics' Cell Ranger, from an HDF5 file or from a folder.
//
// Both store a column for each cell. Here a cell is a row, named by its barcode, and a column is named
// by its feature's symbol. Each type of feature, such as Gene Expression or Antibody Capture, is a view.
package tenx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
)

// Output is the matrices of one run of Cell Ranger.
type Output struct {
	views []view
	whole *sheet.Sheet // the features of every type; nil if the views come from several matrices
}

// A view is some columns of a matrix.
type view struct {
	key     string
	counts  *sheet.Sheet
	columns []int
}

const (
	wholeKey       = "matrix"
	geneExpression = "Gene Expression" // the only type before Cell Ranger 3
)

// add names the rows and columns of a matrix, and makes a view of each type of feature.
func (o *Output) add(counts *sheet.Sheet, barcodes, features, types []string) error {
	if len(barcodes) != counts.Rows || len(features) != counts.Cols || len(types) != counts.Cols {
		return fmt.Errorf("its matrix has %d cells and %d features, but it lists %d barcodes and %d features; take all from one run of Cell Ranger",
			counts.Rows, counts.Cols, len(barcodes), len(features))
	}
	counts.IDs, counts.Names = barcodes, features
	o.whole = nil
	if o.views == nil {
		o.whole = counts
	}
	places := map[string]int{}
	for j, key := range types {
		if _, known := places[key]; !known {
			places[key] = len(o.views)
			o.views = append(o.views, view{key: key, counts: counts})
		}
		v := &o.views[places[key]]
		v.columns = append(v.columns, j)
	}
	return nil
}

// Views returns the keys of the views, in the order in which their features first come.
func (o *Output) Views() (keys []string, err error) {
	for _, v := range o.views {
		keys = append(keys, v.key)
	}
	return keys, nil
}

// Sheet measures the view that a key names, or the only one. The key "matrix" gives the features of every type.
func (o *Output) Sheet(key string, wantList, transposed bool) (*sheet.Sheet, error) {
	keys, _ := o.Views()
	i := slices.IndexFunc(keys, func(other string) bool { return strings.EqualFold(other, key) })
	switch {
	case wantList:
		return nil, errors.New("10x Genomics output holds only counts, and its rows are named by their barcodes; take labels and ids from another file")
	case transposed:
		return nil, errors.New("10x Genomics output is read with a row for each cell; remove transpose")
	case i >= 0:
		return o.views[i].sheet(), nil
	case key == "" && len(keys) == 1:
		return o.views[0].sheet(), nil
	case key == wholeKey && o.whole != nil:
		return o.whole, nil
	case key == "":
		return nil, fmt.Errorf("it holds %s; choose one with key, or name it as data.bundle", sheet.List(keys))
	}
	return nil, fmt.Errorf("it has no features of the type %q; it holds %s", key, sheet.List(keys))
}

func (v view) sheet() *sheet.Sheet {
	s := &sheet.Sheet{Rows: v.counts.Rows, Cols: len(v.columns), Sparse: v.counts.Sparse, IDs: v.counts.IDs, Notes: []string{v.key}}
	for _, j := range v.columns {
		s.Names = append(s.Names, v.counts.Names[j])
	}
	s.Scan = func(sink *sheet.Sink) error {
		places := sheet.Places(nil, v.counts.Cols)
		for k, j := range v.columns {
			places[j] = sink.Cols[k]
		}
		sink.Cols = places
		return v.counts.Scan(sink)
	}
	return s
}
