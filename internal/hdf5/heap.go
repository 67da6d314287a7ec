package hdf5

import "github.com/harmonium/harmonium/internal/memory"

// localHeap reads the names of an old group's members, and returns how to get one by its offset.
func (w *walk) localHeap(address int) func(offset int) string {
	c := w.read("local heap", address, 8+2*w.lengthSize+w.addressSize)
	c.expect("HEAP\x00")
	c.skip(3)
	size := c.length()
	c.skip(w.lengthSize) // its free space
	names := w.read(c.what, c.address(), size)
	return func(offset int) string {
		names.at = 0
		names.skip(offset)
		name := names.name(1)
		w.spend(len(name))
		return name
	}
}

// A globalHeap holds the strings of variable length. It is made of collections of numbered objects,
// and keeps those that it has read.
type globalHeap struct {
	*walk
	collections map[int]map[int][]byte // by address, and then by number
}

// object decodes an element of variable length, and returns the bytes that it points to.
func (h *globalHeap) object(element *cursor) []byte {
	size := element.uint(4)
	address := element.address()
	number := element.uint(4)
	if size == 0 {
		return nil
	}
	if h.collections[address] == nil {
		h.collections[address] = h.collection(address)
	}
	object := h.collections[address][number]
	if size > len(object) {
		damaged("the global heap at byte %d lacks a string", h.base+address)
	}
	check(memory.Need(int64(size), "its text"))
	return object[:size]
}

func (w *walk) collection(address int) map[int][]byte {
	const (
		alignment = 8
		freeSpace = 0 // the number of the object that ends a collection
	)
	prefix := roundUp(8+w.lengthSize, alignment) // of the collection, and of each object too
	c := w.read("global heap", address, prefix)
	c.expect("GCOL\x01")
	c.skip(3)
	c = w.read(c.what, address+prefix, c.length()-prefix)
	objects := map[int][]byte{}
	for c.left() >= prefix {
		head := c.part(c.what, prefix)
		number := head.uint(2)
		if number == freeSpace {
			break
		}
		head.skip(6) // a count of references
		size := head.length()
		objects[number] = c.bytes(roundUp(size, alignment))[:size]
	}
	return objects
}
