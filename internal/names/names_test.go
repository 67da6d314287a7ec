package names

import (
	"fmt"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	sorted := []string{"", "01", "1", "2", "10", "a", "a.30", "a.100", "a2b", "a10", "a18446744073709551615", "a99999999999999999999", "b"}
	for i, a := range sorted {
		for j, b := range sorted {
			if order := Compare(a, b); order < 0 != (i < j) || order == 0 != (i == j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, order)
			}
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ want, have, result string }{
		{"a b c", "c a b", "[1 2 0] 0 <nil>"},
		{"a b", "a x b", "[0 2] 1 <nil>"},
		{"a A", "A a", "[1 0] 0 <nil>"},
		{"HLA-A 7157 0098 100000 12", "12.0 1e+05 98 X7157 hla.a", "[4 3 2 1 0] 0 <nil>"},
		{"a a b c", "a a c b", "[0 1 3 2] 2 <nil>"},
		{"a a b", "b a a", `[-1 -1 0] 2 it cannot be matched by name, since "a" comes more than once`},
		{"a a b c", "b c a a", `[-1 -1 0 1] 2 it cannot be matched by name, since "a" comes more than once`},
		{"a b", "a z", `[0 -1] -1 it lacks "b", and has "z"`},
		{"CD4+", "CD4-", `[-1] -1 it lacks "CD4+", and has "CD4-"`},
		{"s10 s1", "s1", `[-1 0] 1 it lacks "s10"`},
	} {
		order, err := Match(strings.Fields(c.want), strings.Fields(c.have))
		if got := fmt.Sprint(order, Moved(order), err); got != c.result {
			t.Errorf("%s in %s: got %s, want %s", c.want, c.have, got, c.result)
		}
	}
}
