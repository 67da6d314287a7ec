package hdf5

// The kinds of link. Any other leads out of the file.
const (
	hardLink = 0
	softLink = 1
)

// A link leads from a group to one of its members.
type link struct {
	kind    int
	address int    // of a hard link's object
	target  string // a soft link's path
}

// links reads a group's members. Old groups keep them in a symbol table. New ones keep a few as
// header messages, and move them to a fractal heap when there are more.
func (w *walk) links(h header) map[string]link {
	const orderSize = 8 // bytes of the largest creation order so far
	links := map[string]link{}
	if table := h.first(messageSymbolTable); table != nil {
		w.symbolTable(table, links)
	}
	for _, m := range h[messageLink] {
		addLink(&m.cursor, links)
	}
	if heap, index := w.denseStorage(h.first(messageLinkInfo), orderSize); heap != nil {
		w.eachRecord(index, func(record *cursor) {
			record.skip(4) // the hash of the name
			addLink(heap.object(record.part("heap ID", heap.idSize)), links)
		})
	}
	return links
}

// addLink decodes a link message.
func addLink(c *cursor, links map[string]link) {
	const (
		sizeWidthMask    = 0b11
		hasCreationOrder = 1 << 2
		hasKind          = 1 << 3
		hasCharacterSet  = 1 << 4
	)
	var l link
	c.expect("\x01")
	flags := c.uint(1)
	if flags&hasKind != 0 {
		l.kind = c.uint(1)
	}
	if flags&hasCreationOrder != 0 {
		c.skip(8)
	}
	if flags&hasCharacterSet != 0 {
		c.skip(1)
	}
	name := c.bytes(c.uint(1 << (flags & sizeWidthMask)))
	switch l.kind {
	case hardLink:
		l.address = c.address()
	case softLink:
		l.target = string(c.bytes(c.uint(2)))
	}
	links[string(name)] = l
}

// symbolTable reads an old group: a B-tree whose leaves list the members, and a local heap of their names.
func (w *walk) symbolTable(table *cursor, links map[string]link) {
	const (
		nodePrefix     = 8
		scratchSize    = 16
		cachedSoftLink = 2
	)
	tree := table.address()
	nameAt := w.localHeap(table.address())
	entrySize := w.lengthSize + w.addressSize + 8 + scratchSize
	w.eachLeaf(tree, w.lengthSize, func(_ *cursor, address int) {
		c := w.read("symbol table", address, nodePrefix)
		c.expect("SNOD\x01\x00")
		c = w.read(c.what, address+nodePrefix, c.uint(2)*entrySize)
		for c.left() > 0 {
			name := nameAt(c.length())
			l := link{kind: hardLink, address: c.address()}
			cached := c.uint(4)
			c.skip(4)
			if scratch := c.part(c.what, scratchSize); cached == cachedSoftLink {
				l = link{kind: softLink, target: nameAt(scratch.uint(4))}
			}
			links[name] = l
		}
	})
}
