package hdf5

import (
	"bytes"
	"io"
	"strings"
)

// attributes reads an object's attributes. As with links, a few are header messages, and more go to a fractal heap.
func (w *walk) attributes(h header, path string) map[string]*Array {
	const orderSize = 2 // bytes of the largest creation order so far
	attributes := map[string]*Array{}
	messages := h[messageAttribute]
	if heap, index := w.denseStorage(h.first(messageAttributeInfo), orderSize); heap != nil {
		w.eachRecord(index, func(record *cursor) {
			id := record.part("heap ID", heap.idSize)
			m := message{shared: record.uint(1)&sharedFlag != 0}
			if !m.shared {
				m.cursor = *heap.object(id)
			}
			messages = append(messages, m)
		})
	}
	for _, m := range messages {
		if m.shared {
			refuse("shared attributes", saveAgain)
		}
		name, a := decodeAttribute(&m.cursor)
		a.path = strings.TrimSpace(path + " (attribute " + name + ")")
		attributes[name] = a
	}
	return attributes
}

// decodeAttribute decodes an attribute message, which holds a name, a type, a shape and the elements.
func decodeAttribute(c *cursor) (name string, a *Array) {
	const sharedParts = 0b11 // the flags for a type or a shape that is kept elsewhere
	version := c.uint(1)
	flags := c.uint(1)
	sizes := c.uints(3, 2)
	alignment := 1
	switch version {
	case 1:
		alignment, flags = 8, 0
	case 3:
		c.skip(1) // the name's character set
	default:
		c.require(version == 2)
	}
	name = c.part(c.what, roundUp(sizes[0], alignment)).name(1)
	if flags&sharedParts != 0 {
		return name, &Array{Type: unreadable("a committed data type", 1), file: c.file}
	}
	t := decodeType(c.part("data type", roundUp(sizes[1], alignment)), 0)
	shape, _ := decodeDataspace(c.part("dataspace", roundUp(sizes[2], alignment)))
	elements := c.bytes(product(product(shape...), t.size))
	return name, c.newArray(shape, t, func() io.Reader { return bytes.NewReader(elements) })
}
