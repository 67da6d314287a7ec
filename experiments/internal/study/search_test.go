package study_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/random"
)

const search = `
data: {views: [{name: x, unit: bernoulli, train: train.csv, validation: validation.csv, test: test.csv}]}
model: {type: efh}
train: {epochs: 18, batch: 20}
evaluate: [reconstruction, loglik]
output: {report: false}
tune:
  - {key: train.optimizer.rate, log_uniform: [1e-5, 0.3]}
  - {key: model.hidden, uniform: [1, 6]}
choose: {by: validation.loglik, draws: 9, halving: 3}
`

// writeBits writes rows of six bits, each of which differs from the row's own coin with the given chance.
func (w workspace) writeBits(name string, noise float64) {
	r, text := random.New(1).Fork(name).Rand(), ""
	for range 100 {
		coin, bits := r.IntN(2), slices.Repeat([]string{"0"}, 6)
		for i := range bits {
			if (r.Float64() < noise) == (coin == 0) {
				bits[i] = "1"
			}
		}
		text += strings.Join(bits, ",") + "\n"
	}
	w.write(name, text)
}

func column(rows []map[string]string, name string) (cells []string) {
	for _, row := range rows {
		cells = append(cells, row[name])
	}
	return cells
}

func TestASearchIsDecidedByValidationRowsAlone(t *testing.T) {
	const score = "validation.loglik.test"
	w := newWorkspace(t, search)
	for _, name := range []string{"train.csv", "validation.csv", "test.csv"} {
		w.writeBits(name, 0.1)
	}
	w.start("out").exits(0, "9 candidates at train.epochs=2, then 3 at 6, then 1 at 18", "for the highest loglik")
	var best []string
	for _, round := range []struct{ budget, next int }{{2, 3}, {6, 1}, {18, 1}} {
		runs := w.table("out/runs.csv", "budget", fmt.Sprint(round.budget))
		if entered := column(runs, "tuned"); best != nil && !slices.Equal(slices.Sorted(slices.Values(entered)), slices.Sorted(slices.Values(best))) {
			t.Fatalf("%q went on to %d epochs, but the best were %q", entered, round.budget, best)
		}
		for _, run := range runs {
			last := round.budget == 18
			if run["epochs"] != run["budget"] || (run["loglik.test"] != "") != last || (run["counted"] == "1") != last {
				t.Errorf("each run should spend its budget, and only the last score the test rows and count: %v", run)
			}
		}
		slices.SortFunc(runs, func(a, b map[string]string) int { return cmp.Compare(number(b[score]), number(a[score])) })
		best = column(runs[:round.next], "tuned")
	}

	alone := []string{"-set", "tune=null", "-set", "choose=null"}
	for _, set := range strings.Fields(best[0]) {
		alone = append(alone, "-set", set)
	}
	w.start("alone", alone...).exits(0)
	if got, want := number(w.table("out/summary.csv", "metric", "loglik.test")[0]["mean"]), must(runner.ReadResult(w.path("alone"))).Metrics["loglik.test"]; got != want {
		t.Errorf("the study reports %v, but %s alone gives %v", got, best[0], want)
	}

	page := w.read("out/report.html")
	for _, candidate := range column(w.table("out/runs.csv", "budget", "2"), "tuned") {
		outcome := map[bool]string{true: "chosen by 1 seed", false: "rejected"}[candidate == best[0]]
		if row := regexp.MustCompile(`(?s)>` + regexp.QuoteMeta(candidate) + `<.*?</tr>`).FindString(page); !strings.Contains(row, outcome) {
			t.Errorf("the report should show %s as %s: %s", candidate, outcome, row)
		}
	}
	summary := regexp.MustCompile(`(?s)class="verdict.*?</div>`).Split(page, 2)[1] // Any warnings come before it.
	if first := regexp.MustCompile(`<li>.*`).FindString(summary); !strings.HasPrefix(first, "<li>loglik.test is") ||
		!w.has("out/figures/tuning-train-optimizer-rate.svg") {
		t.Error("the report does not lead with loglik, or does not draw it against the rate")
	}

	// On noise, the model that has learnt least does best.
	w.writeBits("test.csv", 0.5)
	w.start("noise").exits(0)
	if got, want := column(w.table("noise/runs.csv"), "run"), column(w.table("out/runs.csv"), "run"); !slices.Equal(got, want) {
		t.Errorf("other test rows led to the runs %q, and not %q", got, want)
	}
}

// narrowing has no epochs, so its budget is the number of components.
const narrowing = `
data:
  views: [{name: x, train: {path: rows.csv, columns: "0:-1"}}]
  labels: {train: {path: rows.csv, columns: "-1"}}
  split: {test: 0.4, validation: 0.2}
model: {type: pca, hidden: 4}
evaluate: [{type: svm, kernel: linear, c: 1}]
output: {report: false}
tune: [{key: evaluate.0.c, log_uniform: [1e-4, 10]}]
choose: {by: svm, draws: 2, halving: {key: model.hidden, factor: 2}}
`

func TestASearchResumesAndGrows(t *testing.T) {
	w := newWorkspace(t, narrowing)
	more := []string{"-set", "choose.draws=4"}
	w.start("whole", more...).exits(0, "4 candidates at model.hidden=1, then 2 at 2, then 1 at 4")
	w.start("out").exits(0)
	w.start("out", append(more, "-resume")...).exits(0)
	summary, runs := w.read("whole/summary.csv"), column(w.table("whole/runs.csv"), "run")
	if w.read("out/summary.csv") != summary || !slices.Equal(column(w.table("out/runs.csv"), "run"), runs) {
		t.Error("a search that grew differs from one that was large from the start")
	}

	// As if it had been killed in its second round.
	for _, budget := range []string{"2", "4"} {
		must(0, os.RemoveAll(w.path("whole/runs/"+w.table("whole/runs.csv", "budget", budget)[0]["run"])))
	}
	p := w.start("whole", "-resume", "-config", w.path("whole/config.yaml"))
	if p.exits(0, "6 runs, of which 1 are", "7 runs, of which 1 are"); strings.Count(p.output.String(), "done in") != 2 || w.read("whole/summary.csv") != summary {
		t.Errorf("just two runs should be done again, to the same summary:\n%s", &p.output)
	}
}

func TestATrialScoresAsAWholeRunWould(t *testing.T) {
	w := newWorkspace(t, strings.Replace(narrowing, "c: 1}]", "c: 1}, {type: own, features: [raw]}]", 1))
	for by, metric := range map[string]string{"svm": "validation.svm", "own.rows": "validation.own.rows"} {
		w.start(by, "-set", "choose.by="+by).exits(0)
		trial := w.table(by+"/runs.csv", "budget", "2")[0]
		w.start(by+"-alone", "-config", w.path(by+"/jobs/"+trial["run"]+".yaml")).exits(0)
		if want := must(runner.ReadResult(w.path(by + "-alone"))).Metrics[metric]; number(trial[metric]) != want {
			t.Errorf("%s is %s in a trial, and %v in a whole run", metric, trial[metric], want)
		}
	}
}

func TestACandidateThatFailsOnlyLoses(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
tune: [{key: model.hidden, values: [9, 4]}]
choose: {by: knn.3, draws: 2}
`)
	w.start("out").exits(0, "failed, and so loses", "chose model.hidden=4")
	if !regexp.MustCompile(`model.hidden=9<.*>failed<`).MatchString(w.read("out/report.html")) {
		t.Error("the report does not show the failure among the candidates")
	}
	w.start("grid", "-set", "choose.draws=null").exits(1, "1 of 2 runs failed")
	w.start("none", "-set", "tune.0.values=[8, 9]").exits(2, "2 of 2 runs failed")
}
