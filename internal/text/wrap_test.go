package text

import (
	"strings"
	"testing"
)

func TestWrap(t *testing.T) {
	letters := func(line string) float64 { return float64(len(Characters(line))) }
	for label, want := range map[string]string{
		"":                     "",
		"short":                "short",
		"eight ch and the end": "eight ch|and the|end",
		"model.hidden_units":   "model.|hidden_|units",
		"rate 0.125":           "rate|0.125",
		"abcdefghijklmnopq":    "abcdefgh|ijklmnop|q",
		"1234567e\u0301x":      "1234567é|x",
	} {
		if got := strings.Join(Wrap(label, 8, letters), "|"); got != want {
			t.Errorf("%q is wrapped as %q, want %q", label, got, want)
		}
	}
}
