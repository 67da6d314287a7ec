package data

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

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
