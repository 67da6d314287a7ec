package main

import (
	"math"
	"strings"
)

func (g *generator) reductions() {
	g.sumOf("dot", []string{"x", "y"}, func(sum vector, x []vector) { g.accumulate(sum, add, x[0], x[1]) })
	g.sumOf("sum", []string{"x"}, func(sum vector, x []vector) { g.apply(add, sum, sum, x[0]) })
	g.sumOf("residual", []string{"x"}, func(sum vector, x []vector) { g.accumulate(sum, add, x[0], g.zero()) })
	g.largest()
}

// sumOf writes a routine that adds up a term for each position of its slices. Zeros must add nothing.
func (g *generator) sumOf(field string, names []string, addTerm func(sum vector, x []vector)) {
	g.routine(field, "("+strings.Join(names, ", ")+" []T) T")
	pointers, sums := g.arguments(names), g.zeros(short)
	g.sweep(g.length(names[0]), pointers, []int{short, 1}, func(s span) {
		for i := range s.vectors {
			addTerm(sums[i], times(len(names), func(j int) vector { return g.readVector(at(pointers[j]), s, i) }))
		}
	})
	g.returnFold(sums, g.plus)
}

func (g *generator) largest() {
	g.routine("largest", "(x []T) T")
	x, n, larger := g.argument("x"), g.length("x"), g.extreme(maximum)
	best := value(times(short, func(int) vector { return g.number(math.Inf(-1))[0] }))
	for _, vectors := range []int{short, 1} {
		g.countDown(n, vectors*g.lanes(), func() {
			for i := range vectors {
				g.assign(best[i:i+1], larger(best[i:i+1], value{g.load(at(x).plus(i * g.width))}))
			}
			g.advance(vectors*g.width, x)
		})
	}
	g.countDown(n, 1, func() {
		g.assign(best[:1], larger(best[:1], value{g.broadcast(at(x))}))
		g.advance(g.size, x)
	})
	g.returnFold(best, larger)
}

func (g *generator) returnFold(x value, combine func(a, b value) value) {
	for len(x) > 1 {
		x = combine(x[:len(x)/2], x[len(x)/2:])
	}
	g.returnFirst(g.fold(x[0], combine))
}
