package hdf5

import (
	"bytes"
	"io"
	"slices"

	"github.com/harmonium/harmonium/internal/npy"
)

// Array is the elements of a data set or an attribute, which are read only when they are asked for.
// Strings, Ints and References give nothing for a nil Array, such as an attribute that is absent.
type Array struct {
	Shape []int // empty for a scalar
	Type  Type

	file *file
	path string
	open func() io.Reader // gives the stored elements in row-major order
}

// newArray moves the dimensions of an array type to the end of the shape, as h5py does.
func (f *file) newArray(shape []int, t Type, open func() io.Reader) *Array {
	shape = slices.Concat(shape, t.dims)
	t.size /= product(t.dims...)
	t.dims = nil
	return &Array{Shape: shape, Type: t, file: f, open: open}
}

// Len returns the number of elements.
func (a *Array) Len() int { return product(a.Shape...) }

// String gives the shape and type: 3×4 float32.
func (a *Array) String() string { return npy.FormatShape(a.Shape) + " " + a.Type.String() }

// Open starts reading an array of Numbers, in row-major order and as Type.Number describes them.
func (a *Array) Open() (r io.Reader, err error) {
	defer catch(&err, a.path)
	return a.elements(Numbers), nil
}

// elements starts reading, if the elements are of the wanted kind.
func (a *Array) elements(wanted Kind) io.Reader {
	if a.Type.Kind == Unreadable {
		refuse(a.Type.name, "save it as ordinary numbers or strings")
	}
	if a.Type.Kind != wanted {
		fail("it holds %s where %s belong; save the file again", a.Type, map[Kind]string{Numbers: "numbers", Text: "strings", References: "references"}[wanted])
	}
	return a.open()
}

// Ints returns an array of Numbers as integers.
func (a *Array) Ints() (values []int64, err error) {
	if a == nil {
		return nil, nil
	}
	defer catch(&err, a.path)
	r := a.elements(Numbers)
	values = allocate[int64](a.Len(), 8, "an array of "+a.String())
	return values, npy.Numbers(npy.NewDecoder(r, a.Type.Number), values)
}

// Strings returns an array of Text. Its bytes are as they were stored, which is ASCII or UTF-8 in a sound file.
func (a *Array) Strings() ([]string, error) {
	if a == nil {
		return nil, nil
	}
	heap := &globalHeap{walk: a.file.newWalk(), collections: map[int]map[int][]byte{}}
	return decodeAll(a, Text, func(element *cursor) string {
		text := element.data
		if a.Type.variable {
			text = heap.object(element)
		}
		if a.Type.spacePadded {
			text = bytes.TrimRight(text, " ")
		}
		text, _, _ = bytes.Cut(text, []byte{0})
		return string(text)
	})
}

// References returns an array of References.
func (a *Array) References() ([]Reference, error) {
	if a == nil {
		return nil, nil
	}
	return decodeAll(a, References, func(element *cursor) Reference { return Reference(element.address()) })
}

func decodeAll[T any](a *Array, kind Kind, decode func(element *cursor) T) (values []T, err error) {
	const overhead = 16 // bytes of a string's header
	defer catch(&err, a.path)
	r := a.elements(kind)
	what := "an array of " + a.String()
	list := allocate[T](a.Len(), a.Type.size+overhead, what)
	if len(list) == 0 {
		return list, nil
	}
	element := &cursor{file: a.file, what: "element of the array", data: allocate[byte](a.Type.size, 1, what)}
	for i := range list {
		if _, err := io.ReadFull(r, element.data); err != nil {
			return nil, err
		}
		element.at = 0
		list[i] = decode(element)
	}
	return list, nil
}

// Field returns one field of an array of Records, or nil if it has none of that name.
func (a *Array) Field(name string) *Array {
	i := slices.IndexFunc(a.Type.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	field := a.Type.Fields[i]
	column := a.file.newArray(a.Shape, field.typ, func() io.Reader {
		records := a.open()
		record := allocate[byte](min(a.Len(), 1)*a.Type.size, 1, "a record")
		return &pieces{count: a.Len(), piece: func(int) ([]byte, error) {
			_, err := io.ReadFull(records, record)
			return record[field.offset:][:field.typ.size], err
		}}
	})
	column.path = a.path + "/" + name
	return column
}

// pieces reads what a function gives for 0, 1, ..., count-1, one after the other.
type pieces struct {
	count int
	piece func(i int) ([]byte, error)

	next int
	rest []byte
}

func (p *pieces) Read(dst []byte) (n int, err error) {
	for n < len(dst) {
		if len(p.rest) == 0 {
			if p.next == p.count {
				return n, io.EOF
			}
			piece, err := p.piece(p.next)
			if err != nil {
				return n, err
			}
			p.rest = piece
			p.next++
		}
		copied := copy(dst[n:], p.rest)
		p.rest = p.rest[copied:]
		n += copied
	}
	return n, nil
}
