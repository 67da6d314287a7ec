package hdf5

// The types of header message that are read. The others say nothing about an object's contents.
const (
	messageDataspace     = 0x01
	messageLinkInfo      = 0x02
	messageDatatype      = 0x03
	messageFillValue     = 0x05
	messageLink          = 0x06
	messageExternalFiles = 0x07
	messageLayout        = 0x08
	messageFilters       = 0x0b
	messageAttribute     = 0x0c
	messageContinuation  = 0x10
	messageSymbolTable   = 0x11
	messageAttributeInfo = 0x15
)

// A message is one fact about an object.
type message struct {
	cursor
	shared bool // it only points to a message that is kept elsewhere
}

// sharedFlag marks a shared message among its flags.
const sharedFlag = 1 << 1

// A header is an object's messages, by type.
type header map[int][]message

// first returns a new cursor on the first message of a type, or nil if there is none.
func (h header) first(kind int) *cursor {
	if len(h[kind]) == 0 {
		return nil
	}
	m := h[kind][0]
	if m.shared {
		refuse("a committed data type or another shared message", saveAgain)
	}
	return &m.cursor
}

// A headerFormat is what tells the two versions of object header apart.
type headerFormat struct {
	checksummed bool // version 2
	typeSize    int  // bytes of a message's type
	padding     int  // bytes between a message's flags and its body
}

// header reads the object header at an address, with all its continuation blocks.
func (w *walk) header(address int) header {
	const fixedBytes = 3 // of a message's size and flags
	block, format := w.firstBlock(address)
	h := header{}
	count := 0
	for blocks := []*cursor{block}; len(blocks) > 0; blocks = blocks[1:] {
		for c := blocks[0]; c.left() >= format.typeSize+fixedBytes+format.padding; {
			kind := c.uint(format.typeSize)
			size := c.uint(2)
			flags := c.uint(1)
			c.skip(format.padding)
			body := c.part("header message", size)
			count++
			c.require(count <= maxMessages)
			if kind == messageContinuation {
				blocks = append(blocks, w.continuation(body, format))
			} else {
				h[kind] = append(h[kind], message{*body, flags&sharedFlag != 0})
			}
		}
	}
	return h
}

// firstBlock returns the messages that follow the header's prefix.
func (w *walk) firstBlock(address int) (*cursor, headerFormat) {
	const (
		longestPrefix = 34
		oldPrefix     = 16

		sizeWidthMask    = 0b11
		hasCreationOrder = 1 << 2
		hasThresholds    = 1 << 4
		hasTimes         = 1 << 5
	)
	c := w.peek("object header", address, longestPrefix)
	if c.left() > 0 && c.data[0] == 1 {
		c.skip(8) // the version, and the counts of messages and of links to the object
		return w.read(c.what, address+oldPrefix, c.uint(4)), headerFormat{typeSize: 2, padding: 3}
	}
	c.expect("OHDR\x02")
	format := headerFormat{checksummed: true, typeSize: 1}
	flags := c.uint(1)
	if flags&hasCreationOrder != 0 {
		format.padding = 2
	}
	if flags&hasTimes != 0 {
		c.skip(16)
	}
	if flags&hasThresholds != 0 {
		c.skip(4)
	}
	size := c.uint(1 << (flags & sizeWidthMask))
	block := w.read(c.what, address, c.at+size+checksumSize)
	block.skip(c.at)
	return block.guarded(size), format
}

// continuation returns the messages of the block that a continuation message points to.
func (w *walk) continuation(pointer *cursor, format headerFormat) *cursor {
	address := pointer.address()
	c := w.read("object header", address, pointer.length())
	if !format.checksummed {
		return c
	}
	c.expect("OCHK")
	return c.guarded(c.left() - checksumSize)
}
