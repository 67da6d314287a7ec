package hdf5

import (
	"io"
	"slices"

	"github.com/harmonium/harmonium/internal/memory"
)

// chunked is a data set that is cut into blocks of one shape, each filtered and stored by itself.
// Those at the far edges reach past the array.
type chunked struct {
	*dataSet
	chunkShape []int
	chunkSize  int // in bytes, before the filters
	filters    []filter
	rawEdges   bool // chunks that reach past the array skip the filters

	// A slab is the chunks that cover the same rows, and so the least that can be put in row-major order.
	slabs map[int][]chunk
}

// A chunk is an entry of the index.
type chunk struct {
	place   []int // in the grid of chunks
	address int
	size    int    // as stored
	skipped uint64 // a bit for each filter that was not applied
}

// chunked returns d with its filters, but as yet with no chunks.
func (d *dataSet) chunked() *chunked {
	return &chunked{dataSet: d, filters: decodeFilters(d.header.first(messageFilters)), slabs: map[int][]chunk{}}
}

// reader returns the elements of the chunks that were added. It holds one slab at a time.
func (k *chunked) reader() io.Reader {
	fill := k.fillValue()
	height := min(k.chunkShape[0], k.shape[0])
	rowSize := product(k.shape[1:]...) * k.size
	buffer := allocate[byte](height*rowSize, 1, "a row of its chunks")
	return &pieces{count: divideUp(k.shape[0], height), piece: func(i int) (slab []byte, err error) {
		defer catch(&err, k.path)
		slab = buffer[:min(height, k.shape[0]-i*height)*rowSize]
		for filled := copy(slab, fill); filled < len(slab); {
			filled += copy(slab[filled:], slab[:filled])
		}
		w := k.newWalk()
		for _, c := range k.slabs[i] {
			k.paste(slab, k.unpack(w, c), c.place, 0)
		}
		return slab, nil
	}}
}

// add keeps a chunk, unless it was never written or the array has since shrunk away from it.
func (k *chunked) add(c chunk) {
	const perChunk = 256 // bytes of memory
	if c.address == undefined {
		return
	}
	for axis, i := range c.place {
		if i >= divideUp(k.shape[axis], k.chunkShape[axis]) {
			return
		}
	}
	check(memory.Need(perChunk, "its index of chunks"))
	k.slabs[c.place[0]] = append(k.slabs[c.place[0]], c)
}

// extent returns how far into the array a chunk reaches along an axis.
func (k *chunked) extent(place []int, axis int) int {
	return min(k.chunkShape[axis], k.shape[axis]-place[axis]*k.chunkShape[axis])
}

// unpack reads a chunk, and undoes its filters from the last to the first.
func (k *chunked) unpack(w *walk, c chunk) []byte {
	stored := w.read("chunk", c.address, c.size)
	filters := k.filters
	for axis, n := range k.chunkShape {
		if k.rawEdges && k.extent(c.place, axis) < n {
			filters = nil
		}
	}
	for i, f := range slices.Backward(filters) {
		if c.skipped>>i&1 == 0 {
			stored.data = f.undo(stored, k.chunkSize)
		}
	}
	stored.require(len(stored.data) == k.chunkSize)
	return stored.data
}

// paste copies a chunk's elements to their places in its slab. It calls itself for each index along
// an axis, with the parts of both that have that index, down to the last axis, where they lie side by side.
func (k *chunked) paste(slab, elements []byte, place []int, axis int) {
	slabStride := product(k.shape[axis+1:]...) * k.size
	if axis > 0 { // Along the first axis, the slab starts where the chunk does.
		slab = slab[place[axis]*k.chunkShape[axis]*slabStride:]
	}
	n := k.extent(place, axis)
	if axis == len(k.shape)-1 {
		copy(slab, elements[:n*k.size])
		return
	}
	chunkStride := product(k.chunkShape[axis+1:]...) * k.size
	for i := range n {
		k.paste(slab[i*slabStride:], elements[i*chunkStride:], place, axis+1)
	}
}
