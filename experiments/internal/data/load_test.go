package data

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func pair(a, b Source, labels *Source) Request {
	return Request{Views: []View{{Name: "a", Train: at("a.csv", a)}, {Name: "b", Train: at("b.csv", b)}}, Labels: Labels{Train: labels}}
}

func TestJoinByID(t *testing.T) {
	contents := files{
		"a.csv": "id,x\ns1,1\ns2,2\ns3,3\n",
		"b.csv": "u,id,v\n30,s3,31\n10,s1,11\n",
		"y.csv": "id,y\ns2,two\ns3,three\ns1,one\n",
	}
	id := Source{ID: "id"}
	set, log, err := load(t, contents, pair(id, id, at("y.csv", id)))
	if err != nil {
		t.Fatal(err)
	}
	same(t, set.Train.IDs, []string{"s1", "s2", "s3"})
	same(t, printed(set.Train.Views[0]), "[[1] [2] [3]]")
	same(t, printed(set.Train.Views[1]), "[[10 11] [NaN NaN] [30 31]]")
	same(t, labelsOf(set), []string{"one", "two", "three"})
	same(t, log, `joined by id: b.csv lacks 1 of 3 rows
read a.csv: 3 rows, 1 column, 0 missing cells; header on line 1
read b.csv: 2 rows, 2 columns, 0 missing cells; header on line 1
read y.csv: 3 rows, 3 classes (one, three, two); header on line 1
`)
	same(t, set.Hashes["b.csv"], fmt.Sprintf("%x", sha256.Sum256([]byte(contents["b.csv"]))))

	_, _, err = load(t, contents, pair(Source{Columns: []string{"x"}}, Source{Columns: []string{"u"}}, nil))
	wantError(t, err, "a.csv has 3 rows", "b.csv has 2 rows")
	same(t, fault.Key(err), "views.1.train")
	_, _, err = load(t, contents, pair(id, id, at("y.csv", Source{Columns: []string{"y"}})))
	wantError(t, err, "y.csv", "set id", "add a column")

	for want, change := range map[string]files{
		`both have the id "s1"`: {"b.csv": "id,u\ns1,1\ns1,2\n"},
		"has no id":             {"b.csv": "id,u\ns1,1\n,2\n"},
		"are all empty":         {"b.csv": "id,u\n,1\n,2\n"},
		"none of the ids":       {"b.csv": "id,u\nS-1,1\n"},
	} {
		_, _, err := load(t, files{"a.csv": contents["a.csv"], "b.csv": change["b.csv"], "y.csv": contents["y.csv"]}, pair(id, id, at("y.csv", id)))
		wantError(t, err, want)
	}
}

func TestJoinByPosition(t *testing.T) {
	// pandas writes a row of NaN as bare separators; dropping these would pair the wrong rows.
	set := mustLoad(t, files{"a.csv": "1,1\n,\n3,3\n,\n", "b.csv": ",\n2,2\n3,3\n,\n"}, pair(Source{}, Source{}, nil))
	same(t, printed(set.Train.Views[0]), "[[1 1] [NaN NaN] [3 3]]")
	same(t, printed(set.Train.Views[1]), "[[NaN NaN] [2 2] [3 3]]")

	set = mustLoad(t, files{"a.csv": "1,1\n,\n3,3\n", "b.csv": "5\n6\n"}, pair(Source{}, Source{}, nil))
	same(t, printed(set.Train.Views[0]), "[[1 1] [3 3]]")

	_, _, err := load(t, files{"a.csv": ",x\nr,1\ns,2\n", "b.csv": ",y\ns,2\nr,1\n"}, pair(Source{}, Source{}, nil))
	wantError(t, err, "different orders", "id: 0")
}

func TestStackingAndChoosingRows(t *testing.T) {
	contents := files{
		"p2.csv": "a,b,y\n1,2,u\n3,4,v\n", "p10.csv.gz": gzipped("b,a,y\n6,5,w\n8,7,u\n"), "p2.csv.gz": "a twin is not read",
		"test.csv": "y,b,a\nw,0,0\nv,2,1\n",
	}
	columns, y := Source{Columns: []string{"0:2"}}, Source{Columns: []string{"y"}}
	r := Request{
		Views:  []View{{Train: at("p*", columns), Test: at("test.csv", Source{Columns: []string{"1:"}}), Unlabeled: at("p10.csv", columns)}},
		Labels: Labels{Train: at("p*", y), Test: at("test.csv", y)},
	}
	set := mustLoad(t, contents, r)
	same(t, printed(set.Train.Views[0]), "[[1 2] [3 4] [5 6] [7 8]]")
	same(t, printed(set.Test.Views[0]), "[[0 0] [1 2]]")
	same(t, printed(set.Unlabeled.Views[0]), "[[5 6] [7 8]]")
	same(t, len(set.Hashes), 4)

	r.Labels.Train.Classes, r.Views[0].Train.PerClass = []string{"u", "v"}, 1
	set = mustLoad(t, contents, r)
	same(t, printed(set.Train.Views[0]), "[[1 2] [3 4]]")
	same(t, fmt.Sprint(set.Classes, set.Test.Labels, set.Unlabeled.Len()), "[u v] [1] 2")

	r.Views[0].Test.Columns = []string{"a"}
	_, _, err := load(t, contents, r)
	wantError(t, err, "test.csv", "1 column but p2.csv gives 2")
	r.Views[0].Test = nil
	_, _, err = load(t, contents, r)
	wantError(t, err, "no view has test rows")
}

func TestColumnsFollowASavedModel(t *testing.T) {
	contents := files{"x.csv": "b,a\n2,1\n"}
	set := mustLoad(t, contents, Request{Views: []View{{Train: File("x.csv"), Saved: &Reading{Width: 2, Columns: []string{"a", "b"}}}}})
	same(t, printed(set.Train.Views[0]), "[[1 2]]")
	_, log, _ := load(t, contents, Request{Views: []View{{Train: File("x.csv"), Saved: &Reading{Width: 2, Columns: []string{"b", "c"}}}}})
	same(t, strings.Contains(log, `by position, since it lacks "c"`), true)
}

func TestFind(t *testing.T) {
	beside, home, cache := filepath.Join(write(t, files{"a [1]/x.csv": "1\n"}), "a [1]"), write(t, files{"x.csv": "", "y.bin.gz": ""}), t.TempDir()
	t.Setenv("HARMONIUM_DATA", home)
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, cache)
	}
	env := Env{Folders: []string{beside}}
	for name, want := range map[string]string{
		"x.csv": filepath.Join(beside, "x.csv"), "x.csv.gz": filepath.Join(beside, "x.csv"), "y.bin": filepath.Join(home, "y.bin.gz"),
	} {
		if got, err := env.Find(name); got != want {
			t.Errorf("Find(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
	_, err := env.Find("mfeat/mfeat-fou.csv")
	wantError(t, err, beside, home, cache, "harmonium fetch mfeat")
	_, err = env.Find("x.cvs")
	wantError(t, err, "did you mean x.csv?")

	r := one(File("*.csv"))
	r.Env = env
	for range 2 { // the second time, the path is absolute and has brackets
		if err := r.Resolve(); err != nil {
			t.Fatal(err)
		}
		same(t, r.Views[0].Train.Path, []string{filepath.Join(beside, "x.csv")})
	}
}

func TestTooLargeForFloat32(t *testing.T) {
	_, _, err := Read(File("x.csv"), Env{Folders: []string{write(t, files{"x.csv": "1\n1e39\n"})}})
	wantError(t, err, "row 1", "precision: float64")
}

func TestFeaturesAsCSV(t *testing.T) {
	var out strings.Builder
	f := Features{Matrix: dense.Of(2, 2, []float32{0.1, -2, 1e-30, 4}), IDs: []string{"=1+1", "b,\"c\""}, Labels: []int{1, 0}, Classes: []string{"-1", "@x"}}
	if err := WriteCSV(&out, f); err != nil {
		t.Fatal(err)
	}
	same(t, out.String(), "id,label,f0,f1\n'=1+1,'@x,0.1,-2\n\"b,\"\"c\"\"\",-1,1e-30,4\n")
	block, _, err := Read(at("f.csv", Source{Columns: []string{"2:"}}), Env{Folders: []string{write(t, files{"f.csv": out.String()})}})
	if err != nil {
		t.Fatal(err)
	}
	same(t, block.Matrix, f.Matrix)
}
