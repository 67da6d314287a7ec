package text

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Characters splits text into letters, each with its accents.
func Characters(text string) (all []string) {
	var letters norm.Iter
	for letters.InitString(norm.NFC, text); !letters.Done(); {
		all = append(all, string(letters.Next()))
	}
	return all
}

// Wrap breaks a label into lines whose measure is at most width. It breaks at a space, or after the
// punctuation of names such as model.hidden, and within a word only if that is longer than a line.
func Wrap(label string, width float64, measure func(string) float64) (lines []string) {
	if measure(label) <= width {
		return []string{label}
	}
	line, lastBreak := "", 0
	for _, character := range Characters(label) {
		for line != "" && character != " " && measure(line+character) > width {
			if lastBreak == 0 {
				lastBreak = len(line)
			}
			lines = append(lines, strings.TrimRight(line[:lastBreak], " "))
			line, lastBreak = line[lastBreak:], 0
		}
		line += character
		// A point after a digit is most likely a decimal one.
		decimal := character == "." && len(line) > 1 && strings.ContainsAny(line[len(line)-2:], "0123456789")
		if strings.ContainsAny(character, " _-./,+") && !decimal {
			lastBreak = len(line)
		}
	}
	return append(lines, line)
}
