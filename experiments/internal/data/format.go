package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/matfile"
	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/sparse"
	"github.com/harmonium/harmonium/experiments/internal/data/workbook"
	"github.com/harmonium/harmonium/internal/npy"
	"github.com/harmonium/harmonium/internal/text"
)

type format string

const (
	formatTable        format = "table"
	formatNPY          format = "npy"
	formatNPZ          format = "npz"
	formatMAT          format = "mat"
	formatHDF5         format = "hdf5"
	formatExcel        format = "excel"
	formatSVMlight     format = "svmlight"
	formatMatrixMarket format = "matrix-market"
	formatIDX          format = "idx"
	formatCIFAR        format = "cifar"
	formatPictures     format = "pictures"
)

// foreign lists, by how they start, files that people bring and that cannot be read.
var foreign = []struct{ magic, what, remedy string }{
	{"PAR1", "a Parquet file", "save it as CSV or .npy"},
	{"ARROW1", "an Arrow or Feather file", "save it as CSV or .npy"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook in the old format (.xls), or one with a password", "save it as .xlsx, with no password"},
	{"\x80\x02", "a Python pickle", "save its arrays with numpy.savez"},
	{"\x80\x03", "a Python pickle", "save its arrays with numpy.savez"},
	{"\x80\x04", "a Python pickle", "save its arrays with numpy.savez"},
	{"\x80\x05", "a Python pickle", "save its arrays with numpy.savez"},
	{"RDX", "an R data file", "save it with write.csv"},
	{"X\n\x00\x00", "an R data file", "save it with write.csv"},
	{"BZh91", "compressed with bzip2", "unpack it with bunzip2"},
	{"\xfd7zXZ", "compressed with xz", "unpack it with unxz"},
	{"\x28\xb5\x2f\xfd", "compressed with Zstandard", "unpack it with unzstd"},
	{"\x1f\x8b", "gzipped twice", "unpack it once with gunzip"},
	{"version https://git-lfs", "a Git LFS pointer, not the data", "run git lfs pull"},
	{"<!DOCTYPE", "a web page, not data", "download the raw file"},
	{"<html", "a web page, not data", "download the raw file"},
	{"# Created by Octave", "in Octave's text format", "save it again with save -v7"},
}

// detect tells a file's format from its first bytes. Only CIFAR-10, which has no signature, goes by the name.
func detect(f *sheet.File, path string) (format, error) {
	r, err := f.Open()
	if err != nil {
		return "", err
	}
	head, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	binary := bytes.Count(head[:min(len(head), 512)], []byte{0}) > 2 && !text.IsWide(head)
	switch {
	case len(head) == 0:
		return "", errors.New("the file is empty; save it again")
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return formatNPY, nil
	case isHDF5(f, head):
		return formatHDF5, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) && workbook.Is(f):
		return formatExcel, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return formatNPZ, nil
	case pictures.IsPicture(head):
		return formatPictures, nil
	case matfile.HasHeader(head):
		return formatMAT, nil
	case extension(path) == ".bin":
		return formatCIFAR, nil
	case matfile.IsV4(head):
		return formatMAT, nil
	case packed.IsIDX(head):
		return formatIDX, nil
	case sparse.IsMatrixMarket(head):
		return formatMatrixMarket, nil
	case sparse.IsSVMlight(head) && sparse.MayBeTimes(head) && !slices.Contains([]string{".svm", ".svmlight", ".libsvm"}, extension(path)):
		return "", errors.New("its cells with a colon may be times, or SVMlight's index:value; set format: table or format: svmlight")
	case sparse.IsSVMlight(head):
		return formatSVMlight, nil
	}
	for _, other := range foreign {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return "", fmt.Errorf("it is %s; %s", other.what, other.remedy)
		}
	}
	if binary {
		return "", errors.New("it is not text, nor .npy, .npz, .mat, IDX or a picture; unpack or convert it, or set format")
	}
	return formatTable, nil
}
