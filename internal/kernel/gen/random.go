package main

import "math"

// randomBits is Threefry-4×32 with one counter in each lane; see threefry.go in package kernel.
func (g *generator) randomBits() {
	const rounds, counters = 13, 16
	rotations := [8][2]int{{10, 26}, {11, 21}, {13, 27}, {23, 5}, {6, 20}, {17, 11}, {25, 10}, {18, 20}}

	g.begin("randomBits", "(dst []uint32, schedule *[16]uint32, c0, c1, c2, c3 uint32)")
	dst, schedule, s := g.argument("dst"), g.argument("schedule"), span{vectors: counters / g.lanes()}
	first := value{g.splat("c0")}
	g.countDown(g.length("dst"), 4*counters, func() {
		lanes := times(s.vectors, func(i int) vector { return g.laneNumbers(i * g.lanes()) })
		x := [4]value{g.do(addBits, first, lanes), {g.splat("c1")}, {g.splat("c2")}, {g.splat("c3")}}
		for round := range rounds {
			if round%4 == 0 {
				for w := range x {
					x[w] = g.do(addBits, x[w], value{g.broadcast(at(schedule).plus(4 * (round + w)))})
				}
			}
			for pair, b := range []int{1 + 2*(round%2), 3 - 2*(round%2)} {
				x[2*pair] = g.do(addBits, x[2*pair], x[b])
				x[b] = g.do(xor, g.shifted(x[b], rotateLeft, rotations[round%8][pair]), x[2*pair])
			}
		}
		for w, word := range x {
			g.write(at(dst).plus(4*w*counters), s, word)
		}
		g.assign(first, g.do(addBits, first, g.pattern(counters)))
		g.advance(16*counters, dst)
	})
	g.ret()
}

func (g *generator) distributions() {
	g.elementwise("uniform", "x", "", short, func(o operands) {
		fraction := g.shifted(o.get("x"), right, 8*g.size-g.fractionBits())
		halfStep := math.Ldexp(0.5, -g.fractionBits())
		o.put("x", g.do(sub, g.do(or, fraction, g.number(1)), g.number(1-halfStep)))
	})
	g.elementwise("boxMuller", "u v", "", long, func(o operands) {
		radius := g.root(g.do(mul, g.logNormal(o.get("u")), g.number(-2)))
		sin, cos := g.sinCos(g.do(sub, o.get("v"), g.number(0.5)))
		o.put("u", g.do(mul, radius, cos))
		o.put("v", g.do(mul, radius, sin))
	})
}
