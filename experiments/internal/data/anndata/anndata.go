// Package anndata reads AnnData (.h5ad) and MuData (.h5mu) files, and the data sets of any other HDF5 file.
//
// An AnnData object is a group with a matrix X, a data frame obs that describes its rows (the cells), and
// one, var, that describes its columns (the genes). Further matrices, such as layers/counts and obsm/X_pca,
// share those axes. A MuData object holds an AnnData object for each modality, under mod. A plain HDF5
// file is read in the same way, and just has no frames to take names from.
package anndata

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/hdf5"
)

// File is an HDF5 file whose arrays are reached by key.
type File struct{ root *node }

// New returns the File that has this root group.
func New(root *hdf5.Object) File { return File{&node{object: root}} }

// Views returns the keys of a MuData file's modalities, in their order.
func (f File) Views() (keys []string, err error) {
	if !f.root.isMuData() {
		return nil, errors.New("it is neither MuData nor 10x Genomics output; list its arrays under data.views, each with a key")
	}
	modalities, err := f.root.member("mod")
	if err != nil {
		return nil, err
	}
	order, err := modalities.object.Attributes["mod-order"].Strings()
	for _, name := range slices.Concat(order, modalities.names()) {
		if key := "mod/" + name; modalities.has(name) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// Sheet measures what a key names. An AnnData object stands for its X. Without a key, a plain file
// gives its only array or else its only vector, if one is wanted, or its only matrix.
func (f File) Sheet(key string, wantList, transposed bool) (*sheet.Sheet, error) {
	n, err := f.find(key, wantList)
	if err != nil {
		return nil, err
	}
	rows, columns, err := n.axisNames()
	if err != nil {
		return nil, err
	}
	s, err := n.sheet(transposed)
	if err != nil {
		return nil, err
	}
	if transposed && !n.isVector() {
		rows, columns = columns, rows
	}
	if rows != nil && len(rows) != s.Rows || columns != nil && len(columns) != s.Cols {
		return nil, fmt.Errorf("%s is %d×%d, which does not fit the names in obs and var; save the file again", n.path, s.Rows, s.Cols)
	}
	if rows != nil {
		s.IDs = rows
	}
	if columns != nil {
		s.Names = columns
	}
	s.Notes = append(s.Notes, "key "+n.path)
	return s, nil
}

func (f File) find(key string, wantList bool) (n *node, err error) {
	n = f.root
	for step := range strings.SplitSeq(strings.Trim(key, "/"), "/") {
		if step == "" {
			continue
		}
		if n, err = n.member(step); err != nil {
			return nil, err
		}
	}
	switch {
	case n.isAnnotated() && wantList:
		return n.member("obs")
	case n.isMuData():
		keys, err := f.Views()
		return nil, cmp.Or(err, fmt.Errorf("it holds the modalities %s; choose one with key, or name the file as data.bundle", sheet.List(keys)))
	case n.has("X") && n.has("var"):
		return n.member("X")
	case key == "" && !n.isSparse():
		return n.choose(wantList)
	}
	return n, nil
}

func (n *node) isAnnotated() bool { return n.has("obs") && n.has("var") }
func (n *node) isMuData() bool    { return n.isAnnotated() && n.has("mod") }

// owner returns the nearest AnnData or MuData object above n, or nil, and n's path within it.
func (n *node) owner() (owner *node, within string) {
	for owner = n.parent; owner != nil; owner = owner.parent {
		if owner.isAnnotated() {
			return owner, strings.TrimPrefix(strings.TrimPrefix(n.path, owner.path), "/")
		}
	}
	return nil, ""
}

// axes tells, by an element's place in its object, which frames name its rows and its columns.
// Before anndata 0.7, the parts of raw had a point in their names.
var axes = []struct{ pattern, rows, columns string }{
	{"X", "obs", "var"},
	{"layers/*", "obs", "var"},
	{"raw/X", "obs", "raw/var"},
	{"raw.X", "obs", "raw.var"},
	{"obs/*", "obs", ""},
	{"obsm/*", "obs", ""},
	{"obsm/*/*", "obs", ""},
	{"obsp/*", "obs", "obs"},
	{"var/*", "var", ""},
	{"varm/*", "var", ""},
	{"varp/*", "var", "var"},
}

// axisNames returns the names that n's object gives its rows and its columns. Either may be nil.
func (n *node) axisNames() (rows, columns []string, err error) {
	owner, within := n.owner()
	for _, axis := range axes {
		if matches, _ := path.Match(axis.pattern, within); !matches {
			continue
		}
		if rows, err = owner.indexOf(axis.rows); err == nil && axis.columns != "" {
			columns, err = owner.indexOf(axis.columns)
		}
		break
	}
	return rows, columns, err
}

// indexOf returns the row names of the frame at a path under n.
func (n *node) indexOf(frame string) (names []string, err error) {
	for step := range strings.SplitSeq(frame, "/") {
		if n, err = n.member(step); err != nil {
			return nil, err
		}
	}
	return n.index()
}
