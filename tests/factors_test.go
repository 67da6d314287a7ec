package tests

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// writeOmics writes genes.csv and lipids.csv, in which the first columns follow one factor. If isShuffled, each has its own.
func (d desk) writeOmics(isShuffled bool) {
	rng := rand.New(rand.NewPCG(3, 4))
	genes, lipids := "id,ESR1,GATA3,FOXA1,g3,g4,g5\n", "id,oleic,linoleic,palmitic,l3\n"
	line := func(id string, factor float64, loadings ...float64) string {
		for _, loading := range loadings {
			id += fmt.Sprintf(",%.3f", 10+loading*factor+rng.NormFloat64())
		}
		return id + "\n"
	}
	for i := range 80 {
		id, factor := fmt.Sprint("s", i), rng.NormFloat64()
		if genes += line(id, factor, 4, -2, 1.5, 0, 0, 0); isShuffled {
			factor = rng.NormFloat64()
		}
		lipids += line(id, factor, 3, 2, -2, 0)
	}
	d.write("genes.csv", genes)
	d.write("lipids.csv", lipids)
	d.write("f.yaml", `data:
  views: [{name: gene, train: {path: genes.csv, id: 0}}, {name: lipid, train: {path: lipids.csv, id: 0}}]
  preprocess: [standardize]
  split: {test: 0.3}
model: {type: sa-mvh, hidden_unit: gaussian}
`)
}

func TestSharedFactorsAreTestedAndNamed(t *testing.T) {
	for isShuffled, want := range map[bool]float64{false: 1, true: 0} {
		d := newDesk(t)
		d.writeOmics(isShuffled)
		d.succeed("run -config f.yaml -out held -set evaluate=[impute]")
		d.succeed("run -config f.yaml -out refitted -set data.split=null -set evaluate=[sharing,impute] -set output.report=false")
		for _, run := range []string{"held", "refitted"} {
			m := d.result(run).Metrics
			if got, ok := m["sharing.confirmed"]; !ok || got != want || !(m["impute"] > 0.1 && m["impute"] < 0.8) {
				t.Errorf("%s, shuffled %t: %v", run, isShuffled, m)
			}
		}
		if isShuffled {
			continue
		}
		d.mentions(d.read("held/tables/loadings.csv"), "unit,view,column,weight\n0,gene,ESR1,")
		d.mentions(d.read("held/tables/sharing.csv"), "\n0,gene,lipid,24,")
		d.mentions(d.read("held/structure.csv"), "unit,view,gate,norm,connected,variance\n")
		d.mentions(d.read("held/report.html"), "ESR1, −GATA3")
		d.mentions(d.succeed("run -config f.yaml -out untested -set data.split=null -set output.report=false").stdout, "untested")
	}
}

func TestImputeFillsOnlyWhatIsMissing(t *testing.T) {
	d := newDesk(t)
	d.writeOmics(false)
	d.succeed("run -config f.yaml -out run -set output.report=false")
	d.write("g.csv", "id,GATA3,ESR1,FOXA1,g3,g4,g5\na,6,18,13,10,10,10\nb,14,2,7,10,10,10\n")
	d.write("l.csv", "id,oleic,linoleic,palmitic,l3\na,NA,14.125,6,10\n")
	d.succeed("impute -model run -view gene=g.csv -view lipid=l.csv -target lipid -o filled.csv")
	lines := strings.Split(d.read("filled.csv"), "\n")
	if !strings.HasSuffix(lines[0], ",oleic,linoleic,palmitic,l3") || !strings.HasSuffix(lines[1], ",14.125,6,10") {
		t.Fatal(lines)
	}
	for i, want := range []float64{16, 4} { // The factor is 2 in a, and −2 in b.
		cells := strings.Split(lines[1+i], ",")
		if oleic, _ := strconv.ParseFloat(cells[1], 64); cells[0] != "ab"[i:i+1] || !(math.Abs(oleic-want) < 1) {
			t.Errorf("want about %g in %v", want, cells)
		}
	}
	d.fail("impute -model run -view gene=g.csv -o other.csv", 2, "-target")
}
