package data

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
)

func covariatesOf(set *splits.Set, split *splits.Split) string {
	return fmt.Sprint(set.Covariates, " ", printed(splits.Block{Matrix: split.Covariates}))
}

func TestCovariateFiles(t *testing.T) {
	const (
		view  = ",x\ns1,1\ns2,5\ns3,2\ns4,7\ns5,3\n"
		ages  = "[{age []}] [[31.5] [NaN] [40] [52] [60]]"
		stage = "stage\n1\n2\n4a\n3\n1\n"
	)
	id := Source{ID: "0"}
	for _, c := range []struct {
		content    string
		src        Source
		categories []string
		want, told string // want is a refusal, unless it starts with a bracket
	}{
		{content: "id,sex,age\ns4,m,52\ns9,x,old\ns1,f,31.5\ns2,,NA\ns3,f,40\n", src: id,
			want: "[{sex [f m]} {age []}] [[0 31.5] [NaN NaN] [0 40] [1 52] [NaN NaN]]", told: "lacks 1 of the 5"},
		{content: "kind\nLumA\nLumA\nluma\nLumA\nluma\n", src: Source{Columns: []string{"kind"}},
			want: "[{kind [LumA luma]}] [[0] [0] [1] [0] [1]]", told: "differ only in how they are typed"},
		{content: "id;age\ns1;31,5\ns2;\ns3;40\ns4;52\ns5;60\n", src: id, want: ages},
		{content: "age\n31.5\n\n40\n52\n60\n", want: ages, told: "1 empty line"},
		{content: "age\n31.5\n-9.0\n40\n52\n60\n", src: Source{Missing: []string{"-9"}}, want: ages},
		{content: ",s1,s3,s4,s5\nage,31.5,40,52,60\n", src: Source{ID: "0", Transpose: true}, want: ages},
		{content: "who,site,age,none\ns1,a,31.5,\ns2,a,,\ns3,a,40,\ns4,a,52,\ns5,a,60,\n", want: ages,
			told: `"who" (another text in nearly every row), "site" (constant), "none" (empty)`},
		{content: "diet\nlow fat\nhigh fat\nlow fat\nlow fat\nhigh fat\n", want: "[{diet [high fat low fat]}] [[1] [0] [1] [1] [0]]"},
		{content: "1,9\n0,8\n1,9\n1.0,8\n0,9\n", want: "[{column 0 [0 1]} {column 1 [8 9]}] [[1 1] [0 0] [1 1] [1 0] [0 1]]"},
		{content: "batch\n10\n2\n3\n2\n10\n", categories: []string{"Batch"}, want: "[{batch [2 3 10]}] [[2] [0] [1] [0] [2]]"},
		{content: stage, categories: []string{"stage"}, want: "[{stage [1 2 3 4a]}] [[0] [1] [3] [2] [0]]"},
		{content: stage, src: Source{Columns: []string{"stage"}}, want: `line 4, column 0 (stage): "4a" is not a number`},
		{content: stage, want: "no column that can be", told: "covariates.categories"},
		{content: stage, categories: []string{"stag"}, want: `did you mean "stage"`},
		{content: "who,age\ns2,1\ns1,2\ns3,3\ns4,4\ns5,5\n", want: "different orders"},
		{content: "age,who\n1,s2\n2,s1\n3,s3\n4,s4\n5,s5\n", want: "different orders"},
		{content: "id,age\nS1,1\ns2,2\ns3,3\n", src: id, want: "match_rows: loose"},
		{content: "id,age\np1,1\np2,2\n", src: id, want: "none of the ids"},
		{content: "age\n1\n2\n", want: "has 2 rows"},
		{content: strings.Repeat(strings.Repeat("1,", mostCovariates)+"1\n", 5), want: "the limit is 500"},
	} {
		r := one(at("x.csv", Source{ID: c.src.ID}))
		r.Covariates = &Covariates{Train: at("c.csv", c.src), Categories: c.categories}
		set, log, err := load(t, files{"x.csv": view, "c.csv": c.content}, r)
		switch {
		case !strings.Contains(log, c.told):
			t.Errorf("%q: the log lacks %q:\n%s", c.content, c.told, log)
		case !strings.HasPrefix(c.want, "["):
			wantError(t, err, "c.csv", c.want)
			same(t, strings.HasPrefix(fault.Key(err), "covariates."), true)
		case err != nil:
			t.Errorf("%q: %v", c.content, err)
		default:
			same(t, covariatesOf(set, set.Train), c.want)
			same(t, printed(set.Train.Views[0]), "[[1] [5] [2] [7] [3]]")
		}
	}
}

func TestCovariatesOfHeldOutRows(t *testing.T) {
	contents := files{"x.csv": "1\n5\n2\n", "a.csv": "sex,age\nm,30\nm,40\nm,50\n", "b.csv": "age,sex\n60,f\n,m\n70,f\n"}
	r := Request{Views: []View{{Train: File("x.csv"), Validation: File("x.csv"), Test: File("x.csv")}}}
	r.Covariates = &Covariates{Train: File("a.csv"), Test: File("b.csv")}
	set := mustLoad(t, contents, r)
	same(t, covariatesOf(set, set.Train), "[{sex [f m]} {age []}] [[1 30] [1 40] [1 50]]")
	same(t, covariatesOf(set, set.Validation), "[{sex [f m]} {age []}] [[NaN NaN] [NaN NaN] [NaN NaN]]")
	same(t, covariatesOf(set, set.Test), "[{sex [f m]} {age []}] [[0 60] [1 NaN] [0 70]]")

	r.Views[0].Test = nil
	_, _, err := load(t, contents, r)
	same(t, fault.Key(err), "covariates.test")
}

func TestCovariatesAreNotFeaturesAndStayWithTheirRows(t *testing.T) {
	contents := files{"x.csv": listing("x,age,kind", 0, 19, func(i int) string { return fmt.Sprintf("%d,%d,%c", i*i, 100+i*i, "ab"[i%2]) })}
	r := one(at("x.csv", Source{Limit: 16}))
	r.Labels.Train, r.Covariates = at("x.csv", Source{Columns: []string{"kind"}}), &Covariates{Train: at("x.csv", Source{Columns: []string{"age"}})}
	set := mustLoad(t, contents, r)
	if err := Split(set, SplitOptions{Test: 0.25, Validation: 0.25}, rand.NewPCG(1, 1)); err != nil {
		t.Fatal(err)
	}
	same(t, set.LabelName, "kind")
	for _, split := range []*splits.Split{set.Train, set.Validation, set.Test} {
		same(t, split.Views[0].Columns, []string{"x"})
		for i := range split.Len() {
			same(t, split.Covariates.At(i, 0), 100+split.Views[0].Matrix.At(i, 0))
		}
	}
	r.Views[0].Train.Columns = []string{"x", "age"}
	outcome{warning: `"age" is both a covariate and a feature`}.check(t, contents, r)
}

func TestCovariatesInAnotherOrderLeaveTheLabelsAlone(t *testing.T) {
	r := one(at("x.csv", Source{ID: "0"}))
	r.Labels.Train, r.Covariates = File("y.csv"), &Covariates{Train: at("c.csv", Source{ID: "0"})}
	set := mustLoad(t, files{"x.csv": "id,x\na,1\nb,5\nc,2\n", "y.csv": "1\n0\n0\n", "c.csv": "id,age\nc,3\na,1\nb,2\n"}, r)
	same(t, fmt.Sprint(labelsOf(set), covariatesOf(set, set.Train)), "[1 0 0][{age []}] [[1] [2] [3]]")
}
