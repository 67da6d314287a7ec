package hdf5

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/harmonium/harmonium/internal/memory"
)

// A dataSet is what it takes to find a data set's elements.
type dataSet struct {
	*file
	path     string
	header   header
	shape    []int
	maxShape []int // what the shape may grow to; undefined where there is no limit
	size     int   // bytes of an element
}

// dataSet returns the array that a header describes.
func (f *file) dataSet(h header, path string) *Array {
	space, typ := h.first(messageDataspace), h.first(messageDatatype)
	if space == nil || typ == nil {
		damaged("a data set lacks its shape or its type")
	}
	t := decodeType(typ, 0)
	d := &dataSet{file: f, path: path, header: h, size: t.size}
	d.shape, d.maxShape = decodeDataspace(space)
	a := f.newArray(d.shape, t, d.open)
	a.path = path
	return a
}

// decodeDataspace decodes a dataspace message. A null dataspace, which has no elements, becomes an empty vector.
func decodeDataspace(c *cursor) (shape, maxShape []int) {
	const (
		hasMaxShape   = 1
		nullDataspace = 2
	)
	version := c.uint(1)
	rank := c.uint(1)
	flags := c.uint(1)
	kind := c.uint(1)
	c.require((version == 1 || version == 2) && rank <= maxRank)
	if version == 1 {
		c.skip(4)
	} else if kind == nullDataspace {
		return []int{0}, []int{0}
	}
	shape = c.uints(rank, c.lengthSize)
	maxShape = slices.Clone(shape)
	if flags&hasMaxShape != 0 {
		for i := range maxShape {
			maxShape[i] = c.optional(c.lengthSize)
			c.require(maxShape[i] == undefined || maxShape[i] >= shape[i])
		}
	}
	return shape, maxShape
}

// The classes of layout.
const (
	layoutCompact = iota
	layoutContiguous
	layoutChunked
	layoutVirtual
)

// open decodes the layout message, and starts reading the elements.
func (d *dataSet) open() io.Reader {
	if slices.Contains(d.shape, 0) {
		return bytes.NewReader(nil)
	}
	if d.header[messageExternalFiles] != nil {
		refuse("storage in external files", saveAgain)
	}
	c := d.header.first(messageLayout)
	version := c.uint(1)
	if version < 3 {
		return d.openOld(c)
	}
	if version > 5 {
		refuse("a layout that is newer than HDF5 2", saveAgain)
	}
	class := c.uint(1)
	if class == layoutVirtual {
		refuse("a virtual data set", "name the files that it draws on, or "+saveAgain)
	}
	total := d.checkedSize(d.shape)
	switch class {
	case layoutCompact:
		c.require(c.uint(2) == total)
		return bytes.NewReader(c.bytes(total))
	case layoutContiguous:
		address := c.address()
		c.require(c.length() == total)
		return d.contiguous(address, total)
	}
	c.require(class == layoutChunked)
	k := d.chunked()
	k.readIndex(c, version)
	return k.reader()
}

// openOld is open for a layout of version 1 or 2, as the first releases of MATLAB with HDF5 wrote it.
func (d *dataSet) openOld(c *cursor) io.Reader {
	total := d.checkedSize(d.shape)
	rank := c.uint(1)
	class := c.uint(1)
	c.skip(5)
	if class == layoutCompact {
		c.skip(4 * rank)
		c.require(c.uint(4) == total)
		return bytes.NewReader(c.bytes(total))
	}
	address := c.address()
	if class == layoutContiguous {
		return d.contiguous(address, total)
	}
	c.require(class == layoutChunked)
	k := d.chunked()
	k.readOldBTree(c, address, rank)
	return k.reader()
}

// checkedSize returns the bytes that a block of elements takes, if the file could hold so many.
func (d *dataSet) checkedSize(shape []int) int {
	size := product(product(shape...), d.size)
	if size > max(freeExpansion, product(maxExpansion, d.file.size())) {
		fail("it claims %s of elements, which is over %d times the size of the file; the file is damaged, or they were never written",
			memory.Format(int64(size)), maxExpansion)
	}
	return size
}

func (d *dataSet) contiguous(address, total int) io.Reader {
	if address == undefined { // Nothing was ever written.
		fill := d.fillValue()
		return &pieces{count: total / d.size, piece: func(int) ([]byte, error) { return fill, nil }}
	}
	d.requireInside("array", address, total)
	return bufio.NewReader(io.NewSectionReader(d.r, int64(d.base+address), int64(total)))
}

// fillValue returns the element that stands wherever none was written. It is zeros unless the header gives one.
func (d *dataSet) fillValue() []byte {
	const hasValue = 1 << 5
	fill := allocate[byte](d.size, 1, "an element")
	c := d.header.first(messageFillValue)
	if c == nil {
		return fill
	}
	var defined bool
	if version := c.uint(1); version < 3 {
		c.skip(2) // when space is allocated and filled
		defined = c.uint(1) != 0
	} else {
		defined = c.uint(1)&hasValue != 0
	}
	if defined {
		size := c.uint(4)
		c.require(size == 0 || size == d.size)
		copy(fill, c.bytes(size))
	}
	return fill
}
