package config

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/harmonium"
)

const small = `data:
  views:
    - {name: Left, train: a.csv, preprocess: [standardize]}
    - name: right
      train: {path: b.csv, columns: -1, header: yes}
model:
  type: sa-mvh
  hidden: 010
train:
  epochs: 1e2
evaluate:
  - {type: knn, k: 3}
`

func mustParse(t *testing.T, text string, sets ...string) *File {
	t.Helper()
	f, err := Parse("c.yaml", []byte(text), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestValuesAreReadAsWritten(t *testing.T) {
	f := mustParse(t, small)
	model := f.Model.Part.(*harmonium.Options)
	right := f.Data.Views[1].Train
	if f.Data.Views[0].Name != "Left" || model.Hidden != 10 || *model.Epochs != 100 || right.Columns[0] != "-1" || !*right.Header {
		t.Errorf("got\n%s", Marshal(f.Config))
	}
	if f.Seed != 1 || model.Engine != "fast" || !f.Output.Report {
		t.Errorf("defaults were lost:\n%s", Marshal(f.Config))
	}
	if f := mustParse(t, small, "seed=0", "train.epochs=0", "output.report=false"); f.Seed != 0 || *f.Model.Part.(*harmonium.Options).Epochs != 0 || f.Output.Report {
		t.Errorf("a zero gave way to its default:\n%s", Marshal(f.Config))
	}
}

func TestErrorsNameThePlaceAndTheRemedy(t *testing.T) {
	edit := func(old, now string) string { return strings.Replace(small, old, now, 1) }
	for _, c := range []struct{ text, set, want string }{
		{edit("epochs: 1e2", "epocs:"), "", `c.yaml:10: train.epocs: unknown key; did you mean "epochs"?`},
		{edit("epochs: 1e2", "epochs:"), "", "c.yaml:10: train.epochs: it has no value"},
		{edit("epochs: 1e2", "epochs:5"), "", "put a space after each colon"},
		{edit("epochs: 1e2", "epochs: true"), "", `"true" is not a finite number`},
		{edit("epochs: 1e2", "epochs: .nan"), "", `c.yaml:10: train.epochs: ".nan" is not a finite number`},
		{edit("epochs: 1e2", "epochs: 1,000"), "", "no separator for thousands"},
		{edit("epochs: 1e2", "epochs: -1"), "", "it must be at least 0"},
		{edit("epochs: 1e2", "epochs: [1]"), "", "expected a whole number, and found a list"},
		{edit("epochs: 1e2", "checkpoint: 30"), "", "such as 30s"},
		{edit("epochs: 1e2", "epochs: 1\n  epochs: 2"), "", "c.yaml:11: epochs is given twice, first at c.yaml:10"},
		{edit("  epochs", "\tepochs"), "", "c.yaml:10: YAML cannot be indented with tabs"},
		{edit("type: sa-mvh", "type:\u00a0sa-mvh"), "", "c.yaml:7: this line has a no-break space"},
		{"```yaml\n" + small + "```\n", "", "c.yaml:1: this line fences code"},
		{edit("010", "2.7"), "", "c.yaml:8: model.hidden: 2.7 is not a whole number"},
		{edit("sa-mvh", "samvh"), "", `c.yaml:7: model: unknown model "samvh"; did you mean "sa-mvh"?`},
		{edit("standardize", "standardise"), "", `c.yaml:3: data.views.0.preprocess.0: unknown`},
		{edit("k: 3", "kk: 3"), "", `c.yaml:12: evaluate.0.kk: unknown key for the evaluator knn; did you mean "k"?`},
		{edit("name: Left, ", ""), "", "c.yaml:3: data.views.0: it lacks name"},
		{edit("Left", "right"), "", "c.yaml:4: data.views.1.name: two views are named right"},
		{edit("Left", "my view"), "", `"my view" is not an identifier`},
		{edit("1e2", "!include 5"), "", "c.yaml:10: the tag !include means nothing"},
		{edit("a.csv", "!!binary YS5jc3Y="), "", "c.yaml:3: the tag !!binary"},
		{small + "epochs: 3", "", "did you mean train.epochs?"},
		{small + "---\nseed: 2", "", "c.yaml:13: a second YAML document"},
		{small + "seed: [", "", "not valid YAML"},
		{"a: &a [*a]", "", "an alias that repeats itself"},
		{"", "", "there are no data"},
		{"1,2,3", "", "is this the right file?"},
		{small, "train.epocs=3", `-set train.epocs=3: train.epocs: unknown key`},
		{small, "data.views.5.name=a", "data.views has no entry 5"},
		{small, "seed", "expected key=value"},
	} {
		_, err := Parse("c.yaml", []byte(c.text), strings.Fields(c.set)...)
		if err == nil || !fault.IsInput(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want an input error with %q, got: %v", c.want, err)
		}
	}
}

func TestOverridesReachIntoLists(t *testing.T) {
	for set, want := range map[string]string{
		"evaluate.0.k=[1, 5]":             "k: [1, 5]",
		"evaluate.0.k.1=7":                "k: [3, 7]",
		"evaluate.1=gda":                  "type: gda",
		"data.views.Left.train.limit=4":   "path: [a.csv]",
		"data.views.0.train=x #1: y.csv":  "'x #1: y.csv'",
		"data.views.*.preprocess=[log1p]": "preprocess: [log1p]",
	} {
		if got := string(Marshal(mustParse(t, small, set).Config)); !strings.Contains(got, want) {
			t.Errorf("-set %s: no %q in\n%s", set, want, got)
		}
	}
	if f := mustParse(t, small, "evaluate=null", "no.such=null"); f.Evaluate != nil {
		t.Errorf("null left %v", f.Evaluate)
	}
}

func TestKeysOfOtherModelsDrawAWarning(t *testing.T) {
	f := mustParse(t, small, "model.type=raw")
	if len(f.Warnings) != 2 || !strings.Contains(f.Warnings[0], "c.yaml:8: model.hidden is ignored") || strings.Contains(string(Marshal(f.Config)), "hidden") {
		t.Errorf("got %q", f.Warnings)
	}
}

func TestEditorsHabitsChangeNothing(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(small)
	want := string(Marshal(mustParse(t, small).Config))
	for name, text := range map[string]string{
		"BOM": "\ufeff" + small, "CRLF": strings.ReplaceAll(small, "\n", "\r\n"), "UTF-16": utf16,
		"Windows-1252": "# caf\xe9\n" + small, "markers": "---\n" + small + "---\n",
		"merge":     strings.Replace(small, "{name: Left,", "{<<: {name: Left, train: other.csv},", 1),
		"completed": want, "version": "%YAML 1.2\n---\n" + small,
	} {
		if got := string(Marshal(mustParse(t, text).Config)); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestDifference(t *testing.T) {
	old := mustParse(t, small).Config
	for set, want := range map[string]string{
		"train.checkpoint=1h":          "",
		"data.views.0.train=/to/a.csv": "",
		"train.epochs=5":               "train.epochs was 100, and is now 5",
		"train.batch=5":                "train.batch was",
	} {
		got, err := Difference(old, mustParse(t, small, set).Config)
		if err != nil || !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, %v", set, got, err)
		}
	}
}

// FuzzParse checks that any text is refused as bad input, or else survives being written and read again.
func FuzzParse(f *testing.F) {
	f.Add(small, "seed=2")
	f.Add("data: {generate: digits}\nmodel: {type: pca}", "evaluate.0.type=knn")
	f.Fuzz(func(t *testing.T, text, set string) {
		file, err := Parse("c.yaml", []byte(text), set)
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatalf("not an input error: %v", err)
			}
			return
		}
		written := string(Marshal(file.Config))
		if again := string(Marshal(mustParse(t, written).Config)); again != written {
			t.Fatalf("wrote\n%s\nand then\n%s", written, again)
		}
	})
}
