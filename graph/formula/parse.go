package formula

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type exprKind int

const (
	number exprKind = iota
	name
	call     // Of the function called word.
	operator // word is its sign. With one argument, it is a minus.
	slice    // Of its one argument, by spans.
)

type expr struct {
	kind  exprKind
	word  string
	value float64
	args  []*expr
	spans []span
	at    place
}

// parser descends through this grammar:
//
//	sum     = product {("+" | "-") product}
//	product = signed {("*" | "/" | "@") signed}
//	signed  = ("+" | "-") signed | atom {"[" span ["," span] "]"} ["^" signed]
//	span    = sum | [sum] ":" [sum] [":" [sum]]
//	atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
type parser struct {
	text  string
	token string // Empty at the end.
	start int    // Of token.
	end   int    // Of the token before it.
	depth int
	names map[string]bool
}

var tokenPattern = regexp.MustCompile(`^(?s:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[\pL_][\pL\pN_]*|\*\*|.)?`)

func (p *parser) parse() (*expr, error) {
	if length := utf8.RuneCountInString(p.text); length > MaxLength {
		return nil, p.here().errorf("the formula has %d characters, and the limit is %d: name some of its parts", length, MaxLength)
	}
	p.advance()
	if p.token == "" {
		return nil, p.here().errorf("the formula is empty")
	}
	root, err := p.sum()
	switch {
	case err != nil:
		return nil, err
	case p.token == ")":
		return nil, p.here().errorf("this bracket closes nothing")
	case p.token != "":
		return nil, p.unexpected("an operator")
	}
	return root, nil
}

func (p *parser) advance() {
	p.end = p.start + len(p.token)
	rest := strings.TrimLeftFunc(p.text[p.end:], unicode.IsSpace)
	p.token = tokenPattern.FindString(rest)
	if p.start = len(p.text) - len(rest); rest == "" {
		p.start = p.end
	}
}

func (p *parser) here() place {
	return place{text: p.text, from: p.start, mark: p.start, to: p.start + len(p.token)}
}

// since returns the stretch from an offset to the end of the last token taken.
func (p *parser) since(from, mark int) place {
	return place{text: p.text, from: from, mark: mark, to: p.end}
}

var hints = map[string]string{
	"**": "write a power as x^2",
	"'":  "write a transpose as T(x)",
	".":  "write a transpose as T(x), and an elementwise product as x * y",
	"−":  "write a minus as -",
	"×":  "write * for an elementwise product, or @ for a matrix product",
	"[":  "only round brackets group; square ones follow a value, as in x[:, 2:5]",
	"=":  "arguments have no names: write sum(x, 1)",
	"|":  "write abs(x)",
}

func (p *parser) unexpected(wanted string) error {
	if p.token == "" {
		return p.here().errorf("the formula ends where %s should follow", wanted)
	}
	if hint, ok := hints[p.token]; ok {
		return p.here().errorf("unexpected %q: %s", p.token, hint)
	}
	return p.here().errorf("expected %s, and found %q", wanted, p.token)
}

func (p *parser) sum() (*expr, error)     { return p.chain(p.product, "+", "-") }
func (p *parser) product() (*expr, error) { return p.chain(p.signed, "*", "/", "@") }

func (p *parser) chain(operand func() (*expr, error), signs ...string) (*expr, error) {
	from := p.start
	left, err := operand()
	for err == nil && slices.Contains(signs, p.token) {
		left, err = p.infix(from, left, operand)
	}
	return left, err
}

// infix takes the present token as an operator, and then its right operand.
func (p *parser) infix(from int, left *expr, operand func() (*expr, error)) (*expr, error) {
	sign, mark := p.token, p.start
	p.advance()
	right, err := operand()
	return &expr{kind: operator, word: sign, args: []*expr{left, right}, at: p.since(from, mark)}, err
}

func (p *parser) signed() (*expr, error) {
	if p.depth > MaxDepth {
		return nil, p.here().errorf("the formula nests more than %d deep: name some of its parts", MaxDepth)
	}
	p.depth++
	defer func() { p.depth-- }()
	from := p.start
	if sign := p.token; sign == "+" || sign == "-" {
		p.advance()
		operand, err := p.signed()
		if err != nil || sign == "+" {
			return operand, err
		}
		return &expr{kind: operator, word: sign, args: []*expr{operand}, at: p.since(from, from)}, nil
	}
	base, err := p.atom()
	for err == nil && p.token == "[" {
		base, err = p.subscript(from, base)
	}
	if err != nil || p.token != "^" {
		return base, err
	}
	return p.infix(from, base, p.signed)
}

func (p *parser) atom() (*expr, error) {
	token, at := p.token, p.here()
	first, _ := utf8.DecodeRuneInString(token)
	switch {
	case token == "(":
		p.advance()
		inner, err := p.sum()
		if err != nil {
			return nil, err
		}
		return inner, p.closeBracket(at)
	case first >= '0' && first <= '9' || first == '.' && token != ".":
		value, err := strconv.ParseFloat(token, 64)
		if err != nil {
			return nil, at.errorf("the number %s is too large", token)
		}
		p.advance()
		return &expr{kind: number, value: value, at: at}, nil
	case first == '_' || unicode.IsLetter(first):
		if p.advance(); p.token == "(" {
			return p.call(token, at)
		}
		p.names[token] = true
		return &expr{kind: name, word: token, at: at}, nil
	}
	return nil, p.unexpected("a number, a name or a bracket")
}

func (p *parser) closeBracket(opening place) error {
	switch p.token {
	case ")":
		p.advance()
		return nil
	case "":
		return opening.errorf("this bracket is never closed")
	}
	return p.unexpected("an operator or a closing bracket")
}

func (p *parser) call(word string, at place) (*expr, error) {
	f, err := Functions.New(word)
	if err != nil {
		return nil, at.errorf("there is no function %s%s", word, suggest(word, Functions.Names()))
	}
	e, opening := &expr{kind: call, word: word}, p.here()
	for more := true; more; more = p.token == "," {
		if p.advance(); p.token == ")" && len(e.args) == 0 {
			break
		}
		arg, err := p.sum()
		if err != nil {
			return nil, err
		}
		e.args = append(e.args, arg)
	}
	if err := p.closeBracket(opening); err != nil {
		return nil, err
	}
	e.at = p.since(at.from, at.from)
	return e, checkCall(f, e)
}
