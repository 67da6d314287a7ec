package main

import (
	"slices"
	"strings"
)

// Vectors that an elementwise loop handles at a time. Long formulas have registers for fewer.
const (
	short = 4
	long  = 2
)

// operands gives a formula its arguments by name. Slices are loaded when they are asked for.
type operands struct {
	get func(name string) value
	put func(name string, x value)
}

// elementwise writes a routine that takes some slices, as long as the first, and then some scalars.
// Whole and partial vectors go through the same formula, so position cannot affect a result.
func (g *generator) elementwise(field, sliceNames, scalarNames string, vectors int, formula func(operands)) {
	names, scalars := strings.Fields(sliceNames), strings.Fields(scalarNames)
	signature := strings.Join(names, ", ") + " []T"
	if len(scalars) > 0 {
		signature += ", " + strings.Join(scalars, ", ") + " T"
	}
	g.routine(field, "("+signature+")")
	pointers := g.arguments(names)
	splats := times(len(scalars), func(i int) vector { return g.splat(scalars[i]) })
	start := func(name string) address { return at(pointers[slices.Index(names, name)]) }
	g.sweep(g.length(names[0]), pointers, []int{vectors, 1}, func(s span) {
		formula(operands{
			get: func(name string) value {
				if i := slices.Index(scalars, name); i >= 0 {
					return value{splats[i]}
				}
				return g.read(start(name), s)
			},
			put: func(name string, x value) { g.write(start(name), s, x) },
		})
	})
	g.ret()
}

func (g *generator) unaries() {
	for _, f := range []struct {
		name    string
		vectors int
		formula func(value) value
	}{
		{"Neg", short, g.neg},
		{"Abs", short, g.abs},
		{"Sign", long, g.sign},
		{"Square", short, func(x value) value { return g.do(mul, x, x) }},
		{"Sqrt", long, g.root},
		{"Inverse", long, func(x value) value { return g.do(div, g.number(1), x) }},
		{"Exp", long + 1, g.exp},
		{"Sigmoid", long + 1, g.sigmoid},
		{"Log", long, g.log},
		{"Log1p", long, g.log1p},
		{"Softplus", long, g.softplus},
		{"Tanh", long, g.tanh},
	} {
		g.elementwise("unary["+f.name+"]", "dst x", "", f.vectors, func(o operands) {
			o.put("dst", f.formula(o.get("x")))
		})
	}
}

// binaries leaves out what follows by exchanging the operands.
func (g *generator) binaries() {
	plain := func(op operation) func(a, b value) value {
		return func(a, b value) value { return g.do(op, a, b) }
	}
	test := func(r relation) func(a, b value) value {
		return func(a, b value) value { return g.spoiled(g.only(g.is(a, r, b), g.number(1)), a, b) }
	}
	for _, f := range []struct {
		name     string
		commutes bool
		vectors  int
		formula  func(a, b value) value
	}{
		{"Add", true, short, plain(add)},
		{"Sub", false, short, plain(sub)},
		{"Mul", true, short, plain(mul)},
		{"Div", false, long, plain(div)},
		{"Minimum", true, long, g.extreme(minimum)},
		{"Maximum", true, long, g.extreme(maximum)},
		{"Less", false, long, test(less)},
		{"LessEqual", false, long, test(lessEqual)},
		{"Equal", true, long, test(equal)},
		{"NotEqual", true, long, test(notEqual)},
	} {
		formula := func(o operands) { o.put("dst", f.formula(o.get("a"), o.get("b"))) }
		g.elementwise("zip["+f.name+"]", "dst a b", "", f.vectors, formula)
		g.elementwise("zipRight["+f.name+"]", "dst a", "b", f.vectors, formula)
		if !f.commutes {
			g.elementwise("zipLeft["+f.name+"]", "dst b", "a", f.vectors, formula)
		}
	}
}

// extreme returns a minimum or maximum that is NaN if either operand is.
func (g *generator) extreme(op operation) func(a, b value) value {
	return func(a, b value) value { return g.spoiled(g.do(op, a, b), a, b) }
}

func (g *generator) multiplyAdds() {
	formula := func(o operands) { o.put("dst", g.fused(o.get("c"), add, o.get("a"), o.get("b"))) }
	g.elementwise("mulAdd", "dst a b c", "", short, formula)
	g.elementwise("addScaled", "dst c b", "a", short, formula)
	g.elementwise("affine", "dst b", "a c", short, formula)
	g.elementwise("axpby", "dst x y", "s t", short, func(o operands) {
		o.put("dst", g.fused(g.do(mul, o.get("s"), o.get("x")), add, o.get("t"), o.get("y")))
	})
	g.elementwise("fill", "dst", "s", short, func(o operands) { o.put("dst", o.get("s")) })
}

// narrow takes a whole number of vectors.
func (g *generator) narrow() {
	g.begin("narrow", "(dst []float32, src []float64)")
	dst, src := g.argument("dst"), g.argument("src")
	g.countDown(g.length("dst"), g.lanes(), func() {
		g.storeNarrow(at(dst), g.load(at(src)))
		g.advance(g.width/2, dst)
		g.advance(g.width, src)
	})
	g.ret()
}
