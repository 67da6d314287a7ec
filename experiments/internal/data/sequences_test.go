package data

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

func TestSequencesAreRunsOfOneValue(t *testing.T) {
	contents := files{
		"a.csv": "piece,x\nb,1\nb,2\n,\nb,3\na,4\nb,5\n", "b.csv": "x;piece\n6;b\n7;b\n", "plain.csv": "x\n8\n9\n",
		"gap.csv": "piece,x\nb,1\n,2\n", "other.csv": "piece,x\n1,1\n2,2\n", "labeled.csv": "piece,x,kind\n1,1,p\n1,2,q\n1.0,3,p\n1,4,p\n",
		"ids.csv": "id,piece,x\ni,a,1\nj,a,2\nk,b,3\n", "shuffled.csv": "id,y\nj,1\ni,2\nk,3\n", "more.csv": "id,y\ni,1\nj,2\nk,3\nl,4\n",
	}
	piece := Source{Sequence: "piece"}
	set := mustLoad(t, contents, Request{Views: []View{{
		Name: "x", Train: &Source{Path: []string{"a.csv", "b.csv"}, Sequence: "piece"}, Validation: File("other.csv"), Test: File("plain.csv"),
	}}})
	same(t, printed(set.Train.Views[0]), "[[1] [2] [3] [4] [5] [6] [7]]")
	same(t, fmt.Sprint(set.Train.Sequences, set.Validation.Sequences, set.Test.Sequences), "[0 0 0 1 2 3 3] [0 1] []")

	r := one(at("labeled.csv", Source{Sequence: "piece", Classes: []string{"p"}}))
	r.Labels.Train = at("labeled.csv", Source{Columns: []string{"kind"}})
	same(t, mustLoad(t, contents, r).Train.Sequences, []int{0, 1, 1}) // The row that is left out cuts its sequence.

	joined := at("ids.csv", Source{ID: "id", Sequence: "piece"})
	for want, sources := range map[string][]*Source{
		"row 1 (from 0) has no value in piece": {at("gap.csv", piece)},
		`no column "piece"`:                    {at("plain.csv", piece)},
		"do not agree":                         {at("b.csv", piece), at("other.csv", piece)},
		"another order":                        {at("shuffled.csv", Source{ID: "id"}), joined},
		"in no sequence":                       {joined, at("more.csv", Source{ID: "id"})},
	} {
		var r Request
		for k, src := range sources {
			r.Views = append(r.Views, View{Name: fmt.Sprint("v", k), Train: src})
		}
		_, _, err := load(t, contents, r)
		wantError(t, err, want)
	}
}

func TestASplitKeepsSequencesWhole(t *testing.T) {
	content := "piece,x\n"
	for piece := range 10 {
		for step := range piece + 1 {
			content += fmt.Sprintf("%d,%d\n", piece, 100*piece+step)
		}
	}
	set := mustLoad(t, files{"x.csv": content}, one(at("x.csv", Source{Sequence: "piece"})))
	if err := Split(set, SplitOptions{Test: 0.3, Validation: 0.3}, random.New(1)); err != nil {
		t.Fatal(err)
	}
	var counts []int
	for _, s := range []*splits.Split{set.Train, set.Validation, set.Test} {
		bounds := dataset.Bounds(s.Sequences, s.Len())
		for i, end := range bounds[1:] {
			x := s.Views[0].Matrix.F64[bounds[i]:end]
			if first := float64(100 * (len(x) - 1)); x[0] != first || x[len(x)-1] != first+float64(len(x)-1) || !slices.IsSorted(x) {
				t.Errorf("%v is no whole sequence", x)
			}
		}
		counts = append(counts, len(bounds)-1)
	}
	same(t, counts, []int{5, 2, 3})
	lone := mustLoad(t, files{"x.csv": "piece,x\n1,1\n1,2\n"}, one(at("x.csv", Source{Sequence: "piece"})))
	wantError(t, Split(lone, SplitOptions{Test: 0.5}, random.New(1)), "one sequence")
}

func TestACellArrayIsAListOfSequences(t *testing.T) {
	set := mustLoad(t, nil, one(at("sequences.mat", Source{Key: "S", Columns: []string{"1"}, Limit: 5})))
	same(t, fmt.Sprint(printed(set.Train.Views[0]), set.Train.Sequences), "[[2] [4] [6] [8] [NaN]][0 0 1 2 2]")
	set, log, err := load(t, nil, one(at("sequences.mat", Source{Key: "T", Transpose: true})))
	if err != nil || printed(set.Train.Views[0]) != "[[1 2] [3 4] [5 6] [7 8]]" || !strings.Contains(log, "if they are views") {
		t.Errorf("got %v and the log %s", err, log)
	}
	_, _, err = load(t, nil, one(at("sequences.mat", Source{Key: "S", Transpose: true})))
	wantError(t, err, "choose one with key", "one has 2 columns, and another 1")
}
