package text

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	const long = 3000 // so that characters straddle the ends of buffers
	for content, want := range map[string]string{
		"":                                  "",
		"\ufeffcafé":                        "café",
		"\x80 caf\xe9":                      "€ café",
		"\xff\xfea\x00\x2b\x73":             "a猫",
		"\xfe\xff\x00a\x73\x2b":             "a猫",
		"\x00a\x00b":                        "ab",
		"\xff\xfe\x00\x00\x2b\x73\x00\x00":  "猫",
		strings.Repeat("猫\x80é\xe9 ", long): strings.Repeat("猫€éé ", long),
	} {
		if got := string(Decode([]byte(content))); got != want {
			t.Errorf("%.20q gives %.20q, want %.20q", content, got, want)
		}
	}
}
