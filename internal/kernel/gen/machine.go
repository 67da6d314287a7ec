package main

// Virtual registers, numbered from 1. Each machine maps them to real ones.
type (
	integer int
	vector  int
	mask    int // one truth value for each lane
)

// address is base + index·scale + offset, in bytes. The index is optional; scale is 1, 2, 4 or 8.
type address struct {
	base, index   integer
	scale, offset int
}

func at(base integer) address { return address{base: base} }

func indexed(base, index integer, scale int) address {
	return address{base: base, index: index, scale: scale}
}

func (a address) plus(bytes int) address {
	a.offset += bytes
	return a
}

// operation combines two vectors, lane by lane.
type operation int

const (
	add operation = iota
	sub
	mul
	div
	minimum // NaN if the second operand is; unspecified if only the first is
	maximum // likewise
	and
	or
	xor
	addBits // as integers
)

// shift moves the bits within each lane.
type shift int

const (
	left shift = iota
	right
	rotateLeft
)

// relation compares signed integers, or lanes of numbers. Only the last two hold for NaN.
type relation int

const (
	less relation = iota
	lessEqual
	greater
	equal
	notEqual
	unordered
)

// shape describes the vectors of a machine.
type shape struct {
	size  int // bytes in an element
	width int // bytes in a vector
}

func (s shape) lanes() int { return s.width / s.size }

// machine is what the kernels are written against: the few instructions that they need, at one
// vector width and element type. Methods append to the current function.
type machine interface {
	control
	integers
	memory
	arithmetic
}

type control interface {
	// function starts a function with a Go signature.
	function(name, signature string)
	// argument loads an int, a pointer or the start of a slice.
	argument(name string) integer
	length(slice string) integer
	// splat loads an argument as wide as an element into every lane.
	splat(name string) vector
	returnInteger(x integer)
	returnFirst(v vector)
	ret()

	label(name string)
	jump(label string)
	branch(a integer, r relation, b int, label string)
	branchOn(a integer, r relation, b integer, label string)
}

type integers interface {
	newInteger() integer
	set(dst integer, value int)
	// point sets dst to an address, and so also serves for sums.
	point(dst integer, a address)
	subtract(dst, x integer)
	multiply(dst, x integer)
	shiftLeft(dst integer, bits int)
	rotatedRight(x integer, bits int) integer // or left, by a negative number
	clearBits(dst integer, bits int)
	loadIndex(a address) integer // of an int32
	storeIndex(a address, x integer)
	loadWord(a address) integer // of 64 bits
	storeWord(a address, x integer)
	// takeLowestBit clears the lowest one in x, which must have one, and returns its position.
	takeLowestBit(x integer) integer
	// rows returns the addresses of n rows that lie stride bytes apart, in fresh registers.
	rows(first, stride integer, n int) []address
}

type memory interface {
	// constant returns the given bits, repeated to fill the lanes.
	constant(bits ...uint64) vector
	load(a address) vector
	broadcast(a address) vector
	store(a address, v vector)
	storeFirst(a address, v vector)
	// storeNarrow stores float64 lanes as float32.
	storeNarrow(a address, v vector)
	// firstLanes selects between one and all of the lanes, for loadPart and storePart.
	firstLanes(count integer) mask
	loadPart(a address, part mask) vector // with zeros in the other lanes
	storePart(a address, part mask, v vector)
	// loadFactor and broadcastFactor are cheaper forms of load and broadcast, whose result can only
	// be the last operand of accumulate, which takes at most one of them. loadFactor also suits apply.
	loadFactor(a address) vector
	broadcastFactor(a address) vector
	// loadTransposed returns the columns of a square block.
	loadTransposed(rows []address) []vector
	// storeIndices writes first+i as an int32 for each true lane i, and returns their number. It
	// may write as many as there are lanes.
	storeIndices(a address, m mask, first integer) integer
	// prefetch asks for a cache line at level 1 or 2.
	prefetch(a address, level int)
}

type arithmetic interface {
	newVector() vector
	zero() vector
	move(dst, src vector)
	apply(op operation, dst, a, b vector)
	// accumulate adds or subtracts a·b, rounding once.
	accumulate(dst vector, op operation, a, b vector)
	sqrt(v vector) vector
	shift(v vector, s shift, bits int) vector
	// swap exchanges neighbouring groups of bytes.
	swap(v vector, bytes int) vector
	compare(a vector, r relation, b vector) mask
	// choose takes a where m is true, and b elsewhere; keep takes zero elsewhere.
	choose(m mask, a, b vector) vector
	keep(m mask, v vector) vector
	// firstTruth returns 1 if the first lane is true, and otherwise 0.
	firstTruth(m mask) integer
	// truthBits returns one bit for each lane.
	truthBits(m mask) integer
}
