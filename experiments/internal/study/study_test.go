package study_test

import (
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
)

const comparison = labelledRows + `
variants:
  - {name: pca}
  - {name: "=raw & 100%_|", set: ["model.type=raw"]}
sweep:
  - {key: model.hidden, values: [1, 2]}
  - {key: seed, range: [1, 3]}
`

func TestStudySummarisesResumesAndRepeats(t *testing.T) {
	w := newWorkspace(t, comparison)
	w.start("out", "-set", "sweep.1.range=[1, 2]", "-set", "launcher=local", "-set", "launcher.cpus=1").exits(0, "8 runs", "knn.3", "±")
	w.start("again", "-config", w.path("out/config.yaml"), "-threads", "1").exits(0)
	if w.read("again/summary.csv") != w.read("out/summary.csv") {
		t.Error("the study's own config.yaml gives another summary")
	}
	w.start("out").exits(2, "-resume")
	w.start("out", "-resume", "-set", "evaluate.0.k=5").exits(2, "has changed", "evaluate.0.k")
	w.start("out", "-resume").exits(0, "12 runs, of which 4 are still to do")

	const raw = "'=raw & 100%_|"
	mean := func(variant string) (sum float64) {
		for _, run := range w.table("out/runs.csv", "variant", variant, "model.hidden", "2") {
			sum += number(run["knn.3"]) / 3
		}
		return sum
	}
	row := w.table("out/summary.csv", "variant", raw, "model.hidden", "2", "metric", "knn.3")[0]
	if row["n"] != "3" || row["baseline"] != "pca" || number(row["p"]) > 0.05 ||
		math.Abs(number(row["mean"])-mean(raw)) > 1e-12 || math.Abs(number(row["difference"])-mean(raw)+mean("pca")) > 1e-12 {
		t.Errorf("the runs' means are %g and %g, and the summary has %v", mean(raw), mean("pca"), row)
	}
	for file, text := range map[string]string{
		"report.html": `=raw &amp; 100%_|`,
		"summary.tex": `=raw \& 100\%\_\textbar{} & 2 & knn.3`,
		"summary.md":  `| =raw &amp; 100%\_\| | 2 | knn.3 |`,
	} {
		if !strings.Contains(w.read("out/"+file), text) {
			t.Errorf("%s lacks %s", file, text)
		}
	}

	testLabels := func(variant, seed string) []int {
		run := w.table("out/runs.csv", "variant", variant, "seed", seed)[0]["run"]
		return must(must(store.Read(w.path("out/runs/" + run + "/features.npz"))).Ints("test_labels"))
	}
	if !slices.Equal(testLabels("pca", "1"), testLabels(raw, "1")) || slices.Equal(testLabels("pca", "1"), testLabels("pca", "2")) {
		t.Error("the split should depend on the seed, and on that alone")
	}
}

func TestFailedRunsAreRecordedAndCanBeMended(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
variants:
  - {name: wide, set: ["model.hidden=9"]}
  - {name: lost, set: ["data.views.x.train.path=later.csv"]}
  - {name: good}
`)
	w.start("out").exits(1, "2 of 3 runs failed", "later.csv")
	failed := w.table("out/runs.csv", "status", "failed")
	if len(failed) != 2 || !strings.Contains(failed[0]["error"], "model.hidden") || len(w.table("out/summary.csv", "variant", "good")) == 0 ||
		!strings.Contains(w.read("out/runs/wide/result.json"), `"failed"`) {
		t.Errorf("failed runs: %v", failed)
	}
	w.write("later.csv", strings.Replace(w.read("rows.csv"), "1", "2", 1))
	w.start("out", "-resume", "-set", "variants.wide.set=[]").exits(0, "2 are still to do")
	if !w.has("out/earlier/wide.1/result.json") {
		t.Error("the failed run was not kept")
	}
	must(0, os.Rename(w.path("later.csv"), w.path("rows.csv")))
	w.start("out", "-resume", "-set", "variants=[{name: good}, {name: new}]").exits(2, "its data have changed: rows.csv")
	w.start("none", "-set", "model.hidden=9", "-set", "variants=[{name: a}]").exits(2, "1 of 1 runs failed")
}

func TestTuningLooksOnlyAtValidationRows(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
variants: [{name: pca, tune: [{key: model.hidden, values: [1, 2, 3]}]}]
sweep: [{key: seed, values: [1, 2, 3]}]
choose: knn.3
`)
	w.start("out").exits(0)
	for goal, sign := range map[string]float64{"max": 1, "min": -1} {
		w.start("out", "-resume", "-set", "choose={by: knn.3, goal: "+goal+"}").exits(0, "0 are still to do", "pca chose model.hidden=")
		want := 0.0
		for _, seed := range []string{"1", "2", "3"} {
			best := slices.MaxFunc(w.table("out/runs.csv", "seed", seed), func(a, b map[string]string) int {
				return int(1e6 * sign * (number(a["validation.knn.3"]) - number(b["validation.knn.3"])))
			})
			if want += number(best["knn.3"]) / 3; best["counted"] != "1" {
				t.Errorf("%s: %v was not chosen", goal, best)
			}
		}
		if rows := w.table("out/summary.csv", "metric", "knn.3"); len(rows) != 1 || math.Abs(number(rows[0]["mean"])-want) > 1e-12 {
			t.Errorf("%s: want a mean of %g in %v", goal, want, rows)
		}
	}
}

func TestBadStudiesAreRefusedBeforeAnythingStarts(t *testing.T) {
	for study, phrase := range map[string]string{
		`variants: [{name: a}, {name: b, set: ["model.hiden=3"]}]`:          "in the variant b",
		`variants: [{name: a}, {name: a}]`:                                  "two variants",
		`variants: [{name: a, set: ["launcher=slurm"]}]`:                    "study's own keys",
		`variants: [{name: a, set: ["evaluate=[knn, knn]"]}]`:               "two evaluators",
		`sweep: [{key: model.hidden, values: [1, 2.5]}]`:                    "2.5",
		`sweep: [{key: seed, values: []}]`:                                  "either values",
		`sweep: [{key: seed, values: [1, 1]}]`:                              "twice",
		`sweep: [{key: seed, range: [5, 1]}]`:                               "[first, last]",
		`sweep: [{key: seed, values: 1}, {key: seed, values: 2}]`:           "varied twice",
		`sweep: [{key: seed, range: [1, 999]}, {key: a, range: [1, 999]}]`:  "998001 runs",
		`summary: {baseline: raw}`:                                          "no variant",
		`tune: [{key: model.hidden, values: 1}]`:                            "choose:",
		"tune: [{key: seed, values: 1}]\nchoose: knn.3":                     "cannot be tuned",
		"tune: [{key: model.hidden, values: 1}]\nchoose: svm":               "no evaluator",
		"tune: [{key: model.hidden, values: 1}]\nchoose: knn.30":            "did you mean knn.3?",
		`summary: {metrics: [steps, validation.knn.4]}`:                     "summary.metrics.1: no evaluator gives validation.knn.4",
		"tune: [{key: data, values: [{generate: planted}]}]\nchoose: knn.3": "data.split.validation",
	} {
		w := newWorkspace(t, labelledRows+study)
		if w.start("out").exits(2, "study.yaml:", phrase); w.has("out") {
			t.Errorf("%s: a folder was made", study)
		}
	}
}

func TestOnlyRealStructureIsStable(t *testing.T) {
	w := newWorkspace(t, `
data: {generate: {type: planted, views: 2, factors: gaussian, rows: 100, test: 0}}
model: {type: sa-mvh, hidden_unit: gaussian}
output: {report: false}
variants:
  - {name: real}
  - {name: noise, set: ["data.generate.loading=1e-9", "model.hidden_unit=bernoulli", "model.hidden=3", "train.epochs=20"]}
sweep: [{key: seed, values: [1, 2]}]
`)
	w.start("out").exits(0)
	for _, row := range w.table("out/summary.csv", "metric", "stability") {
		if want := map[string]float64{"real": 1, "noise": 0}[row["variant"]]; number(row["mean"]) != want {
			t.Errorf("want %g in %v", want, row)
		}
	}
	if shared := w.table("out/stability.csv", "views", "v1+v2"); len(w.table("out/summary.csv", "metric", "stability")) != 2 || shared[0]["mean"] != "1" {
		t.Errorf("shared units: %v", shared)
	}
}

func TestLostOverridesAreNamed(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
variants: [{name: a}, {name: b, set: ["evaluate=[{type: knn, k: 3}]", "model.hidden=1"]}]
sweep: [{key: model.hidden, values: [1, 2]}, {key: data.views.x.preprocess, values: [standardize]}]
`)
	for set, want := range map[string]string{
		"model.hidden=3":                 "-set model.hidden=3 has no effect, since the values of sweep.0 replace it",
		"model.hidden=null":              "-set model.hidden=null has no effect",
		"data.views.0.preprocess.0=sqrt": "since the values of sweep.1",
		"evaluate.0.k=5":                 "no effect on the variants that set this themselves: b.",
		"sweep.2={key: model, values: [{type: pca, hidden: 1}]}": "the values of model.hidden have no effect",
		"model={type: pca}":                   "",
		"data.views.x.preprocess=standardize": "",
		"seed=4":                              "",
	} {
		output, err := exec.Command(must(os.Executable()), "check", "-config", w.path("study.yaml"), "-quiet", "-set", set).CombinedOutput()
		if said := string(output); err != nil || !strings.Contains(said, want) || want == "" && strings.Contains(said, "no effect") || !strings.Contains(said, "the variant b sets model.hidden=1") {
			t.Errorf("-set %s: want %q in:\n%s", set, want, said)
		}
	}
	const advice = "sweep.0={key: model.hidden, values: [3]}"
	w.start("lost", "-quiet", "-set", "model.hidden=3").exits(0, advice)
	w.start("kept", "-set", advice).exits(0)
	if !strings.Contains(w.read("lost/report.html"), "has no effect") || len(w.table("kept/runs.csv", "model.hidden", "3")) != 2 {
		t.Error("the report lacks the warning, or its advice does not work")
	}
}

func TestARunTooLargeForItsShareRunsAlone(t *testing.T) {
	// The rows alone take 64 MB, which fit in the whole, but not in a sixth of it after the margins.
	w := newWorkspace(t, `
data: {generate: {type: planted, views: 1, rows: 100, columns: 2000, test: 0}}
model: {type: raw}
output: {report: false}
variants: [{name: a}, {name: b}, {name: c}, {name: d}, {name: large, set: ["data.generate.rows=8000"]}, {name: huge, set: ["data.generate.rows=2000000"]}]
`)
	w.env = []string{memory.Variable + "=560000000"}
	w.start("out", "-threads", "6").exits(1, "2 runs need more than their share", "1 of 6 runs failed", "The first is huge", "of memory")
}

func TestRunsWarningsReachTheStudy(t *testing.T) {
	w := newWorkspace(t, `
data: {generate: {type: planted, views: 2, rows: 50, test: 0}}
model: {type: dwh, hidden: 3}
train: {epochs: 2}
output: {report: false}
variants: [{name: a, set: ["model.init_from=first/model.npz"]}, {name: b, set: ["model.type=pca", "model.beta=1"]}]
sweep: [{key: seed, values: [1, 2]}, {key: model.shrinkage, values: [0.1, 0.2]}]
`)
	w.start("first", "-set", "variants=null", "-set", "sweep=null", "-set", "model.type=sa-mvh").exits(0) // It has switches, which a dwh warns of.
	for range 2 {                                                                                         // The second time, no run starts.
		p := w.start("out", "-quiet", "-resume")
		p.exits(0, "of the runs gave warnings")
		own := must(runner.ReadResult(w.path("out/runs/a_shrinkage=0.1_seed=1"))).Warnings[0]
		for phrase, times := range map[string]int{
			report.Gist(own): 1, "model.beta is ignored": 1, "model.shrinkage is ignored: model.type dwh": 1, "train.epochs is ignored": 0,
		} {
			if strings.Count(report.Gist(p.output.String()), phrase) != times {
				t.Errorf("want %q %d times in:\n%s", phrase, times, &p.output)
			}
		}
	}
}

func TestTheReportLeadsWithWhatDecided(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
tune: [{key: model.hidden, values: [1, 4]}]
sweep: [{key: seed, values: [1, 2]}]
choose: knn.9
`)
	w.start("out", "-set", "evaluate.0.k=[3, 9]").exits(0)
	page := w.read("out/report.html")
	if strings.Index(page, "metric-knn-9") > strings.Index(page, "metric-knn-3") || !strings.Contains(page, "metric-knn-9") {
		t.Error("the first figure is not that of knn.9")
	}
	if !regexp.MustCompile(`model.hidden=1<.*rejected`).MatchString(page) || !regexp.MustCompile(`model.hidden=4<.*chosen by 2 seeds`).MatchString(page) {
		t.Error("the candidates are not both shown")
	}
}

func TestResumeNoticesChangedDataAndLostFiles(t *testing.T) {
	w := newWorkspace(t, labelledRows+"sweep: [{key: seed, values: [1, 2]}]")
	rows := w.read("rows.csv")
	must(0, os.Mkdir(w.path("other"), 0o777))
	w.write("other/rows.csv", strings.Replace(rows, "1", "2", 1))
	w.start("out").exits(0)
	summary := w.read("out/summary.csv")

	elsewhere := []string{"-resume", "-set", "data.views.x.train.path=other/rows.csv", "-set", "data.labels.train.path=other/rows.csv"}
	w.start("out", elsewhere...).exits(2, "its data have changed", "other/rows.csv")
	must(0, os.Rename(w.path("rows.csv"), w.path("other/rows.csv")))
	w.start("out", elsewhere...).exits(0, "0 are still to do")
	w.start("out", "-resume").exits(0, "cannot be checked for changes")

	for i, name := range []string{"model.npz", "features.npz", "tables/knn.3.confusion.csv"} {
		path := "out/runs/base_seed=2/" + name
		must(0, os.Remove(w.path(path)))
		if i == 0 {
			w.start("out", "-resume").exits(2, "cannot be made again")
			w.write("rows.csv", rows)
		}
		if w.start("out", "-resume").exits(0, name+" of the run base_seed=2 is gone", "1 are still to do"); !w.has(path) || w.read("out/summary.csv") != summary {
			t.Errorf("%s was not made again, or the summary has changed", name)
		}
	}

	w.start("one", "-set", "sweep=null").exits(0)
	w.write("one/model.npz", "")
	if w.start("one", "-set", "sweep=null", "-resume").exits(0, "model.npz is gone"); w.read("one/model.npz") == "" {
		t.Error("a single run did not make its model again")
	}
}
