package main

import "fmt"

// letter names an element in Go's assembly, and arrangement a vector of them.
func (m *neon) letter() string      { return map[int]string{4: "S", 8: "D"}[m.size] }
func (m *neon) arrangement() string { return fmt.Sprint(m.letter(), m.lanes()) }

func (m *neon) newVector() vector { return vector(m.virtual()) }

// three emits an instruction that Go's assembler knows: dst = a op b.
func (m *neon) three(instruction, arrangement string, dst, a, b vector) vector {
	m.emit("%s V%d.%[5]s, V%[3]d.%[5]s, V%[4]d.%[5]s", instruction, b, a, dst, arrangement)
	return dst
}

// neonOpcodes encodes the float32 instructions that Go's assembler lacks. Bit 22 makes them float64.
var neonOpcodes = map[string]int{
	"fadd": 0x4E20D400, "fsub": 0x4EA0D400, "fmul": 0x6E20DC00, "fdiv": 0x6E20FC00,
	"fmin": 0x4EA0F400, "fmax": 0x4E20F400, "fsqrt": 0x6EA1F800, "fcvtn": 0x0E216800,
	"fcmeq": 0x4E20E400, "fcmge": 0x6E20E400, "fcmgt": 0x6EA0E400,
	"fmla": 0x4E20CC00, "fmls": 0x4EA0CC00, "fmla[0]": 0x4F801000, "fmls[0]": 0x4F805000,
}

// encode emits one of those, with the destination first.
func (m *neon) encode(instruction string, operands ...vector) vector {
	opcode := neonOpcodes[instruction] | m.size/8<<22
	m.append(func(registers []any) string {
		word := opcode
		for i, r := range registers {
			word |= r.(int) << []int{0, 5, 16}[i]
		}
		return fmt.Sprintf("\tWORD $%#08x // %s %v", word, instruction, registers)
	}, times(len(operands), func(i int) any { return operands[i] }))
	return operands[0]
}

func (m *neon) spread(v vector) vector {
	m.emit("VDUP V%d.%s[0], V%[1]d.%[3]s", v, m.letter(), m.arrangement())
	return v
}

func (m *neon) constant(bits ...uint64) vector {
	return m.load(at(m.data).plus(m.constants.place(bits, m.size, m.lanes())))
}

func (m *neon) loadAs(letter string, a address) vector {
	v := m.newVector()
	m.access("FMOV"+letter+" %d(R%d), F%d", a, v)
	return v
}

func (m *neon) storeAs(letter string, a address, v vector) {
	m.access("FMOV"+letter+" F%[3]d, %[1]d(R%[2]d)", a, v)
}

func (m *neon) load(a address) vector          { return m.loadAs("Q", a) }
func (m *neon) loadFactor(a address) vector    { return m.load(a) }
func (m *neon) broadcast(a address) vector     { return m.spread(m.loadAs(m.letter(), a)) }
func (m *neon) store(a address, v vector)      { m.storeAs("Q", a, v) }
func (m *neon) storeFirst(a address, v vector) { m.storeAs(m.letter(), a, v) }

func (m *neon) storeNarrow(a address, v vector) {
	m.storeAs("D", a, m.encode("fcvtn", m.newVector(), v))
}

// broadcastFactor fills only the first lane, since a multiply-add can spread that itself.
func (m *neon) broadcastFactor(a address) vector {
	v := m.loadAs(m.letter(), a)
	m.oneLane[v] = true
	return v
}

// firstLanes keeps the count: without masked loads and stores, the lanes are moved one by one.
func (m *neon) firstLanes(count integer) mask { return mask(count) }

func (m *neon) laterLanes(part mask, body func(lane int)) {
	done := fmt.Sprint("lanes", len(m.lines))
	for lane := 1; lane < m.lanes(); lane++ {
		m.branch(integer(part), equal, lane, done)
		body(lane)
	}
	m.label(done)
}

func (m *neon) moveLane(dst vector, to int, src vector, from int) {
	m.emit("VMOV V%d.%s[%d], V%d.%s[%d]", src, m.letter(), from, dst, m.letter(), to)
}

func (m *neon) loadPart(a address, part mask) vector {
	v := m.loadAs(m.letter(), a)
	m.laterLanes(part, func(lane int) { m.moveLane(v, lane, m.loadAs(m.letter(), a.plus(lane*m.size)), 0) })
	return v
}

func (m *neon) storePart(a address, part mask, v vector) {
	m.storeFirst(a, v)
	m.laterLanes(part, func(lane int) {
		single := m.newVector()
		m.moveLane(single, 0, v, lane)
		m.storeFirst(a.plus(lane*m.size), single)
	})
}

func (m *neon) loadTransposed(rows []address) []vector {
	x := times(len(rows), func(i int) vector { return m.load(rows[i]) })
	exchange := func(arrangement string, i, j int) {
		x[i], x[j] = m.three("VTRN1", arrangement, m.newVector(), x[i], x[j]),
			m.three("VTRN2", arrangement, m.newVector(), x[i], x[j])
	}
	if m.size == 4 {
		exchange("S4", 0, 1)
		exchange("S4", 2, 3)
		exchange("D2", 1, 3)
	}
	exchange("D2", 0, len(x)/2)
	return x
}

// weigh returns the sum of weight(i) over the true lanes i.
func (m *neon) weigh(t mask, weight func(lane int) uint64) integer {
	v := m.keep(t, m.constant(times(m.lanes(), weight)...))
	m.emit("VADDV V%d.S4, V%[1]d", v)
	return m.loadInteger("VMOV", "V%d.S[0]", v)
}

func (m *neon) truthBits(t mask) integer {
	return m.weigh(t, func(lane int) uint64 { return 1 << lane })
}

func (m *neon) firstTruth(t mask) integer {
	x := m.loadInteger("VMOV", "V%d.S[0]", vector(t))
	m.clearBits(x, ^1)
	return x
}

func (m *neon) storeIndices(a address, t mask, first integer) integer {
	const rowBytes = 32 // of setBits
	row := m.weigh(t, func(lane int) uint64 { return rowBytes << lane })
	lanes, indices := m.load(indexed(m.loadInteger("MOVD", "$·setBits(SB)"), row, 1)), m.newVector()
	m.emit("VDUP R%d, V%d.S4", first, indices)
	m.storeAs(map[int]string{4: "Q", 8: "D"}[m.size], a, m.three("VADD", "S4", indices, indices, lanes))
	return m.weigh(t, func(int) uint64 { return 1 })
}

// prefetch leaves it to the hardware: an indexed hint would cost an addition too.
func (m *neon) prefetch(address, int) {}

func (m *neon) zero() vector {
	v := m.newVector()
	m.emit("VMOVI $0, V%d.B16", v)
	return v
}

func (m *neon) move(dst, src vector) { m.emit("VMOV V%d.B16, V%d.B16", src, dst) }

var (
	neonArithmetic = map[operation]string{add: "fadd", sub: "fsub", mul: "fmul", div: "fdiv", minimum: "fmin", maximum: "fmax"}
	neonLogic      = map[operation]string{and: "VAND", or: "VORR", xor: "VEOR"}
)

func (m *neon) apply(op operation, dst, a, b vector) {
	switch {
	case op == addBits:
		m.three("VADD", m.arrangement(), dst, a, b)
	case neonLogic[op] != "":
		m.three(neonLogic[op], "B16", dst, a, b)
	default:
		m.encode(neonArithmetic[op], dst, a, b)
	}
}

func (m *neon) accumulate(dst vector, op operation, a, b vector) {
	instruction := map[operation]string{add: "fmla", sub: "fmls"}[op]
	if m.oneLane[b] {
		instruction += "[0]"
	}
	m.encode(instruction, dst, a, b)
}

func (m *neon) sqrt(v vector) vector { return m.encode("fsqrt", m.newVector(), v) }

func (m *neon) shift(v vector, s shift, bits int) vector {
	const format = "%s $%d, V%d.%[5]s, V%[4]d.%[5]s"
	dst := m.newVector()
	m.emit(format, map[shift]string{left: "VSHL", right: "VUSHR", rotateLeft: "VSHL"}[s], bits, v, dst, m.arrangement())
	if s == rotateLeft {
		m.emit(format, "VSRI", 8*m.size-bits, v, dst, m.arrangement())
	}
	return dst
}

func (m *neon) swap(v vector, bytes int) vector {
	dst := m.newVector()
	if bytes == 8 {
		return m.three("VEXT $8,", "B16", dst, v, v)
	}
	m.emit("VREV64 V%d.S4, V%d.S4", v, dst)
	return dst
}

func (m *neon) compare(a vector, r relation, b vector) mask {
	test := func(instruction string, x, y vector) vector { return m.encode(instruction, m.newVector(), x, y) }
	not := func(v vector) mask { return mask(m.three("VEOR", "B16", v, v, m.constant(1<<64-1))) }
	switch r {
	case notEqual:
		return not(test("fcmeq", a, b))
	case unordered:
		v := test("fmax", a, b)
		return not(test("fcmeq", v, v))
	}
	return mask(test(map[relation]string{less: "fcmgt", lessEqual: "fcmge", equal: "fcmeq"}[r], b, a))
}

func (m *neon) choose(t mask, a, b vector) vector {
	v := m.newVector()
	m.move(v, vector(t))
	return m.three("VBSL", "B16", v, a, b)
}

func (m *neon) keep(t mask, v vector) vector {
	return m.three("VAND", "B16", m.newVector(), vector(t), v)
}
