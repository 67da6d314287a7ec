package config

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/harmonium"
)

// writeFiles makes files in a new folder, and returns that.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const base = `seed: 3
data:
  views: [{name: Gene, unit: poisson, train: a.csv}]
  split: {test: 0.5}
model: {type: dwh, hidden: 7, missing: mean-field, penalties: [{type: l2, of: W_Gene}]}
train:
  epochs: 9
  optimizer: {type: momentum, momentum: 0.5}
evaluate: [knn, gda]
`

func TestExtendsIsTheConfigWrittenOut(t *testing.T) {
	for _, c := range []struct {
		over string
		sets []string
	}{
		{"", nil},
		{"seed: 0\nmodel: {type: sa-mvh}", []string{"seed=0", "model.type=sa-mvh"}},
		{"data: {split: {validation: 0.2}}", []string{"data.split.validation=0.2"}},
		{"evaluate: [svm]\nmodel: {penalties: []}", []string{"evaluate=[svm]", "model.penalties=[]"}},
		{"train: {optimizer: adam}", []string{"train.optimizer=adam"}},
		{"model: {missing: {sweeps: 5}}", []string{"model.missing.sweeps=5"}},
		{"train: {epochs: null}\ndata: {split: null}", []string{"train.epochs=null", "data.split=null"}},
		{"train: {}", nil},
	} {
		dir := writeFiles(t, map[string]string{"base.yaml": base, "over.yaml": "extends: base.yaml\n" + c.over})
		got, err := Read(filepath.Join(dir, "over.yaml"))
		if err != nil {
			t.Fatalf("%q: %v", c.over, err)
		}
		written, _ := got.StudyText(".")
		want := string(Marshal(mustParse(t, base, c.sets...).Config))
		if again := mustParse(t, string(written), "paths_from=null"); string(Marshal(got.Config)) != want || string(Marshal(again.Config)) != want {
			t.Errorf("%q gives\n%s\nwant\n%s\nand is written as\n%s", c.over, Marshal(got.Config), want, written)
		}
	}
}

func TestLaterFilesWinAndPathsStayWithTheirFile(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"shared/base.yaml": base, "shared/a.csv": "1", "shared/more.yaml": "extends: base.yaml\nseed: 4\ntrain: {batch: 5}",
		"mine/a.csv": "2", "mine/last.yaml": "seed: 5", "mine/c.yaml": "extends: [../shared/more.yaml, last.yaml]",
	})
	f, err := Read(filepath.Join(dir, "mine", "c.yaml"), "train.epochs=2")
	if err != nil {
		t.Fatal(err)
	}
	model, want := f.Model.Part.(*harmonium.Options), filepath.Join(dir, "shared", "a.csv")
	if f.Seed != 5 || model.Batch != 5 || *model.Epochs != 2 || f.Data.Views[0].Train.Path[0] != want {
		t.Errorf("got\n%s", Marshal(f.Config))
	}
	if text, _ := f.StudyText("."); !strings.Contains(string(text), want) {
		t.Errorf("the study's text loses the path:\n%s", text)
	}
}

func TestExtendsNamesTheFileAtFault(t *testing.T) {
	for over, want := range map[string]string{
		"extends: typo.yaml":                       `typo.yaml:2: train.epocs: unknown key; did you mean "epochs"?`,
		"extends: base.yaml\ntrain: {Epochs: 2}":   `over.yaml:2: train.Epochs: unknown key`,
		"extends: base.yaml\ntrain.epochs: 2":      "dots reach into sections only in -set",
		"extends: base.yaml\ntrain: {epocs: null}": "over.yaml:2: train.epocs: unknown key",
		"extends: none.yaml":                       "over.yaml:1: extends: open ",
		"extends: loop.yaml":                       "comes to extend itself",
		"extends: {a: b}":                          "the name of a config file",
	} {
		dir := writeFiles(t, map[string]string{"base.yaml": base, "typo.yaml": "train:\n  epocs: 1", "loop.yaml": "extends: over.yaml", "over.yaml": over})
		if _, err := Read(filepath.Join(dir, "over.yaml")); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", over, want, err)
		}
	}
}

func TestAStarterStandsAlone(t *testing.T) {
	files := fstest.MapFS{
		"base.yaml":     {Data: []byte("# About the base.\n" + strings.Replace(base, "  epochs", "  # Few will do.\n  epochs", 1))},
		"sub/over.yaml": {Data: []byte("# About this one.\nextends: ../base.yaml\nseed: 4")},
	}
	text, err := Standalone(files, "sub/over.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := string(text); !strings.HasPrefix(got, "# About this one.\n") || strings.Contains(got, "the base") || !strings.Contains(got, "# Few will do.") {
		t.Errorf("the comments are wrong in\n%s", text)
	}
	if !bytes.Equal(Marshal(mustParse(t, string(text)).Config), Marshal(mustParse(t, base, "seed=4").Config)) {
		t.Errorf("got\n%s", text)
	}
}
