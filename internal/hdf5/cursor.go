package hdf5

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// undefined is the address of what is not stored, and the size of a dimension that may grow without limit.
const undefined = -1

// largestField bounds every number in a structure, so that sums of a few cannot overflow.
const largestField = 1 << 56

// A cursor decodes the fields of one structure in turn. They are all little-endian.
type cursor struct {
	*file
	what  string // the structure's name, for errors
	start int    // its address
	data  []byte
	at    int
}

// require fails unless the structure is sound.
func (c *cursor) require(sound bool) {
	if !sound {
		damaged("the %s at byte %d makes no sense", c.what, c.base+c.start)
	}
}

func (c *cursor) left() int { return len(c.data) - c.at }

func (c *cursor) bytes(n int) []byte {
	c.require(n >= 0 && n <= c.left())
	c.at += n
	return c.data[c.at-n : c.at]
}

func (c *cursor) skip(n int) { c.bytes(n) }

// part returns the next n bytes as a structure of their own.
func (c *cursor) part(what string, n int) *cursor {
	start := c.start + c.at
	return &cursor{file: c.file, what: what, start: start, data: c.bytes(n)}
}

// word decodes an unsigned number of up to 8 bytes.
func (c *cursor) word(size int) uint64 {
	var word [8]byte
	c.require(size <= len(word))
	copy(word[:], c.bytes(size))
	return binary.LittleEndian.Uint64(word[:])
}

// uint decodes a count or a size.
func (c *cursor) uint(size int) int {
	n := c.word(size)
	c.require(n <= largestField)
	return int(n)
}

// optional decodes a number that is undefined if all its bits are set.
func (c *cursor) optional(size int) int {
	n := c.word(size)
	if bits.OnesCount64(n) == 8*size {
		return undefined
	}
	c.require(n <= largestField)
	return int(n)
}

func (c *cursor) address() int { return c.optional(c.addressSize) }
func (c *cursor) length() int  { return c.uint(c.lengthSize) }

// uints decodes n numbers of one size.
func (c *cursor) uints(n, size int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = c.uint(size)
	}
	return list
}

// name decodes a string that ends in a zero byte, and is padded to a multiple of alignment.
func (c *cursor) name(alignment int) string {
	n := bytes.IndexByte(c.data[c.at:], 0)
	c.require(n >= 0)
	return string(c.bytes(roundUp(n+1, alignment))[:n])
}

// expect passes over bytes that are always the same: a signature, and often a version.
func (c *cursor) expect(text string) { c.require(string(c.bytes(len(text))) == text) }

const checksumSize = 4

// checksum verifies that the next field is the checksum of all before it.
func (c *cursor) checksum() {
	sum := lookup3(c.data[:c.at])
	c.requireSum(sum == uint32(c.word(checksumSize)))
}

// guarded returns the next n bytes, after verifying the checksum that follows them.
func (c *cursor) guarded(n int) *cursor {
	body := c.part(c.what, n)
	c.checksum()
	return body
}

func (c *cursor) requireSum(matches bool) {
	if !matches && !c.skipChecksums {
		damaged("the %s at byte %d fails its checksum", c.what, c.base+c.start)
	}
}

func divideUp(n, by int) int   { return (n + by - 1) / by }
func roundUp(n, to int) int    { return divideUp(n, to) * to }
func log2(n int) int           { return bits.Len(uint(n)) - 1 }
func bytesToCountTo(n int) int { return log2(n)/8 + 1 }
