package study_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/report"
	"github.com/harmonium/harmonium/experiments/internal/study"
)

func (w workspace) says(file string, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if !strings.Contains(w.read(file), text) {
			w.Errorf("%s lacks %q", file, text)
		}
	}
}

// typesets compiles the LaTeX tables of a study's folder.
func (w workspace) typesets(out string) {
	w.Run("in LaTeX", func(t *testing.T) {
		if log := study.Typeset(t, "11pt", w.read(out+"/table.tex"), w.read(out+"/summary.tex")); strings.Contains(log, "Overfull") {
			t.Error(log)
		}
	})
}

func TestAStudyIsShownInItsOwnNamesAndSpread(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
variants: [{name: pca}]
sweep:
  - {key: model.hidden, values: [1, 2, 3]}
  - {key: seed, values: [1, 2]}
summary:
  metrics: [knn, validation.knn]
  names:
    - {of: pca, as: "PCA & λ"}
    - {of: model.hidden, as: Components}
    - {of: model.hidden=1, as: One}
    - {of: knn, as: 3-NN accuracy}
    - {of: model.hiden, as: A slip}
    - {of: variant, as: Model}
`)
	w.start("out").exits(0, "3-NN accuracy (validation)", "if you meant model.hidden")
	w.says("out/table.md", "| Model | Components | n | 3-NN accuracy |", "| PCA &amp; λ | One | 2 ")
	w.says("out/summary.tex", `PCA \& $\lambda$ & One`)
	w.says("out/figures/metric-knn-3.svg", ">Components<", ">3-NN accuracy<")
	w.says("out/figures/metric-knn-3.csv", "variant,model.hidden,metric", "pca,1,knn.3,")

	row := w.table("out/summary.csv", "variant", "pca", "model.hidden", "2", "metric", "knn.3")[0]
	mean, sd := number(row["mean"]), number(row["sd"])
	for _, c := range []struct {
		spread, meaning string
		reach           float64
	}{
		{"null", "standard deviation", sd}, {"se", "standard error", sd / math.Sqrt2}, {"interval", "95% confidence interval", 12.706 * sd / math.Sqrt2},
	} {
		decimals, _ := report.Decimals(mean, c.reach)
		want := fmt.Sprintf("%.*f ± %.*f", decimals, mean, decimals, c.reach)
		w.start("out", "-resume", "-set", "summary.spread="+c.spread).exits(0, "0 are still to do", want, "Mean ± "+c.meaning)
		w.says("out/table.md", want, "Mean ± "+c.meaning)
		w.says("out/report.html", want, "Mean ± "+c.meaning)
		w.says("out/figures/metric-knn-3.svg", "mean ± "+c.meaning+" over 2 seeds")
	}
	w.start("none", "-set", "summary.names.4.of=pca").exits(2, "pca is named twice")
	w.typesets("out")
}

func TestAStudySaysFirstWhichRunsGotAVerdict(t *testing.T) {
	w := newWorkspace(t, labelledRows+`
variants:
  - {name: sound, set: ["model.hidden=4"]}
  - {name: flat, set: ["model.type=sparse-coding", "model.beta=1000"]}
  - {name: tuned, set: ["model.type=sparse-coding", "model.hidden=4"], tune: [{key: model.beta, values: [0.01, 1000]}]}
choose: knn
`)
	for range 2 { // The second time, the runs are only read.
		p := w.start("out", "-resume")
		p.exits(0, "verdict on flat: ")
		if said := p.output.String(); strings.Index(said, "verdict on") > strings.Index(said, "variant ") || strings.Contains(said, "on tuned") {
			t.Errorf("the verdict comes late, or names a run that does not count:\n%s", said)
		}
		w.says("out/report.html", `Finished, but 1 run got a verdict`, `<ul class="grave"><li>flat: `, "1 run with a verdict")
		w.says("out/table.md", "| flat | 1 † |", "| tuned | 1 |", "† includes")
	}
	if len(w.table("out/runs.csv", "verdicts", "")) != 2 {
		t.Errorf("two of the four runs should have no verdict:\n%s", w.read("out/runs.csv"))
	}
	w.typesets("out")
}
