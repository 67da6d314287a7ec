package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/memory"
)

// The layout is told from the first sampleLines lines, or from fewer if they are long.
const (
	sampleLines = 400
	sampleBytes = 1 << 18
	fewestLines = 8
)

// A row is a line of the sample that is not empty.
type row struct {
	line     int
	cells    []string
	quoted   bool // its first cell was
	afterGap bool // an empty line or row stands above it
}

// A sample is the top of a table, split by one separator.
type sample struct {
	separator byte
	skipped   int // lines that are not part of it
	rows      []row
	remarks   []row
	width     int    // the usual number of cells
	filled    int    // the same, less the empty cells that end every row
	numeric   []bool // whether each column holds mostly numbers
	textual   []bool // or mostly words
	digits    int    // bytes in the body's numbers
	words     int    // cells of the body that are neither numbers nor missing
	err       error  // what cut the sample short
}

// lines starts reading f, as far as the footer.
func (o Options) lines(f *sheet.File) (*sheet.Lines, error) {
	lines, err := f.Lines(o.Encoding)
	if err == nil {
		lines.Stop = o.stop
	}
	return lines, err
}

// writtenLines returns the numbers of the last lines that are not empty: enough of them for any footer.
func writtenLines(f *sheet.File, o Options) (numbers []int, err error) {
	lines, err := o.lines(f)
	if err != nil {
		return nil, err
	}
	enough := max(o.Footer+1, sampleLines)
	for lines.Next() {
		if len(trim(lines.Bytes())) > 0 {
			numbers = append(numbers[max(len(numbers)-enough, 0):], lines.Number)
		}
	}
	return numbers, lines.Err()
}

func (o *Options) findFooter(f *sheet.File) error {
	if o.Footer == 0 {
		return nil
	}
	written, err := writtenLines(f, *o)
	if err != nil {
		return err
	}
	if len(written) <= o.Footer {
		return fmt.Errorf("nothing stands above its last %d lines; lower footer", o.Footer)
	}
	o.stop = written[len(written)-o.Footer]
	return nil
}

// readTop returns the first lines of f, with those to be skipped left empty, and the separator that
// Excel's "sep=" line declares.
func readTop(f *sheet.File, o Options) (top []byte, skipped int, declared byte, err error) {
	lines, err := o.lines(f)
	if err != nil {
		return nil, 0, 0, err
	}
	for kept := 0; kept < sampleLines && (kept < fewestLines || len(top) < sampleBytes) && lines.Next(); {
		line := lines.Bytes()
		declaration, declares := bytes.CutPrefix(bytes.Trim(line, `" `), []byte("sep="))
		switch {
		case lines.Number == 1 && declares && len(declaration) > 0:
			declared, skipped = declaration[0], 1
		case o.Skip != nil && lines.Number <= *o.Skip:
			skipped = lines.Number
		case isGEORemark(line):
			top = append(top, '\n')
		default:
			const perByte = 32 // each short cell is kept as a slice and as a string
			if err := memory.Need(memory.Bytes(perByte, len(line)), "one of its lines"); err != nil {
				return nil, 0, 0, err
			}
			top = append(append(top, line...), '\n')
			if len(trim(line)) > 0 || len(top) > sampleBytes {
				kept++
			}
		}
	}
	return top, skipped, declared, lines.Err()
}

// takeSample reads the top of f, and splits it by the separator that suits it best.
func takeSample(f *sheet.File, o Options, missing markers) (*sample, error) {
	top, skipped, declared, err := readTop(f, o)
	if err != nil {
		return nil, err
	}
	split := func(separator byte) *sample { return newSample(top, skipped, separator, missing) }
	switch {
	case o.Separator != 0:
		return split(o.Separator), nil
	case declared != 0:
		return split(declared), nil
	}
	single := split(noSeparator)
	if o.Decimal == ',' && single.words == 0 && single.digits > 0 {
		return single, nil
	}
	var best *sample
	for _, separator := range []byte("\t;,|") {
		if bytes.IndexByte(top, separator) < 0 {
			continue
		}
		if s := split(separator); s.width > 1 && (best == nil || s.digits > best.digits) {
			best = s
		}
	}
	if best != nil && best.words == 0 {
		return best, nil
	}
	// Text has spaces in it, so they separate cells only where nothing else explains the rows.
	spaced := split(whitespace)
	switch {
	case spaced.width > 1 && spaced.words == 0:
		return spaced, nil
	case best != nil:
		return best, nil
	case spaced.width > 1 && (!o.OneColumn || single.cutShort()):
		return spaced, nil
	}
	return single, nil
}

func newSample(top []byte, skipped int, separator byte, missing markers) *sample {
	s := &sample{separator: separator, skipped: skipped}
	scan := scanner{lines: sheet.NewLines(bytes.NewReader(top)), separator: separator}
	scan.lines.Number = skipped
	for gap := false; scan.next(); {
		if used(scan.cells) == 0 {
			gap = true
			continue
		}
		r := row{line: scan.line, quoted: scan.quoted, afterGap: gap || scan.gap > 0}
		for _, cell := range scan.cells {
			r.cells = append(r.cells, string(cell))
		}
		if gap = false; isComment(r.cells, len(r.cells)) {
			s.remarks = append(s.remarks, r)
		} else {
			s.rows = append(s.rows, r)
		}
	}
	s.err = scan.err
	s.measure(missing)
	return s
}

// cutShort reports whether the quotes make no sense with this separator.
func (s *sample) cutShort() bool { return s.err != nil }

// body returns the lower half of the rows, which is past any titles.
func (s *sample) body() []row { return s.rows[len(s.rows)/2:] }

func (s *sample) measure(missing markers) {
	counts := map[int]int{}
	for _, r := range s.body() {
		n := len(r.cells)
		if counts[n]++; counts[n] > counts[s.width] || counts[n] == counts[s.width] && n > s.width {
			s.width = n
		}
	}
	numbers, words := make([]int, s.width), make([]int, s.width)
	for _, r := range s.body() {
		if len(r.cells) != s.width {
			continue
		}
		s.filled = max(s.filled, used(r.cells))
		for j, cell := range r.cells {
			switch missing.kindOf(cell) {
			case number:
				numbers[j]++
				s.digits += len(cell)
			case word:
				words[j]++
				s.words++
			}
		}
	}
	for j, n := range numbers {
		s.numeric = append(s.numeric, n > 0 && n >= words[j])
		s.textual = append(s.textual, words[j] > n)
	}
}

// remarkedHeader returns the names in a comment just above line, which is where numpy.savetxt puts them.
func (s *sample) remarkedHeader(line int) []string {
	i := slices.IndexFunc(s.remarks, func(r row) bool { return r.line == line-1 })
	if i < 0 {
		return nil
	}
	names := slices.Clone(s.remarks[i].cells)
	names[0] = strings.TrimLeft(names[0], "# ")
	if names[0] == "" && s.separator == whitespace {
		names = names[1:]
	}
	if len(names) != s.width {
		return nil
	}
	return names
}
