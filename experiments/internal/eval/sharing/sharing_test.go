package sharing

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/random"
)

const units = 8

// skewedViews returns two views, whose columns are the estimates of the units. They agree about unit 0 by the given weight.
func skewedViews(rows int, shared float64, r *rand.Rand) (a, b *dense.Matrix) {
	a, b = dense.New(dense.Float64, rows, units), dense.New(dense.Float64, rows, units)
	for at := range a.F64 {
		if a.F64[at], b.F64[at] = r.ExpFloat64(), r.ExpFloat64(); at%units == 0 {
			b.F64[at] += shared * a.F64[at]
		}
	}
	return a, b
}

func judge(t *testing.T, a, b *dense.Matrix, stream *random.Stream) []Result {
	identity, links := dense.New(dense.Float64, units, units), make([]Link, units)
	for j := range links {
		links[j] = Link{Unit: j, B: 1}
		identity.Set(j, j, 1)
	}
	tests := Correlate([]Estimates{Estimate(a, identity), Estimate(b, identity)}, links)
	null, err := tests.Permute(t.Context(), stream)
	if err != nil {
		t.Fatal(err)
	}
	return tests.Judge(null)
}

func TestTheFamilyWiseErrorIsTheLevel(t *testing.T) {
	const trials, level = 150, 0.2
	alarms := 0.0
	for seed := range uint64(trials) {
		stream, least := random.New(seed), 1.0
		a, b := skewedViews(12, 0, stream.Rand())
		for _, r := range judge(t, a, b, stream) {
			least = min(least, r.P)
		}
		if least < level {
			alarms++
		}
	}
	if math.Abs(alarms/trials-level) > 3*math.Sqrt(level*(1-level)/trials) {
		t.Errorf("%g of %d families raised an alarm", alarms, trials)
	}
}

func TestAgreementIsFoundInTheRowsThatHaveBothViews(t *testing.T) {
	a, b := skewedViews(60, 1.5, random.New(1).Rand())
	a.Slice(40, 60).CopyFrom(dense.Missing(20, units))
	results := judge(t, a, b, random.New(2))
	want := stat.Correlation(mat.Col(nil, 0, a.Slice(0, 40)), mat.Col(nil, 0, b.Slice(0, 40)), nil)
	if r := results[0]; r.N != 40 || !(math.Abs(r.R-want) < 1e-12) || !(r.P < 0.01) || !(results[1].P > 0.05) {
		t.Errorf("got %v, want the correlation %g", results[:2], want)
	}
	a.Slice(3, 40).CopyFrom(dense.Missing(37, units))
	if r := judge(t, a, b, random.New(2))[0]; r.N != 3 || !math.IsNaN(r.P) {
		t.Errorf("three rows give %v", r)
	}
}
