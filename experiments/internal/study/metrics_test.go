package study_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/models"
)

// secretive is an evaluator that does not say beforehand what its metrics are called.
type secretive struct{}

func (*secretive) Evaluate(_ context.Context, in *evaluate.Input) (*models.Findings, error) {
	return &models.Findings{Metrics: map[string]float64{"score": 1, "rows": float64(in.Test.Len())}}, nil
}

func init() {
	evaluate.Evaluators.Register("own", "a constant, and the number of rows", func() evaluate.Evaluator { return &secretive{} })
}

func TestAnUnforeseenSlipCostsOneRun(t *testing.T) {
	w := newWorkspace(t, strings.Replace(labelledRows, "[{type: knn, k: 3}]", "[own]", 1)+`
tune: [{key: model.hidden, values: [1, 2, 3]}]
choose: own.scroe
`)
	w.start("out", "-threads", "1").exits(2, "no metric validation.own.scroe", "did you mean own.score?")
	w.start("out", "-resume").exits(2, "did you mean own.score?")
	if w.has("out/runs/base_hidden=2") {
		t.Error("a second run was started under the wrong name")
	}
	p := w.start("out", "-resume", "-set", "choose=own.score", "-set", "summary.metrics=[explaned]")
	p.exits(0, "2 are still to do", "did you mean explained?")
	if said := p.output.String(); strings.Index(said, "did you mean") > strings.Index(said, "done in") {
		t.Errorf("the slip in summary.metrics was noticed late:\n%s", said)
	}
}

// Whatever an evaluator gives, a study must be allowed to name; and nothing else under that evaluator's name.
func TestEveryMetricIsForeseen(t *testing.T) {
	for config, evaluators := range map[string]string{`
data: {generate: {type: planted, views: 2, rows: 60, test: 20, columns: 4}, split: {validation: 0.2}}
model: {type: sa-mvh, hidden: 4}
evaluate: [latents, structure, variance, reconstruction, pseudo-likelihood, {type: predict, target: v1}, {type: loglik, method: ais, chains: 4, steps: 10, rounds: 1}]
`: "latents structure variance reconstruction pseudo-likelihood predict loglik", `
data: {generate: {type: digits, repeats: 1}, split: {test: 0.3}}
model: {type: dwh, hidden: 2, label_view: true}
evaluate: [lines, free-energy, {type: knn, k: [1, 3], labels: [20], draws: 2}, gda, {type: svm, c: 1, labels: [20], draws: 1}]
`: "lines free-energy knn gda svm"} {
		w := newWorkspace(t, config+"train: {epochs: 1}\noutput: {report: false}\n")
		w.start("out").exits(0)
		metrics := slices.Sorted(maps.Keys(must(runner.ReadResult(w.path("out"))).Metrics))
		w.start("study", "-set", "summary.metrics="+string(must(json.Marshal(metrics)))).exits(0)
		for _, name := range strings.Fields(evaluators) {
			w.start("none", "-set", "summary.metrics=["+name+".nothing]").exits(2, "no evaluator gives")
		}
	}
}
