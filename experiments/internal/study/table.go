package study

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report"
)

// table is text and numbers to be set as Markdown or LaTeX. A cell is a string, an int, a float64 or a spread.
type table struct {
	header []string
	rows   [][]any
	labels int    // how many of the first columns name a row
	legend string // says what the figures are; may be empty
}

// spread is a mean with what follows its ±, marked if it differs significantly from the baseline's.
type spread struct {
	mean, reach float64
	marked      bool
}

// notation is one way to set a table's cells.
type notation struct {
	text      func(string) string
	number    string // a format around a number
	plusMinus string
	mark      string
}

var (
	terminal = notation{strings.NewReplacer("\t", " ", "\n", " ").Replace, "%s", " ± ", " *"}
	markdown = notation{escapeMarkdown, "%s", " ± ", ` \*`}

	escapeMarkdown = strings.NewReplacer(
		`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "\n", " ", "\r", " ",
	).Replace
)

func (n notation) cells(values []any) []string {
	out := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case float64:
			out[i] = n.figure(v, 4)
		case spread:
			if out[i] = n.estimate(v); v.marked {
				out[i] += n.mark
			}
		default:
			out[i] = n.text(fmt.Sprint(v))
		}
	}
	return out
}

// estimate rounds a mean and its reach as the report does.
func (n notation) estimate(s spread) string {
	if decimals, ok := report.Decimals(s.mean, s.reach); ok {
		return n.fixed(s.mean, decimals) + n.plusMinus + n.fixed(s.reach, decimals)
	}
	if math.IsNaN(s.reach) {
		return n.figure(s.mean, 4)
	}
	return n.figure(s.mean, 4) + n.plusMinus + n.figure(s.reach, 2)
}

// figure writes x to some significant digits, without an exponent. NaN is left blank.
func (n notation) figure(x float64, digits int) string {
	if math.IsNaN(x) {
		return ""
	}
	const mostDecimals = 10
	decimals := 0
	if x != math.Trunc(x) {
		decimals = min(max(0, digits-1-int(math.Floor(math.Log10(math.Abs(x))))), mostDecimals)
	}
	return n.fixed(x, decimals)
}

func (n notation) fixed(x float64, decimals int) string {
	return fmt.Sprintf(n.number, strconv.FormatFloat(x, 'f', decimals, 64))
}

// lines sets the header and the rows.
func (t table) lines(n notation, before, between, after string) []string {
	var lines []string
	for _, row := range append([][]any{anys(t.header)}, t.rows...) {
		lines = append(lines, before+strings.Join(n.cells(row), between)+after+"\n")
	}
	return lines
}

func (t table) markdown() []byte {
	lines := t.lines(markdown, "| ", " | ", " |")
	text := lines[0] + strings.Repeat("|---", len(t.header)) + "|\n" + strings.Join(lines[1:], "")
	if t.legend != "" {
		text += "\n" + escapeMarkdown(t.legend) + "\n"
	}
	return []byte(text)
}

func anys(texts []string) []any {
	out := make([]any, len(texts))
	for i, text := range texts {
		out[i] = text
	}
	return out
}
