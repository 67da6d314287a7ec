package formula

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
)

// span is what stands between the brackets and commas of a slice: a lone index, or a start, a stop and perhaps a step.
// A part that is left out is nil.
type span []*expr

// subscript parses the square brackets after x.
func (p *parser) subscript(from int, x *expr) (*expr, error) {
	e, opening := &expr{kind: slice, args: []*expr{x}}, p.here()
	for len(e.spans) == 0 || p.token == "," && len(e.spans) < 2 {
		var s span
		for len(s) == 0 || p.token == ":" && len(s) < 3 {
			p.advance()
			if p.token == ":" || len(s) > 0 && (p.token == "," || p.token == "]" || p.token == "") {
				s = append(s, nil)
				continue
			}
			part, err := p.sum()
			if err != nil {
				return nil, err
			}
			s = append(s, part)
		}
		e.spans = append(e.spans, s)
	}
	switch p.token {
	case "":
		return nil, opening.errorf("this bracket is never closed")
	case "]":
		p.advance()
		e.at = p.since(from, opening.mark)
		return e, nil
	}
	return nil, p.unexpected("] after rows and perhaps columns, as in x[:, 2:5]")
}

// size evaluates a whole number that must be known before any data are. A value's name stands for its columns.
func (s *session) size(e *expr) (int, error) {
	switch {
	case e.isWhole(0):
		return int(e.value), nil
	case e.kind == name:
		if size, ok := s.scope.Sizes[e.word]; ok {
			return size, nil
		}
		n, err := s.lookUp(e)
		_, cols := graph.Shape(n)
		return cols, err
	case e.kind != operator || e.word != "+" && e.word != "-" && e.word != "*":
		return 0, s.place(e).errorf("this must be a whole number, made with + - * of numbers and of names such as hidden")
	}
	var operands [2]float64 // A minus with one argument subtracts that from 0.
	for i, arg := range e.args {
		size, err := s.size(arg)
		if err != nil {
			return 0, err
		}
		operands[i+len(operands)-len(e.args)] = float64(size)
	}
	x, y := operands[0], operands[1]
	result := map[string]float64{"+": x + y, "-": x - y, "*": x * y}[e.word]
	if math.Abs(result) > math.MaxInt32 {
		return 0, s.place(e).errorf("this number is too large for a size")
	}
	return int(result), nil
}

// slice takes the spans of e from x, the rows first.
func (s *session) slice(e *expr, x *gorgonia.Node) (*gorgonia.Node, error) {
	for axis, sp := range e.spans {
		rows, cols := graph.Shape(x)
		length, noun := [2]int{rows, cols}[axis], [2]string{"rows", "columns"}[axis]
		first, count, step, err := s.resolve(sp, length)
		switch {
		case err != nil:
			return nil, err
		case count < 1:
			return nil, s.place(e).errorf("this takes none of the %d %s, which are counted from 0", length, noun)
		case step != 1 && count > 1:
			x = s.stride(x, axis, length, first, count, step)
		case axis == 0:
			x = s.b.SliceRows(x, first, first+count)
		default:
			x = s.b.SliceCols(x, first, first+count)
		}
		if x == nil {
			break
		}
	}
	return x, nil
}

// resolve applies Python's rules: a negative position counts from the end, and a range is cut to what there is.
func (s *session) resolve(sp span, length int) (first, count, step int, err error) {
	position := func(e *expr) (int, error) {
		at, err := s.size(e)
		if at < 0 {
			at += length
		}
		return at, err
	}
	if step = 1; len(sp) == 1 {
		if first, err = position(sp[0]); first >= 0 && first < length {
			count = 1
		}
		return first, count, step, err
	}
	if len(sp) == 3 && sp[2] != nil {
		if step, err = s.size(sp[2]); err != nil {
			return 0, 0, 0, err
		}
	}
	low, high, ends := 0, length, [2]int{0, length}
	switch {
	case step == 0:
		return 0, 0, 0, s.place(sp[2]).errorf("a step cannot be 0")
	case step < 0:
		low, high, ends = -1, length-1, [2]int{length - 1, -1}
	}
	for i, e := range sp[:2] {
		if e == nil {
			continue
		}
		at, err := position(e)
		if err != nil {
			return 0, 0, 0, err
		}
		ends[i] = min(max(at, low), high)
	}
	return ends[0], int(math.Ceil(float64(ends[1]-ends[0]) / float64(step))), step, nil
}

// stride picks rows or columns that are not neighbours, by a product with a matrix of ones and zeros.
func (s *session) stride(x *gorgonia.Node, axis, length, first, count, step int) *gorgonia.Node {
	picks := s.b.Input("picks", count, length)
	for i := 0; picks != nil && i < count; i++ {
		dense.FromValue(picks.Value()).Set(0, i*length+first+i*step, 1)
	}
	if axis == 0 {
		return s.b.MatMul(picks, x)
	}
	return s.b.MatMul(x, s.b.T(picks))
}
