package data

import (
	"fmt"
	"strings"
	"testing"
)

func TestIDsAndTotalsAreToldByTheirValues(t *testing.T) {
	// lines writes 23 rows. Multiplying by 7 modulo 23 shuffles their numbers.
	lines := func(format string, scale int) string {
		var text strings.Builder
		for i := range 23 {
			fmt.Fprintf(&text, format+"\n", 500+scale*(7*i%23), i%4)
		}
		return text.String()
	}
	const counts = "who,x,y\np,1,2\nq,3,9\nr,8,1\n"
	id := Source{ID: "0"}
	for name, c := range map[string]struct {
		content string
		src     Source
		outcome
	}{
		"a shuffled count":   {"SEQN,x\n" + lines("%d,%d", 1), Source{}, outcome{warning: `"SEQN" only counts the rows`}},
		"a count at the end": {"x,row\n" + lines("%[2]d,%[1]d", 1), Source{}, outcome{warning: `"row" only counts the rows`}},
		"scattered ids":      {"mouse,x\n" + lines("%d,%d", 3), Source{}, outcome{warning: `"mouse" has another whole number`}},
		"advice to name it":  {"mouse,x\n" + lines("%d,%d", 3), id, outcome{}},
		"large counts":       {"a,b,c\n" + lines("%d,%d,1%[1]d", 3), Source{}, outcome{}},
		"an id among others": {"x,cage_id,y\n1,4,2\n", Source{}, outcome{warning: `"cage_id" is read as a feature`}},
		"a counted word":     {"cat,class,dog\n1,4,2\n", Source{}, outcome{}},

		"a sum":            {counts + "Summe,12,12\n", id, outcome{warning: "last sample is the sum of the others; if it is not one, set footer: 1"}},
		"advice to drop":   {counts + "Summe,12,12\n", Source{ID: "0", Footer: 1}, outcome{rows: "[[1 2] [3 9] [8 1]]"}},
		"a mean on top":    {"x,y\n4,4\n1,2\n3,9\n8,1\n", Source{}, outcome{warning: "first sample is the mean"}},
		"nearly a sum":     {counts + "s,12,13\n", id, outcome{}},
		"a large offset":   {"x,y\n1e9,1e9\n1000000003,1000000009\n1000000008,1000000001\n1000000002,1000000007\n", Source{}, outcome{}},
		"a column of sums": {"x,y,All\n1,2,3\n3,9,12\n8,1,9\n", Source{}, outcome{warning: `"All" is the sum`}},
		"transposed":       {"gene,p,q,All\ng1,1,2,3\ng2,3,9,12\ng3,8,1,9\n", Source{Transpose: true}, outcome{warning: "under annotations"}},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, files{"x.csv": c.content}, one(at("x.csv", c.src))) })
	}
}
