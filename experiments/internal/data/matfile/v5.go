package matfile

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// Types of data element, other than numbers.
const (
	typeMatrix     = 14
	typeCompressed = 15
	typeUTF8       = 16
)

var numberTypes = map[uint32]npy.Dtype{
	1: {Kind: npy.Int, Size: 1}, 2: {Kind: npy.Uint, Size: 1},
	3: {Kind: npy.Int, Size: 2}, 4: {Kind: npy.Uint, Size: 2},
	5: {Kind: npy.Int, Size: 4}, 6: {Kind: npy.Uint, Size: 4},
	7: {Kind: npy.Float, Size: 4}, 9: {Kind: npy.Float, Size: 8},
	12: {Kind: npy.Int, Size: 8}, 13: {Kind: npy.Uint, Size: 8},
	17: {Kind: npy.Uint, Size: 2}, 18: {Kind: npy.Uint, Size: 4}, // UTF-16 and UTF-32
}

// Classes of array, and the flags beside them.
const (
	classCell, classStruct, classChar, classSparse = 1, 2, 4, 5
	classDouble, classUint64, classOpaque          = 6, 15, 17
	flagLogical, flagComplex                       = 1 << 9, 1 << 11
)

const (
	maxDepth      = 32
	maxDimensions = 32
	maxName       = 1 << 10
	maxValues     = 1 << 22 // in one file
	perValue      = 512     // bytes of memory
)

// checkLimits is called for each value, with the count of those so far.
func checkLimits(values, depth int, name string) error {
	if values > maxValues || depth > maxDepth {
		return fmt.Errorf("it is past the limits of %d arrays, nested %d deep", maxValues, maxDepth)
	}
	return memory.Need(int64(perValue+len(name)), "its list of arrays")
}

func readV5(file *io.SectionReader, order binary.ByteOrder) ([]*Value, error) {
	var variables []*Value
	p := &parser{order: order}
	for at := int64(headerSize); at < file.Size(); {
		var tag [8]byte
		if _, err := file.ReadAt(tag[:], at); err != nil {
			return nil, npy.ErrShort
		}
		start, size := at, int64(order.Uint32(tag[4:]))
		if at += 8 + size; at > file.Size() {
			return nil, npy.ErrShort
		}
		stream := plainStream(file, start, 8+size)
		if order.Uint32(tag[:]) == typeCompressed {
			stream = compressedStream(file, start+8, size)
		}
		v, err := p.variable(stream)
		if err != nil {
			return nil, err
		}
		if v.Name != "" { // objects keep their insides in a variable with no name
			variables = append(variables, v)
		}
	}
	return variables, nil
}

// A stream opens one variable's bytes at an offset.
type stream func(offset int64) (io.Reader, error)

func plainStream(file io.ReaderAt, start, size int64) stream {
	return func(offset int64) (io.Reader, error) {
		return io.NewSectionReader(file, start+offset, size-offset), nil
	}
}

func compressedStream(file io.ReaderAt, start, size int64) stream {
	return func(offset int64) (io.Reader, error) {
		unpacked, err := zlib.NewReader(io.NewSectionReader(file, start, size))
		if err != nil {
			return nil, sheet.Damaged(err)
		}
		r := sheet.Guard(unpacked, size)
		_, err = io.CopyN(io.Discard, r, offset)
		return r, err
	}
}

// parser walks one variable at a time. It keeps the first error, after which it reads nothing.
type parser struct {
	order  binary.ByteOrder
	stream stream
	r      *bufio.Reader
	at     int64
	values int
	err    error
}

func (p *parser) variable(s stream) (*Value, error) {
	r, err := s(0)
	if err != nil {
		return nil, err
	}
	p.stream, p.r, p.at = s, bufio.NewReader(r), 0
	v := p.matrix("", 0)
	if p.err == nil {
		_, p.err = io.Copy(io.Discard, p.r) // reaches the checksum
	}
	return v, p.err
}

func (p *parser) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errDamaged
	}
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) require(sound bool) bool {
	if !sound {
		p.fail(errDamaged)
	}
	return p.err == nil
}

func (p *parser) read(dst []byte) {
	if p.err == nil {
		n, err := io.ReadFull(p.r, dst)
		p.at += int64(n)
		p.fail(err)
	}
}

func (p *parser) skipTo(offset int64) {
	if p.require(offset >= p.at) {
		n, err := p.r.Discard(int(offset - p.at))
		p.at += int64(n)
		if !errors.Is(err, io.EOF) || offset-p.at >= 8 { // some writers leave out the last padding
			p.fail(err)
		}
	}
}

// tag reads the start of a data element, and returns where the next one starts.
func (p *parser) tag() (kind uint32, size int, end int64) {
	var word [4]byte
	p.read(word[:])
	kind = p.order.Uint32(word[:])
	if small := int(kind >> 16); small != 0 {
		p.require(small <= 4)
		return kind & 0xffff, small, p.at + 4
	}
	p.read(word[:])
	size = int(p.order.Uint32(word[:]))
	return kind, size, p.at + int64(size+7)&^7
}

// bytes reads a data element of at most limit bytes, which take cost times as much memory once decoded.
func (p *parser) bytes(limit, cost int) (kind uint32, content []byte) {
	kind, size, end := p.tag()
	if p.require(size <= limit) {
		p.fail(memory.Need(memory.Bytes(size, cost), "its text"))
	}
	if p.err != nil {
		return 0, nil
	}
	content, err := io.ReadAll(io.LimitReader(p.r, int64(size))) // grows only as far as there are data
	p.at += int64(len(content))
	p.fail(err)
	p.require(len(content) == size)
	p.skipTo(end)
	return kind, content
}

func (p *parser) words(limit int) []int {
	var words []int
	_, content := p.bytes(4*limit, 3)
	for ; len(content) >= 4; content = content[4:] {
		words = append(words, int(p.order.Uint32(content)))
	}
	return words
}

// numbers notes where a data element lies, and passes over it.
func (p *parser) numbers() packed.Array {
	a, size := p.element()
	p.require(int64(size) == a.Size())
	return a
}

// element is numbers for an element whose size in bytes need not fit its type.
func (p *parser) element() (packed.Array, int) {
	kind, size, end := p.tag()
	t, known := numberTypes[kind]
	if !p.require(known) {
		return packed.Array{}, 0
	}
	t.BigEndian = p.order == binary.BigEndian
	s, offset := p.stream, p.at
	p.skipTo(end)
	return packed.Array{
		Header: npy.Header{Dtype: t, Shape: []int{size / t.Size}},
		Open:   func() (io.Reader, error) { return s(offset) },
	}, size
}

// matrix reads an array of any class. Only those at the top carry their own names.
func (p *parser) matrix(name string, depth int) *Value {
	v := &Value{Name: name, Class: Numeric, Dims: []int{0, 0}}
	p.values++
	p.fail(checkLimits(p.values, depth, name))
	kind, size, _ := p.tag()
	end := p.at + int64(size)
	if !p.require(kind == typeMatrix) || size == 0 {
		return v
	}
	flags := p.words(2)
	if !p.require(len(flags) == 2) {
		return v
	}
	class := flags[0] & 0xff
	if v.Dims = []int{1, 1}; class != classOpaque {
		v.Dims = p.words(maxDimensions)
	}
	if _, own := p.bytes(maxName, 1); depth == 0 {
		v.Name = string(own)
	}
	switch {
	case !p.require(len(v.Dims) >= 2):
	case flags[0]&flagComplex != 0:
		v.Class = Complex
	case class == classCell:
		v.Class = Cell
		p.items(v, v.Len(), depth)
	case class == classStruct:
		p.structure(v, depth)
	case class == classChar:
		p.chars(v)
	case class == classSparse:
		p.sparse(v, flags[0]&flagLogical != 0)
	case class >= classDouble && class <= classUint64:
		a := p.numbers()
		p.require(a.Len() == v.Len())
		a.Shape, a.Fortran = v.Dims, true
		v.open = a.Sheet
	default:
		v.Class = Object
	}
	if p.at < end {
		p.skipTo(end)
	}
	return v
}

func (p *parser) items(v *Value, n, depth int) {
	for i := 0; i < n && p.err == nil; i++ {
		v.Items = append(v.Items, p.matrix(v.itemName(i), depth+1))
	}
}

func (p *parser) structure(v *Value, depth int) {
	v.Class = Struct
	length := p.words(1)
	_, names := p.bytes(maxValues, 32)
	if len(names) == 0 || !p.require(len(length) == 1 && length[0] > 0 && length[0] <= maxName) {
		return
	}
	for padded := range slices.Chunk(names, length[0]) {
		field, _, _ := strings.Cut(string(padded), "\x00")
		v.Fields = append(v.Fields, field)
	}
	p.items(v, int(memory.Bytes(v.Len(), len(v.Fields))), depth)
}

func (p *parser) chars(v *Value) {
	v.Class = Char
	kind, content := p.bytes(sheet.MaxLine, 32)
	t, numeric := numberTypes[kind]
	switch {
	case len(content) == 0:
	case kind == typeUTF8:
		chars := []rune(string(content))
		if len(chars) != v.Len() { // MATLAB counts in UTF-16, and SciPy in characters
			chars = chars[:0]
			for _, unit := range utf16.Encode([]rune(string(content))) {
				chars = append(chars, rune(unit))
			}
		}
		p.fail(v.setText(chars))
	case p.require(numeric):
		t.BigEndian = p.order == binary.BigEndian
		p.fail(v.readText(strings.NewReader(string(content)), t, len(content)/t.Size))
	}
}

func (p *parser) sparse(v *Value, logical bool) {
	v.Class = Sparse
	columns := packed.CompressedRows{Rows: v.Dims[1], Cols: v.Dims[0], Indices: p.numbers(), Starts: p.numbers()}
	values, size := p.element()
	columns.Values = values
	p.require(logical || int64(size) == values.Size())
	v.open = func(transposed bool) (*sheet.Sheet, error) {
		columns := columns
		if logical {
			// MATLAB may call these doubles, and yet store a byte for each.
			var entries float64
			err := columns.Starts.Each(func(chunk []float64) error {
				entries = chunk[len(chunk)-1]
				return nil
			})
			if err != nil {
				return nil, err
			}
			if values.Dtype.Size == 1 || float64(values.Len()) < entries {
				columns.Values.Header = npy.Header{Dtype: npy.Dtype{Kind: npy.Bool, Size: 1}, Shape: []int{size}}
			}
		}
		return columns.Sheet(!transposed)
	}
}
