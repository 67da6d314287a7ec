package packed

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/npy"
)

// NPY measures a .npy file.
func NPY(f *sheet.File, transposed bool) (*sheet.Sheet, error) {
	a, err := headed(npy.ReadHeader, func() (io.Reader, error) { return f.Open() }, f.Bound())
	if err != nil {
		return nil, err
	}
	s, err := a.Sheet(transposed)
	isPlanar := len(a.Shape) == 4 && s != nil && len(s.Shape) == 3 && !slices.Equal(s.Shape, a.Shape[1:])
	if err == nil && !f.IsGzipped() && !transposed && !isPlanar && !a.Fortran && !a.Dtype.BigEndian && !a.Dtype.IsText() {
		s.Plain = &a.Dtype
	}
	return s, err
}

// Archive is an .npz file.
type Archive struct {
	keys    []string
	entries map[string]*zip.File
	size    int64
}

// OpenArchive reads the list of an .npz file's arrays.
func OpenArchive(f *sheet.File) (*Archive, error) {
	r, err := f.Random()
	if err != nil {
		return nil, err
	}
	z, err := zip.NewReader(r, r.Size())
	if err != nil {
		return nil, sheet.Damaged(err)
	}
	a := &Archive{entries: map[string]*zip.File{}, size: r.Size()}
	for _, entry := range z.File {
		if key, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			a.keys, a.entries[key] = append(a.keys, key), entry
		} else if entry.Name == "content.xml" {
			return nil, errors.New("it is an OpenDocument spreadsheet; save it as .xlsx or CSV")
		}
	}
	if len(a.keys) == 0 {
		return nil, errors.New("it is a zip archive with no .npy arrays in it; unpack it, and name the files")
	}
	return a, nil
}

// columnsKey is the array of text that names the columns of an archive's matrix.
const columnsKey = "columns"

// Sheet measures the array of a key. Without a key, it takes the only array or else the only vector,
// if one is wanted, or the only matrix.
func (z *Archive) Sheet(key string, wantVector, transposed bool) (*sheet.Sheet, error) {
	s, err := z.unnamedSheet(key, wantVector, transposed)
	if err != nil || wantVector || transposed {
		return s, err
	}
	if a, err := z.array(columnsKey); err == nil && a.Dtype.IsText() && a.Len() == s.Cols {
		names, err := a.Read()
		if err != nil {
			return nil, fmt.Errorf("array %s: %w", columnsKey, err)
		}
		s.Names = names.Text
	}
	return s, nil
}

func (z *Archive) unnamedSheet(key string, wantVector, transposed bool) (*sheet.Sheet, error) {
	var err error
	if key == "" && z.isSparse() {
		return z.sparseSheet(transposed)
	}
	if key == "" {
		if key, err = z.choose(wantVector); err != nil {
			return nil, err
		}
	}
	if z.entries[key] == nil {
		if near := fault.Nearest(key, z.keys); near != "" {
			return nil, fmt.Errorf("it has no array %q; did you mean %q?", key, near)
		}
		return nil, fmt.Errorf("it has no array %q; it holds %s", key, z.contents())
	}
	a, err := z.array(key)
	var s *sheet.Sheet
	if err == nil {
		s, err = a.Sheet(transposed)
	}
	if err != nil {
		return nil, fmt.Errorf("array %s: %w", key, err)
	}
	s.Notes = append(s.Notes, "array "+key)
	return s, nil
}

// TextKeys lists the arrays of text that may name the rows.
func (z *Archive) TextKeys() []string {
	return slices.DeleteFunc(slices.Clone(z.keys), func(key string) bool {
		a, err := z.array(key)
		return err != nil || !a.Dtype.IsText() || key == columnsKey
	})
}

func (z *Archive) choose(wantVector bool) (string, error) {
	fitting := z.keys
	if len(fitting) > 1 {
		fitting = slices.DeleteFunc(slices.Clone(z.keys), func(key string) bool {
			a, err := z.array(key)
			return err == nil && (a.Len() <= 1 || IsVector(a.Shape) != wantVector)
		})
	}
	if len(fitting) != 1 {
		return "", fmt.Errorf("it holds %s; choose one with key", z.contents())
	}
	return fitting[0], nil
}

func (z *Archive) contents() string {
	var items []string
	for _, key := range z.keys[:min(len(z.keys), 20)] {
		if a, err := z.array(key); err == nil {
			key += " (" + a.String() + ")"
		}
		items = append(items, key)
	}
	return sheet.List(items)
}

func (z *Archive) array(key string) (Array, error) {
	entry := z.entries[key]
	if entry == nil {
		return Array{}, fmt.Errorf("it has no array %q", key)
	}
	stored := int64(min(entry.CompressedSize64, uint64(z.size)))
	return headed(npy.ReadHeader, func() (io.Reader, error) {
		r, err := entry.Open() // holds no resource, so it need not be closed
		if err != nil {
			return nil, sheet.Damaged(err)
		}
		return sheet.Guard(r, stored), nil
	}, int64(min(entry.UncompressedSize64, uint64(sheet.Expansion(stored)))))
}
