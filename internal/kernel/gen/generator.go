package main

import (
	"fmt"
	"math/bits"
	"regexp"
	"strings"
)

// generator writes the kernels of one target and element type. It adds loops and other idioms to
// the instructions of the machine.
type generator struct {
	machine
	shape
	target              target
	table, declarations *strings.Builder
	labels              int
}

const cacheLine = 64

var (
	elementType = regexp.MustCompile(`\bT\b`)
	punctuation = regexp.MustCompile(`\W`)
)

// routine starts the function for a field of kernel.routines. In its signature, T is the element type.
func (g *generator) routine(field, signature string) {
	g.begin(fmt.Sprintf("f%d.%s", 8*g.size, field), signature)
}

// begin starts the function for a field of kernel.path.
func (g *generator) begin(field, signature string) {
	name := g.target.name
	for word := range strings.SplitSeq(field, ".") {
		name += strings.ToUpper(word[:1]) + punctuation.ReplaceAllString(word[1:], "")
	}
	signature = elementType.ReplaceAllString(signature, fmt.Sprint("float", 8*g.size))
	fmt.Fprintf(g.table, "p.%s = %s\n", field, name)
	fmt.Fprintf(g.declarations, "\n//go:noescape\nfunc %s%s\n", name, signature)
	g.function(name, "func"+signature)
	g.labels = 0
}

func (g *generator) newLabel(purpose string) string {
	g.labels++
	return fmt.Sprint(purpose, g.labels)
}

// unless runs body unless a stands in relation r to b.
func (g *generator) unless(a integer, r relation, b int, body func()) {
	skip := g.newLabel("skip")
	g.branch(a, r, b, skip)
	body()
	g.label(skip)
}

// countDown runs body and takes step from n, for as long as n is at least step.
func (g *generator) countDown(n integer, step int, body func()) {
	g.unless(n, less, step, func() {
		loop := g.newLabel("loop")
		g.label(loop)
		body()
		g.advance(-step, n)
		g.branch(n, greater, step-1, loop)
	})
}

// while runs body for as long as i is below end.
func (g *generator) while(i, end integer, body func()) {
	loop, done := g.newLabel("loop"), g.newLabel("done")
	g.branchOn(end, lessEqual, i, done)
	g.label(loop)
	body()
	g.branchOn(i, less, end, loop)
	g.label(done)
}

// cases runs body(i) for the least i from 1 to last with n ≤ i·unit, unless n is zero.
func (g *generator) cases(n integer, unit, last int, body func(i int)) {
	done := g.newLabel("done")
	g.branch(n, equal, 0, done)
	for i := 1; i < last; i++ {
		g.unless(n, greater, i*unit, func() {
			body(i)
			g.jump(done)
		})
	}
	body(last)
	g.label(done)
}

func (g *generator) advance(by int, xs ...integer) {
	for _, x := range xs {
		g.point(x, at(x).plus(by))
	}
}

func (g *generator) addTo(x, y integer) { g.point(x, indexed(x, y, 1)) }

// pointer returns a fresh register that holds an address or a sum.
func (g *generator) pointer(a address) integer {
	x := g.newInteger()
	g.point(x, a)
	return x
}

func (g *generator) counter() integer {
	x := g.newInteger()
	g.set(x, 0)
	return x
}

func log2(powerOfTwo int) int { return bits.TrailingZeros(uint(powerOfTwo)) }

func (g *generator) scale(x integer, powerOfTwo int) { g.shiftLeft(x, log2(powerOfTwo)) }

// stride loads an argument that counts elements, as bytes.
func (g *generator) stride(name string) integer {
	x := g.argument(name)
	g.scale(x, g.size)
	return x
}

func (g *generator) arguments(names []string) []integer {
	return times(len(names), func(i int) integer { return g.argument(names[i]) })
}

// advanceRows moves the addresses that rows returned.
func (g *generator) advanceRows(rows []address, bytes int) {
	for i, row := range rows {
		if i == 0 || row.base != rows[i-1].base {
			g.advance(bytes, row.base)
		}
	}
}

func times[E any](n int, f func(i int) E) []E {
	out := make([]E, n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

// span is a number of adjacent vectors. If part is set, only those lanes of the last one exist.
type span struct {
	vectors int
	part    mask
}

// tail returns the span of count elements, which must need just that many vectors.
func (g *generator) tail(count integer, vectors int) span {
	return span{vectors, g.firstLanes(g.pointer(at(count).plus((1 - vectors) * g.lanes())))}
}

func (g *generator) readVector(a address, s span, i int) vector {
	if s.part != 0 && i == s.vectors-1 {
		return g.loadPart(a.plus(i*g.width), s.part)
	}
	return g.load(a.plus(i * g.width))
}

func (g *generator) read(a address, s span) value {
	return times(s.vectors, func(i int) vector { return g.readVector(a, s, i) })
}

func (g *generator) write(a address, s span, x value) {
	for i := range s.vectors {
		if s.part != 0 && i == s.vectors-1 {
			g.storePart(a.plus(i*g.width), s.part, x.vector(i))
		} else {
			g.store(a.plus(i*g.width), x.vector(i))
		}
	}
}

// sweep covers n elements of some slices with spans of each given number of vectors in turn, ending
// with 1, and then with a partial vector.
func (g *generator) sweep(n integer, slices []integer, sizes []int, body func(span)) {
	for _, vectors := range sizes {
		g.countDown(n, vectors*g.lanes(), func() {
			body(span{vectors: vectors})
			g.advance(vectors*g.width, slices...)
		})
	}
	g.unless(n, equal, 0, func() { body(g.tail(n, 1)) })
}
