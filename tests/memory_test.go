package tests

import (
	"strings"
	"testing"
)

func TestWhatCannotFitIsRefusedInOneLine(t *testing.T) {
	for name, config := range map[string]string{
		"a packed operand": "data: {generate: {type: planted, rows: 20000, test: 0, columns: 3}}\nmodel: {hidden: 550}\ntrain: {batch: 20000, epochs: 1}",
		"tempered chains":  "data: {generate: planted}\ntrain: {solver: {type: tempering, temperatures: 200, chains: 100000}}",
		"the tape":         "data: {generate: {type: planted, rows: 20000, test: 0, columns: 3}}\ntrain: {batch: 20000, engine: tape}",
		"a split":          "data: {generate: {type: digits, repeats: 150, styles: 10}, split: {test: 0.3}}\nmodel: {type: raw}",
		"neighbours":       "data: {generate: {type: digits, repeats: 50, styles: 10}, split: {test: 0.5}}\nmodel: {type: raw}\nevaluate: [{type: knn, k: [2500]}]",
	} {
		d := newDesk(t)
		d.env = append(d.env, "HARMONIUM_MEMORY=300000000", "HARMONIUM_CACHE=off")
		d.write("c.yaml", config)
		o := d.finish(d.command("run -config c.yaml -out run -quiet"))
		if o.status != 2 || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, "HARMONIUM_MEMORY leaves") {
			t.Errorf("%s: exit status %d\n%s", name, o.status, o.stderr)
		}
	}
}
