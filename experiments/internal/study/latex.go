package study

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/harmonium/harmonium/internal/text"
)

// Lengths are in ems. A table is measured here, since TeX cannot divide one without a package.
const (
	textWidth     = 32.0 // fits the article class at 10, 11 and 12 pt
	columnGap     = 1.2  // twice \tabcolsep at 10 pt
	footnoteScale = 0.9  // the most that \footnotesize is of the normal size
	linesAtOnce   = 30   // in one tabular, which cannot break across pages
)

var latex = notation{escapeLaTeX, "$%s$", ` $\pm$ `, `$^*$`}

// latex returns tabulars that need no package, and fit the page. Long names are wrapped, and if the figures
// still do not fit beside them, they continue in further tabulars, each with the names again.
func (t table) latex() []byte {
	natural := t.naturalWidths()
	widths := t.fit(natural)
	var blocks []string
	for _, columns := range t.groupColumns(widths) {
		for _, rows := range t.groupRows(columns, widths) {
			blocks = append(blocks, t.tabular(columns, rows, natural, widths))
		}
	}
	source := strings.Join(blocks, "\\par\\medskip\n")
	if t.legend != "" {
		source += `\par\smallskip\noindent{\footnotesize ` + wrapLaTeX(t.legend, textWidth/footnoteScale) + "\\par}\n"
	}
	if strings.Contains(source, rareCharacter) {
		source = rareCharacterDefinition + source
	}
	return []byte(source)
}

// naturalWidths returns the width that each column has if nothing is wrapped.
func (t table) naturalWidths() []float64 {
	widths := make([]float64, len(t.header))
	for _, row := range append([][]any{anys(t.header)}, t.rows...) {
		for j, cell := range terminal.cells(row) {
			widths[j] = max(widths[j], setWidth(cell))
		}
	}
	return widths
}

// fit returns the widths to wrap the columns to. In a table that is too wide, the headings give way first. Then the
// widest names do, down to a width that is still legible, or further if one column of figures needs it.
func (t table) fit(natural []float64) []float64 {
	const (
		nameRoom   = 7.5 // what a column of names may keep, on average
		widestText = 8.0 // in a column of figures: its heading, or the baseline's name
		narrowest  = 3.8
		step       = 0.5
	)
	widths := slices.Clone(natural)
	if spanOf(widths) <= textWidth {
		return widths
	}
	body := table{header: make([]string, len(t.header)), rows: t.rows}.naturalWidths()
	for j := range widths {
		switch {
		case j < t.labels:
			widths[j] = min(widths[j], max(body[j], narrowest))
		case slices.ContainsFunc(t.rows, func(row []any) bool { _, isText := row[j].(string); return isText }):
			widths[j] = min(widths[j], widestText)
		default:
			widths[j] = min(widths[j], max(body[j], widestText))
		}
	}
	names, figures := widths[:t.labels], widths[t.labels:]
	room := min(max(nameRoom*float64(max(t.labels, 2)), textWidth-spanOf(figures)), textWidth-slices.Max(figures)-columnGap)
	for spanOf(names) > room && slices.Max(names) > narrowest {
		widest := slices.Index(names, slices.Max(names))
		names[widest] = max(names[widest]-step, narrowest)
	}
	return widths
}

func spanOf(widths []float64) (span float64) {
	for _, width := range widths {
		span += width + columnGap
	}
	return span
}

// groupColumns lists the columns of each tabular: those that name the rows, and as many others as fit.
func (t table) groupColumns(widths []float64) (groups [][]int) {
	var names []int
	for j := range t.labels {
		names = append(names, j)
	}
	for from := t.labels; from < len(widths); {
		group, to := append(slices.Clone(names), from), from+1
		for ; to < len(widths) && spanOf(widths[:t.labels])+spanOf(widths[from:to+1]) <= textWidth; to++ {
			group = append(group, to)
		}
		groups, from = append(groups, group), to
	}
	return groups
}

// groupRows divides the rows into runs that fit a page.
func (t table) groupRows(columns []int, widths []float64) [][][]any {
	groups, used := [][][]any{nil}, 0
	for _, row := range t.rows {
		cells, lines := terminal.cells(row), 1
		for _, j := range columns {
			lines = max(lines, len(text.Wrap(cells[j], widths[j], setWidth)))
		}
		if used > 0 && used+lines > linesAtOnce {
			groups, used = append(groups, nil), 0
		}
		last := len(groups) - 1
		groups[last], used = append(groups[last], row), used+lines
	}
	return groups
}

func (t table) tabular(columns []int, rows [][]any, natural, widths []float64) string {
	var format string
	for _, j := range columns {
		if widths[j] < natural[j] {
			format += fmt.Sprintf("p{%.1fem}", widths[j])
		} else {
			format += "l"
		}
	}
	line := func(row []any) string {
		all := latex.cells(row)
		var cells []string
		for _, j := range columns {
			if name, ok := row[j].(string); ok {
				all[j] = wrapLaTeX(name, widths[j])
			}
			cells = append(cells, all[j])
		}
		return strings.Join(cells, " & ") + " \\\\\n"
	}
	source := `\noindent\begin{tabular}{` + format + "}\n\\hline\n" + line(anys(t.header)) + "\\hline\n"
	for _, row := range rows {
		source += line(row)
	}
	return source + "\\hline\n\\end{tabular}\n"
}

// wrapLaTeX escapes a label, and breaks it into lines, which TeX would not do in a name without spaces.
func wrapLaTeX(label string, width float64) string {
	lines := text.Wrap(terminal.text(label), width, setWidth)
	for i, line := range lines {
		lines[i] = escapeLaTeX(line)
	}
	return strings.Join(lines, `\newline `)
}

// setWidth returns about how wide a label is in Computer Modern, erring on the wide side.
func setWidth(label string) (width float64) {
	for _, r := range label {
		switch {
		case r > unicode.MaxASCII && strings.Contains(spellCharacter(string(r)), rareCharacter):
			width += 3.7 // as [U+0416]
		case strings.ContainsRune(" .,:;'!|[]fijl", r):
			width += 0.34
		case strings.ContainsRune("()rst", r):
			width += 0.4
		case unicode.IsDigit(r) || strings.ContainsRune("*acegoz", r):
			width += 0.5
		case 'a' <= r && r <= 'z' && r != 'm' && r != 'w':
			width += 0.56
		case strings.ContainsRune("MW", r) || r > unicode.MaxASCII && r != '±':
			width += 1.05
		default:
			width += 0.84
		}
	}
	return width
}
