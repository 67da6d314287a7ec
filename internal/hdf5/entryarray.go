package hdf5

// An entryArray is a fixed or an extensible array of the entries of a chunk index. Both keep them in
// data blocks, and cut a long block into pages that are written only when they are needed.
type entryArray struct {
	*walk
	entrySize int
	pageSize  int // in entries
	visit     func(i int, entry *cursor)
}

const (
	longestArrayHeader = 72
	maxPageBits        = 32
)

// eachFixedEntry visits the entries of a fixed array, which has one data block.
func (w *walk) eachFixedEntry(address int, visit func(i int, entry *cursor)) {
	if address == undefined {
		return
	}
	c := w.peek("fixed array", address, longestArrayHeader)
	c.expect("FAHD\x00")
	c.skip(1) // whether there are filters, which the size of an entry tells too
	a := entryArray{walk: w, entrySize: c.uint(1), pageSize: 1 << min(c.uint(1), maxPageBits), visit: visit}
	count := c.length()
	block := c.address()
	c.checksum()
	c.require(a.entrySize > 0)
	if block == undefined {
		return
	}
	pages := a.pages(count)
	if pages == 0 {
		body, _ := a.block("FADB", block, product(count, a.entrySize))
		a.visitAll(body, 0)
		return
	}
	bitmap, end := a.block("FADB", block, divideUp(pages, 8))
	a.visitPages(end, 0, count, bitmap.data, 0)
}

// eachExtensibleEntry visits the entries of an extensible array.
//
// The first few entries lie in its index block. The rest lie in levels of data blocks: level u has 2^⌊u/2⌋
// blocks of 2^⌈u/2⌉ times the smallest block's entries. The index block points to the data blocks of
// the first levels itself, and to a secondary block for each further level.
func (w *walk) eachExtensibleEntry(address int, visit func(i int, entry *cursor)) {
	const mostIndexBits = 40
	if address == undefined {
		return
	}
	c := w.peek("extensible array", address, longestArrayHeader)
	c.expect("EAHD\x00")
	c.skip(1)
	a := entryArray{walk: w, entrySize: c.uint(1), visit: visit}
	indexBits := c.uint(1)
	ownEntries := c.uint(1)
	smallestBlock := c.uint(1)
	fewestPointers := c.uint(1) // in a secondary block
	a.pageSize = 1 << min(c.uint(1), maxPageBits)
	c.skip(6 * w.lengthSize) // statistics
	indexBlock := c.address()
	c.checksum()
	levels := 1 + indexBits - log2(smallestBlock)
	ownLevels := 2 * log2(fewestPointers)
	c.require(a.entrySize > 0 && smallestBlock > 0 && fewestPointers > 0 && indexBits <= mostIndexBits && ownLevels <= levels)
	if indexBlock == undefined {
		return
	}

	pointers := 2*(fewestPointers-1) + levels - ownLevels
	index, _ := a.block("EAIB", indexBlock, ownEntries*a.entrySize+pointers*w.addressSize)
	a.visitAll(index.part(index.what, ownEntries*a.entrySize), 0)
	offsetSize := divideUp(indexBits, 8)
	first := ownEntries
	for level := range levels {
		blocks := 1 << (level / 2)
		count := smallestBlock << divideUp(level, 2)
		if level < ownLevels {
			a.visitLevel(index.part(index.what, blocks*w.addressSize), nil, first, count, offsetSize)
		} else if secondary := index.address(); secondary != undefined {
			bitmapSize := blocks * divideUp(a.pages(count), 8)
			body, _ := a.block("EASB", secondary, offsetSize+bitmapSize+blocks*w.addressSize)
			body.skip(offsetSize)
			bitmap := body.bytes(bitmapSize)
			a.visitLevel(body, bitmap, first, count, offsetSize)
		}
		first += blocks * count
	}
}

// visitLevel visits the data blocks whose addresses are left in c. Each has count entries.
func (a entryArray) visitLevel(c *cursor, bitmap []byte, first, count, offsetSize int) {
	pages := a.pages(count)
	c.require(pages == 0 || bitmap != nil)
	for i := 0; c.left() > 0; i++ {
		switch address := c.address(); {
		case address == undefined:
		case pages == 0:
			body, _ := a.block("EADB", address, offsetSize+count*a.entrySize)
			body.skip(offsetSize)
			a.visitAll(body, first+i*count)
		default:
			_, end := a.block("EADB", address, offsetSize)
			a.visitPages(end, first+i*count, count, bitmap, i*pages)
		}
	}
}

// pages returns how many pages a data block of count entries has, or 0 if it is not cut into pages.
func (a entryArray) pages(count int) int {
	if count <= a.pageSize {
		return 0
	}
	return divideUp(count, a.pageSize)
}

// block reads the size bytes between a block's prefix and its checksum, and returns where the block ends.
func (a entryArray) block(magic string, address, size int) (body *cursor, end int) {
	magic += "\x00"
	prefix := len(magic) + 1 + a.addressSize
	c := a.read("block of the chunk index", address, prefix+size+checksumSize)
	c.expect(magic)
	c.skip(prefix - len(magic))
	return c.guarded(size), address + len(c.data)
}

// visitPages visits count entries in the pages that start at an address. The bitmap tells, from bit
// firstBit on and with the high bit of each byte first, which pages were written.
func (a entryArray) visitPages(address, first, count int, bitmap []byte, firstBit int) {
	for page := range a.pages(count) {
		size := min(a.pageSize, count-page*a.pageSize) * a.entrySize
		if bit := firstBit + page; bitmap[bit/8]&(0x80>>(bit%8)) != 0 {
			c := a.read("page of the chunk index", address, size+checksumSize)
			a.visitAll(c.guarded(size), first+page*a.pageSize)
		}
		address += size + checksumSize
	}
}

// visitAll visits the entries that are left in c, which are numbered from first.
func (a entryArray) visitAll(c *cursor, first int) {
	for i := first; c.left() > 0; i++ {
		a.visit(i, c.part(c.what, a.entrySize))
	}
}
