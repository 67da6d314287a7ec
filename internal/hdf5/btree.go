package hdf5

// Whole groups and whole arrays are read, so B-trees are only walked from end to end, and never searched.

// eachLeaf visits what a version 1 B-tree points to: the key before each pointer, and its address.
func (w *walk) eachLeaf(root, keySize int, visit func(key *cursor, address int)) {
	prefix := 8 + 2*w.addressSize // the addresses are those of the node's siblings
	var descend func(address, above int)
	descend = func(address, above int) {
		c := w.read("B-tree node", address, prefix)
		c.expect("TREE")
		c.skip(1) // whether it indexes a group or chunks
		level := c.uint(1)
		c.require(level < above)
		c = w.read(c.what, address+prefix, c.uint(2)*(keySize+w.addressSize))
		for c.left() > 0 {
			key := c.part(c.what, keySize)
			if level == 0 {
				visit(key, c.address())
			} else {
				descend(c.address(), level)
			}
		}
	}
	descend(root, maxNesting)
}

// eachRecord visits the records of a version 2 B-tree, which lie in its inner nodes as well as its leaves.
func (w *walk) eachRecord(address int, visit func(record *cursor)) {
	const longestHeader = 38
	c := w.peek("B-tree header", address, longestHeader)
	c.expect("BTHD\x00")
	c.skip(1) // the type of record
	nodeSize := c.uint(4)
	recordSize := c.uint(2)
	depth := c.uint(2)
	c.skip(2) // when to split and merge nodes
	root := c.address()
	rootRecords := c.uint(2)
	c.length()
	c.checksum()
	c.require(recordSize > 0 && nodeSize >= nodeOverhead+recordSize && depth < maxNesting)
	countSize, totalSizes := pointerSizes(nodeSize, recordSize, w.addressSize, depth)

	var descend func(address, count, depth int)
	descend = func(address, count, depth int) {
		node := w.peek("B-tree node", address, nodeSize)
		magic, children := "BTIN\x00", count+1
		if depth == 0 {
			magic, children = "BTLF\x00", 0
		}
		node.expect(magic)
		node.skip(1)
		records := node.part(node.what, product(count, recordSize))
		pointers := node.guarded(children * (w.addressSize + countSize + totalSizes[depth]))
		for range count {
			visit(records.part("B-tree record", recordSize))
		}
		for range children {
			child := pointers.address()
			descend(child, pointers.uint(countSize), depth-1)
			pointers.skip(totalSizes[depth])
		}
	}
	if rootRecords > 0 {
		descend(root, rootRecords, depth)
	}
}

// nodeOverhead is the bytes of a version 2 node's signature, version, type and checksum.
const nodeOverhead = 10

// pointerSizes returns the widths of the two counts that follow a child's address: the records in the
// child, and, for a node of each depth, the records in and under the child. The widths are not stored.
// Each is the least that holds the count of a full tree, and the second is 0 if the child is a leaf.
func pointerSizes(nodeSize, recordSize, addressSize, depth int) (countSize int, totalSizes []int) {
	total := (nodeSize - nodeOverhead) / recordSize
	countSize = bytesToCountTo(total)
	totalSizes = make([]int, depth+1)
	for d := 1; d < depth; d++ {
		pointer := addressSize + countSize + totalSizes[d]
		records := (nodeSize - nodeOverhead - pointer) / (recordSize + pointer)
		total = (records+1)*total + records
		totalSizes[d+1] = bytesToCountTo(total)
	}
	return countSize, totalSizes
}
