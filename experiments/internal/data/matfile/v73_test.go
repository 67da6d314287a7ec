package matfile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/testenv"
)

// describe lists all that a caller can learn of some values, with a line for each and for each of their parts.
func describe(t *testing.T, values []*Value) (lines []string) {
	for _, v := range values {
		line := fmt.Sprint(v, v.Fields, v.Text)
		for _, transposed := range []bool{false, true} {
			if !v.IsMatrix() {
				break
			}
			s, err := v.Sheet(transposed)
			if err != nil {
				t.Fatal(err)
			}
			m, err := s.Matrix(indices.UpTo(s.Cols))
			if err != nil {
				t.Fatal(err)
			}
			line += fmt.Sprint(m.Cols, m.F64)
		}
		lines = append(append(lines, line), describe(t, v.Items)...)
	}
	return lines
}

func TestVersion73GivesWhatVersion5Gives(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command(testenv.Python(t, "h5py, scipy"), "testdata/twins.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	open := func(name string) (*File, error) {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return Open(sheet.InMemory(content))
	}
	read := func(name string) []string {
		f, err := open(name)
		if err != nil {
			t.Fatal(err)
		}
		return describe(t, f.Variables)
	}
	if got, want := read("v73.mat"), read("v5.mat"); !slices.Equal(got, want) || len(want) < 30 {
		t.Errorf("version 7.3 gives\n%s\nand version 5\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if got := read("odd.mat"); !strings.HasPrefix(got[0], "table (1×1 object)") {
		t.Errorf("an object is read as %s", got)
	}
	if _, err := open("loop.mat"); err == nil || !strings.Contains(err.Error(), "nested 32 deep") {
		t.Errorf("a cell that holds itself gives %v", err)
	}
}
