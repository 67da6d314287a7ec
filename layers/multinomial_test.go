package layers_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// Five columns make the sampler pad two of its levels, and the last is never drawn.
func TestMultinomialDrawsHaveTheirOwnTotalsAndProbabilities(t *testing.T) {
	const each = 10000
	shares, totals := []float64{0.1, 0.4, 0.3, 0.2, 0}, []float64{0, 3, 1e5}
	logits := []float64{math.Log(0.1) + 7, math.Log(0.4) + 7, math.Log(0.3) + 7, math.Log(0.2) + 7, -1000}
	rows := each * len(totals)
	c := layers.NewCircuit(tensor.Float64, nil)
	family := new(layers.Multinomial).Of(c.Constant("totals", dense.Of(rows, 1, slices.Repeat(totals, each)).Tensor()))
	eta := layers.Stats{c.Constant("eta", dense.Of(rows, len(logits), slices.Repeat(logits, rows)).Tensor())}
	x := family.Sample(c, eta)
	logP := c.Sub(c.Sum(c.Add(family.LogBase(c.Builder, x), c.Mul(x, eta[0])), 1), family.LogPartition(c.Builder, eta))
	m, err := c.Compile(graph.Fast, x, logP)
	if err == nil {
		err = m.Run(random.New(1))
	}
	if err != nil {
		t.Fatal(err)
	}
	seen, claimed := map[[5]float64]float64{}, map[[5]float64]float64{}
	for i := range rows {
		row, total := m.Value(x).Float64s()[i*5:][:5], totals[i%len(totals)]
		if floats.Sum(row) != total || floats.Min(row) < 0 || math.Abs(row[1]-shares[1]*total) > 3*math.Sqrt(total) || row[4] != 0 {
			t.Fatalf("%v is no likely draw of %g", row, total)
		}
		if total == 3 {
			seen[[5]float64(row)] += 1.0 / each
			claimed[[5]float64(row)] = math.Exp(m.Value(logP).Float64s()[i])
		}
	}
	for row, share := range seen {
		want := 6.0
		for j, count := range row {
			want *= math.Pow(shares[j], count) / math.Gamma(count+1)
		}
		if math.Abs(share-want) > 5*math.Sqrt(want/each) || math.Abs(claimed[row]-want) > 1e-9 {
			t.Errorf("%v has the probability %.4f, but is given %.4f and drawn with %.4f", row, want, claimed[row], share)
		}
	}
}
