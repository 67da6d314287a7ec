package data

import (
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/fault"
)

// fuzz loads any bytes under a few sets of options. They must give an input error or a sound view.
func fuzz(f *testing.F, requests func(path string) []Request, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	// A small cap turns claims of merely large matrices into quick refusals.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(256 << 20))
	path := filepath.Join(f.TempDir(), "input")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		for _, r := range requests(path) {
			set, err := Load(r)
			if err != nil {
				if !fault.IsInput(err) {
					t.Fatalf("not an input error: %v", err)
				}
				continue
			}
			n := set.Train.Len()
			if n == 0 || set.Classes != nil && len(set.Train.Labels) != n {
				t.Fatalf("%d rows and %d labels", n, len(set.Train.Labels))
			}
			for _, view := range set.Train.Views {
				if view.Len() != n || slices.ContainsFunc(view.Matrix.F32, func(x float32) bool { return math.IsInf(float64(x), 0) }) {
					t.Fatalf("a view has %d rows of %d, or an infinity", view.Len(), n)
				}
			}
		}
	})
}

// as reads a file in one format: as a view with each set of options, and as its own labels with the last.
func as(kind format, sources ...Source) func(string) []Request {
	return func(path string) (requests []Request) {
		for _, src := range sources {
			src.Format = string(kind)
			requests = append(requests, one(at(path, src)))
		}
		labelled := one(at(path, Source{Format: string(kind)}))
		labelled.Labels.Train = requests[len(requests)-1].Views[0].Train
		// As the test rows of its first reading, it is tried by itself and with those options.
		again := Request{Views: []View{{Train: requests[0].Views[0].Train, Test: File(path)}}}
		return append(requests, labelled, again)
	}
}

func FuzzDetect(f *testing.F) {
	fuzz(f, as("", Source{}), "1,2\n", "1 1:1\n", idxBytes, gzipped("a\n1\n"), "\xff\xfe1\x00\n\x00", fixture(f, "v4.mat"))
}

func FuzzTable(f *testing.F) {
	fuzz(f, as(formatTable, Source{Transpose: true, ID: "0"}, Source{ID: "id", Header: new(true)}, Source{Skip: new(1), Decimal: "comma"}, Source{HeaderRows: 2, Footer: 1}, Source{Transpose: true, Annotations: []string{"1"}}, Source{Columns: []string{"-1"}}),
		"id,a,b\ns1,1.5,NA\ns2,\"2\",3\n,,\nTotal,3.5,3\n", "Title\r\n\r\n;a;b\r\n1;1.234,5;\u22122\r\n2;0,5;3\r\n",
		"\"a\" \"b\"\n\"1\" 1 2\n\"2\" 3 4\n", "# a\tb\n1\t2\n\t3\n", "sep=|\n0|1|2\n5|1|7\n", "y\ncat\ndog\ncat\n",
		",v,v\nt,0,6\nid,,\ns1,1,2\ns2,3,4\nend\n", "!Series_x\nGeneID\tChr\tS1\n7\tx\t1\n9\ty\t2\n")
}

func FuzzColumns(f *testing.F) {
	dir := write(f, files{"x.csv": "a,b,c\n1,2,4\n"})
	for _, seed := range []string{"0:-1", "a, c", "::-2", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		block, _, err := Read(at("x.csv", Source{Columns: []string{spec}}), Env{Folders: []string{dir}})
		if err == nil && (block.Matrix.Cols == 0 || block.Matrix.Cols > 3) {
			t.Fatalf("%q gives %d columns", spec, block.Matrix.Cols)
		}
	})
}

func FuzzNPY(f *testing.F) {
	fuzz(f, as(formatNPY, Source{Transpose: true}), fixture(f, "v3.npy"), npyHeader(">U1", "2,")+"\x00\x00\x00a\x00\x00\x00b",
		strings.Replace(npyHeader("<f2", "1, 3, 1, 2"), "False", "True ", 1)+strings.Repeat("\x00\x3c", 6))
}

func FuzzNPZ(f *testing.F) {
	fuzz(f, as(formatNPZ, Source{Key: "x", ID: "y"}, Source{}), fixture(f, "xy.npz"), fixture(f, "csc.npz"))
}

func FuzzMAT(f *testing.F) {
	plain := as(formatMAT, Source{Key: "S"}, Source{Key: "X{1}", ID: "gt"}, Source{Key: "s.a"}, Source{})
	fuzz(f, func(path string) []Request { return append(plain(path), Request{Bundle: &Bundle{Path: path}}) },
		fixture(f, "v4.mat"), fixture(f, "rows.mat"), fixture(f, "columns.mat"), fixture(f, "nested.mat"), fixture(f, "one-hot.mat"), fixture(f, "logical.mat"))
}

func FuzzSVMlight(f *testing.F) {
	fuzz(f, as(formatSVMlight, Source{Width: 4, FirstIndex: new(1)}, Source{}), "+1 qid:1 1:0.5 3:2 # note\n-1 0:1\n2:3\n")
}

func FuzzMatrixMarket(f *testing.F) {
	fuzz(f, as(formatMatrixMarket, Source{Transpose: true}),
		market+"coordinate real symmetric\n% note\n2 2 2\n1 1 1.5\n2 1 3\n", market+"array integer skew-symmetric\n3 3\n1\n2\n3\n", market+"coordinate pattern general\n2 1 1\n2 1\n")
}

func FuzzIDX(f *testing.F) {
	fuzz(f, as(formatIDX, Source{}), idxBytes, "\x00\x00\x0d\x01\x00\x00\x00\x01\x3f\x80\x00\x00")
}

func FuzzCIFAR(f *testing.F) { fuzz(f, as(formatCIFAR, Source{}), strings.Repeat("\x01", 3073)) }

func FuzzPicture(f *testing.F) {
	fuzz(f, as(formatPictures, Source{}), greyPNG(0, 1), "\xff\xd8\xff", "P2 1 1 9 4", fixture(f, "pages.tif"), fixture(f, "pictures/turned2.webp"), fixture(f, "pictures/plain.bmp"))
}
