package hdf5

import (
	"bytes"
	"slices"

	"github.com/harmonium/harmonium/internal/npy"
)

// Kind is what the elements of an array are to a reader.
type Kind int

// The kinds of element.
const (
	Unreadable Kind = iota
	Numbers
	Text
	References
	Records
)

// Type is the stored form of one element.
type Type struct {
	Kind   Kind
	Number npy.Dtype        // of Numbers
	Labels map[int64]string // the names of an enumeration's Numbers; nil for h5py's Booleans
	Fields []Field          // of Records

	size        int
	name        string // of an Unreadable type
	variable    bool   // Text lies in the global heap
	spacePadded bool
	dims        []int // if each element is itself an array; size is then that of the whole
}

// Field is a member of a compound type.
type Field struct {
	Name   string
	offset int
	typ    Type
}

func (t Type) String() string {
	switch t.Kind {
	case Numbers:
		return t.Number.String()
	case Text:
		return "text"
	case References:
		return "references"
	case Records:
		return "records"
	}
	return t.name
}

func unreadable(name string, size int) Type { return Type{name: name, size: size} }

// The classes of data type, in the format's order.
const (
	classInteger = iota
	classFloat
	classTime
	classString
	classBitField
	classOpaque
	classCompound
	classReference
	classEnumeration
	classVariable
	classArray
	classComplex
)

// decodeType decodes a data type message. It passes over the whole of a type that cannot be read,
// as that may be one field among others. depth counts the types that this one lies in.
func decodeType(c *cursor, depth int) Type {
	const (
		kindMask        = 0xf // the bits that tell a string's padding, or the kind of reference or of sequence
		spacePadding    = 2
		objectReference = 0
		variableString  = 1
	)
	first := c.uint(1)
	class, version := first&0xf, first>>4
	flags := c.uint(3)
	size := c.uint(4)
	c.require(size > 0 && version > 0 && depth < maxNesting)
	switch class {
	case classInteger, classBitField:
		return decodeInteger(c, flags, size)
	case classFloat:
		return decodeFloat(c, flags, size)
	case classString:
		return Type{Kind: Text, size: size, spacePadded: flags&kindMask == spacePadding}
	case classCompound:
		return decodeCompound(c, version, flags&0xffff, size, depth)
	case classEnumeration:
		return decodeEnumeration(c, version, flags&0xffff, depth)
	case classArray:
		return decodeArrayType(c, version, depth)
	case classReference:
		if flags&kindMask != objectReference || size < c.addressSize {
			return unreadable("region references, or those of HDF5 1.12", size)
		}
		return Type{Kind: References, size: size}
	case classVariable:
		// MATLAB writes the names of a struct's fields as sequences of single characters.
		base := decodeType(c, depth+1)
		if flags&kindMask != variableString && (base.Kind != Text || base.size != 1) {
			return unreadable("sequences of variable length", size)
		}
		return Type{Kind: Text, size: size, variable: true}
	case classTime:
		c.skip(2)
		return unreadable("dates", size)
	case classOpaque:
		c.skip(flags & 0xff)
		return unreadable("opaque elements", size)
	}
	c.require(class == classComplex)
	decodeType(c, depth+1)
	return unreadable("complex numbers", size)
}

const bigEndianFlag = 1

func decodeInteger(c *cursor, flags, size int) Type {
	const signedFlag = 1 << 3
	offset := c.uint(2)
	precision := c.uint(2)
	if offset != 0 || precision != 8*size || !isWordSize(size) {
		return unreadable("integers of an unusual width", size)
	}
	number := npy.Dtype{Kind: npy.Uint, Size: size, BigEndian: flags&bigEndianFlag != 0}
	if flags&signedFlag != 0 {
		number.Kind = npy.Int
	}
	return Type{Kind: Numbers, Number: number, size: size}
}

// ieeeFloats holds, by size, how the format describes IEEE 754's floats: the bits' offset and count,
// the exponent's place and width, the mantissa's place and width, and the exponent's bias.
var ieeeFloats = map[int][]int{
	2: {0, 16, 10, 5, 0, 10, 15},
	4: {0, 32, 23, 8, 0, 23, 127},
	8: {0, 64, 52, 11, 0, 52, 1023},
}

func decodeFloat(c *cursor, flags, size int) Type {
	const vaxOrderFlag = 1 << 6
	layout := slices.Concat(c.uints(2, 2), c.uints(4, 1), c.uints(1, 4))
	if !slices.Equal(layout, ieeeFloats[size]) || flags&vaxOrderFlag != 0 {
		return unreadable("floats other than IEEE's of 16, 32 and 64 bits", size)
	}
	return Type{Kind: Numbers, Number: npy.Dtype{Kind: npy.Float, Size: size, BigEndian: flags&bigEndianFlag != 0}, size: size}
}

// packedVersion is the first version of the data type message that has no padding.
const packedVersion = 3

func memberName(c *cursor, version int) string {
	if version < packedVersion {
		return c.name(8)
	}
	return c.name(1)
}

func decodeCompound(c *cursor, version, members, size, depth int) Type {
	offsetSize := 4
	if version >= packedVersion {
		offsetSize = bytesToCountTo(size)
	}
	t := Type{Kind: Records, size: size}
	for range members {
		field := Field{Name: memberName(c, version), offset: c.uint(offsetSize)}
		var dims []int
		if version == 1 { // Before there were array types, a member had up to four dimensions of its own.
			rank := c.uint(1)
			c.require(rank <= 4)
			c.skip(11)
			dims = c.uints(4, 4)[:rank]
		}
		field.typ = arrayOf(c, decodeType(c, depth+1), dims)
		c.require(field.typ.size <= size-field.offset)
		t.Fields = append(t.Fields, field)
	}
	return t
}

func decodeEnumeration(c *cursor, version, members, depth int) Type {
	t := decodeType(c, depth+1)
	var names []string
	for range members {
		names = append(names, memberName(c, version))
	}
	stored := c.bytes(product(members, t.size))
	if t.Kind != Numbers || slices.Equal(names, []string{"FALSE", "TRUE"}) {
		return t
	}
	values := make([]int64, members)
	check(npy.Numbers(npy.NewDecoder(bytes.NewReader(stored), t.Number), values))
	t.Labels = map[int64]string{}
	for i, value := range values {
		t.Labels[value] = names[i]
	}
	return t
}

func decodeArrayType(c *cursor, version, depth int) Type {
	rank := c.uint(1)
	if version < packedVersion {
		c.skip(3)
	}
	dims := c.uints(rank, 4)
	if version < packedVersion {
		c.skip(4 * rank) // an order of the dimensions, which HDF5 never used
	}
	return arrayOf(c, decodeType(c, depth+1), dims)
}

// arrayOf returns the type whose every element is an array of t.
func arrayOf(c *cursor, t Type, dims []int) Type {
	t.size = product(t.size, product(dims...))
	t.dims = slices.Concat(dims, t.dims)
	c.require(t.size > 0 && t.size <= largestField && len(t.dims) <= maxRank)
	return t
}
