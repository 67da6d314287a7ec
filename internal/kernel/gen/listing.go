package main

import (
	"fmt"
	"io"
	"slices"
)

// listing is an arm64 function whose registers are still virtual.
type listing struct {
	head     string
	lines    []line
	virtuals int
	labels   map[string]int // their lines
	loops    []interval     // in the order of their ends
}

// line is an instruction or a label. Its operands of type integer and vector become register
// numbers before they reach text.
type line struct {
	text     func(operands []any) string
	operands []any
}

// interval is a range of lines, including both ends.
type interval struct{ first, last int }

func (l *listing) virtual() int {
	l.virtuals++
	return l.virtuals
}

func (l *listing) append(text func([]any) string, operands []any) {
	l.lines = append(l.lines, line{text, operands})
}

func (l *listing) emit(format string, operands ...any) {
	l.append(func(operands []any) string { return "\t" + fmt.Sprintf(format, operands...) }, operands)
}

func (l *listing) label(name string) {
	l.labels[name] = len(l.lines)
	l.append(func([]any) string { return name + ":" }, nil)
}

func (l *listing) goTo(instruction, label string) {
	if top, backward := l.labels[label]; backward {
		l.loops = append(l.loops, interval{top, len(l.lines)})
	}
	l.emit("%s %s", instruction, label)
}

// lifetimes returns the lines during which each virtual register holds a value: from its first
// mention to its last, and to the end of any loop that it enters.
func (l *listing) lifetimes() map[any]interval {
	lives := map[any]interval{}
	for i, line := range l.lines {
		for _, x := range line.operands {
			switch x.(type) {
			case integer, vector:
				life, seen := lives[x]
				if !seen {
					life.first = i
				}
				lives[x] = interval{life.first, i}
			}
		}
	}
	for _, loop := range l.loops {
		for x, life := range lives {
			if life.first < loop.first && life.last >= loop.first {
				lives[x] = interval{life.first, max(life.last, loop.last)}
			}
		}
	}
	return lives
}

// print gives each virtual register the lowest real one that is free for its lifetime.
func (l *listing) print(w io.Writer) error {
	// The integer registers from R18 on belong to the platform and to Go, or are not needed.
	integersFreeAt, vectorsFreeAt := make([]int, 18), make([]int, 32)
	lives, assigned := l.lifetimes(), map[any]int{}
	fmt.Fprintf(w, "\n%s\n", l.head)
	for i, line := range l.lines {
		operands := slices.Clone(line.operands)
		for j, x := range operands {
			life, isRegister := lives[x]
			if !isRegister {
				continue
			}
			if _, done := assigned[x]; !done {
				freeAt := integersFreeAt
				if _, isVector := x.(vector); isVector {
					freeAt = vectorsFreeAt
				}
				r := slices.IndexFunc(freeAt, func(from int) bool { return from <= i })
				if r < 0 {
					return fmt.Errorf("out of registers in\n%s", l.head)
				}
				assigned[x], freeAt[r] = r, life.last+1
			}
			operands[j] = assigned[x]
		}
		fmt.Fprintln(w, line.text(operands))
	}
	return nil
}
