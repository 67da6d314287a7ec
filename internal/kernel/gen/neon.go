package main

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/gotypes"
)

// neonFile is an arm64 assembly file. avo does not know this architecture, and serves only to lay
// out the arguments.
type neonFile struct {
	functions []*listing
	constants constants
}

func newNEONFile() file { return new(neonFile) }

func (f *neonFile) machine(s shape) machine { return &neon{neonFile: f, shape: s} }

func (f *neonFile) assembly() ([]byte, error) {
	var out bytes.Buffer
	out.WriteString("#include \"textflag.h\"\n\n")
	words := f.constants.words()
	for i, word := range words {
		fmt.Fprintf(&out, "DATA constants<>+%d(SB)/8, $%#016x\n", 8*i, word)
	}
	fmt.Fprintf(&out, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(words))
	for _, l := range f.functions {
		if err := l.print(&out); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// neon is arm64's Advanced SIMD. In a format, R%d, V%d and F%d name virtual registers.
type neon struct {
	*neonFile
	*listing
	shape
	signature *gotypes.Signature
	data      integer         // points to the constants
	oneLane   map[vector]bool // results of broadcastFactor
}

func (m *neon) function(name, signature string) {
	var err error
	if m.signature, err = gotypes.ParseSignature(signature); err != nil {
		panic(err)
	}
	m.listing = &listing{
		head:   fmt.Sprintf("// %s\nTEXT ·%s(SB), NOSPLIT, $0-%d", signature, name, m.signature.Bytes()),
		labels: map[string]int{},
	}
	m.functions, m.oneLane = append(m.functions, m.listing), map[vector]bool{}
	m.data = m.newInteger()
	m.emit("MOVD $constants<>(SB), R%d", m.data)
}

func (m *neon) parameter(name string) gotypes.Component { return m.signature.Params().Lookup(name) }

func (m *neon) loadInteger(instruction, from string, operands ...any) integer {
	x := m.newInteger()
	m.emit(instruction+" "+from+", R%d", append(operands, x)...)
	return x
}

func (m *neon) argument(name string) integer {
	return m.loadInteger("MOVD", frame(m.parameter(name)).Asm())
}

func (m *neon) length(slice string) integer {
	return m.loadInteger("MOVD", frame(m.parameter(slice).Len()).Asm())
}

func (m *neon) splat(name string) vector {
	v := m.newVector()
	m.emit("FMOV%s %s, F%d", m.letter(), frame(m.parameter(name)).Asm(), v)
	return m.spread(v)
}

func (m *neon) returnInteger(x integer) {
	m.emit("MOVD R%d, %s", x, frame(m.signature.Results().At(0)).Asm())
	m.ret()
}

func (m *neon) returnFirst(v vector) {
	m.emit("FMOV%s F%d, %s", m.letter(), v, frame(m.signature.Results().At(0)).Asm())
	m.ret()
}

func (m *neon) ret()              { m.emit("RET") }
func (m *neon) jump(label string) { m.goTo("B", label) }

var neonBranches = map[relation]string{less: "BLT", lessEqual: "BLE", greater: "BGT", equal: "BEQ", notEqual: "BNE"}

func (m *neon) branch(a integer, r relation, b int, label string) {
	m.emit("CMP $%d, R%d", b, a)
	m.goTo(neonBranches[r], label)
}

func (m *neon) branchOn(a integer, r relation, b integer, label string) {
	m.emit("CMP R%d, R%d", b, a)
	m.goTo(neonBranches[r], label)
}

func (m *neon) newInteger() integer        { return integer(m.virtual()) }
func (m *neon) set(dst integer, value int) { m.emit("MOVD $%d, R%d", value, dst) }

func (m *neon) point(dst integer, a address) {
	if a.index != 0 {
		m.emit("ADD R%d<<%d, R%d, R%d", a.index, bits.TrailingZeros(uint(a.scale)), a.base, dst)
		a.base = dst
	}
	if a.offset != 0 || a.base != dst {
		m.emit("ADD $%d, R%d, R%d", a.offset, a.base, dst)
	}
}

// access emits a load or store. The format has the address as its first two operands.
func (m *neon) access(format string, a address, operands ...any) {
	if a.index != 0 {
		sum := m.newInteger()
		m.point(sum, a.plus(-a.offset))
		a.base = sum
	}
	m.emit(format, append([]any{a.offset, a.base}, operands...)...)
}

func (m *neon) subtract(dst, x integer)         { m.emit("SUB R%d, R%d", x, dst) }
func (m *neon) multiply(dst, x integer)         { m.emit("MUL R%d, R%d", x, dst) }
func (m *neon) shiftLeft(dst integer, bits int) { m.emit("LSL $%d, R%d", bits, dst) }
func (m *neon) clearBits(dst integer, bits int) { m.emit("AND $%d, R%d", ^bits, dst) }
func (m *neon) storeIndex(a address, x integer) { m.access("MOVW R%[3]d, %[1]d(R%[2]d)", a, x) }

func (m *neon) loadIndex(a address) integer {
	x := m.newInteger()
	m.access("MOVW %d(R%d), R%d", a, x)
	return x
}

func (m *neon) storeWord(a address, x integer) { m.access("MOVD R%[3]d, %[1]d(R%[2]d)", a, x) }

func (m *neon) loadWord(a address) integer {
	x := m.newInteger()
	m.access("MOVD %d(R%d), R%d", a, x)
	return x
}

func (m *neon) rotatedRight(x integer, bits int) integer {
	return m.loadInteger("ROR", "$%d, R%d", bits&63, x)
}

func (m *neon) takeLowestBit(x integer) integer {
	position := m.loadInteger("CLZ", "R%d", m.loadInteger("RBIT", "R%d", x))
	m.emit("AND R%d, R%d", m.loadInteger("SUB", "$1, R%d", x), x)
	return position
}

func (m *neon) rows(first, stride integer, n int) []address {
	next := at(first)
	return times(n, func(int) address {
		row := m.newInteger()
		m.point(row, next)
		next = indexed(row, stride, 1)
		return at(row)
	})
}
