package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// writeSparse writes an SVMlight file in which a share of the cells is 1.
func (d desk) writeSparse(name string, rows, cols int, share float64) {
	var text strings.Builder
	rng := rand.New(rand.NewPCG(1, 1))
	for range rows {
		text.WriteString("0")
		for j := 1 + int(rng.ExpFloat64()/share); j < cols; j += 1 + int(rng.ExpFloat64()/share) {
			fmt.Fprintf(&text, " %d:1", j)
		}
		fmt.Fprintf(&text, " %d:1\n", cols)
	}
	d.write(name, text.String())
}

func TestALargeSparseFileStaysSparseThroughARun(t *testing.T) {
	d := newDesk(t)
	d.writeSparse("x.svm", 2900, 2900, 0.01)
	d.write("e.yaml", "data: {views: [{name: x, train: x.svm, preprocess: [tf-idf]}], split: {test: 0.1}}\nmodel: {hidden: 4}\ntrain: {epochs: 1}\n")
	d.mentions(d.succeed("run -config e.yaml -out run").stderr, "kept sparse")
	d.mentions(d.succeed("encode -model run -view x=x.svm -o again.npy").stderr, "kept sparse")
	if !d.has("run/report.html") {
		t.Error("there is no report")
	}
}
