package table

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

var defaultMissing = []string{"NA", "N/A", "#N/A", "<NA>", "NaN", "null", "?"}

// markers are the ways in which a table writes a missing cell.
type markers struct {
	words   []string
	numbers []float64 // so that -999 also matches -999.0
}

// newMarkers takes the stated words or, if there are none, the default ones and some others.
func newMarkers(words, others []string) markers {
	if len(words) == 0 {
		words = slices.Concat(defaultMissing, others)
	}
	m := markers{words: words}
	for _, word := range words {
		if x, ok := parseNumber([]byte(word), '.'); ok && !math.IsNaN(x) {
			m.numbers = append(m.numbers, x)
		}
	}
	return m
}

func (m markers) match(cell []byte) bool {
	return len(cell) == 0 || slices.ContainsFunc(m.words, func(word string) bool {
		return len(word) == len(cell) && strings.EqualFold(word, string(cell))
	})
}

// value returns the number in a cell, or NaN if the cell is marked as missing.
func (m markers) value(cell []byte, decimal byte) (x float64, ok bool) {
	if m.match(cell) {
		return math.NaN(), true
	}
	if x, ok = parseNumber(cell, decimal); ok && slices.Contains(m.numbers, x) {
		return math.NaN(), true
	}
	return x, ok
}

type kind int

const (
	absent kind = iota
	number
	word
)

// wordStarts are the letters that start no number, as those of false, inf, nan and true do. They spare a header of a
// million names the attempt to parse each.
const wordStarts = "abcdeghjklmopqrsuvwxyzABCDEGHJKLMOPQRSUVWXYZ"

// kindOf tells what a cell is, before the decimal mark is known.
func (m markers) kindOf(cell string) kind {
	if m.match([]byte(cell)) {
		return absent
	}
	if cell != "" && strings.IndexByte(wordStarts, cell[0]) >= 0 {
		return word
	}
	for _, decimal := range []byte{'.', ','} {
		if _, ok := parseNumber([]byte(cell), decimal); ok {
			return number
		}
	}
	return word
}

// parseNumber reads a number whose decimal mark is known.
func parseNumber(cell []byte, decimal byte) (float64, bool) {
	if x, ok := parseDigits(cell); ok {
		return x, true
	}
	var scratch [32]byte
	plain := cell
	if decimal == ',' {
		plain = append(scratch[:0], cell...)
		for i, b := range plain {
			if b == ',' || b == '.' {
				plain[i] = ',' + '.' - b // swaps the two
			}
		}
	}
	if len(cell) > 0 && cell[len(cell)-1] != ',' && bytes.IndexByte(cell, '_') < 0 {
		if x, err := strconv.ParseFloat(string(plain), 64); err == nil || math.IsInf(x, 0) {
			return x, true
		}
	}
	return parseTypeset(string(plain))
}

// parseDigits is the quick way for counts and pixels.
func parseDigits(cell []byte) (float64, bool) {
	const exactDigits = 15
	var n int64
	for _, b := range cell {
		if b < '0' || b > '9' {
			return 0, false
		}
		n = 10*n + int64(b-'0')
	}
	return float64(n), len(cell) > 0 && len(cell) <= exactDigits
}

var (
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	grouped    = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+)(\.\d+)?$`)
	ungrouping = strings.NewReplacer(",", "", " ", "", "'", "")
	scientific = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+))(?:[eEdD]([-+]?\d+))?$`) // Fortran writes 1.5D+03
)

// parseTypeset reads the rarer spellings of a number with a decimal point.
func parseTypeset(cell string) (float64, bool) {
	const longest = 100
	switch {
	case strings.EqualFold(cell, "true"):
		return 1, true
	case strings.EqualFold(cell, "false"):
		return 0, true
	case len(cell) > longest:
		return 0, false
	}
	text := typography.Replace(width.Fold.String(toText([]byte(cell))))
	if grouped.MatchString(text) {
		text = ungrouping.Replace(text)
	}
	parts := scientific.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	if text = parts[1]; parts[2] != "" {
		text += "e" + parts[2]
	}
	x, _ := strconv.ParseFloat(text, 64) // the only error left is overflow, which gives an infinity
	return x, true
}

// toText returns a cell with its accents composed, so that one name has one spelling.
func toText(cell []byte) string { return strings.TrimSpace(norm.NFC.String(string(cell))) }
