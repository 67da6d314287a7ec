package main

import (
	"encoding/binary"
	"slices"
)

// constants is the read-only data of an assembly file.
type constants struct {
	bytes   []byte
	offsets map[string]int
}

// place returns the offset of n elements of the given size that repeat bits.
func (c *constants) place(bits []uint64, size, n int) int {
	var data []byte
	for i := range n {
		data = append(data, binary.LittleEndian.AppendUint64(nil, bits[i%len(bits)])[:size]...)
	}
	if offset, ok := c.offsets[string(data)]; ok {
		return offset
	}
	if c.offsets == nil {
		c.offsets = map[string]int{}
	}
	for len(c.bytes)%len(data) != 0 {
		c.bytes = append(c.bytes, 0)
	}
	offset := len(c.bytes)
	c.offsets[string(data)], c.bytes = offset, append(c.bytes, data...)
	return offset
}

// words returns the data in the units that the assembler takes.
func (c *constants) words() []uint64 {
	padded := slices.Concat(c.bytes, make([]byte, 7))
	return times(len(padded)/8, func(i int) uint64 { return binary.LittleEndian.Uint64(padded[8*i:]) })
}
