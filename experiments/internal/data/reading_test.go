package data

import (
	"encoding/json"
	"fmt"
	"testing"
)

// TestTheTrainingFileSetsTheReading reads each second file as test rows, and again as new rows for a saved model.
func TestTheTrainingFileSetsTheReading(t *testing.T) {
	bytes := npyHeader("|u1", "1, 1, 2") + "\x33\xff"
	for name, c := range map[string]struct {
		train, other string
		src          Source
		first        string // the training rows
		outcome             // of the other file
	}{
		"indices from 0":  {"1 0:1 2:3\n", "1 1:5\n", Source{}, "[[1 0 3]]", outcome{rows: "[[0 5 0]]"}},
		"stated indices":  {"1 2:3\n", "1 1:5\n", Source{FirstIndex: new(0)}, "[[0 0 3]]", outcome{rows: "[[0 5 0]]"}},
		"chosen indices":  {"1 1:1 3:3\n", "1 2:5\n", Source{Columns: []string{"-2:"}}, "[[0 3]]", outcome{rows: "[[5 0]]"}},
		"like a time":     {"1 1:1 2:3\n", "1 2:15\n", Source{}, "[[1 3]]", outcome{rows: "[[0 15]]"}},
		"another start":   {"1 1:1\n", "1 0:5\n", Source{FirstIndex: new(1)}, "", outcome{refusal: "counts from 1"}},
		"missing cells":   {"a,b\n1,-9\n1,2\n", "a,b\n-9,NA\n3,4\n", Source{Missing: []string{"-9"}}, "[[1 NaN] [1 2]]", outcome{rows: "[[NaN NaN] [3 4]]"}},
		"decimal commas":  {"a;b\n1,5;2\n", "a;b\n1,250;2\n", Source{}, "[[1.5 2]]", outcome{rows: "[[1.25 2]]"}},
		"another style":   {"a;b\n1,5;2\n", "a,b\n1.250,2\n", Source{Decimal: "comma"}, "[[1.5 2]]", outcome{rows: "[[1.25 2]]"}},
		"numeric header":  {"17,4\n1,2\n", "4,17\n6,5\n", Source{Header: new(true)}, "[[1 2]]", outcome{rows: "[[5 6]]"}},
		"pandas' header":  {",0,1\n0,1,2\n", "0,1\n5,9\n", Source{}, "[[1 2]]", outcome{rows: "[[5 9]]"}},
		"no header":       {"17,4\n1,2\n", "8,3\n5,6\n", Source{Header: new(true)}, "[[1 2]]", outcome{rows: "[[8 3] [5 6]]"}},
		"no titles":       {"x\ny\na,b\n1,2\n", "a,b\n3,4\n5,6\n7,9\n", Source{Skip: new(2)}, "[[1 2]]", outcome{rows: "[[3 4] [5 6] [7 9]]"}},
		"transposed":      {"gene,s1\ng1,1\ng2,2\n", "gene,t1,t2\ng2,4,6\ng1,3,5\n", Source{Transpose: true}, "[[1 2]]", outcome{rows: "[[3 4] [5 6]]"}},
		"square":          {"1\n2\n", "3,5\n4,9\n", Source{Transpose: true}, "[[1 2]]", outcome{rows: "[[3 4] [5 9]]", warning: "format: table"}},
		"chosen columns":  {"1,2,9\n", "3,4,9\n", Source{Columns: []string{"0:-1"}}, "[[1 2]]", outcome{rows: "[[3 4]]"}},
		"already chosen":  {"1,2,9\n", "3,4\n", Source{Columns: []string{"0:-1"}}, "[[1 2]]", outcome{rows: "[[3 4]]"}},
		"ids":             {"id,a\nr,1\n", "id,a\ns,2\n", Source{ID: "id"}, "[[1]]", outcome{rows: "[[2]]"}},
		"planes":          {"1,2,3,4,5,9\n", "9,5,4,3,2,1\n", Source{Shape: []int{3, 1, 2}}, "[[1 3 5 2 4 9]]", outcome{rows: "[[9 4 2 5 3 1]]"}},
		"bytes, then IDX": {"51,0,0,255\n", idxBytes, Source{}, "[[51 0 0 255]]", outcome{rows: "[[0 51 102 255]]", warning: "from 0 to 255"}},
		"IDX, then bytes": {idxBytes, bytes, Source{}, "[[0 0.2 0.4 1]]", outcome{rows: "[[0.2 1]]", warning: "from 0 to 1"}},
		"IDX, then bits":  {idxBytes, "1,0,0,1\n", Source{}, "[[0 0.2 0.4 1]]", outcome{rows: "[[1 0 0 1]]"}},
	} {
		t.Run(name, func(t *testing.T) {
			contents, train := files{"train": c.train, "other": c.other}, at("train", c.src)
			both := c.outcome
			both.rows = c.first + " " + c.rows
			both.check(t, contents, Request{Views: []View{{Train: train, Test: File("other")}}})

			r := one(train)
			r.Env.Folders = []string{write(t, contents)}
			set, err := Load(r)
			if err != nil {
				t.Fatal(err)
			}
			view := set.Train.Views[0]
			saved := &Reading{Source: *train, Width: view.Matrix.Cols, Columns: view.Columns}
			if err := json.Unmarshal(set.Readings[0], saved); err != nil {
				t.Fatal(err)
			}
			c.check(t, contents, Request{Views: []View{{Train: File("other"), Saved: saved}}})
		})
	}
}

func TestASourceMayDifferOnPurpose(t *testing.T) {
	contents := files{"x.npy": npyHeader("|u1", "1, 1, 2") + "\x33\xff", "p/a.png": greyPNG(51, 255), "t.csv": "1\n2\n", "u.csv": "3,5\n4,9\n"}
	v := View{Train: File("x.npy"), Unlabeled: File("p")}
	outcome{rows: "[[51 255]] [[51 255]]", warning: "rescaled"}.check(t, contents, Request{Views: []View{v}})
	v.OwnSteps.Unlabeled = true
	outcome{rows: "[[51 255]] [[0.2 1]]"}.check(t, contents, Request{Views: []View{v}})
	v = View{Train: at("t.csv", Source{Transpose: true}), Test: at("u.csv", Source{Format: "table"})}
	outcome{rows: "[[1 2]] [[3 5] [4 9]]"}.check(t, contents, Request{Views: []View{v}})
	v = View{Train: at("kinds.npz", Source{Key: "bool"}), Test: File("kinds.npz")}
	outcome{refusal: "choose one with key"}.check(t, nil, Request{Views: []View{v}})
}

func TestASourceThatStatesPartOfItsLayout(t *testing.T) {
	contents := files{"a": "g,s1,s2\n71,1,3\n22,2,4\n", "b": "g,t1,t2\n22,6,8\n71,5,7\n", "c": "x,y\n0,6\n1,2\n3,4\n"}
	both := func(train, test *Source) Request { return Request{Views: []View{{Train: train, Test: test}}} }
	r := both(at("a", Source{Transpose: true, Annotations: []string{"0"}}), at("b", Source{Transpose: true}))
	outcome{rows: "[[1 2] [3 4]] [[5 6] [7 8]]"}.check(t, contents, r)

	y := []string{"y"}
	r = both(at("c", Source{HeaderRows: 2, Columns: y}), at("c", Source{Columns: y}))
	outcome{rows: "[[2] [4]] [[6] [2] [4]]", warning: "confirm it with format: table"}.check(t, contents, r)
	r.Views[0].Test.Format = "table"
	outcome{rows: "[[2] [4]] [[6] [2] [4]]"}.check(t, contents, r)
}

func TestDigitsThatFloat32WouldLose(t *testing.T) {
	for content, want := range map[string]string{
		"1700000001,1\n1700000003,2\n": "[[1.700000001e+09 1] [1.700000003e+09 2]] [[1.700000002e+09 0.1]]",
		"1e-60,1\n0,2\n":               "[[1e-60 1] [0 2]] [[1.700000002e+09 0.1]]",
		// A constant column loses nothing.
		"1700000001,0\n1700000001,0\n": "[[1.7e+09 0] [1.7e+09 0]] [[1.7e+09 0.10000000149011612]]",
	} {
		r := Request{Views: []View{{Train: File("x.csv"), Test: File("t.csv")}}}
		r.Env.Folders = []string{write(t, files{"x.csv": content, "t.csv": "1700000002,0.1\n"})}
		set, err := Load(r)
		if err != nil {
			t.Fatal(err)
		}
		same(t, fmt.Sprint(printed(set.Train.Views[0]), " ", printed(set.Test.Views[0])), want)
	}
}

// TestAModelWithoutARecord has only the config and the names of the columns to go by.
func TestAModelWithoutARecord(t *testing.T) {
	contents := files{"x.svm": "1 1:5\n", "x.csv": ",,a\n0,7,1\n", "y.csv": "1,2,3,4,5,9\n", "p.png": greyPNG(255)}
	old := func(file string, r Reading) Request { return Request{Views: []View{{Train: File(file), Saved: &r}}} }
	outcome{rows: "[[5 0]]", warning: "first_index"}.check(t, contents, old("x.svm", Reading{Width: 2, Source: *File("t.svm")}))
	outcome{rows: "[[0 5]]"}.check(t, contents, old("x.svm", Reading{Width: 2, Source: *at("t.svm", Source{FirstIndex: new(0)})}))
	outcome{rows: "[[7 1]]"}.check(t, contents, old("x.csv", Reading{Width: 2, Columns: []string{"", "a"}, Source: *File("t.csv")}))
	outcome{rows: "[[1 2 3 4 5 9]]"}.check(t, contents, old("y.csv", Reading{Width: 6, Source: *at("t.csv", Source{Shape: []int{3, 1, 2}})}))
	outcome{rows: "[[1]]", warning: "too old"}.check(t, contents, old("p.png", Reading{Width: 1, Source: *File("t.npy")}))
}
