package data

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/testenv"
)

// TestPublicData reads the public data sets, and compares them with what their sources state.
func TestPublicData(t *testing.T) {
	p := &public{root: testenv.Data(t, "mfeat", "nutrimouse", "multiview-mat", "cifar10", "caltech101", "ocr-letters", "mnist", "photos", "formats")}
	for _, check := range []func(*testing.T){
		p.mfeat, p.nutrimouse, p.bundles, p.cifar, p.caltech, p.letters, p.mnist, p.photos, p.matValues, p.matRefusals,
	} {
		check(t)
	}
}

type public struct{ root string }

func (p *public) load(t *testing.T, r Request) *splits.Set {
	t.Helper()
	r.Env.Folders = []string{p.root}
	set, err := Load(r)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func (p *public) refuses(t *testing.T, r Request, name string, words ...string) {
	t.Helper()
	r.Env.Folders = []string{p.root}
	_, err := Load(r)
	wantError(t, err, append(words, name)...)
}

func wantSize(t *testing.T, what string, m *dense.Matrix, rows, cols int) {
	t.Helper()
	if m.Rows != rows || m.Cols != cols {
		t.Fatalf("%s is %d×%d, want %d×%d", what, m.Rows, m.Cols, rows, cols)
	}
}

func classSizes(s *splits.Split) (sizes []int) {
	for _, rows := range byClass(s.Labels, len(s.Labels)) {
		sizes = append(sizes, len(rows))
	}
	return sizes
}

func (p *public) mfeat(t *testing.T) {
	for name, cols := range map[string]int{"fac": 216, "fou": 76, "kar": 64, "mor": 6, "pix": 240, "zer": 47} {
		path := "mfeat/mfeat-" + name + ".csv"
		p.refuses(t, one(File(path)), path, "header: true")
		r := one(&Source{Path: []string{path}, Header: new(true), Columns: []string{"0:-1"}})
		r.Labels.Train = &Source{Path: []string{path}, Header: new(true), Columns: []string{"-1"}}
		set := p.load(t, r)
		wantSize(t, path, set.Train.Views[0].Matrix, 2000, cols)
		same(t, classSizes(set.Train), slices.Repeat([]int{200}, 10))
		same(t, slices.IsSorted(set.Train.Labels), true)
		if name == "mor" {
			same(t, set.Train.Views[0].Matrix.F32[:6], []float32{1, 0, 0, 133.15, 1.3117, 1620.2})
		}
	}
}

func (p *public) nutrimouse(t *testing.T) {
	for file, classes := range map[string][]string{"genotype": {"ppar", "wt"}, "diet": {"coc", "fish", "lin", "ref", "sun"}} {
		set := p.load(t, Request{
			Views:  []View{{Train: File("nutrimouse/gene.csv")}, {Train: File("nutrimouse/lipid.csv")}},
			Labels: Labels{Train: File("nutrimouse/" + file + ".csv")},
		})
		wantSize(t, "gene", set.Train.Views[0].Matrix, 40, 120)
		wantSize(t, "lipid", set.Train.Views[1].Matrix, 40, 21)
		same(t, set.Classes, classes)
		same(t, set.Train.Views[1].Columns[0], "C14.0")
	}
}

func (p *public) bundles(t *testing.T) {
	load := func(name string, rows int, widths ...int) *splits.Split {
		set := p.load(t, Request{Bundle: &Bundle{Path: "multiview-mat/" + name}})
		same(t, len(set.Names), len(widths))
		for i, cols := range widths {
			wantSize(t, name, set.Train.Views[i].Matrix, rows, cols)
		}
		return set.Train
	}
	news := load("3-sources.mat", 169, 3560, 3631, 3068)
	same(t, classSizes(news), []int{56, 21, 11, 18, 51, 12})
	guardian := p.load(t, one(&Source{Path: []string{"multiview-mat/3-sources.mat"}, Key: "guardian"}))
	same(t, slices.Equal(guardian.Train.Views[0].Matrix.F32, news.Views[1].Matrix.F32), true)
	same(t, classSizes(load("MSRC-v5.mat", 210, 24, 576, 512, 256, 254)), slices.Repeat([]int{30}, 7))
	same(t, classSizes(load("Handwritten_fea.mat", 2000, 216, 76, 64, 6, 240, 47)), slices.Repeat([]int{200}, 10))
	wikipedia := load("Wikipedia.mat", 2866, 128, 10)
	same(t, len(classSizes(wikipedia)), 10)
	for _, view := range wikipedia.Views {
		for row := range slices.Chunk(view.Matrix.F32, view.Matrix.Cols) {
			if total := sum(row); math.Abs(total-1) > 1e-4 {
				t.Fatalf("a row of Wikipedia sums to %v", total)
			}
		}
	}
}

func sum(values []float32) (total float64) {
	for _, x := range values {
		total += float64(x)
	}
	return total
}

func (p *public) cifar(t *testing.T) {
	set := p.load(t, Request{Views: []View{{Train: File("cifar10/data_batch_*.bin"), Test: File("cifar10/test_batch.bin.gz")}}})
	wantSize(t, "train", set.Train.Views[0].Matrix, 15000, 3072)
	same(t, set.Train.Views[0].Shape, []int{32, 32, 3})
	same(t, classSizes(set.Train), slices.Repeat([]int{1500}, 10))
	same(t, classSizes(set.Test), slices.Repeat([]int{300}, 10))
	same(t, []any{set.Train.Labels[0], set.Test.Labels[0], set.Classes[6]}, []any{6, 3, "frog"})
	for k, red := range []float64{59, 43, 50} {
		same(t, set.Train.Views[0].Matrix.F32[3*k], float32(red/255))
	}
	for k, red := range []float64{158, 159, 165} {
		same(t, set.Test.Views[0].Matrix.F32[3*k], float32(red/255))
	}
}

func (p *public) caltech(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(p.root, "caltech101", "*"))
	grey, widths, heights := 0, []int{}, []int{}
	for _, folder := range folders { // a class at a time, to stay small
		class := filepath.Base(folder)
		block := p.load(t, one(File("caltech101/"+class))).Train.Views[0]
		same(t, block.Len(), 50)
		for i := range block.Len() {
			im := block.Image(i)
			widths, heights = append(widths, im.Width), append(heights, im.Height)
			if isGrey(im) {
				grey++
			}
		}
	}
	same(t, []int{len(folders), slices.Min(widths), slices.Max(widths), slices.Min(heights), slices.Max(heights)}, []int{20, 128, 411, 102, 348})
	pair := p.load(t, one(&Source{Path: []string{"caltech101"}, Classes: []string{"rhino", "elephant"}, PerClass: 3}))
	same(t, pair.Classes, []string{"elephant", "rhino"})
	same(t, pair.Train.Labels, []int{0, 0, 0, 1, 1, 1})
	if grey < 61 { // some colour files hold grey pictures too
		t.Errorf("%d pictures are grey, want at least 61", grey)
	}
}

func isGrey(im splits.Image) bool {
	for pixel := range slices.Chunk(im.Pixels, im.Channels) {
		if pixel[0] != pixel[len(pixel)/2] || pixel[0] != pixel[len(pixel)-1] {
			return false
		}
	}
	return true
}

func (p *public) letters(t *testing.T) {
	set := p.load(t, Request{Views: []View{{Train: File("ocr-letters/train_struct.txt.gz"), Test: File("ocr-letters/test_struct.txt.gz"), Shape: []int{16, 8}}}})
	wantSize(t, "train", set.Train.Views[0].Matrix, 25953, 128)
	wantSize(t, "test", set.Test.Views[0].Matrix, 26198, 128)
	sizes := classSizes(&splits.Split{Labels: slices.Concat(set.Train.Labels, set.Test.Labels)})
	same(t, []int{len(sizes), slices.Min(sizes), slices.Max(sizes)}, []int{26, 189, 5024})

	key := func(s *splits.Split, i int, letter string) string {
		pixels := make([]byte, 128)
		for j := range pixels {
			pixels[j] = byte(s.Views[0].Matrix.At(i, j))
		}
		return letter + string(pixels)
	}
	known := map[string]bool{}
	for _, s := range []*splits.Split{set.Train, set.Test} {
		for i, label := range s.Labels {
			known[key(s, i, string(rune('a'+label)))] = true
		}
	}
	path := []string{"ocr-letters/letter-sample.data.gz"}
	r := one(&Source{Path: path, ID: "0", Columns: []string{"6:"}})
	r.Labels.Train = &Source{Path: path, Columns: []string{"1"}}
	sample := p.load(t, r)
	wantSize(t, "the sample", sample.Train.Views[0].Matrix, 1000, 128)
	same(t, []string{sample.Train.IDs[0], sample.Train.IDs[999]}, []string{"42152", "43151"})
	for i, label := range sample.Train.Labels {
		if !known[key(sample.Train, i, sample.Classes[label])] {
			t.Fatalf("row %d of the table is in neither SVMlight file", i)
		}
	}
}

func (p *public) mnist(t *testing.T) {
	r := one(File("mnist/t10k-images-idx3-ubyte.gz"))
	r.Labels.Train = File("mnist/t10k-labels-idx1-ubyte.gz")
	set := p.load(t, r)
	block := set.Train.Views[0]
	wantSize(t, "MNIST", block.Matrix, 10000, 784)
	same(t, block.Shape, []int{28, 28})
	same(t, set.Train.Labels[:5], []int{7, 2, 1, 0, 4})
	same(t, []float32{slices.Min(block.Matrix.F32), slices.Max(block.Matrix.F32)}, []float32{0, 1})
}

func (p *public) photos(t *testing.T) {
	for name, shape := range map[string][]int{
		"astronaut.png": {512, 512, 3}, "chelsea.png": {300, 451, 3}, "coffee.png": {400, 600, 3}, "rocket.jpg": {427, 640, 3},
		"brick.png": {512, 512}, "camera.png": {512, 512}, "grass.png": {512, 512}, "gravel.png": {512, 512},
	} {
		same(t, p.load(t, one(File("photos/"+name))).Train.Views[0].Shape, shape)
	}
	set := p.load(t, one(File("photos")))
	same(t, len(set.Train.Views[0].Images), 8)
	same(t, set.Classes, nil)
}

// matFiles returns the names of the files of one kind, as several versions of MATLAB wrote it.
func (p *public) matFiles(t *testing.T, pattern string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join(p.root, "formats", "mat", pattern+".mat"))
	if paths == nil {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		names = append(names, "formats/mat/"+filepath.Base(path))
	}
	return names
}

func (p *public) matValues(t *testing.T) {
	const (
		angles = "[[0 0.785398 1.5708 2.35619 3.14159 3.92699 4.71239 5.49779 6.28319]]"
		corner = "[[1 2 3 4 5] [2 0 0 0 0] [3 0 0 0 0]]"
	)
	for _, c := range []struct{ pattern, key, want string }{
		{"*_endian", "", "[[2 3] [3 4]]"},
		{"logical_sparse", "", "[[1 1 1 0] [0 0 1 0] [0 0 1 0] [0 0 0 0] [0 0 0 0]]"},
		{"test3dmatrix_*", "", "[[1 7 13 19 3 9 15 21 5 11 17 23] [2 8 14 20 4 10 16 22 6 12 18 24]]"},
		{"testbool_*", "", "[[1] [0]]"},
		{"testcell_*", "testcell{2}", "[[1]]"},
		{"testcell_*", "testcell{4}", "[[1 2 3]]"},
		{"testcellnest_*", "testcellnest{2}{3}{2}", "[[5]]"},
		{"testdouble_*", "", angles},
		{"testhdf5_*", "", angles},
		{"testemptycell_*", "testemptycell{5}", "[[3]]"},
		{"testmatrix_*", "", corner},
		{"testminus_*", "", "[[-1]]"},
		{"testmulti_*", "a", corner},
		{"testmulti_*", "theta", angles},
		{"testsparse_*", "", corner},
		{"testsparsefloat_*", "", "[[1 0 2 0 -3.5 0]]"},
		{"teststruct_*", "teststruct.doublefield", "[[1.41421 2.71828 3.14159]]"},
		{"teststructarr_*", "teststructarr(1).two", "[[2]]"},
		{"teststructnest_*", "teststructnest.one", "[[1]]"},
	} {
		for _, name := range p.matFiles(t, c.pattern) {
			r := one(&Source{Path: []string{name}, Key: c.key})
			r.Env.Precision = dense.Float64
			if got := fmt.Sprintf("%.6g", rowsOf(p.load(t, r).Train.Views[0].Matrix)); got != c.want {
				t.Errorf("%s %s = %s, want %s", name, c.key, got, c.want)
			}
		}
	}
	for _, c := range []struct {
		pattern, key string
		want         []string
	}{
		{"*_endian", "strings", []string{"hello", "world"}},
		{"teststring_*", "", []string{`"Do nine men interpret?" "Nine men," I nod.`}},
		{"teststringarray_*", "", []string{"one", "two", "three"}},
		{"testcell_*", "testcell{1}", []string{"This cell contains this string and 3 arrays of increasing length"}},
		{"teststruct_*", "teststruct.stringfield", []string{"Rats live on no evil star."}},
		{"teststructarr_*", "teststructarr(2).two", []string{"number 2"}},
		{"teststructnest_*", "teststructnest.two.three", []string{"number 3"}},
	} {
		for _, name := range p.matFiles(t, c.pattern) {
			r := one(File(filepath.Join(write(t, files{"x.csv": strings.Repeat("1,1\n", len(c.want))}), "x.csv")))
			r.Labels.Train = &Source{Path: []string{name}, Key: c.key}
			set := p.load(t, r)
			same(t, pick(set.Classes, set.Train.Labels), c.want)
		}
	}
}

func (p *public) matRefusals(t *testing.T) {
	for _, c := range []struct{ pattern, key, words string }{
		{"testcell_*", "", "testcell{4} (1×3 numbers)"},
		{"testcomplex_*", "", "1×9 complex"},
		{"testemptycell_*", "testemptycell{3}", "is empty"},
		{"teststring*", "", "holds text"},
		{"teststruct_*", "", "teststruct.complexfield (1×3 complex numbers)"},
	} {
		for _, name := range p.matFiles(t, c.pattern) {
			p.refuses(t, one(&Source{Path: []string{name}, Key: c.key}), name, c.words)
		}
	}
}
