package sparse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
)

const marketBanner = "%%matrixmarket"

// IsMatrixMarket reports whether a file starts with that format's banner.
func IsMatrixMarket(head []byte) bool {
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
	return len(head) >= len(marketBanner) && strings.EqualFold(string(head[:len(marketBanner)]), marketBanner)
}

// market is a Matrix Market file whose header has been read.
type market struct {
	lines               *sheet.Lines
	rows, cols, entries int
	coordinate, pattern bool
	mirror              float64 // the factor on the other triangle: 1, -1, or 0 if it is listed too
}

// MatrixMarket measures a real, integer or pattern matrix, as coordinates or as an array.
func MatrixMarket(f *sheet.File, transposed bool) (*sheet.Sheet, error) {
	m, err := openMarket(f)
	if err != nil {
		return nil, err
	}
	s := &sheet.Sheet{Rows: m.rows, Cols: m.cols, Sparse: m.coordinate, Scan: func(sink *sheet.Sink) error {
		again, err := openMarket(f)
		if err != nil {
			return err
		}
		if again.rows != m.rows || again.cols != m.cols {
			return sheet.ErrChanged
		}
		return again.scan(sink)
	}}
	return s.Oriented(transposed)
}

func openMarket(f *sheet.File) (*market, error) {
	lines, err := f.Lines("")
	if err != nil {
		return nil, err
	}
	var banner []string
	if lines.Next() {
		banner = strings.Fields(strings.ToLower(string(lines.Bytes()[:min(len(lines.Bytes()), 200)])))
	}
	mirrors := map[string]float64{"general": 0, "symmetric": 1, "skew-symmetric": -1}
	if len(banner) != 5 || banner[0] != marketBanner || banner[1] != "matrix" || banner[2] != "coordinate" && banner[2] != "array" {
		return nil, cmp.Or(lines.Err(), errors.New(`line 1 is not a banner such as "%%MatrixMarket matrix coordinate real general"`))
	}
	mirror, known := mirrors[banner[4]]
	if !known || !slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, banner[3]) {
		return nil, fmt.Errorf("it holds a %s %s matrix; save a real one", banner[3], banner[4])
	}
	m := &market{lines: lines, coordinate: banner[2] == "coordinate", mirror: mirror}
	m.pattern = m.coordinate && banner[3] == "pattern"
	line, found := m.next()
	line, ok := cutInts(line, &m.rows, &m.cols)
	if ok && m.coordinate {
		line, ok = cutInts(line, &m.entries)
	}
	if !found || !ok || len(bytes.TrimSpace(line)) > 0 || mirror != 0 && m.rows != m.cols {
		return nil, cmp.Or(lines.Err(), fmt.Errorf("line %d does not give the size of a %s %s matrix", lines.Number, banner[4], banner[2]))
	}
	if !m.coordinate {
		m.entries = m.rows * m.cols
		if mirror != 0 {
			m.entries = m.rows * (m.rows + int(mirror)) / 2
		}
	}
	return m, nil
}

// next returns the next line that is neither empty nor a comment.
func (m *market) next() ([]byte, bool) {
	for m.lines.Next() {
		if line := bytes.TrimSpace(m.lines.Bytes()); len(line) > 0 && line[0] != '%' {
			return line, true
		}
	}
	return nil, false
}

// topOf returns the first row that an array lists for column j.
func (m *market) topOf(j int) int {
	switch m.mirror {
	case 1:
		return j
	case -1:
		return j + 1
	}
	return 0
}

func (m *market) scan(sink *sheet.Sink) error {
	i, j := m.topOf(0), 0
	for k := range m.entries {
		line, ok := m.next()
		if !ok {
			return cmp.Or(m.lines.Err(), fmt.Errorf("it ends after %d of its %d entries; copy or download it again", k, m.entries))
		}
		rest, x := line, 1.0
		if m.coordinate {
			rest, ok = cutInts(line, &i, &j)
			i, j = i-1, j-1
		}
		if !m.pattern {
			var field []byte
			var err error
			field, rest = cutField(rest)
			x, err = strconv.ParseFloat(string(field), 64)
			ok = ok && err == nil
		}
		if !ok || len(rest) > 0 || i < 0 || i >= m.rows || j < 0 || j >= m.cols {
			return fmt.Errorf("line %d: %.40q is not an entry of a %d×%d matrix, whose indices start at 1", m.lines.Number, line, m.rows, m.cols)
		}
		sink.Add(i, j, x)
		if m.mirror != 0 && i != j {
			sink.Add(j, i, m.mirror*x)
		}
		if i++; i == m.rows {
			i, j = m.topOf(j+1), j+1
		}
	}
	if _, more := m.next(); more {
		return fmt.Errorf("line %d is past the %d entries that the header promises; mend the count", m.lines.Number, m.entries)
	}
	return m.lines.Err()
}

// cutInts reads counts from the start of line.
func cutInts(line []byte, counts ...*int) (rest []byte, ok bool) {
	for _, count := range counts {
		var field []byte
		field, line = cutField(line)
		n, err := strconv.Atoi(string(field))
		if err != nil || n < 0 {
			return nil, false
		}
		*count = n
	}
	return line, true
}
