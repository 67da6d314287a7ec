package store

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/npy"
)

// Write saves the whole archive as an .npz file, atomically. The same contents give the same bytes.
func (a *Archive) Write(path string) error {
	return WriteFile(path, func(w io.Writer) error {
		z := zip.NewWriter(w)
		for _, name := range a.names {
			// Floats hardly compress, so they are stored as they are. The date is 1 January 1980, the first that zip has.
			entry, err := z.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store, ModifiedDate: 1<<5 | 1}) //nolint:staticcheck // Modified would add a time zone's worth of bytes.
			if err != nil {
				return err
			}
			if err := npy.Write(entry, a.arrays[name].npy()); err != nil {
				return err
			}
		}
		return z.Close()
	})
}

// WriteMatrix saves one matrix as an .npy file, atomically. Any axes are those that each row is laid out along.
func WriteMatrix(path string, m *dense.Matrix, axes ...int) error {
	array := npy.FromMatrix(m)
	if axes != nil {
		array.Shape = append([]int{m.Rows}, axes...)
	}
	return WriteFile(path, func(w io.Writer) error { return npy.Write(w, array) })
}

// Read loads an .npz file, and verifies each array's checksum.
func Read(path string) (*Archive, error) {
	z, err := zip.OpenReader(path)
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return nil, fault.Inputf("cannot read %s: %w", path, pathErr.Err)
	} else if err != nil {
		return nil, fault.Inputf("%s is damaged, cut short or not an .npz file (%w); copy it again from where it was written", path, err)
	}
	defer z.Close()
	a := New()
	a.path = path
	for _, entry := range z.File {
		name := strings.TrimSuffix(entry.Name, ".npy")
		arr, err := readEntry(entry)
		if err != nil {
			return nil, fault.Inputf("%s is damaged at the array %q (%w); copy it again from where it was written", path, name, err)
		}
		a.put(name, valuesOf(arr), arr.Shape...)
	}
	return a, nil
}

func readEntry(entry *zip.File) (*npy.Array, error) {
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	arr, err := npy.Read(r)
	if err != nil {
		return nil, err
	}
	// The checksum is compared only on reaching the end.
	switch _, err := io.ReadFull(r, make([]byte, 1)); {
	case err == nil:
		return nil, errors.New("it holds more than its header says")
	case errors.Is(err, io.EOF):
		return arr, nil
	default:
		return nil, err
	}
}

func valuesOf(a *npy.Array) any {
	switch {
	case a.F32 != nil:
		return a.F32
	case a.F64 != nil:
		return a.F64
	case a.I64 != nil:
		return a.I64
	case a.U8 != nil:
		return a.U8
	}
	return a.Text
}

func (a array) npy() *npy.Array {
	var out *npy.Array
	switch v := a.values.(type) {
	case []float32:
		out = npy.Of(v)
	case []float64:
		out = npy.Of(v)
	case []int64:
		out = npy.Of(v)
	case []uint8:
		out = npy.Of(v)
	case []string:
		out = npy.Of(v)
	}
	out.Shape = a.shape
	return out
}
