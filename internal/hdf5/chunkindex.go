package hdf5

import "slices"

// The kinds of chunk index that a layout of version 4 or later may name. Before that there was only the
// version 1 B-tree, which is still what h5py writes unless it is asked for libver="latest".
const (
	indexSingle          = 1 // one chunk is the whole array
	indexImplicit        = 2 // the chunks lie side by side, unfiltered
	indexFixedArray      = 3 // no dimension can grow without limit
	indexExtensibleArray = 4 // one can
	indexBTree           = 5 // several can
)

// readIndex decodes the rest of a layout message, and adds every chunk that its index lists.
func (k *chunked) readIndex(c *cursor, version int) {
	const (
		rawEdgesFlag       = 1 << 0
		singleFilteredFlag = 1 << 1
	)
	if version == 3 {
		rank := c.uint(1)
		k.readOldBTree(c, c.address(), rank)
		return
	}
	w := k.newWalk()
	flags := c.uint(1)
	k.rawEdges = flags&rawEdgesFlag != 0
	rank := c.uint(1)
	k.setChunkShape(c, c.uints(rank, c.uint(1)))
	switch kind := c.uint(1); kind {
	case indexSingle:
		only := chunk{place: make([]int, len(k.shape)), size: k.chunkSize}
		if flags&singleFilteredFlag != 0 {
			only.size = c.length()
			only.skipped = c.word(4)
		}
		only.address = c.address()
		k.add(only)
	case indexImplicit:
		k.readImplicit(c.address())
	case indexFixedArray:
		c.skip(1) // These parameters, like those below, come again in the index's own header.
		w.eachFixedEntry(c.address(), k.addNumbered)
	case indexExtensibleArray:
		c.skip(5)
		w.eachExtensibleEntry(c.address(), k.addNumbered)
	default:
		c.require(kind == indexBTree)
		c.skip(6)
		k.readBTree(w, c.address())
	}
}

// setChunkShape takes a layout's dimensions, of which the last is the size of an element.
func (k *chunked) setChunkShape(c *cursor, dims []int) {
	rank := len(k.shape)
	c.require(rank > 0 && len(dims) == rank+1 && dims[rank] == k.size && !slices.Contains(dims, 0))
	k.chunkShape = dims[:rank]
	k.chunkSize = k.checkedSize(k.chunkShape)
}

// readOldBTree decodes the dimensions that end a layout of version 3 or earlier, and reads its version 1 B-tree.
func (k *chunked) readOldBTree(layout *cursor, root, rank int) {
	k.setChunkShape(layout, layout.uints(rank, 4))
	if root == undefined {
		return
	}
	var previous []int
	keySize := 8 + 8*(len(k.shape)+1)
	k.newWalk().eachLeaf(root, keySize, func(key *cursor, address int) {
		c := chunk{address: address, size: key.uint(4), skipped: key.word(4), place: key.uints(len(k.shape), 8)}
		// This tree has no checksums, so damage shows only as a chunk that is off the grid or out of order.
		for axis, n := range k.chunkShape {
			key.require(c.place[axis]%n == 0 && (k.maxShape[axis] == undefined || c.place[axis] < k.maxShape[axis]))
			c.place[axis] /= n
		}
		key.require(address != undefined && slices.Compare(previous, c.place) < 0)
		previous = c.place
		k.add(c)
	})
}

func (k *chunked) readBTree(w *walk, address int) {
	if address == undefined {
		return
	}
	w.eachRecord(address, func(record *cursor) {
		c := k.decodeEntry(record.part(record.what, record.left()-8*len(k.shape)))
		c.place = record.uints(len(k.shape), 8)
		k.add(c)
	})
}

func (k *chunked) readImplicit(start int) {
	if start == undefined {
		return
	}
	count := product(k.grid()...)
	k.requireInside("array", start, product(count, k.chunkSize))
	for i := range count {
		k.add(chunk{place: k.placeOf(i), address: start + i*k.chunkSize, size: k.chunkSize})
	}
}

// decodeEntry decodes an address and, if there are filters, the stored size and the filters that were skipped.
func (k *chunked) decodeEntry(entry *cursor) chunk {
	const maskSize = 4
	c := chunk{address: entry.address(), size: k.chunkSize}
	if entry.left() > 0 {
		c.size = entry.uint(entry.left() - maskSize)
		c.skipped = entry.word(maskSize)
	}
	return c
}

// addNumbered adds the chunk that is entry i of an array.
func (k *chunked) addNumbered(i int, entry *cursor) {
	c := k.decodeEntry(entry)
	c.place = k.placeOf(i)
	k.add(c)
}

// grid returns how many chunks there are along each axis once the array is as large as it may be.
func (k *chunked) grid() []int {
	grid := slices.Clone(k.maxShape)
	for axis, n := range grid {
		if n != undefined {
			grid[axis] = divideUp(n, k.chunkShape[axis])
		}
	}
	return grid
}

// placeOf returns the place of chunk i. Chunks are numbered in row-major order over the grid, except
// that an axis with no limit changes slowest.
func (k *chunked) placeOf(i int) []int {
	grid := k.grid()
	slowest := max(slices.Index(grid, undefined), 0)
	place := make([]int, len(grid))
	for axis, n := range slices.Backward(grid) {
		if axis != slowest && n != undefined {
			place[axis] = i % n
			i /= n
		}
	}
	place[slowest] = i
	return place
}
