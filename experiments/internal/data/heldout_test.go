package data

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestValidationRowsAreReadLikeTheTrainingRows(t *testing.T) {
	contents := files{
		"x.csv": "id,a,b\np,1,2\nq,3,4\nr,5,6\n", "y.csv": "id,kind\np,cat\nq,dog\nr,eel\n",
		"xv.csv": "b,id,a\n8,t,7\n10,s,9\n0,u,0\n", "yv.csv": "id,kind\ns,cat\nt,dog\nu,eel\n",
	}
	keyed := func(path string) *Source { return at(path, Source{ID: "id"}) }
	r := Request{Views: []View{{Name: "x", Train: keyed("x.csv"), Validation: File("xv.csv")}}, Labels: Labels{Train: keyed("y.csv"), Validation: keyed("yv.csv")}}
	r.Labels.Train.Classes = []string{"cat", "dog"}
	set := mustLoad(t, contents, r)
	same(t, printed(set.Validation.Views[0]), "[[7 8] [9 10]]")
	same(t, fmt.Sprint(set.Validation.IDs, pick(set.Classes, set.Validation.Labels), set.Test), "[t s] [dog cat] <nil>")
	same(t, slices.Sorted(maps.Keys(set.Hashes)), []string{"x.csv", "xv.csv", "y.csv", "yv.csv"})
	wantError(t, Split(set, SplitOptions{Validation: 0.5}, rand.NewPCG(1, 1)), "validation rows of their own")

	r.Labels.Train.Classes, contents["yv.csv"] = nil, "id,kind\ns,cat\nt,dog\nu,fox\n"
	if _, log, err := load(t, contents, r); err != nil || !strings.Contains(log, "validation rows have classes that no training row has: fox") {
		t.Errorf("got %v, and the log:\n%s", err, log)
	}
	r.Labels.Validation = nil
	_, _, err := load(t, contents, r)
	wantError(t, err, "validation rows, which need labels too")
}

func TestAViewMayLackHeldOutRows(t *testing.T) {
	contents := files{"a.csv": "1,2\n3,4\n", "b.csv": "5\n6\n", "av.csv": "7,8\n", "bt.csv": "9\n10\n11\n"}
	r := Request{Views: []View{{Name: "a", Train: File("a.csv"), Validation: File("av.csv")}, {Name: "b", Train: File("b.csv"), Test: File("bt.csv")}}}
	set := mustLoad(t, contents, r)
	same(t, printed(set.Validation.Views[0])+printed(set.Validation.Views[1]), "[[7 8]][[NaN]]")
	same(t, printed(set.Test.Views[0])+printed(set.Test.Views[1]), "[[NaN NaN] [NaN NaN] [NaN NaN]][[9] [10] [11]]")

	r.Views[1].Unlabeled = File("bt.csv")
	_, _, err := load(t, contents, r)
	wantError(t, err, "only some views have an unlabeled source")
}

func TestValidationRowsThatRepeatOthersAreQuestioned(t *testing.T) {
	contents := files{"train.csv": "1,2\n3,\n", "test.csv": "5,6\n7,8\n", "other.csv": "5,6\n7,9\n"}
	for file, want := range map[string]string{"train.csv": "are the training rows", "test.csv": "are the test rows", "other.csv": ""} {
		_, log, err := load(t, contents, Request{Views: []View{{Name: "x", Train: File("train.csv"), Validation: File(file), Test: File("test.csv")}}})
		if err != nil || !strings.Contains(log, want) || strings.Contains(log, "validation rows are") != (want != "") {
			t.Errorf("%s gave %v, and the log:\n%s", file, err, log)
		}
	}
}
