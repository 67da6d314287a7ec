package data

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// files maps names to contents.
type files map[string]string

// write puts files in a new folder.
func write(t testing.TB, contents files) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// one asks for a single view.
func one(src *Source) Request { return Request{Views: []View{{Name: "x", Train: src}}} }

func rowsOf(m *dense.Matrix) (rows [][]float64) {
	for i := range m.Rows {
		rows = append(rows, m.ReadRow(make([]float64, m.Cols), i))
	}
	return rows
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	if !fault.IsInput(err) {
		t.Errorf("got %v, want an input error with %q", err, words)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q lacks %q", err, word)
		}
	}
}

// load reads r in float64 from a folder of files or from testdata, and returns what it logged too.
func load(t testing.TB, contents files, r Request) (set *splits.Set, log string, err error) {
	t.Helper()
	note := func(line string) { log += line + "\n" }
	r.Env = Env{Folders: []string{write(t, contents), "testdata"}, Precision: dense.Float64, Log: note, Warn: note}
	set, err = Load(r)
	return set, log, err
}

func mustLoad(t *testing.T, contents files, r Request) *splits.Set {
	t.Helper()
	set, _, err := load(t, contents, r)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// at returns src with a path.
func at(path string, src Source) *Source {
	src.Path = []string{path}
	return &src
}

// printed writes a view, in a form in which NaN equals itself and zero has no sign.
func printed(b splits.Block) string {
	rows := rowsOf(b.Matrix)
	for _, row := range rows {
		for j := range row {
			row[j] += 0
		}
	}
	return fmt.Sprint(rows)
}

func labelsOf(set *splits.Set) []string { return classesOf(set, set.Train) }

func classesOf(set *splits.Set, split *splits.Split) (classes []string) {
	for _, label := range split.Labels {
		classes = append(classes, splits.ClassOf(label, set.Classes))
	}
	return classes
}

func gzipped(content string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	w.Close()
	return out.String()
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, may override it
	m.Run()
}
