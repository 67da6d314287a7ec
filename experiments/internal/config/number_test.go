package config

import (
	"strings"
	"testing"
)

func TestNumberAtFollowsKeysAsOverridesDo(t *testing.T) {
	c := mustParse(t, `
data: {views: [{name: a, train: a.csv}, {name: b, train: {path: b.csv, limit: 7}}]}
model: {type: dwh, hidden: 3, penalties: [{type: l2, of: W, weight: 0.5}]}
evaluate: [{type: knn, k: [4, 6]}]
`).Config
	for key, want := range map[string]Number{
		"model.hidden":             {Value: 3, Whole: true},
		"train.epochs":             {Whole: true},
		"model.penalties.0.weight": {Value: 0.5},
		"model.penalties.*.weight": {Value: 0.5},
		"data.views.b.train.limit": {Value: 7, Whole: true},
		"evaluate.0.k":             {Value: 4, Whole: true},
		"evaluate.0.k.1":           {Value: 6, Whole: true},
	} {
		if got, ok := c.NumberAt(key); !ok || got != want {
			t.Errorf("%s: got %+v (%t), want %+v", key, got, ok, want)
		}
	}
	if got, _ := c.NumberAt("model.shrinkage"); !got.Ignored {
		t.Error("a dwh has no shrinkage")
	}
	for _, key := range []string{"", "model", "model.type", "model.hiden", "model.hidden.0", "train.checkpoint", "data.views.c.train.limit", "tune.0.values.x"} {
		if got, ok := c.NumberAt(key); ok {
			t.Errorf("%q is no number, but gave %+v", key, got)
		}
	}
}

func TestBadIntervalsAreRefused(t *testing.T) {
	for interval, want := range map[string]string{
		"uniform: [2, 1]":              "low below high",
		"uniform: [1, 2, 3]":           "[low, high]",
		"uniform: [0, .inf]":           "uniform",
		"log_uniform: [0, 1]":          "log_uniform",
		"uniform: [1, 2], values: [1]": "give either",
	} {
		_, err := Parse("a.yaml", []byte("data: {generate: planted}\ntune: [{key: model.hidden, "+interval+"}]"))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.yaml:2") {
			t.Errorf("%s: want %q and the line in: %v", interval, want, err)
		}
	}
}
