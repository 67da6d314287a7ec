package data

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

// The matrix that testdata/make.py stores in every way.
const matrixA = "[[1 0 3] [0 5 6]]"

func fixture(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryNumPyType(t *testing.T) {
	for _, kind := range strings.Fields("i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 f16") {
		for _, layout := range []string{"_le_c", "_le_f", "_be_c", "_be_f"} {
			want := "[[-1 0 -3] [0 -5 -6]]"
			if kind[0] == 'u' {
				want = matrixA
			}
			if got := printed(mustLoad(t, nil, one(at("kinds.npz", Source{Key: kind + layout}))).Train.Views[0]); got != want {
				t.Errorf("%s%s: got %s", kind, layout, got)
			}
		}
	}
}

const (
	market   = "%%MatrixMarket matrix "
	idxBytes = "\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x02\x00\x33\x66\xff"
)

func TestFormats(t *testing.T) {
	const images = "[[0 1 2 3 4 5 6 7 8 9 10 11] [12 13 14 15 16 17 18 19 20 21 22 23]] [2 2 3]"
	kinds := fixture(t, "kinds.npz")
	for i, c := range []struct {
		content string
		src     Source
		want    string // the values and the shape, or else part of an error
	}{
		{kinds, Source{Key: "bool"}, "[[1 0 1] [0 1 1]] []"},
		{kinds, Source{Key: "halves"}, "[[5.960464477539063e-08] [65504] [NaN]] []"},
		{kinds, Source{Key: "nhwc"}, images},
		{kinds, Source{Key: "nchw"}, images},
		{kinds, Source{Key: "hwcn", Transpose: true}, images},
		{kinds, Source{Key: "u1_le_f", Transpose: true, Columns: []string{"1"}}, "[[0] [5] [6]] []"},
		{kinds, Source{Key: "complex"}, "complex numbers"},
		{kinds, Source{Key: "objects"}, "pickled"},
		{kinds, Source{Key: "records"}, "named fields"},
		{kinds, Source{Key: "empty"}, "empty array of 0×3"},
		{kinds, Source{Key: "unicode"}, "holds text"},
		{kinds, Source{Key: "boool"}, `did you mean "bool"`},
		{kinds, Source{}, "i1_le_c (2×3 int8)"},
		{kinds[:len(kinds)/2], Source{}, "cut short"},
		{fixture(t, "xy.npz"), Source{}, matrixA + " []"},
		{fixture(t, "v3.npy"), Source{}, matrixA + " []"},
		{gzipped(fixture(t, "v3.npy")), Source{}, matrixA + " []"},
		{fixture(t, "v3.npy")[:140], Source{}, "ends too soon"},
		{strings.Repeat(fixture(t, "v3.npy"), 2), Source{}, "more data follow"},
		{fixture(t, "csr.npz"), Source{}, matrixA + " []"},
		{fixture(t, "csc.npz"), Source{}, matrixA + " []"},
		{fixture(t, "v4.mat"), Source{Key: "A"}, matrixA + " []"},
		{fixture(t, "v4.mat"), Source{Key: "S"}, matrixA + " []"},
		{fixture(t, "v4.mat"), Source{}, "A (2×3 numbers), S (2×3 sparse), names (2×3 text)"},
		{gzipped(fixture(t, "rows.mat")), Source{Key: "X{1}"}, matrixA + " []"},
		{fixture(t, "rows.mat"), Source{Key: "X{3}"}, "no X{3}; it holds X{1} (2×3 sparse)"},
		{fixture(t, "rows.mat")[:200], Source{}, "ends too soon"},
		{fixture(t, "logical.mat"), Source{}, "[[1 0] [0 1]] []"},
		// MATLAB gives the three bytes the type of doubles.
		{strings.Replace(fixture(t, "logical.mat"), "\x02\x00\x03\x00", "\x09\x00\x03\x00", 1), Source{}, "[[1 0] [0 1]] []"},
		{fixture(t, "columns.mat"), Source{Key: "data{1}", Transpose: true}, matrixA + " []"},

		{"1 1:1 3:3 # first\n\n-1 qid:4 3:6 2:5\n", Source{}, matrixA + " []"},
		{"1 0:1 2:3\r\n2 1:5 2:6e0\r\n", Source{}, matrixA + " []"},
		{"1 1:1\n2\n", Source{FirstIndex: new(0), Width: 3}, "[[0 1 0] [0 0 0]] []"},
		{"1 1:1\n", Source{Shape: []int{2, 2}}, "[[1 0 0 0]] [2 2]"},
		{"1 5:1\n", Source{Width: 3}, "index 5, past the 3 columns"},
		{"1 1:1\n2 2:1 2:3\n", Source{}, "line 2: the index 2 comes twice"},
		{"1 1:1\n2 2:x\n", Source{}, `line 2: "2:x"`},

		{market + "coordinate real general\n% note\n2 3 5\n1 1 1\n2 2 5\n1 3 3\n2 3 2\n2 3 4\n", Source{}, matrixA + " []"},
		{market + "array integer general\n3 2\n1\n0\n3\n0\n5\n6\n", Source{Transpose: true}, matrixA + " []"},
		{market + "array unsigned-integer general\n1 1\n7\n", Source{}, "[[7]] []"},
		{market + "coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", Source{}, "[[1 1] [1 0]] []"},
		{market + "array real symmetric\n2 2\n1\n2\n3\n", Source{}, "[[1 2] [2 3]] []"},
		{market + "array real skew-symmetric\n3 3\n1\n2\n3\n", Source{}, "[[0 -1 -2] [1 0 -3] [2 3 0]] []"},
		{market + "coordinate complex general\n1 1 1\n1 1 1 1\n", Source{}, "complex"},
		{market + "coordinate real general\n2 2 2\n1 1 1\n", Source{}, "after 1 of its 2 entries"},
		{market + "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", Source{}, "line 4 is past"},
		{market + "coordinate real general\n2 2 1\n0 1 1\n", Source{}, "indices start at 1"},
		{market + "coordinate real general\n1 1 1\n1 1 inf\n", Source{}, "infinite"},

		{idxBytes, Source{}, "[[0 0.2 0.4 1]] [2 2]"},
		{"\x00\x00\x0b\x01\x00\x00\x00\x02\xff\xfe\x01\x00", Source{}, "[[-2] [256]] []"},
		{strings.Repeat("\x01", 3074), Source{Format: "cifar"}, "not a CIFAR-10 batch"},
	} {
		set, _, err := load(t, files{"x": c.content}, one(at("x", c.src)))
		if !strings.HasPrefix(c.want, "[") {
			wantError(t, err, c.want)
		} else if err != nil {
			t.Errorf("case %d: %v", i, err)
		} else if got := fmt.Sprint(printed(set.Train.Views[0]), " ", set.Train.Views[0].Shape); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestLabelsAndIDsInArrays(t *testing.T) {
	for want, src := range map[string]*Source{
		"[7 4]":    File("xy.npz"),
		"[café 猫]": at("kinds.npz", Source{Key: "unicode"}),
		"[dog ox]": at("kinds.npz", Source{Key: "bytes"}),
		"[2 0]":    at("kinds.npz", Source{Key: "one_hot"}),
		"[3 6]":    at("v3.npy", Source{Columns: []string{"-1"}}),
		"[cat ox]": File("v4.mat"),
		"[2 1]":    at("rows.mat", Source{Key: "gt"}),
		"[猫 dog]":  File("columns.mat"),
	} {
		r := one(at("kinds.npz", Source{Key: "bool", ID: "ids"}))
		r.Labels.Train = src
		set := mustLoad(t, nil, r)
		same(t, fmt.Sprint(labelsOf(set)), want)
		same(t, set.Train.IDs, []string{"9007199254740993", "9223372036854775809"})
	}
}

func TestAnArchiveNamesItsColumns(t *testing.T) {
	path, a := filepath.Join(t.TempDir(), "named.npz"), store.New()
	a.Put("wide", dense.Of(2, 3, []float64{1, 2, 3, 4, 5, 7}))
	a.Put("square", dense.Of(2, 2, []float64{1, 2, 3, 5}))
	a.PutStrings("columns", []string{"a", "b"})
	if err := a.Write(path); err != nil {
		t.Fatal(err)
	}
	for want, src := range map[string]Source{
		"[b] [[2] [5]]":        {Key: "square", Columns: []string{"b"}},
		"[] [[1 3] [2 5]]":     {Key: "square", Transpose: true},
		"[] [[1 2 3] [4 5 7]]": {Key: "wide"},
	} {
		view := mustLoad(t, nil, one(at(path, src))).Train.Views[0]
		same(t, fmt.Sprint(view.Columns, " ", printed(view)), want)
	}
}

func TestSVMlightFilesShareAFrame(t *testing.T) {
	set := mustLoad(t, files{"train": "+1 1:2\n-1 2:3\n", "test": "1 0:4 3:5\n"}, Request{Views: []View{{Train: File("train"), Test: File("test")}}})
	same(t, printed(set.Train.Views[0]), "[[0 2 0 0] [0 0 3 0]]")
	same(t, printed(set.Test.Views[0]), "[[4 0 0 5]]")
	same(t, fmt.Sprint(set.Classes, set.Train.Labels, set.Test.Labels), "[-1 1] [1 0] [1]")

	regression := mustLoad(t, files{"x": "0.3 1:2\n1.7 2:3\n"}, Request{Views: []View{{Train: File("x"), Saved: &Reading{Width: 3}}}})
	same(t, printed(regression.Train.Views[0]), "[[2 0 0] [0 3 0]]")
	same(t, regression.Classes, nil)
}

func TestBundles(t *testing.T) {
	rows := mustLoad(t, nil, Request{Bundle: &Bundle{Path: "rows.mat"}})
	same(t, rows.Names, []string{"view1", "view2"})
	same(t, printed(rows.Train.Views[0]), matrixA)
	same(t, labelsOf(rows), []string{"2", "1"})

	columns := mustLoad(t, nil, Request{Bundle: &Bundle{Path: "columns.mat"}, Views: []View{{Name: "a"}, {Name: "square", Shape: []int{1, 2}}}})
	same(t, columns.Names, []string{"a", "square"})
	same(t, printed(columns.Train.Views[0]), matrixA)
	same(t, printed(columns.Train.Views[1]), "[[1 3] [2 4]]")
	same(t, columns.Train.Views[1].Shape, []int{1, 2})
	same(t, labelsOf(columns), []string{"猫", "dog"})

	same(t, mustLoad(t, nil, Request{Bundle: &Bundle{Path: "rows.mat", Labels: "none"}}).Classes, nil)
	same(t, mustLoad(t, nil, Request{Bundle: &Bundle{Path: "rows.mat", Labels: "weight"}}).Classes, []string{"5"})
	same(t, mustLoad(t, nil, Request{Bundle: &Bundle{Path: "unsure.mat", Transpose: new(true)}}).Train.Len(), 3)
	for want, r := range map[string]Request{
		"set transpose":        {Bundle: &Bundle{Path: "unsure.mat"}},
		"no cell array":        {Bundle: &Bundle{Path: "v4.mat"}},
		"not a MAT file":       {Bundle: &Bundle{Path: "xy.npz"}},
		"equally many samples": {Bundle: &Bundle{Path: "rows.mat", Transpose: new(true)}},
		"holds 2 views":        {Bundle: &Bundle{Path: "rows.mat"}, Views: []View{{Name: "a"}}},
	} {
		_, _, err := load(t, nil, r)
		wantError(t, err, r.Bundle.Path, want)
	}
}

func TestABundlesLabels(t *testing.T) {
	const views = "[[0 1] [2 3] [4 5] [6 7]] [[1 0 0] [0 1 0] [0 0 1] [0 0 0]]"
	for bundle, want := range map[Bundle]outcome{
		{Path: "one-hot.mat"}:               {rows: views + " [2 0 2 1]"},
		{Path: "one-hot.mat", Labels: "Y"}:  {rows: views + " [2 0 2 1]"},
		{Path: "order.mat"}:                 {rows: views, warning: "order differs for every sample"},
		{Path: "order.mat", Labels: "none"}: {rows: views},
		{Path: "folds.mat"}:                 {rows: views + " [1 1 2 2]", warning: "labels: fold"},
		{Path: "folds.mat", Labels: "fold"}: {rows: views + " [1 1 2 2]"},
	} {
		want.check(t, nil, Request{Bundle: &bundle})
	}
}

func TestPictureFormatsAndOrientations(t *testing.T) {
	// Some are in colour, so each grey value comes three times.
	const upright = "[40 40 40 0 0 0 120 120 120 0 0 0 200 200 200 240 240 240]"
	plain := files{"a.pgm": "P2 # plain\n3 2\n51\n8 0 24\n0 40 48", "b.pgm": "P5 3 2 510\n\x00\x50\x00\x00\x00\xf0\x00\x00\x01\x90\x01\xe0"}
	set := mustLoad(t, plain, one(&Source{Path: []string{"pictures", "*.pgm"}, ID: "path"}))
	same(t, set.Train.Len(), 14)
	for i, row := range rowsOf(set.Train.Views[0].Matrix) {
		if floats.Scale(255, row); fmt.Sprintf("%.9g", row) != upright {
			t.Errorf("%s is %.9g", set.Train.IDs[i], row)
		}
	}
	// It is stored black above white, and is to be turned clockwise.
	phone := mustLoad(t, nil, one(File("phone.jpg"))).Train.Views[0]
	same(t, phone.Shape, []int{8, 16})
	same(t, phone.Matrix.F64[6:10], []float64{1, 1, 0, 0})
	// Some phones give the tag 32 bits. This one comes first in the file, and says to turn it the other way.
	const exif = "\xff\xe1\x00\x22Exif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x04\x00\x01\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00"
	phone = mustLoad(t, files{"p.jpg": "\xff\xd8" + exif + fixture(t, "phone.jpg")[2:]}, one(File("p.jpg"))).Train.Views[0]
	same(t, phone.Matrix.F64[6:10], []float64{0, 0, 1, 1})
	outcome{warning: "only the first page"}.check(t, nil, one(File("pages.tif")))
}

func TestSkippingAPictureDropsItsSample(t *testing.T) {
	cut := greyPNG(51)
	contents := files{"p/1.png": greyPNG(0), "p/2.png": cut[:len(cut)-20], "p/3.png": greyPNG(255), "p/4.bmp": "", "y.txt": "7\n8\n9\n7\n"}
	r := one(File("p"))
	r.Labels.Train = File("y.txt")
	outcome{refusal: "unreadable: skip"}.check(t, contents, r)
	r.Views[0].Train.Unreadable = "skip"
	outcome{rows: "[[0] [1]] [7 9]", warning: "2 pictures that cannot be read, in every view: 2.png, 4.bmp"}.check(t, contents, r)
}

func encodePNG(im image.Image) string {
	var out strings.Builder
	_ = png.Encode(&out, im)
	return out.String()
}

func greyPNG(pixels ...byte) string {
	return encodePNG(&image.Gray{Pix: pixels, Stride: len(pixels), Rect: image.Rect(0, 0, len(pixels), 1)})
}

func TestPictures(t *testing.T) {
	colour := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	colour.Set(0, 0, color.NRGBA{R: 255, G: 51, A: 255})
	pictures := files{
		"pets/cat/10.png": greyPNG(255, 0), "pets/cat/9.PNG": greyPNG(0, 51), "pets/dog/old/1.png": greyPNG(102, 102),
		"pets/cat/._9.png": "resource fork", "pets/notes.txt": "",
		"colour.png": encodePNG(colour), "wide.png": greyPNG(0, 51, 255), "bad/x.jpg": "\xff\xd8\xff",
		"y.csv": "name,kind\n1,b\n9,a\n10,b\n",
	}
	set, log, err := load(t, pictures, one(at("pets", Source{ID: "path"})))
	if err != nil {
		t.Fatal(err)
	}
	same(t, printed(set.Train.Views[0]), "[[0 0.2] [1 0] [0.4 0.4]]")
	same(t, set.Train.Views[0].Shape, []int{1, 2})
	same(t, labelsOf(set), []string{"cat", "cat", "dog"})
	same(t, set.Train.IDs, []string{"cat/9.PNG", "cat/10.png", "dog/old/1.png"})
	same(t, strings.Contains(log, "notes.txt"), true)

	byName := one(at("pets", Source{ID: "name"}))
	byName.Labels.Train = at("y.csv", Source{ID: "name"})
	same(t, labelsOf(mustLoad(t, pictures, byName)), []string{"a", "b", "b"})

	mixed := mustLoad(t, pictures, one(&Source{Path: []string{"colour.png", "pets/cat/9.*"}}))
	same(t, printed(mixed.Train.Views[0]), "[[1 0.2 0 1 1 1] [0 0 0 0.2 0.2 0.2]]")
	ragged := mustLoad(t, pictures, one(&Source{Path: []string{"wide.png", "pets/dog"}}))
	same(t, fmt.Sprint(ragged.Train.Views[0].Images), "[{1 3 1 [0 0.2 1]} {1 2 1 [0.4 0.4]}]")

	_, _, err = load(t, pictures, one(File("bad")))
	wantError(t, err, "x.jpg", "cannot be read")
	pictures["pets/dog/old/1.png"] = greyPNG(102, 103)
	if mustLoad(t, pictures, one(File("pets"))).Hashes["pets"] == set.Hashes["pets"] {
		t.Error("a changed picture leaves the folder's hash as it was")
	}
}
