package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m *x86) wide() bool { return m.width == 64 }

func (m *x86) suffixed(stem, single, double string) string {
	if m.size == 4 {
		return stem + single
	}
	return stem + double
}

func (m *x86) packed(stem string) string   { return m.suffixed(stem, "PS", "PD") }
func (m *x86) scalar(stem string) string   { return m.suffixed(stem, "SS", "SD") }
func (m *x86) integral(stem string) string { return m.suffixed(stem, "D", "Q") }

func (m *x86) low(v vector) reg.Register { return m.operands[v].(reg.VecVirtual).AsX() }

// sized returns a fresh vector register of 16, 32 or 64 bytes.
func (m *x86) sized(bytes int) reg.VecVirtual {
	return map[int]func() reg.VecVirtual{16: m.avo.XMM, 32: m.avo.YMM, 64: m.avo.ZMM}[bytes]()
}

func (m *x86) newVector() vector { return vector(m.virtual(m.sized(m.width))) }

func (m *x86) newMask() mask {
	if m.wide() {
		return mask(m.virtual(m.avo.K()))
	}
	return mask(m.newVector())
}

// result emits an instruction whose destination is a fresh vector.
func (m *x86) result(instruction string, operands ...any) vector {
	v := m.newVector()
	m.emit(instruction, append(operands, v)...)
	return v
}

func (m *x86) spread(from any) vector { return m.result(m.scalar("VBROADCAST"), from) }

func (m *x86) constant(bits ...uint64) vector {
	from := m.data.Offset(m.constants.place(bits, m.size, len(bits)))
	if len(bits) == 1 {
		return m.spread(from)
	}
	return m.result("VMOVUPS", from)
}

func (m *x86) load(a address) vector            { return m.result("VMOVUPS", a) }
func (m *x86) broadcast(a address) vector       { return m.spread(a) }
func (m *x86) loadFactor(a address) vector      { return vector(m.virtual(m.operand(a))) }
func (m *x86) broadcastFactor(a address) vector { return m.spread(a) }
func (m *x86) store(a address, v vector)        { m.emit("VMOVUPS", v, a) }
func (m *x86) storeFirst(a address, v vector)   { m.emit(m.scalar("VMOV"), m.low(v), a) }

func (m *x86) storeNarrow(a address, v vector) {
	half := m.sized(m.width / 2)
	m.emit(map[int]string{32: "VCVTPD2PSY", 64: "VCVTPD2PS"}[m.width], v, half)
	m.emit("VMOVUPS", half, a)
}

func (m *x86) firstLanes(count integer) mask {
	part, x := m.newMask(), m.newInteger()
	if m.wide() {
		m.set(x, -1)
		m.emit("BZHIQ", count, x, x)
		m.emit("KMOVW", m.gp(x).As32(), part)
		return part
	}
	// A window slides over a vector of ones and a vector of zeros.
	const ones = math.MaxUint64
	table := m.constants.place([]uint64{ones, ones, ones, ones, 0, 0, 0, 0}, 8, 8)
	middle := m.loadInteger("LEAQ", m.data.Offset(table+m.width))
	m.set(x, 0)
	m.subtract(x, count)
	m.emit("VMOVUPS", indexed(middle, x, m.size), part)
	return part
}

func (m *x86) loadPart(a address, part mask) vector {
	if m.wide() {
		return m.result(m.packed("VMOVU")+"_Z", a, part)
	}
	return m.result(m.packed("VMASKMOV"), a, part)
}

func (m *x86) storePart(a address, part mask, v vector) {
	if m.wide() {
		m.emit(m.packed("VMOVU"), v, part, a)
	} else {
		m.emit(m.packed("VMASKMOV"), v, part, a)
	}
}

// loadTransposed first transposes within the 16-byte parts of the vectors, and then moves those parts. AVX2 leaves
// the second step to its loads, which spares its slow shuffles.
func (m *x86) loadTransposed(rows []address) (columns []vector) {
	n := 16 / m.size
	if !m.wide() {
		for _, offset := range []int{0, 16} {
			columns = append(columns, m.transposeWithin(times(n, func(i int) vector {
				v := m.newVector()
				m.emit("VMOVUPS", rows[i].plus(offset), m.low(v))
				return m.result("VINSERTF128", 1, rows[i+n].plus(offset), v)
			}))...)
		}
		return columns
	}
	const evenParts, oddParts = 0b10_00_10_00, 0b11_01_11_01
	deal := func(a, b vector) (even, odd vector) {
		return m.result("VSHUFF32X4", evenParts, b, a), m.result("VSHUFF32X4", oddParts, b, a)
	}
	x := times(4, func(part int) []vector {
		return m.transposeWithin(times(n, func(i int) vector { return m.load(rows[part*n+i]) }))
	})
	columns = make([]vector, len(rows))
	for j := range n {
		upperEven, upperOdd := deal(x[0][j], x[1][j])
		lowerEven, lowerOdd := deal(x[2][j], x[3][j])
		columns[j], columns[2*n+j] = deal(upperEven, lowerEven)
		columns[n+j], columns[3*n+j] = deal(upperOdd, lowerOdd)
	}
	return columns
}

func (m *x86) transposeWithin(x []vector) (columns []vector) {
	if m.size == 8 {
		return []vector{m.result("VUNPCKLPD", x[1], x[0]), m.result("VUNPCKHPD", x[1], x[0])}
	}
	for _, unpack := range []string{"VUNPCKLPS", "VUNPCKHPS"} {
		upper, lower := m.result(unpack, x[1], x[0]), m.result(unpack, x[3], x[2])
		columns = append(columns, m.result("VUNPCKLPD", lower, upper), m.result("VUNPCKHPD", lower, upper))
	}
	return columns
}

func (m *x86) permute(table, selector vector) vector {
	return m.result(m.packed("VPERM"), table, selector)
}

func (m *x86) timesElement(v vector, a address) vector {
	return m.result(m.packed("VMUL")+"_BCST", a, v)
}

func (m *x86) addTimesElement(dst, v vector, a address) {
	m.emit(m.packed("VFMADD231")+"_BCST", a, v, dst)
}

func (m *x86) truthBits(t mask) integer {
	x := m.newInteger()
	if m.wide() {
		m.emit("KMOVW", t, m.gp(x).As32())
	} else {
		m.emit(m.packed("VMOVMSK"), t, m.gp(x).As32())
	}
	return x
}

func (m *x86) firstTruth(t mask) integer {
	x := m.truthBits(t)
	m.clearBits(x, ^1)
	return x
}

func (m *x86) storeIndices(a address, t mask, first integer) integer {
	bits, indices := m.truthBits(t), m.sized(4*m.lanes())
	count := m.loadInteger("POPCNTQ", bits)
	if m.wide() {
		lanes := times(m.lanes(), func(i int) uint64 { return uint64(i) })
		m.emit("VPBROADCASTD", m.gp(first).As32(), indices)
		m.emit("VPADDD", m.data.Offset(m.constants.place(lanes, 4, len(lanes))), indices, indices)
		m.emit("VPCOMPRESSD_Z", indices, t, indices)
	} else {
		table := m.loadInteger("LEAQ", operand.NewDataAddr(operand.Symbol{Name: "·setBits"}, 0))
		m.emit("VMOVQ", first, indices.AsX())
		m.emit("VPBROADCASTD", indices.AsX(), indices)
		m.shiftLeft(bits, 5)
		m.emit("VPADDD", indexed(table, bits, 1), indices, indices)
	}
	m.emit("VMOVUPS", indices, a)
	return count
}

func (m *x86) prefetch(a address, level int) {
	m.emit(map[int]string{1: "PREFETCHT0", 2: "PREFETCHT1"}[level], a)
}

func (m *x86) zero() vector {
	v := m.newVector()
	m.emit("VXORPS", v, v, v)
	return v
}

func (m *x86) move(dst, src vector) { m.emit("VMOVAPS", src, dst) }

var x86Operations = map[operation]string{
	add: "VADD", sub: "VSUB", mul: "VMUL", div: "VDIV", minimum: "VMIN", maximum: "VMAX",
	and: "VAND", or: "VOR", xor: "VXOR",
}

func (m *x86) apply(op operation, dst, a, b vector) {
	if op == addBits {
		m.emit(m.integral("VPADD"), b, a, dst)
	} else {
		m.emit(m.packed(x86Operations[op]), b, a, dst)
	}
}

func (m *x86) accumulate(dst vector, op operation, a, b vector) {
	m.emit(m.packed(map[operation]string{add: "VFMADD231", sub: "VFNMADD231"}[op]), b, a, dst)
}

func (m *x86) sqrt(v vector) vector { return m.result(m.packed("VSQRT"), v) }

func (m *x86) shift(v vector, s shift, bits int) vector {
	if s == rotateLeft && !m.wide() {
		return m.result("VPOR", m.shift(v, left, bits), m.shift(v, right, 8*m.size-bits))
	}
	return m.result(m.integral(map[shift]string{left: "VPSLL", right: "VPSRL", rotateLeft: "VPROL"}[s]), bits, v)
}

func (m *x86) swap(v vector, bytes int) vector {
	const neighbours, halves = 0b10_11_00_01, 0b01_00_11_10
	switch {
	case bytes == 4:
		return m.result("VPERMILPS", neighbours, v)
	case bytes == 8:
		return m.result("VPERMILPS", halves, v)
	case !m.wide():
		return m.result("VPERM2F128", 1, v, v)
	case bytes == 16:
		return m.result("VSHUFF32X4", neighbours, v, v)
	}
	return m.result("VSHUFF32X4", halves, v, v)
}

var x86Predicates = map[relation]int{equal: 0, less: 1, lessEqual: 2, unordered: 3, notEqual: 4}

func (m *x86) compare(a vector, r relation, b vector) mask {
	t := m.newMask()
	m.emit(m.packed("VCMP"), x86Predicates[r], b, a, t)
	return t
}

func (m *x86) choose(t mask, a, b vector) vector {
	if m.wide() {
		return m.result(m.packed("VBLENDM"), a, b, t)
	}
	return m.result(m.packed("VBLENDV"), t, a, b)
}

func (m *x86) keep(t mask, v vector) vector {
	if m.wide() {
		return m.result(m.packed("VMOVA")+"_Z", v, t)
	}
	return m.result(m.packed("VAND"), t, v)
}
