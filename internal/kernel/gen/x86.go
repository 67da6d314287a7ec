package main

import (
	"bytes"
	"errors"
	"reflect"
	"regexp"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86File is an assembly file that avo builds, and whose registers avo allocates.
type x86File struct {
	avo       *build.Context
	data      operand.Mem
	constants constants
}

func newX86File() file {
	f := &x86File{avo: build.NewContext()}
	f.data = f.avo.StaticGlobal("constants")
	f.avo.DataAttributes(attr.RODATA | attr.NOPTR)
	return f
}

func (f *x86File) machine(s shape) machine {
	return &x86{x86File: f, shape: s, operands: []operand.Op{nil}}
}

var (
	// avo hands out these when sixteen registers are too few, but only AVX-512 has them.
	upperRegister = regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`)
	// avo's allocator often gives both sides of a move one register, but prunes only integer moves.
	vectorMove = regexp.MustCompile(`\tVMOVAPS +(\w+), (\w+)\n`)
)

func (f *x86File) assembly() ([]byte, error) {
	for _, word := range f.constants.words() {
		f.avo.AppendDatum(operand.U64(word))
	}
	result, err := f.avo.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(result); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(result)
	if upperRegister.Match(text) && !bytes.Contains(text, []byte("Z0")) {
		return nil, errors.New("a kernel needs more than sixteen vector registers")
	}
	text = vectorMove.ReplaceAllFunc(text, func(line []byte) []byte {
		if m := vectorMove.FindSubmatch(line); bytes.Equal(m[1], m[2]) {
			return nil
		}
		return line
	})
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // avo's own header
	return text, err
}

// x86 is AVX2 with FMA at a width of 32 bytes, and AVX-512 at 64. Operands are in Go's order, with
// the destination last.
type x86 struct {
	*x86File
	shape
	operands []operand.Op // of each virtual register
}

// emit calls the avo method for an instruction, whose name often depends on the element type.
func (m *x86) emit(instruction string, operands ...any) {
	arguments := times(len(operands), func(i int) reflect.Value { return reflect.ValueOf(m.operand(operands[i])) })
	reflect.ValueOf(m.avo).MethodByName(instruction).Call(arguments)
}

func (m *x86) operand(x any) operand.Op {
	switch x := x.(type) {
	case integer:
		return m.operands[x]
	case vector:
		return m.operands[x]
	case mask:
		return m.operands[x]
	case int:
		return operand.U8(x)
	case address:
		mem := operand.Mem{Base: m.gp(x.base), Disp: x.offset}
		if x.index != 0 {
			mem.Index, mem.Scale = m.gp(x.index), uint8(x.scale)
		}
		return mem
	}
	return x.(operand.Op)
}

func (m *x86) virtual(op operand.Op) int {
	m.operands = append(m.operands, op)
	return len(m.operands) - 1
}

func (m *x86) gp(x integer) reg.GPVirtual { return m.operands[x].(reg.GPVirtual) }

func (m *x86) function(name, signature string) {
	m.avo.Function(name)
	m.avo.Attributes(attr.NOSPLIT)
	m.avo.SignatureExpr(signature)
}

// frame returns the place of an argument or result; for a slice, that of its start.
func frame(c gotypes.Component) operand.Mem {
	basic, err := c.Resolve()
	if err != nil {
		basic, err = c.Base().Resolve()
	}
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (m *x86) loadInteger(instruction string, from any) integer {
	x := m.newInteger()
	m.emit(instruction, from, x)
	return x
}

func (m *x86) argument(name string) integer { return m.loadInteger("MOVQ", frame(m.avo.Param(name))) }

func (m *x86) length(slice string) integer {
	return m.loadInteger("MOVQ", frame(m.avo.Param(slice).Len()))
}

func (m *x86) splat(name string) vector { return m.spread(frame(m.avo.Param(name))) }

func (m *x86) returnInteger(x integer) {
	m.emit("MOVQ", x, frame(m.avo.ReturnIndex(0)))
	m.ret()
}

func (m *x86) returnFirst(v vector) {
	m.emit(m.scalar("VMOV"), m.low(v), frame(m.avo.ReturnIndex(0)))
	m.ret()
}

func (m *x86) ret() {
	m.avo.VZEROUPPER()
	m.avo.RET()
}

func (m *x86) label(name string) { m.avo.Label(name) }
func (m *x86) jump(label string) { m.avo.JMP(operand.LabelRef(label)) }

var x86Jumps = map[relation]string{less: "JLT", lessEqual: "JLE", greater: "JGT", equal: "JEQ", notEqual: "JNE"}

func (m *x86) branch(a integer, r relation, b int, label string) {
	m.emit("CMPQ", a, operand.I32(b))
	m.emit(x86Jumps[r], operand.LabelRef(label))
}

func (m *x86) branchOn(a integer, r relation, b integer, label string) {
	m.emit("CMPQ", a, b)
	m.emit(x86Jumps[r], operand.LabelRef(label))
}

func (m *x86) newInteger() integer        { return integer(m.virtual(m.avo.GP64())) }
func (m *x86) set(dst integer, value int) { m.emit("MOVQ", operand.I32(value), dst) }

func (m *x86) point(dst integer, a address) {
	switch {
	case a == at(a.base):
		m.emit("MOVQ", a.base, dst)
	case a == at(dst).plus(a.offset):
		m.emit("ADDQ", operand.I32(a.offset), dst)
	case a == indexed(dst, a.index, 1):
		m.emit("ADDQ", a.index, dst)
	default:
		m.emit("LEAQ", a, dst)
	}
}

func (m *x86) subtract(dst, x integer)         { m.emit("SUBQ", x, dst) }
func (m *x86) multiply(dst, x integer)         { m.emit("IMULQ", x, dst) }
func (m *x86) shiftLeft(dst integer, bits int) { m.emit("SHLQ", bits, dst) }
func (m *x86) clearBits(dst integer, bits int) { m.emit("ANDQ", operand.I32(^bits), dst) }
func (m *x86) loadIndex(a address) integer     { return m.loadInteger("MOVLQSX", a) }
func (m *x86) storeIndex(a address, x integer) { m.emit("MOVL", m.gp(x).As32(), a) }

func (m *x86) loadWord(a address) integer     { return m.loadInteger("MOVQ", a) }
func (m *x86) storeWord(a address, x integer) { m.emit("MOVQ", x, a) }

func (m *x86) rotatedRight(x integer, bits int) integer {
	rotated := m.newInteger()
	m.emit("RORXQ", bits&63, x, rotated)
	return rotated
}

func (m *x86) takeLowestBit(x integer) integer {
	position := m.loadInteger("TZCNTQ", x)
	m.emit("BLSRQ", x, x)
	return position
}

// rows reaches three rows from each register, by scaling the stride.
func (m *x86) rows(first, stride integer, n int) []address {
	rows := make([]address, n)
	for i := range rows {
		switch {
		case i == 0:
			rows[i] = at(m.loadInteger("MOVQ", first))
		case i%3 == 0:
			rows[i] = at(m.loadInteger("LEAQ", rows[i-1]))
			m.emit("ADDQ", stride, rows[i].base)
		default:
			rows[i] = indexed(rows[i-1].base, stride, i%3)
		}
	}
	return rows
}
