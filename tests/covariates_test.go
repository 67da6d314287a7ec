package tests

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCovariatesAreComparedWithTheUnitsOfTheStructure(t *testing.T) {
	d, r := newDesk(t), rand.New(rand.NewPCG(1, 1))
	a, b, known := "", "", "kind,dose,noise\n"
	for i := range 100 {
		shared, own := float64(2*(i%2)-1), r.NormFloat64()
		noisy := func(x float64) float64 { return x + 0.3*r.NormFloat64() }
		a += fmt.Sprintln(noisy(shared), noisy(shared), noisy(own), noisy(own))
		b += fmt.Sprintln(noisy(shared), noisy(-shared), noisy(shared))
		known += fmt.Sprintf("%c,%g,%g\n", "uv"[i%2], shared+r.NormFloat64(), r.NormFloat64())
	}
	d.write("a.txt", a)
	d.write("b.txt", b)
	d.write("known.csv", known)
	d.write("plain.yaml", `
data:
  views: [{name: a, train: a.txt}, {name: b, train: b.txt}]
  labels: {train: {path: known.csv, columns: kind}}
  split: {test: 0.2}
model: {type: mvh, hidden: 8, specific: 0.25, shared_only: true}
train: {epochs: 150}
output: {report: false}
`)
	d.write("run.yaml", "extends: plain.yaml\ndata: {covariates: {train: known.csv}}\n")
	table := func(name string) [][]string {
		records, err := csv.NewReader(strings.NewReader(d.read(name))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return records[1:]
	}
	testedIn := func(run string) map[string][]string {
		units := map[string][]string{}
		for _, row := range table(run + "/tables/covariates.csv") {
			units[row[1]] = slices.Sorted(slices.Values(append(units[row[1]], row[0])))
		}
		return units
	}

	d.mentions(d.succeed("run -config run.yaml -out with -set output.report=true").stdout, "kind goes best with unit", "dose goes best", "in 100 rows", "No unit follows noise")
	d.mentions(d.read("with/report.html"), "figures/covariates.svg", "figures/covariate-kind.svg", "figures/covariate-dose.svg")
	views := map[string]int{}
	var shared []string
	for _, link := range table("with/structure.csv") {
		if link[4] == "1" {
			if views[link[0]]++; views[link[0]] == 2 {
				shared = append(shared, link[0])
			}
		}
	}
	if len(shared) == 0 {
		t.Fatal("no unit is shared")
	}
	if got := testedIn("with"); !maps.EqualFunc(got, map[string][]string{"kind": shared, "dose": shared, "noise": shared}, slices.Equal) {
		t.Errorf("the units %q are shared, and %q were tested", shared, got)
	}

	d.succeed("run -config plain.yaml -out without")
	if got := testedIn("without"); len(got) != 1 || got["kind"] == nil || !maps.Equal(d.arrays("with/features.npz"), d.arrays("without/features.npz")) {
		t.Errorf("without covariates, %q were tested, or the features differ", got)
	}
	d.succeed("run -config run.yaml -out supervised -set model.label_view=y -set train.epochs=1")
	if got := testedIn("supervised"); len(got) != 2 || got["kind"] != nil {
		t.Errorf("with a label view, %q were tested", got)
	}
}
