package hdf5

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
)

// The filters that can be undone, by their registered numbers.
const (
	filterDeflate    = 1
	filterShuffle    = 2
	filterFletcher32 = 3
)

// otherFilters names the filters that people meet. The file need not name them itself.
var otherFilters = map[int]string{
	4: "szip", 5: "n-bit", 6: "scale-offset", 307: "bzip2", 32000: "lzf", 32001: "Blosc", 32004: "LZ4",
	32008: "bitshuffle", 32013: "ZFP", 32015: "Zstandard", 32026: "Blosc2",
}

// A filter is a step that chunks went through on their way to the file.
type filter struct {
	id         int
	parameters []int
}

// decodeFilters decodes a filter pipeline message, which may be nil.
func decodeFilters(c *cursor) (filters []filter) {
	if c == nil {
		return nil
	}
	version := c.uint(1)
	count := c.uint(1)
	c.require(version == 1 || version == 2)
	if version == 1 {
		c.skip(6)
	}
	for range count {
		id := c.uint(2)
		if id < filterDeflate || id > filterFletcher32 {
			name := cmp.Or(otherFilters[id], fmt.Sprint("number ", id))
			refuse("the filter "+name, `save it again with compression="gzip" or with none`)
		}
		nameSize := 0
		if version == 1 {
			nameSize = c.uint(2)
		}
		c.skip(2) // whether it is optional
		parameters := c.uint(2)
		c.skip(nameSize)
		filters = append(filters, filter{id, c.uints(parameters, 4)})
		if version == 1 {
			c.skip(4 * (parameters % 2))
		}
	}
	return filters
}

// undo returns the bytes of a chunk as they were before the filter. With no filters, it has chunkSize of them.
func (f filter) undo(c *cursor, chunkSize int) []byte {
	switch f.id {
	case filterDeflate:
		return inflate(c, chunkSize+checksumSize) // A checksum may have been added first.
	case filterShuffle:
		c.require(len(f.parameters) == 1 && f.parameters[0] > 0)
		return unshuffle(c.data, f.parameters[0])
	}
	end := len(c.data) - checksumSize
	c.require(end >= 0)
	c.requireSum(matchesFletcher32(c.data[:end], binary.LittleEndian.Uint32(c.data[end:])))
	return c.data[:end]
}

// inflate unpacks a zlib stream of at most limit bytes. It reads on to the end, where zlib has a checksum of its own.
func inflate(c *cursor, limit int) []byte {
	r, err := zlib.NewReader(bytes.NewReader(c.data))
	unpacked := bytes.NewBuffer(allocate[byte](limit+1+bytes.MinRead, 1, "one of its chunks")[:0])
	if err == nil {
		_, err = unpacked.ReadFrom(io.LimitReader(r, int64(limit+1)))
	}
	if err != nil || unpacked.Len() > limit {
		damaged("the chunk at byte %d cannot be unpacked", c.base+c.start)
	}
	return unpacked.Bytes()
}

// unshuffle undoes the filter that stores the first bytes of all elements, then their second bytes,
// and so on. Bytes that make no whole element stay at the end.
func unshuffle(shuffled []byte, size int) []byte {
	elements := allocate[byte](len(shuffled), 1, "one of its chunks")
	count := len(shuffled) / size
	for b := range min(size, len(shuffled)) {
		for i, value := range shuffled[b*count:][:count] {
			elements[i*size+b] = value
		}
	}
	copy(elements[count*size:], shuffled[count*size:])
	return elements
}
