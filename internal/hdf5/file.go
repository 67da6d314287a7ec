package hdf5

import (
	"io"

	"github.com/harmonium/harmonium/internal/memory"
)

const signature = "\x89HDF\r\n\x1a\n"

// A file is what the superblock says of the whole.
type file struct {
	r           *io.SectionReader
	base        int // addresses count from this byte, which is the end of the user block
	addressSize int // in bytes
	lengthSize  int
	root        *Object

	skipChecksums bool // lets the fuzzer reach what lies behind them
}

// Is reports whether r has HDF5's signature, at its start or behind a user block.
func Is(r io.ReaderAt) bool { return findSuperblock(r) != undefined }

// findSuperblock looks where a superblock may start: at byte 0, 512, 1024, 2048 and so on.
func findSuperblock(r io.ReaderAt) int {
	const smallestUserBlock = 512
	var found [len(signature)]byte
	for at := 0; ; at = max(2*at, smallestUserBlock) {
		if n, _ := r.ReadAt(found[:], int64(at)); n < len(found) {
			return undefined
		}
		if string(found[:]) == signature {
			return at
		}
	}
}

// Open returns the root group of a file. Objects read from r for as long as they are used.
func Open(r *io.SectionReader) (*Object, error) { return (&file{r: r}).open() }

func (f *file) open() (root *Object, err error) {
	defer catch(&err, "")
	if f.base = findSuperblock(f.r); f.base == undefined {
		damaged("it lacks HDF5's signature")
	}
	f.root = f.object(f.readSuperblock(), "")
	return f.root, nil
}

// readSuperblock learns the sizes of addresses and lengths, and returns the address of the root group.
func (f *file) readSuperblock() (root int) {
	const (
		writerFlags = 0b101 // open for writing, with or without readers
		longest     = 100   // bytes of a superblock
	)
	c := f.newWalk().peek("superblock", 0, longest)
	c.skip(len(signature))
	version := c.uint(1)
	if version > 3 {
		refuse("a superblock newer than version 3", saveAgain)
	}
	if version < 2 {
		c.skip(4) // the versions of other structures
	}
	f.addressSize = c.uint(1)
	f.lengthSize = c.uint(1)
	c.require(isWordSize(f.addressSize) && isWordSize(f.lengthSize))
	flags := c.uint(1)
	if version < 2 {
		c.skip(8 + 4*version) // the B-trees' capacities, and unused flags
	}
	base := c.address()
	c.address() // free space, or the superblock's extension
	end := c.address()
	if version < 2 {
		if c.address() != undefined {
			refuse("a driver that splits it over several files", "join them with h5repart")
		}
		c.length() // the root has no name
	}
	root = c.address()
	if version >= 2 {
		c.checksum()
	}
	// A user block may have been added since the superblock was written, which moves the end too.
	if size := int64(end - base + f.base); size > f.r.Size() {
		fail("the file is cut short, to %d of its %d bytes; copy or download it again", f.r.Size(), size)
	}
	if version == 3 && flags&writerFlags != 0 {
		fail("a program is writing the file, or ended without closing it; close it there, or run h5clear -s on it")
	}
	return root
}

func isWordSize(n int) bool { return n == 1 || n == 2 || n == 4 || n == 8 }

// A walk follows addresses from one structure to the next. A sound file leads it to no byte twice, so
// it may read only a few times the file's size. That ends every loop that damage can make.
type walk struct {
	*file
	left int64
}

func (f *file) newWalk() *walk {
	const passes, spare = 4, 1 << 16 // peek reads more than a structure holds
	return &walk{file: f, left: passes*f.r.Size() + spare}
}

// read returns the size bytes of a structure. what names it in errors.
func (w *walk) read(what string, address, size int) *cursor {
	w.requireInside(what, address, size)
	w.spend(size)
	data := allocate[byte](size, 1, "its "+what)
	if n, err := w.r.ReadAt(data, int64(w.base+address)); n < size {
		check(err)
	}
	return &cursor{file: w.file, what: what, start: address, data: data}
}

func (w *walk) spend(bytes int) {
	w.left -= int64(bytes)
	if w.left < 0 {
		damaged("its structures overlap, or lead in a circle")
	}
}

// peek is read for a structure whose size is known only to be at most limit.
func (w *walk) peek(what string, address, limit int) *cursor {
	return w.read(what, address, min(limit, w.size()-address))
}

func (f *file) requireInside(what string, address, size int) {
	if address < 0 || size < 0 || size > f.size()-address {
		damaged("the %s at byte %d does not fit in it", what, f.base+address)
	}
}

// size returns the bytes that addresses can reach.
func (f *file) size() int { return int(f.r.Size()) - f.base }

// product multiplies sizes, and gives the largest int if that overflows.
func product(factors ...int) int { return int(memory.Bytes(factors...)) }
