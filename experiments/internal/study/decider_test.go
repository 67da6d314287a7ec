package study

import (
	"strings"
	"testing"
)

func TestWhatDecidesAndWhichWay(t *testing.T) {
	const study = `
variants: [{name: a, set: ["evaluate=[{type: loglik, reverse: true}, reconstruction, {type: knn, k: 3}, {type: predict, target: v1}]"]}]
tune: [{key: model.hidden, values: [1, 2]}]
choose: `
	for choose, want := range map[string]struct {
		metric   string
		minimise bool
		warning  string
	}{
		"validation.loglik":                   {metric: "loglik.test"},
		"loglik.test.reverse":                 {metric: "loglik.test.reverse"},
		"knn":                                 {metric: "knn.3"},
		"{by: knn.3, goal: min}":              {metric: "knn.3", minimise: true},
		"reconstruction":                      {metric: "reconstruction.test", minimise: true},
		"{by: predict, draws: 2}":             {metric: "predict", minimise: true},
		"{by: reconstruction, goal: max}":     {metric: "reconstruction.test"},
		"reconstruction.test":                 {metric: "reconstruction.test", warning: "the largest value wins"},
		"{by: reconstruction.test, draws: 2}": {metric: "reconstruction.test", minimise: true},
		"loglik.train":                        {metric: "loglik.train", warning: "scores the training rows"},
	} {
		p := planOf(t, study+choose)
		said := strings.Join(p.warnings, "\n")
		if p.decider != want.metric || p.minimise != want.minimise || !strings.Contains(said, want.warning) || want.warning == "" && said != "" {
			t.Errorf("choose: %s gave %s, minimised: %t, and the warnings %q; want %+v", choose, p.decider, p.minimise, said, want)
		}
	}
}

func TestTheSummaryMayNameMetricsThatNoEvaluatorGives(t *testing.T) {
	p := planOf(t, "summary: {metrics: [best_epoch, monitor.loglik, monitor.impute, monitor.objective, chosen.l2, chosen.a.b, a_kinds_own, "+
		"loglik.test.se, loglik.test.reverse, validation.loglik.test.independent]}")
	if len(p.warnings) > 0 {
		t.Error(p.warnings)
	}
	p = planOf(t, "summary: {metrics: [best_epch]}")
	if len(p.warnings) != 1 || !strings.Contains(p.warnings[0], "did you mean best_epoch?") {
		t.Errorf("the warnings are %q", p.warnings)
	}
}

func TestBadSearchesAreRefused(t *testing.T) {
	const hidden = "tune: [{key: model.hidden, uniform: [1, 9]}]\n"
	for study, want := range map[string]string{
		hidden + "choose: validation.logilk":                                      "study.yaml:7: choose: no evaluator gives validation.logilk; did you mean loglik?",
		hidden + "choose: loglik.tset":                                            "did you mean loglik.test?",
		hidden + "choose: reconstruction":                                         "add reconstruction to evaluate",
		hidden + "choose: monitor.loglik":                                         "cannot rank runs fairly",
		hidden + "choose: loglik.test.se":                                         "does not say how good a model is",
		hidden + "choose: loglik.test.independent":                                "choose by validation.loglik",
		hidden + "choose: loglik.test.reverse":                                    "reverse: true",
		"tune: [{key: data.views.0.validation, values: [a.csv]}]\nchoose: loglik": "which rows the candidates are compared on",
		hidden + "choose: chosen.l2":                                              "cannot rank runs fairly",
		hidden + "choose: {by: loglik, halving: {key: train.epoch}}":              "no key that takes a number",
		hidden + "choose: {by: loglik, halving: {key: seed}}":                     "cannot be the budget",
		hidden + "choose: {by: loglik, halving: {key: model.hidden}}":             "cannot be tuned too",
		"tune: [{key: model.hidden, uniform: [1.2, 1.8]}]\nchoose: loglik":        "tune.0: model.hidden takes whole numbers",
		"tune: [{key: model.hiden, uniform: [1, 9]}]\nchoose: loglik":             "did you mean",
		"tune: [{key: train.optimizer.rate, uniform: [-1, 1]}]\nchoose: loglik":   "train.optimizer.rate",
		"sweep: [{key: model.hidden, uniform: [1, 9]}]":                           "move the entry to tune",

		hidden + "choose: {by: loglik, halving: 3}\nvariants: [{name: a, set: [train.epochs=null]}]": "set train.epochs above 0",
	} {
		if _, err := newPlan(parse(t, study)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "study.yaml:") {
			t.Errorf("%s: want %q and a place in: %v", study, want, err)
		}
	}
}
