package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

func experimentDesk(t *testing.T) desk {
	d := newDesk(t)
	d.writeViews(120)
	d.write("e.yaml", twoViewExperiment)
	return d
}

func TestARunWritesItsFolder(t *testing.T) {
	d := experimentDesk(t)
	o := d.succeed("run -config e.yaml -out a")
	d.mentions(o.stdout, "shared", "dead", "knn.3")
	d.mentions(o.stderr, "left.csv", "120")
	r := d.result("a")
	if r.Format != 1 || r.Status != "done" || r.Metrics["knn.3"] < 0.9 || r.Metrics["steps"] != 240 || r.Seconds["train"] <= 0 || r.Kernel == "" || len(r.Inputs) != 3 {
		t.Errorf("result.json holds %+v", r)
	}
	if lines := strings.Count(d.read("a/history.csv"), "\n"); lines != 41 {
		t.Errorf("history.csv has %d lines for 40 epochs", lines)
	}
	d.mentions(d.read("a/structure.csv"), "unit,view,gate,norm,connected,variance\n0,left,", "\n4,right,")
	if !d.has("a/report.html") || d.has("a/checkpoint.npz") {
		t.Error("a complete run has a report and no checkpoint")
	}
	d.fail("run -config e.yaml -out a", 2, "already holds a run", "-resume")

	d.succeed("run -config a/config.yaml -out b")
	d.sameBits("a", "b")
	if d.read("a/config.yaml") != d.read("b/config.yaml") {
		t.Error("the completed config was not complete")
	}
}

// NumPy is the independent reader, and redoes the features from the plain equations.
func TestNumPyOpensTheOutputs(t *testing.T) {
	d := experimentDesk(t)
	python := testenv.Python(t, "numpy")
	d.succeed("run -config e.yaml -out a -set data.split=null -set evaluate=null -set data.views.left.preprocess=[scale]", "-set", "data.views.left.preprocess.0.factor=0.01")
	script := exec.Command(python, "-c", `
import numpy as np
m, f = dict(np.load("a/model.npz")), dict(np.load("a/features.npz"))
left, right = (np.loadtxt(v + ".csv", delimiter=",", skiprows=1) for v in ("left", "right"))
sigmoid = lambda x: 1 / (1 + np.exp(-x))
gate = sigmoid(m["s"])
h = sigmoid(m["c"] + 0.01 * left @ m["W_left"] * gate[0] + right @ m["W_right"] * gate[1])
np.testing.assert_allclose(f["train"], h, atol=1e-5)
assert m["b_left"].shape == (1, 6) and m["meta.format"] == 2 and list(f["train_labels"][:2]) == ["cat", "dog"]
`)
	script.Dir = d.dir
	if o := d.finish(script); o.status != 0 {
		t.Error(o.stderr)
	}
}

func TestThreadsChangeNoBits(t *testing.T) {
	d := newDesk(t)
	d.write("e.yaml", "data: {generate: {type: planted, columns: 150}}\nmodel: {hidden: 130}\ntrain: {epochs: 2}\noutput: {report: false}\n")
	for _, n := range []string{"1", "2", "7"} {
		d.succeed("run -config e.yaml -threads " + n + " -out " + n)
		d.sameBits("1", n)
	}
}

func TestFourStartsAtOnceGetFourFolders(t *testing.T) {
	d := experimentDesk(t)
	var started []*exec.Cmd
	for range 4 {
		cmd := d.command("run -config e.yaml")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		started = append(started, cmd)
	}
	for _, cmd := range started {
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	}
	runs, _ := os.ReadDir(d.path("runs"))
	if len(runs) != 4 {
		t.Fatalf("got %v", runs)
	}
	for _, run := range runs {
		d.sameBits(filepath.Join("runs", runs[0].Name()), filepath.Join("runs", run.Name()))
	}
}

func TestBadInputLeavesNoFolder(t *testing.T) {
	d := experimentDesk(t)
	d.write("typo.yaml", twoViews+"train:\n  optimizer: {rate: .nan}\n  epocs:\n")
	d.fail("run -config typo.yaml", 2, "typo.yaml:7: train.optimizer.rate", "typo.yaml:8: train.epocs", `"epochs"`)
	d.fail("run -config none.yaml", 2, "none.yaml")
	d.fail("run -config e.yaml -set data.views.0.train=gone.csv", 2, "gone.csv")
	d.fail("run -config e.yaml -set data.views.0.preprocess=[] -set data.views.0.unit=bernoulli", 2, "left", "min-max")
	d.fail("run -config e.yaml -set evaluate.0.k=1000", 2, "1000")
	d.fail("run -config e.yaml -set model.penalties.0={formula:sum(Q)}", 2, "model.penalties.0")
	d.fail("run -config e.yaml -resume", 2, "-resume needs -out")
	d.fail("run e.yaml", 2, "usage: harmonium run -config")
	d.fail("rnu", 2, `did you mean "run"`)
	d.env = append(d.env, "HARMONIUM_KERNEL=abacus")
	d.fail("run -config e.yaml", 2, "abacus", "portable")
	if d.has("runs") {
		t.Error("a refused run left a folder")
	}
}

func TestDivergenceKeepsTheLastGoodParameters(t *testing.T) {
	d := experimentDesk(t)
	d.fail("run -config e.yaml -out a -set model.hidden_unit=gaussian -set train.optimizer.rate=50", 1, "diverged", "step ")
	if r := d.result("a"); r.Status != "failed" || !strings.Contains(r.Error, "diverged") {
		t.Errorf("result.json holds %+v", r)
	}
	d.succeed("encode -model a -view left=left.csv -view right=right.csv -o f.csv")
	if features := d.read("f.csv"); strings.Contains(features, "NaN") || strings.Contains(features, "Inf") {
		t.Errorf("the kept model gives\n%s", features)
	}
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	d := newDesk(t)
	overview := d.succeed("help").stdout
	for name := range strings.FieldsSeq("run check init encode predict sample list schema fetch version") {
		d.mentions(overview, "\n  "+name+" ")
		d.mentions(d.succeed("help "+name).stdout, "Usage: harmonium "+name, "Examples:\n  ")
	}
	d.mentions(d.succeed("version").stdout, "format 2", "kernel ")
	d.mentions(d.succeed("list").stdout, "l1-l2", "bernoulli", "feature-sign", "momentum")
}
