package hdf5

import "sort"

// A fractalHeap holds the link or attribute messages of an object that has many.
//
// Its space is laid out as a table of blocks, width to a row. Those of the first two rows have the
// starting size, and each further row doubles it. Blocks up to maxDirect bytes hold objects, and larger
// ones are tables themselves. An object that fits in no block is "huge", and is found through a B-tree.
type fractalHeap struct {
	*walk
	idSize      int
	offsetSize  int // bytes of an offset in the heap's space
	checksummed bool
	width       int
	startSize   int
	maxDirect   int

	blocks []heapBlock     // by rising offset
	huge   map[int]*cursor // by key
}

type heapBlock struct {
	offset int
	*cursor
}

// denseStorage decodes a link info or attribute info message, which may be nil. It returns the heap of
// messages, or nil if they are in the header, and the address of the B-tree that lists them.
func (w *walk) denseStorage(info *cursor, orderSize int) (heap *fractalHeap, index int) {
	const hasCreationOrder = 1
	if info == nil {
		return nil, undefined
	}
	info.expect("\x00")
	if info.uint(1)&hasCreationOrder != 0 {
		info.skip(orderSize)
	}
	address := info.address()
	if address == undefined {
		return nil, undefined
	}
	return w.fractalHeap(address), info.address()
}

// fractalHeap reads a whole heap.
func (w *walk) fractalHeap(address int) *fractalHeap {
	const (
		longestHeader     = 146
		checksummedBlocks = 1 << 1
	)
	h := &fractalHeap{walk: w, huge: map[int]*cursor{}}
	c := w.peek("fractal heap", address, longestHeader)
	c.expect("FRHP\x00")
	h.idSize = c.uint(2)
	if c.uint(2) != 0 {
		refuse("a compressed list of members", saveAgain)
	}
	h.checksummed = c.uint(1)&checksummedBlocks != 0
	c.skip(4 + w.lengthSize) // the size above which an object is huge, and the next key for one
	hugeIndex := c.address()
	c.skip(9*w.lengthSize + w.addressSize) // free space and statistics
	h.width = c.uint(2)
	h.startSize = c.length()
	h.maxDirect = c.length()
	h.offsetSize = divideUp(c.uint(2), 8)
	c.skip(2) // the rows that the root started with
	root := c.address()
	rows := c.uint(2)
	c.checksum()
	c.require(h.width > 0 && h.startSize > 0)

	h.readBlock(root, h.startSize, rows)
	if hugeIndex != undefined {
		w.eachRecord(hugeIndex, func(record *cursor) {
			at := record.address()
			object := w.read("huge heap object", at, record.length())
			h.huge[record.length()] = object
		})
	}
	return h
}

// readBlock reads a table with so many rows or, if rows is 0, a block of objects of that size.
func (h *fractalHeap) readBlock(address, size, rows int) {
	switch {
	case address == undefined:
	case rows == 0:
		h.readDirect(address, size)
	default:
		h.readIndirect(address, rows)
	}
}

func (h *fractalHeap) readDirect(address, size int) {
	c := h.read("fractal heap block", address, size)
	c.expect("FHDB\x00")
	c.address() // of the heap
	h.blocks = append(h.blocks, heapBlock{c.uint(h.offsetSize), c})
	if h.checksummed { // The checksum covers the whole block, with its own place as zeros.
		stored := uint32(c.word(checksumSize))
		clear(c.data[c.at-checksumSize : c.at])
		c.requireSum(stored == lookup3(c.data))
	}
}

func (h *fractalHeap) readIndirect(address, rows int) {
	const magic = "FHIB\x00"
	prefix := h.addressSize + h.offsetSize
	tableSize := rows * h.width * h.addressSize
	c := h.read("fractal heap table", address, len(magic)+prefix+tableSize+checksumSize)
	c.expect(magic)
	c.skip(prefix)
	table := c.guarded(tableSize)
	for row := range rows {
		size := h.startSize << max(row-1, 0)
		childRows := 0
		if size > h.maxDirect {
			childRows = row - log2(h.width)
			c.require(childRows > 0 && rows <= maxNesting)
		}
		for range h.width {
			h.readBlock(table.address(), size, childRows)
		}
	}
}

// object returns the message that a heap ID stands for.
func (h *fractalHeap) object(id *cursor) *cursor {
	const managed, huge = 0x00, 0x10 // the third kind, which lies in the ID itself, is too small for a message
	var c cursor
	switch id.uint(1) {
	case managed:
		offset := id.uint(h.offsetSize)
		i := sort.Search(len(h.blocks), func(i int) bool { return h.blocks[i].offset > offset }) - 1
		id.require(i >= 0)
		c = *h.blocks[i].cursor
		c.at = 0
		c.skip(offset - h.blocks[i].offset)
		c = *c.part("heap object", id.uint(id.left()))
	case huge:
		object := h.huge[id.uint(id.left())]
		id.require(object != nil)
		c = *object
	default:
		id.require(false)
	}
	h.spend(c.left())
	return &c
}
