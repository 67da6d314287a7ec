package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// writeScaled writes x.csv and labels.csv for two plain classes, whose values lie within about scale of the offset.
func (d desk) writeScaled(offset, scale float64) {
	rng, x, labels := rand.New(rand.NewPCG(3, 4)), "", ""
	for i := range 120 {
		var cells []string
		for j := range 8 {
			cells = append(cells, fmt.Sprint(offset+scale*(float64((i+j)%2)+0.4*rng.NormFloat64())))
		}
		x, labels = x+strings.Join(cells, ",")+"\n", labels+fmt.Sprintln(i%2)
	}
	d.write("x.csv", x)
	d.write("labels.csv", labels)
	d.write("c.yaml", `data:
  views: [{name: x, train: x.csv}]
  labels: {train: labels.csv}
  split: {test: 0.3}
model: {type: dwh, hidden: 6}
evaluate: [{type: knn, k: [5]}]
output: {report: false}
`)
}

func TestTheDefaultsSuitAnyScale(t *testing.T) {
	for _, c := range [][2]float64{{0.1, 0.01}, {-3, 0.01}, {0, 1000}} {
		d := newDesk(t)
		d.writeScaled(c[0], c[1])
		d.mentions(d.succeed("run -config c.yaml -out run").stdout, "x was standardised")
		if r := d.result("run"); r.Metrics["knn.5"] < 0.95 || len(r.Verdicts) > 0 {
			t.Errorf("at the offset and scale %v: %v, %v", c, r.Metrics, r.Verdicts)
		}
		d.succeed("run -config run/config.yaml -out again")
		d.sameBits("run", "again")
	}
}

func TestAVerdictComesFirstAndIsRepeatedOnUse(t *testing.T) {
	d := newDesk(t)
	d.writeScaled(0.1, 0.01)
	o := d.succeed("run -config c.yaml -out run -quiet -set data.preprocess=[] -set output.report=true")
	r := d.result("run")
	if !strings.HasPrefix(o.stdout, "verdict: The features are constant") || len(r.Verdicts) == 0 || r.Warnings[0] != r.Verdicts[0] {
		t.Errorf("the verdict is not first in %v, or in:\n%s", r.Warnings, o.stdout)
	}
	d.mentions(d.read("run/report.html"), "The features are constant")
	d.mentions(d.succeed("encode -model run -view x=x.csv -o f.csv").stderr, "The features are constant")
	d.mentions(d.succeed("run -config c.yaml -out run -resume -set data.preprocess=[]").stdout, "verdict: ")
}

func TestEvaluatorsGiveVerdictsOnShuffledData(t *testing.T) {
	d := newDesk(t)
	d.writeViews(120)
	d.write("c.yaml", twoViews+"  split: {test: 0.5}\nmodel: {type: dwh, hidden: 20}\ntrain: {epochs: 400}\noutput: {report: false}\n"+
		"evaluate: [{type: knn, k: [3]}, {type: predict, target: right}, loglik]\n")
	if d.succeed("run -config c.yaml -out real -set model.hidden=2"); len(d.result("real").Verdicts) > 0 {
		t.Errorf("on data with structure: %v", d.result("real").Verdicts)
	}
	for seed, name := range []string{"right.csv", "labels.csv"} {
		lines := strings.SplitAfter(d.read(name), "\n")
		rows := lines[1 : len(lines)-1]
		rand.New(rand.NewPCG(uint64(seed), 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		d.write(name, strings.Join(lines, ""))
	}
	d.succeed("run -config c.yaml -out shuffled -set model.hidden=12")
	verdicts := strings.Join(d.result("shuffled").Verdicts, "\n")
	d.mentions(verdicts, "do not tell the classes apart", "right is worse than its mean")
	d.mentions(d.succeed("predict -model shuffled -view left=left.csv -target right -o p.csv").stderr, "right is worse than its mean")
}

func TestARunRecordsWhatHeldOutRowsChose(t *testing.T) {
	d := newDesk(t)
	d.writeViews(60)
	d.write("c.yaml", "data: {views: [{name: x, train: right.csv}]}\nmodel: {type: rbm, hidden: 4}\ntrain: {solver: cd}\noutput: {report: false}\n")
	d.mentions(d.succeed("run -config c.yaml -out run").stdout, "did best on held-out rows", "12 rows that were set aside")
	d.mentions(d.read("run/history.csv"), "validation.loglik")
	d.mentions(d.read("run/config.yaml"), "of: W", "metric: loglik")
	d.mentions(d.succeed("run -config c.yaml -out run -resume").stderr, "already complete")
	d.mentions(d.succeed("run -config run/config.yaml -out run -resume").stderr, "already complete")
	d.succeed("run -config run/config.yaml -out again")
	if d.has("again/tables/penalties.csv") || !d.has("run/tables/penalties.csv") || d.arrays("run/model.npz")["W_x"] != d.arrays("again/model.npz")["W_x"] {
		t.Error("config.yaml does not repeat the run without its trials")
	}
}
