package tests

import (
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// scores reads what score wrote to a CSV file.
func (d desk) scores(name string) (ids []string, values []float64) {
	d.Helper()
	records, err := csv.NewReader(strings.NewReader(d.read(name))).ReadAll()
	if err != nil || records[0][len(records[0])-1] != "loglik" {
		d.Fatalf("%s: %v, %q", name, err, records)
	}
	for _, record := range records[1:] {
		x, err := strconv.ParseFloat(record[len(record)-1], 64)
		if err != nil {
			d.Fatal(err)
		}
		ids, values = append(ids, record[0]), append(values, x)
	}
	return ids, values
}

func TestScoreGivesEachRowsLoss(t *testing.T) {
	d := newDesk(t)
	d.writeViews(60)
	d.write("e.yaml", strings.NewReplacer("unit: gaussian, ", "", "unit: bernoulli, ", "").Replace(twoViews)+`model:
  type: loss
  parameters: [{name: W, shape: [left, right]}]
  loss: sum((right - sigmoid(left @ W))^2, 1)
  features: left @ W
train: {epochs: 30}
evaluate: [loss]
output: {report: false}
`)
	d.succeed("run -config e.yaml -out run")
	d.succeed("score -model run -view left=left.csv -view right=right.csv -o loss.csv")
	lines, mean := strings.Fields(d.read("loss.csv")), 0.0
	for _, line := range lines[1:] {
		x, _ := strconv.ParseFloat(line, 64)
		mean += x / 60
	}
	if want := d.result("run").Metrics["loss.train"]; lines[0] != "loss" || want == 0 || math.Abs(mean-want) > 1e-6 {
		t.Errorf("the column %s has the mean %g, and the run %g", lines[0], mean, want)
	}
	d.succeed("encode -model run -view left=left.csv -o features.csv")
	d.fail("encode -model run -view right=right.csv -o other.csv", 2, "left was not given", "-view")
	d.fail("run -config e.yaml -set model=pca", 2, "needs model.type loss")
}

func TestScoresAreProbabilities(t *testing.T) {
	d := newDesk(t)
	d.writeViews(40)
	every := "id,p,q,r,s\n"
	for state := range 16 {
		every += fmt.Sprintf("s%d,%d,%d,%d,%d\n", state, state&1, state>>1&1, state>>2&1, state>>3)
	}
	d.write("every.csv", every+"either,,0,0,0\n")
	d.write("e.yaml", `data: {views: [{name: x, train: right.csv}]}
model: {type: efh, hidden: 3}
train: {epochs: 200}
output: {report: false}
evaluate: [{type: loglik, method: ais, chains: 30, steps: 50, rounds: 1}]
`)
	d.succeed("run -config e.yaml -out a")
	const view = "x={path: every.csv, id: id}"
	d.mentions(d.succeed("score -model a -o own.npy -view", view).stdout, "AIS with 30 chains of 50 steps", "own.ids.csv")
	d.mentions(d.succeed("score -model a -o more.npz -set loglik.steps=70 -set loglik.reverse=true -view", view).stdout, "30 chains of 70 steps", "reverse AIS")

	printed := d.succeed("score -quiet -model a -o exact.csv -set loglik.method=exact -view", view).stdout
	ids, values := d.scores("exact.csv")
	total := 0.0
	for _, x := range values[:16] {
		total += math.Exp(x)
	}
	if either := math.Log(math.Exp(values[0]) + math.Exp(values[1])); math.Abs(total-1) > 1e-9 || math.Abs(values[16]-either) > 1e-9 || ids[16] != "either" {
		t.Errorf("the probabilities add up to %v, and the row %s has %v where its completions have %v", total, ids[16], values[16], either)
	}
	mean, sd := stat.MeanStdDev(values, nil)
	d.mentions(printed, fmt.Sprintf("%.4f nats a row, with a standard error of %.2g over 17 rows", mean, sd/math.Sqrt(17)), "exact")
}

func TestScoreSaysWhatItsValuesAreOf(t *testing.T) {
	d := experimentDesk(t)
	d.succeed("run -config e.yaml -out a")
	d.write("gap.csv", "a,b,c,d,e,f\n100,101,99,100,101,99\n100,,99,100,101,99\n")
	o := d.succeed("score -quiet -model a -view left=gap.csv -o gap.out.csv")
	d.mentions(o.stdout, "left is scored after its preprocessing (standardize)", "right was not given")
	d.mentions(o.stderr, "1 of the 2 rows", "from 1: 2)")
	if _, values := d.scores("gap.out.csv"); math.IsNaN(values[0]) || !math.IsNaN(values[1]) {
		t.Errorf("the scores are %v", values)
	}
	d.write("half.csv", "p,q,r,s\n0.5,0,1,0\n1,0,1,0\n")
	d.write("two.csv", "a,b,c,d,e,f\n"+strings.Repeat("100,101,99,100,101,99\n", 2))
	d.mentions(d.succeed("score -quiet -model a -view left=two.csv -view right=half.csv -o half.npy").stderr, "not that of a probability")
}

func TestASavedModelTakesOnlyOptionsOfInference(t *testing.T) {
	d := experimentDesk(t)
	d.succeed("run -config e.yaml -out a -set model.hidden=30")
	d.succeed("run -config e.yaml -out rough -set model.hidden=30 -set model.missing.sweeps=2")
	const encode = "encode -view right=right.csv -force -model "
	for i, rest := range []string{"a", "a -set model.missing.sweeps=2", "rough"} {
		d.succeed(fmt.Sprintf("%s%s -o %d.npy", encode, rest, i))
	}
	if d.read("0.npy") == d.read("1.npy") || d.read("1.npy") != d.read("2.npy") {
		t.Error("an option that is set does not act as it does in a model that was trained with it")
	}
	for i, set := range []string{"", "-set data.views.left.sampler=langevin", "-set data.views.0.sampler.type=langevin"} {
		d.succeed(fmt.Sprintf("sample -model a -n 2 -steps 10 -o s%d.npy %s", i, set))
	}
	if d.read("s0.npy") == d.read("s1.npy") || d.read("s1.npy") != d.read("s2.npy") {
		t.Error("a view's sampler was not changed, or not alike by its name and by its number")
	}
	for _, set := range []string{"model.hidden=3", "model={missing:gibbs}", "data.views.left.unit=poisson", "train.codes=fista", "model.missingly=1"} {
		d.fail(encode+"a -o f.npy -set "+set, 2, "-set "+set, "data.views.left.sampler, data.views.right.sampler, model.missing, loglik")
	}
	d.fail(encode+"a -o f.npy -set model.missing.sweeps=0", 2, "-set model.missing.sweeps=0", "at least 1")
	d.fail("sample -model a -o f.npy -set data.views.*.sampler=langevin", 2, "-set", "does not suit right")

	const both = " -view left=left.csv -view right=right.csv -o codes.npy"
	d.succeed("run -config e.yaml -out codes -set model.type=sparse-coding -set model.beta=0.1")
	d.mentions(d.succeed("encode -model codes -set train.codes=fista -set train.codes.max_steps=1"+both).stderr, "codes in encoding")
	d.fail("encode -force -model codes -set model.beta=1"+both, 2, "which are model.encoder, train.codes and")
	d.fail("score -force -model codes"+both, 2, "sparse-coding has no likelihood")
}
