package data

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

// An outcome is what a request should give: the printed views and labels, or a refusal, and perhaps a warning.
type outcome struct{ rows, refusal, warning string }

// check loads r in float64. It fails on any warning that was not expected.
func (want outcome) check(t *testing.T, contents files, r Request) {
	t.Helper()
	var warnings string
	r.Env = Env{Folders: []string{write(t, contents), "testdata"}, Precision: dense.Float64, Warn: func(line string) { warnings += line + "\n" }}
	set, err := Load(r)
	if want.refusal != "" {
		wantError(t, err, want.refusal)
		return
	}
	if err != nil {
		t.Errorf("got %v, want %s", err, want.rows)
		return
	}
	var got []string
	for _, split := range []*splits.Split{set.Train, set.Test, set.Unlabeled} {
		if split == nil {
			continue
		}
		for _, view := range split.Views {
			got = append(got, printed(view))
		}
		if split.Labels != nil {
			got = append(got, fmt.Sprint(classesOf(set, split)))
		}
	}
	if want.rows != "" {
		same(t, strings.Join(got, " "), want.rows)
	}
	if !strings.Contains(warnings, want.warning) || want.warning == "" && warnings != "" {
		t.Errorf("got the warnings %q, want %q", warnings, want.warning)
	}
}

func TestNamesAreHeldAgainstPositions(t *testing.T) {
	const (
		named    = "mouse,x\nm1,1\nm2,2\nm3,3\n"
		indexed  = ",x\nm1,1\nm2,2\nm3,3\n"
		shuffled = ",y\nm3,30\nm1,10\nm2,20\n"
		paired   = "[[1] [2] [3]] [[10] [20] [30]]"
		standing = "[[1] [2] [3]] [[30] [10] [20]]"
	)
	id, rest, position := Source{ID: "0"}, Source{Columns: []string{"1:"}}, Source{MatchRows: "position"}
	first, last := Source{Columns: []string{"0"}}, Source{Columns: []string{"-1"}}
	for name, c := range map[string]struct {
		a, b          string
		first, second Source
		outcome
	}{
		"id against row names":    {named, shuffled, id, Source{}, outcome{refusal: "set id: 0 for b.csv;"}},
		"advice to join":          {named, shuffled, id, id, outcome{rows: paired}},
		"advice to leave":         {named, shuffled, id, position, outcome{rows: standing}},
		"columns left out":        {named, "who,y\nm3,30\nm1,10\nm2,20\n", rest, rest, outcome{refusal: "id: 0 for a.csv and id: 0 for b.csv"}},
		"names in a later column": {named, "y,age,who\n30,5,m3\n10,6,m1\n20,7,m2\n", id, Source{Columns: []string{"y"}}, outcome{refusal: "id: 2 for b.csv"}},
		"numbers of one heading":  {"pid,x\n7,1\n8,2\n9,3\n", "y,pid\n30,8\n10,9\n20,11\n", id, Source{Columns: []string{"y"}}, outcome{refusal: "id: 1 for b.csv"}},
		"ids left in":             {"pid_id,x\n7,1\n8,2\n", "pid_id,y\n8,20\n7,10\n", Source{}, Source{}, outcome{refusal: "id: 0 for a.csv and id: 0 for b.csv"}},
		"a row of units":          {named, "mouse,y\n-,kg\nm1,10\nm2,20\nm3,30\n", rest, rest, outcome{refusal: "header_rows: 2"}},
		"overlap":                 {indexed, ",y\nm2,20\nm3,30\nm4,40\n", Source{}, Source{}, outcome{refusal: "different orders"}},
		"transposed":              {indexed, "gene,m3,m1,m2\ng,30,10,20\n", Source{}, Source{Transpose: true}, outcome{refusal: "different orders"}},
		"spelt by R":              {",x\n1-a,1\n2-a,2\n3-a,3\n", ",y\nX3.a,30\nX1.a,10\nX2.a,20\n", Source{}, Source{}, outcome{refusal: "and match_rows: loose"}},
		"advice to join loosely":  {",x\n1-a,1\n2-a,2\n3-a,3\n", ",y\nX3.a,30\nX1.a,10\nX2.a,20\n", id, Source{ID: "0", MatchRows: "loose"}, outcome{rows: paired}},
		"a shuffled frame":        {",x\n0,1\n1,2\n2,3\n", ",y\n2,30\n0,10\n1,20\n", Source{}, Source{}, outcome{refusal: "different orders"}},
		"repeated names":          {",x\np,1\np,2\nq,3\nq,4\n", ",y\nq,1\nq,2\np,3\np,4\n", Source{}, Source{}, outcome{refusal: "the names repeat"}},
		"unrelated names":         {indexed, ",y\nt7,30\nt8,10\nt9,20\n", Source{}, Source{}, outcome{rows: standing, warning: `"m1" goes with "t7"`}},
		"ids or row numbers":      {"id,x\n3,1\n1,2\n2,3\n", ",y\n1,30\n2,10\n3,20\n", id, Source{}, outcome{rows: standing, warning: "different orders"}},
		"numbers left in":         {"mouse,x\n7,1\n8,2\n", "mouse,y\n8,20\n7,10\n", Source{}, Source{}, outcome{refusal: "id: 0 for a.csv and id: 0 for b.csv"}},
		"numbers after an index":  {",pid,x\n0,7,1\n1,8,2\n", ",pid,y\n0,8,20\n1,7,10\n", last, last, outcome{refusal: "id: 1 for a.csv and id: 1 for b.csv"}},
		"names after a counter":   {"n,who,x\n1,p,1\n2,q,2\n", "n,who,y\n1,q,20\n2,p,10\n", last, last, outcome{refusal: "id: 1 for a.csv and id: 1 for b.csv"}},
		"visits sorted otherwise": {"who,day,x\np,1,1\np,2,2\nq,1,3\n", "who,day,y\np,2,2\np,1,1\nq,1,3\n", last, last, outcome{warning: `values of the column "day"`}},
		"names with additions":    {named, "file,y\nm3.bam,30\nm1.bam,10\nm2.bam,20\n", rest, rest, outcome{rows: standing, warning: `"m1" goes with "m3.bam"`}},

		"additions in order":    {named, "file,y\nm1.bam,10\nm2.bam,20\nm3.bam,30\n", rest, rest, outcome{rows: paired}},
		"measured twice":        {"x,weight\n1,20\n2,21\n3,25\n", "y,weight\n10,21\n20,20\n30,26\n", first, first, outcome{rows: paired}},
		"unrelated V2":          {"V1,V2\n1,0\n2,1\n3,0\n", "V1,V2\n10,1\n20,0\n30,0\n", first, first, outcome{rows: paired}},
		"pandas against R":      {",x\n0,1\n1,2\n2,3\n", ",y\n1,10\n2,20\n3,30\n", Source{}, Source{}, outcome{rows: paired}},
		"an index after reset":  {",x\n2,1\n5,2\n0,3\n", ",y\n0,10\n1,20\n2,30\n", Source{}, Source{}, outcome{rows: paired}},
		"a column of parents":   {named, "who,mother,y\nm1,m2,10\nm2,m3,20\nm3,m9,30\n", id, Source{Columns: []string{"y"}}, outcome{rows: paired}},
		"a column of ages":      {"id,x\n31,1\n32,2\n33,3\n", "age,y\n33,10\n60,20\n31,30\n", id, rest, outcome{rows: paired}},
		"near misses":           {"id,x\n007,1\n100000,2\nc,3\n", "id,y\n7,10\n1e+05,20\nc,30\n", id, id, outcome{warning: `"007" and "7"`}},
		"nothing but near ones": {"id,x\nab,1\n", "id,y\nAB,10\n", id, id, outcome{refusal: "match_rows: loose"}},
		"near misses joined":    {"id,x\n007,1\n100000,2\nc,3\n", "id,y\nc,30\n7,10\n1e+05,20\n", id, Source{ID: "0", MatchRows: "loose"}, outcome{rows: paired}},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, files{"a.csv": c.a, "b.csv": c.b}, pair(c.first, c.second, nil)) })
	}
}

func TestStackedFilesKeepTheirNames(t *testing.T) {
	contents := files{"a1.csv": ",x\nr,1\n", "a2.csv": ",x\ns,2\n", "y.csv": "who,y\ns,late\nr,early\n"}
	r := one(File("a*.csv"))
	r.Labels.Train = at("y.csv", Source{Columns: []string{"y"}})
	outcome{refusal: "different orders"}.check(t, contents, r)
	r.Views[0].Train.ID, r.Labels.Train.ID = "0", "0"
	outcome{rows: "[[1] [2]] [early late]"}.check(t, contents, r)
}

func TestNamesAndLabelsInsideOtherFormats(t *testing.T) {
	var archive strings.Builder
	z := zip.NewWriter(&archive)
	for name, content := range map[string]string{"x.npy": npyHeader("|u1", "2, 1") + "\x14\x0a", "mouse.npy": npyHeader("|S1", "2,") + "sr"} {
		w, _ := z.Create(name)
		_, _ = io.WriteString(w, content)
	}
	z.Close()
	contents := files{"a.csv": "mouse,x\nr,1\ns,2\n", "b.csv": archive.String()}
	outcome{refusal: "set id: mouse for b.csv"}.check(t, contents, pair(Source{ID: "mouse"}, Source{Key: "x"}, nil))
	outcome{refusal: "set id: mouse for b.csv"}.check(t, files{"a.csv": ",x\nr,1\ns,2\n", "b.csv": archive.String()}, pair(Source{ID: "0"}, Source{Key: "x"}, nil))
	outcome{rows: "[[1] [2]] [[10] [20]]"}.check(t, contents, pair(Source{ID: "mouse"}, Source{Key: "x", ID: "mouse"}, nil))
	outcome{warning: "same labels in different rows"}.check(t, files{"a.csv": "1 1:1\n2 1:2\n", "b.csv": "2 1:2\n1 1:1\n"}, pair(Source{}, Source{}, nil))
}

func TestPicturesAgainstAListOfLabels(t *testing.T) {
	contents := files{
		"p/im2.png": greyPNG(0), "p/im10.png": greyPNG(255), "bare.txt": "kind\nwhite\nblack\n",
		"y.csv": "file,kind\nphotos/im10.png,white\nphotos/im2.png,black\n", "sorted.csv": "file,kind\nim2.png,black\nim10.png,white\n",
	}
	const right = "[[0] [1]] [black white]"
	kind := []string{"kind"}
	for _, c := range []struct {
		view, labels *Source
		outcome
	}{
		{File("p"), at("y.csv", Source{Columns: kind}), outcome{refusal: "id: path for p and id: 0 for y.csv and match_rows: loose"}},
		{at("p", Source{ID: "name"}), at("y.csv", Source{ID: "0", Columns: kind, MatchRows: "loose"}), outcome{rows: right}},
		{at("p", Source{ID: "path"}), at("y.csv", Source{ID: "0", Columns: kind, MatchRows: "loose"}), outcome{rows: right}},
		{File("p"), at("sorted.csv", Source{Columns: kind}), outcome{rows: right}},
		{File("p"), File("bare.txt"), outcome{warning: "im2.png comes before im10.png"}},
		{File("p"), at("bare.txt", Source{MatchRows: "position"}), outcome{rows: "[[0] [1]] [white black]"}},
	} {
		r := one(c.view)
		r.Labels.Train = c.labels
		c.check(t, contents, r)
	}
}

func TestColumnsAreMatchedByName(t *testing.T) {
	const rows = "[[1 2 3] [4 5 6]]"
	for _, c := range []struct {
		second string
		src    Source
		outcome
	}{
		{"C,HLA-A,b\n6,4,5\n", Source{}, outcome{rows: rows}},
		{"c,HLA.A,b\n6,4,5\n", Source{}, outcome{rows: rows, warning: `"HLA.A" is taken for "HLA-A"`}},
		{"c,z,HLA-A,b\n6,0,4,5\n", Source{}, outcome{rows: rows, warning: "left out 1 column"}},
		{"HLA-A,b,z\n4,5,6\n", Source{}, outcome{rows: rows, warning: "by position"}},
		{"b,c,z\n4,5,6\n", Source{}, outcome{refusal: "match_columns: position"}},
		{"b,c,z\n4,5,6\n", Source{MatchColumns: "position"}, outcome{rows: rows}},
		{"b,c\n4,5\n", Source{}, outcome{refusal: `it lacks "HLA-A"`}},
	} {
		c.check(t, files{"p1.csv": "HLA-A,b,c\n1,2,3\n", "p2.csv": c.second}, one(at("p*", c.src)))
	}
	outcome{rows: rows, warning: "by position"}.check(t, files{"p1.csv": "V2,V3,V4\n1,2,3\n", "p2.csv": "V1,V2,V3\n4,5,6\n"}, one(File("p*")))
}

func TestLabelsAreNotFeatures(t *testing.T) {
	contents := files{"x.csv": "a,sick,b\n1,0,2\n3,1,4\n", "bare.csv": "5,0,6\n7,1,9\n", "more.csv": "8,1,2\n"}
	labelled := func(view Source, file, column string) Request {
		r := one(at(file, view))
		r.Labels.Train = at(file, Source{Columns: []string{column}})
		return r
	}
	outcome{rows: "[[1 2] [3 4]] [0 1]"}.check(t, contents, labelled(Source{}, "x.csv", "sick"))
	outcome{warning: `"sick" is both`}.check(t, contents, labelled(Source{Columns: []string{"0:2"}}, "x.csv", "sick"))
	r := labelled(Source{}, "bare.csv", "1")
	r.Views[0].Unlabeled = File("more.csv")
	outcome{rows: "[[5 6] [7 9]] [0 1] [[8 2]]"}.check(t, contents, r)

	r = one(File("x.csv"))
	r.Labels.Train = File("y.csv")
	copied := files{"x.csv": "a,copy\n" + strings.Repeat("1,1\n1,2\n", 10), "y.csv": strings.Repeat("1\n2\n", 10)}
	outcome{warning: `"copy" equals the label`}.check(t, copied, r)
	outcome{warning: `"sick" has the name`}.check(t, files{"x.csv": "a,sick\n5,1\n6,0\n", "y.csv": "sick\n2\n1\n"}, r)
	outcome{warning: "how they are typed"}.check(t, files{"x.csv": "5\n1\n5\n", "y.csv": "wild type\nWild_ｔype.\nwild type\n"}, r)
	outcome{warning: "a class of its own"}.check(t, files{"x.csv": "5\n1\n5\n5\n", "y.csv": "3\n1\n4\n2\n"}, r)
}
