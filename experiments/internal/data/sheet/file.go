package sheet

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/harmonium/harmonium/internal/memory"
)

// Compressed data may expand to freeExpansion bytes, or to maxRatio times its size if that is more.
// That is the most that deflate can reach, and one-hot matrices come near it.
const (
	freeExpansion = 256 << 20
	maxRatio      = 1032
)

// File is bytes that can be read many times. If they are gzipped, they are read unpacked.
type File struct {
	raw     *io.SectionReader
	gzipped bool
}

// NewFile returns the File of r's first size bytes.
func NewFile(r io.ReaderAt, size int64) *File {
	var magic [3]byte
	n, _ := r.ReadAt(magic[:], 0) // an error shows again at the first real read
	return &File{raw: io.NewSectionReader(r, 0, size), gzipped: string(magic[:n]) == "\x1f\x8b\x08"}
}

// InMemory returns the File that holds content.
func InMemory(content []byte) *File { return NewFile(bytes.NewReader(content), int64(len(content))) }

// Open starts reading from the first byte.
func (f *File) Open() (*bufio.Reader, error) {
	const buffer = 1 << 16
	var r io.Reader = io.NewSectionReader(f.raw, 0, f.raw.Size())
	if f.gzipped {
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return nil, Damaged(err)
		}
		r = Guard(unpacked, f.raw.Size())
	}
	return bufio.NewReaderSize(r, buffer), nil
}

// IsGzipped reports whether Open unpacks the bytes.
func (f *File) IsGzipped() bool { return f.gzipped }

// Bound returns the most bytes that Open can give.
func (f *File) Bound() int64 {
	if f.gzipped {
		return Expansion(f.raw.Size())
	}
	return f.raw.Size()
}

// Raw gives the bytes as they are stored, gzipped or not.
func (f *File) Raw() io.ReaderAt { return f.raw }

// Random gives random access, for which a gzipped file has to be unpacked in memory.
func (f *File) Random() (*io.SectionReader, error) {
	if !f.gzipped {
		return f.raw, nil
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(io.Discard, r)
	if err == nil {
		err = memory.Need(size, "unpacking it")
	}
	if err == nil {
		r, err = f.Open()
	}
	if err != nil {
		return nil, err
	}
	content := make([]byte, size)
	_, err = io.ReadFull(r, content)
	return io.NewSectionReader(bytes.NewReader(content), 0, size), err
}

// Expansion returns the most that so many compressed bytes may expand to.
func Expansion(compressed int64) int64 {
	return max(freeExpansion, memory.Bytes(maxRatio, int(compressed)))
}

// Guard wraps a decompressor whose input has the given size. It stops one that expands without
// bound, and puts its errors into plain words.
func Guard(unpacked io.Reader, compressed int64) io.Reader {
	return &guard{r: unpacked, compressed: compressed, left: Expansion(compressed)}
}

type guard struct {
	r                io.Reader
	compressed, left int64
}

func (g *guard) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	if g.left -= int64(n); g.left < 0 {
		return 0, fmt.Errorf("its %s expand to over %s, past the limit of %d times; if that is meant, store it uncompressed",
			memory.Format(g.compressed), memory.Format(Expansion(g.compressed)), maxRatio)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = Damaged(err)
	}
	return n, err
}

// Damaged explains a decompressor's error. It does not wrap it, lest it pass for a plain end of file.
func Damaged(err error) error {
	return fmt.Errorf("its compressed data are damaged or cut short (%s); copy or download it again", err.Error())
}

// ErrChanged is the error for a file whose second reading does not match its first.
var ErrChanged = errors.New("it changed while it was being read")
