// Package formula turns text such as "sum((v @ W) * h, 1)" into Gorgonia nodes.
//
// Every value is a matrix. The operators + - * / ^ are elementwise and broadcast as in NumPy, @ is the matrix
// product, and precedence is Python's, so -x^2 is −(x²). The page docs/formulas.md lists the functions, and
// [Functions] takes more.
package formula

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/harmonium/harmonium/internal/fault"
)

// The limits on one formula.
const (
	MaxLength = 16384 // Characters.
	MaxDepth  = 100   // Brackets, calls, signs and powers within one another; also definitions that use others.
)

// A Formula is a parsed expression. It can be built many times, in any graph, and from several goroutines.
type Formula struct {
	text  string
	root  *expr
	names []string
}

// Parse checks the syntax of text and its use of functions. Its error wraps an *Error.
func Parse(text string) (*Formula, error) {
	p := &parser{text: text, names: map[string]bool{}}
	root, err := p.parse()
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	return &Formula{text: text, root: root, names: slices.Sorted(maps.Keys(p.names))}, nil
}

// String returns the text that was parsed.
func (f *Formula) String() string { return f.text }

// Names returns the names that f takes from its scope, sorted. It does not look into definitions.
func (f *Formula) Names() []string { return slices.Clone(f.names) }

// Calls reports whether f calls the named function. It does not look into definitions.
func (f *Formula) Calls(function string) bool { return f.root.calls(function) }

func (e *expr) calls(function string) bool {
	return e.kind == call && e.word == function || slices.ContainsFunc(e.args, func(arg *expr) bool { return arg.calls(function) })
}

// An Error is a fault in one part of a formula.
type Error struct {
	Line, Column int    // From 1, in characters.
	Part         string // The sub-expression or token at fault.
	Message      string
	place        place
}

// Error gives the message, and then the formula with the part marked.
func (e *Error) Error() string {
	return fmt.Sprintf("%s: %s\n%s", e.place.position(), e.Message, e.place.excerpt())
}

// place is a stretch of a formula, in bytes. The caret goes under mark.
type place struct {
	text           string
	definition     string // The name of the formula, if it is a definition.
	from, mark, to int
}

func (p place) errorf(format string, args ...any) *Error {
	line, column := p.lineColumn()
	return &Error{Line: line, Column: column, Part: p.text[p.from:p.to], Message: fmt.Sprintf(format, args...), place: p}
}

// String is what graph.Builder.Describe prints.
func (p place) String() string {
	part := []rune(strings.Join(strings.Fields(p.text[p.from:p.to]), " "))
	if len(part) > excerptWidth {
		part = append(part[:excerptWidth], '…')
	}
	return fmt.Sprintf("`%s` (%s)\n%s", string(part), p.position(), p.excerpt())
}

func (p place) lineColumn() (line, column int) {
	before := p.text[:p.mark]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

func (p place) position() string {
	line, column := p.lineColumn()
	text := fmt.Sprintf("column %d", column)
	if strings.Contains(strings.TrimRight(p.text, "\n"), "\n") {
		text = fmt.Sprintf("formula line %d, %s", line, text)
	}
	if p.definition != "" {
		text += " of " + p.definition
	}
	return text
}

// excerptWidth is the most characters shown on either side of the caret.
const excerptWidth = 60

// excerpt returns the line that holds the mark, and under it a caret, with tildes for the rest of the stretch.
func (p place) excerpt() string {
	start := strings.LastIndexByte(p.text[:p.mark], '\n') + 1
	line, _, _ := strings.Cut(p.text[start:], "\n")
	_, column := p.lineColumn()
	var above, below []rune
	i := 0
	for offset, r := range line + " " {
		i++
		switch offset += start; {
		case i < column-excerptWidth || i > column+excerptWidth:
			continue
		case offset == p.mark:
			below = append(below, '^')
		case offset >= p.from && offset < p.to && offset < start+len(line):
			below = append(below, '~')
		default:
			below = append(below, ' ')
		}
		if r < ' ' || r == 0x7f {
			r = ' '
		}
		above = append(above, r)
	}
	return "    " + strings.TrimRight(string(above), " ") + "\n    " + strings.TrimRight(string(below), " ")
}

// suggest ends a message about an unknown word.
func suggest(word string, known []string) string {
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, word) }); i >= 0 {
		return fmt.Sprintf("; did you mean %s? (names keep their case)", known[i])
	}
	if near := fault.Nearest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %s?", near)
	}
	if len(known) == 0 {
		return ""
	}
	return "; there are " + strings.Join(known, ", ")
}
