package data

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/testenv"
)

// A folder is one that tests load from, in float64.
type folder string

func (f folder) load(r Request) (set *splits.Set, log string, err error) {
	note := func(line string) { log += line + "\n" }
	r.Env = Env{Folders: []string{string(f)}, Precision: dense.Float64, Log: note, Warn: note}
	set, err = Load(r)
	return set, log, err
}

func (f folder) mustLoad(t *testing.T, r Request) *splits.Set {
	t.Helper()
	set, _, err := f.load(r)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// python runs a script of testdata that needs a module, and returns what it prints.
func python(t *testing.T, module, script string, args ...string) []byte {
	t.Helper()
	var errors strings.Builder
	cmd := exec.Command(testenv.Python(t, module), append([]string{filepath.Join("testdata", script)}, args...)...)
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &errors)
	}
	return out
}

// agreesWithPython checks every array that single_cell.py lists, and returns how many files they came from.
func agreesWithPython(t *testing.T, command string, dir folder) int {
	var cases []struct {
		Path, Key, Beside  string
		Shape              []int
		Sums               []float64
		Names, IDs, Labels []string
	}
	if err := json.Unmarshal(python(t, "mudata", "single_cell.py", command, string(dir)), &cases); err != nil {
		t.Fatal(err)
	}
	paths := map[string]bool{}
	for _, c := range cases {
		paths[c.Path] = true
		t.Run(c.Path+" "+c.Key, func(t *testing.T) {
			if c.Labels != nil {
				r := one(at(c.Path, Source{Key: c.Beside, Columns: []string{"0"}}))
				r.Labels.Train = at(c.Path, Source{Key: c.Key})
				same(t, labelsOf(dir.mustLoad(t, r)), c.Labels)
				return
			}
			set := dir.mustLoad(t, one(at(c.Path, Source{Key: c.Key})))
			view := set.Train.Views[0]
			same(t, []int{view.Matrix.Rows, view.Matrix.Cols}, c.Shape)
			same(t, view.Columns, c.Names)
			same(t, set.Train.IDs, c.IDs)
			near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-11*math.Abs(b) }
			if got := sumsOf(view.Matrix); !slices.EqualFunc(got, c.Sums, near) {
				t.Errorf("the sums are %v, and in Python %v", got, c.Sums)
			}
		})
	}
	return len(paths)
}

// sumsOf returns the sum, the weighted sum and the count of missing cells that single_cell.py works out.
func sumsOf(m *dense.Matrix) []float64 {
	sums := make([]float64, 3)
	for k, x := range m.Held().F64 {
		if math.IsNaN(x) {
			sums[2]++
			continue
		}
		sums[0] += x
		sums[1] += x * float64(1+(31*(k/m.Cols)+17*(k%m.Cols))%101)
	}
	return sums
}

func TestPublicHDF5(t *testing.T) {
	same(t, agreesWithPython(t, "public", folder(testenv.Data(t, "formats", "cite-seq", "multiview-mat"))) >= 11, true)
}

func TestHDF5(t *testing.T) {
	dir := folder(t.TempDir())
	same(t, agreesWithPython(t, "write", dir), 6)
	t.Run("bundles", dir.bundles)
	t.Run("row names", dir.rowNames)
	t.Run("plain", dir.plain)
	t.Run("refusals", dir.refusals)
	t.Run("damage", func(t *testing.T) {
		dir.damage(t, "cells.h5ad", one(at("damaged", Source{Key: "obsm/frame"})))
		dir.damage(t, "old.h5ad", Request{Views: []View{{Train: File("damaged")}}, Labels: Labels{Train: File("damaged")}})
		dir.damage(t, "v3.h5", Request{Bundle: &Bundle{Path: "damaged"}})
	})
}

func viewsNamed(names ...string) (views []View) {
	for _, name := range names {
		views = append(views, View{Name: name})
	}
	return views
}

func (f folder) bundles(t *testing.T) {
	set := f.mustLoad(t, Request{Bundle: &Bundle{Path: "cells.h5mu", Labels: "obs/batch"}})
	same(t, set.Names, []string{"rna", "adt"})
	same(t, printed(set.Train.Views[1]), "[[NaN NaN] [8 9] [6 7] [4 5] [2 3] [0 1]]")
	same(t, labelsOf(set), strings.Split("aabbab", ""))

	for _, c := range []struct {
		path         string
		listed, want []string
		widths       []int
	}{
		{"cells.h5mu", []string{"adt"}, nil, []int{2}},
		{"cells.h5mu", []string{"adt", "rna"}, nil, []int{2, 4}},
		{"cells.h5mu", []string{"rna", "protein"}, nil, []int{4, 2}},
		{"v3.h5", nil, []string{"gene_expression", "antibody_capture"}, []int{3, 1}},
		{"v3", []string{"genes", "proteins"}, nil, []int{3, 1}},
		{"v2.h5", nil, []string{"hg19", "mm10"}, []int{4, 2}},
	} {
		set := f.mustLoad(t, Request{Bundle: &Bundle{Path: c.path}, Views: viewsNamed(c.listed...)})
		same(t, set.Names, append(c.want, c.listed...))
		for i, view := range set.Train.Views {
			same(t, view.Matrix.Cols, c.widths[i])
		}
	}
	// The name adt is taken to mean that modality, so the other name cannot stand for it by its place.
	_, _, err := f.load(Request{Bundle: &Bundle{Path: "cells.h5mu"}, Views: viewsNamed("adt", "genes")})
	wantError(t, err, "cells.h5mu", "no view genes", "rna, adt")
	_, _, err = f.load(Request{Bundle: &Bundle{Path: "cells.h5mu", Labels: "batch"}})
	wantError(t, err, `did you mean "obs/batch"?`)
	same(t, fault.Key(err), "bundle.labels")
	_, _, err = f.load(Request{Bundle: &Bundle{Path: "cells.h5ad"}})
	wantError(t, err, "cells.h5ad", "each with a key")
}

func (f folder) rowNames(t *testing.T) {
	r := Request{Views: []View{{Name: "adt", Train: File("cells.h5mu")}, {Train: at("cells.h5ad", Source{Key: "obs", Columns: []string{"age", "dose"}})}}}
	r.Labels.Train = at("cells.h5ad", Source{Key: "obs/kind"})
	set := f.mustLoad(t, r)
	same(t, printed(set.Train.Views[1]), "[[8 10] [NaN 5] [52 5] [41 10] [NaN 5] [30 10]]")
	same(t, set.Classes, []string{"T", "N", "B"})

	set = f.mustLoad(t, one(at("cells.h5ad", Source{ID: "obs/note"})))
	same(t, set.Train.IDs, strings.Split("uvwxyz", ""))
	set = f.mustLoad(t, one(at("cells.h5ad", Source{Transpose: true})))
	same(t, []string{set.Train.IDs[1], set.Train.Views[0].Columns[5]}, []string{"Ω", "cell-5"})
	same(t, f.mustLoad(t, one(at("v3.h5", Source{Key: "matrix"}))).Train.Views[0].Matrix.Cols, 4)

	set, log, err := f.load(one(File("twice.h5ad")))
	if err != nil || set.Train.Len() != 3 || !strings.Contains(log, `"a" is empty or comes twice`) {
		t.Errorf("repeated names give %v, and the log %q", err, log)
	}
}

func (f folder) plain(t *testing.T) {
	r := one(File("plain.h5")) // Its user block looks like a table.
	r.Labels.Train = File("plain.h5")
	set := f.mustLoad(t, r)
	same(t, printed(set.Train.Views[0]), "[[1 2] [3 4] [5 6]]")
	same(t, labelsOf(set), []string{"dog", "cat", "dog"})
	same(t, printed(f.mustLoad(t, one(at("plain.h5", Source{Key: "/train/x", Transpose: true}))).Train.Views[0]), "[[1 3 5] [2 4 6]]")

	set = f.mustLoad(t, one(at("several.h5", Source{Key: "images", ID: "ids"})))
	same(t, set.Train.Views[0].Shape, []int{2, 3})
	same(t, set.Train.IDs, []string{"p", "q"})
}

func (f folder) refusals(t *testing.T) {
	for _, c := range []struct{ path, key, want string }{
		{"several.h5", "", "images (2×2×3 int64)"},
		{"several.h5", "fast", "filter lzf"},
		{"cells.h5ad", "layers/dence", `did you mean "layers/dense"?`},
		{"cells.h5ad", "obsm", "X_pca, frame"},
		{"cells.h5ad", "obs", "the column kind of obs"},
		{"cells.h5mu", "", "mod/rna, mod/adt"},
		{"cells.h5mu", "rna", `did you mean "mod/rna"?`},
		{"v3", "", "Gene Expression, Antibody Capture"},
		{"v3.h5", "Peaks", "no features of the type"},
	} {
		_, _, err := f.load(one(at(c.path, Source{Key: c.key})))
		wantError(t, err, c.path, c.want)
	}
	matrix := "%%MatrixMarket matrix coordinate integer general\n1 2 1\n1 1 5\n"
	for want, contents := range map[string]files{
		"lacks the barcodes.tsv": {"x/matrix.mtx": matrix, "x/genes.tsv": "a\tb\n"},
		"lists 1 barcodes":       {"x/matrix.mtx": matrix, "x/genes.tsv": "a\tb\n", "x/barcodes.tsv": "AC\n"},
		"a folder of its own":    {"x/a_matrix.mtx": matrix, "x/b_matrix.mtx": matrix},
	} {
		_, _, err := load(t, contents, one(File("x")))
		wantError(t, err, want)
	}
}

// damage copies a file to one named damaged, in many ways, and loads r from it. A cut must be refused,
// and changed bytes must be refused or pass unnoticed, but always in one line.
func (f folder) damage(t *testing.T, name string, r Request) {
	const trials = 100
	content, err := os.ReadFile(filepath.Join(string(f), name))
	if err != nil {
		t.Fatal(err)
	}
	try := func(content []byte) error {
		if err := os.WriteFile(filepath.Join(string(f), "damaged"), content, 0o644); err != nil {
			t.Fatal(err)
		}
		_, _, err := f.load(r)
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error %q is not one line", err)
		}
		return err
	}
	if err := try(content); err != nil {
		t.Fatal(err)
	}
	wantError(t, try(content[:len(content)/2]), "damaged: ", "cut short")
	for trial := range trials {
		changed := slices.Clone(content)
		for at := trial * 7; at < len(changed); at += 1009 {
			changed[at] ^= 1 << (trial % 8)
		}
		if err := try(changed); err != nil {
			wantError(t, err, "damaged")
		}
	}
}
