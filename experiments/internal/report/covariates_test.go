package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/eval/covariates"
	"github.com/harmonium/harmonium/experiments/internal/splits"
)

func TestTheMapOfCovariatesKeepsEachBestUnitUnderItsNumber(t *testing.T) {
	relation := func(c splits.Covariate, tests ...covariates.Test) covariates.Relation {
		return covariates.Relation{Column: covariates.Column{Covariate: c, Values: []float64{1, 0, 1}}, Tests: tests, Best: []float64{7, 8, 9}}
	}
	sex := relation(splits.Covariate{Name: "sex", Categories: []string{"f", "m"}})
	for unit := range 30 {
		sex.Tests = append(sex.Tests, covariates.Test{Unit: 100 + unit, R2: 0.5, P: 0.01})
	}
	age := relation(splits.Covariate{Name: "age"}, covariates.Test{Unit: 129, R2: 0.1, P: 0.2})
	dir, page := written(t, &Run{Covariates: &covariates.Comparison{Noun: "unit", Relations: []covariates.Relation{age, {}, sex}}})

	svg, cells := string(read(t, dir, "figures", "covariates.svg")), readCSV(t, dir, "figures", "covariates.csv")
	if !strings.Contains(svg, ">129") || strings.Contains(svg, ">119") || strings.Count(svg, "●") != mostInMap {
		t.Errorf("the map has %d dots, or the wrong units", strings.Count(svg, "●"))
	}
	if last := cells[len(cells)-1]; !slices.Equal(last, []string{"129", "age", "0.1", "0.2"}) {
		t.Errorf("the map's last cell is %q", last)
	}
	if got := string(read(t, dir, "figures", "covariate-sex.csv")); got != "covariate,feature\nm,7\nf,8\nm,9\n" {
		t.Errorf("the points are %q", got)
	}
	for _, want := range []string{"sex and unit 100", "No unit follows it beyond chance", "the strongest 20 of 30 units"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
