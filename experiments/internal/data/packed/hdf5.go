package packed

import (
	"fmt"

	"github.com/harmonium/harmonium/internal/hdf5"
	"github.com/harmonium/harmonium/internal/npy"
)

// HDF5 returns the numbers of an HDF5 array. If it holds anything else, reading it fails and says so.
func HDF5(a *hdf5.Array) Array {
	return Array{Header: npy.Header{Dtype: a.Type.Number, Shape: a.Shape}, Open: a.Open}
}

// CompressedHDF5 returns the sparse matrix whose three arrays are the members of a group with these names.
func CompressedHDF5(group *hdf5.Object, rows, cols int, starts, indices, values string) (CompressedRows, error) {
	var arrays []Array
	for _, name := range []string{starts, indices, values} {
		a, err := group.DataSet(name)
		if err != nil {
			return CompressedRows{}, err
		}
		arrays = append(arrays, HDF5(a))
	}
	if arrays[0].Len() != rows+1 {
		return CompressedRows{}, fmt.Errorf("%s: %w", group.Path, errBadSparse)
	}
	return CompressedRows{Rows: rows, Cols: cols, Starts: arrays[0], Indices: arrays[1], Values: arrays[2]}, nil
}
