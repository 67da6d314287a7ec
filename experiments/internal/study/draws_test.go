package study

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/config"
)

const tunable = `
data: {generate: planted, split: {validation: 0.2}}
model: {type: dwh, hidden: 3}
train: {epochs: 27}
evaluate: [loglik]
`

func parse(t *testing.T, study string) *config.File {
	t.Helper()
	file, err := config.Parse("study.yaml", []byte(tunable+study))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// drawn returns the values that a study tries, for each of its tuned keys.
func drawn(t *testing.T, study string) (values [][]float64) {
	t.Helper()
	p := &plan{file: parse(t, study)}
	candidates, err := p.candidatesOf(0, config.Variant{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	values = make([][]float64, len(p.file.Tune))
	for _, candidate := range candidates {
		for key, s := range candidate {
			x, err := strconv.ParseFloat(s.value, 64)
			if err != nil {
				t.Fatal(err)
			}
			values[key] = append(values[key], x)
		}
	}
	return values
}

func TestDrawsFollowTheirDistributions(t *testing.T) {
	const n = 2000
	bound := 1.95 / math.Sqrt(n) // Kolmogorov's, at 0.1%
	values := drawn(t, fmt.Sprintf(`
tune:
  - {key: train.optimizer.momentum, uniform: [0.5, 1]}
  - {key: train.optimizer.rate, log_uniform: [1e-5, 1]}
  - {key: train.convergence.tolerance, uniform: [1000, 1001]}
  - {key: model.hidden, uniform: [1.5, 5]}
  - {key: train.batch, log_uniform: [1, 7]}
  - {key: train.solver.k, values: [1, 2, 3]}
choose: {by: loglik, draws: %d}`, n))
	for key, cdf := range []func(x float64) float64{
		func(x float64) float64 { return (x - 0.5) / 0.5 },
		func(x float64) float64 { return 1 + math.Log10(x)/5 },
		func(x float64) float64 { return x - 1000 },
		func(k float64) float64 { return (k - 1) / 4 },
		func(k float64) float64 { return math.Log(k+1) / math.Log(8) },
		func(k float64) float64 { return k / 3 },
	} {
		sorted := slices.Sorted(slices.Values(values[key]))
		for i, x := range sorted {
			if lastOfItsValue := i+1 == n || sorted[i+1] > x; lastOfItsValue && math.Abs(float64(i+1)/n-cdf(x)) > bound {
				t.Fatalf("tune.%d: %d of %d draws are at most %g, where a share of %g should be", key, i+1, n, x, cdf(x))
			}
		}
	}
	if slices.Contains(values[0], 1) {
		t.Error("a draw was rounded to the end of its interval, which momentum does not allow")
	}
	agreeing := 0.0
	for i := range n {
		if (values[0][i] < 0.75) == (values[2][i] < 1000.5) {
			agreeing++
		}
	}
	if math.Abs(agreeing/n-0.5) > bound {
		t.Errorf("two keys fall in the same half of their intervals in %g of %d draws", agreeing, n)
	}
}

func TestDrawsDependOnTheSeedAndTheKeyAlone(t *testing.T) {
	const rate = "{key: train.optimizer.rate, log_uniform: [0.001, 1]}"
	few := drawn(t, "tune: ["+rate+"]\nchoose: {by: loglik, draws: 5}")[0]
	more := drawn(t, "tune: [{key: model.hidden, uniform: [1, 9]}, "+rate+"]\nchoose: loglik")[1]
	if len(few) != 5 || len(more) != defaultDraws || !slices.Equal(few, more[:5]) {
		t.Errorf("%v should be the first 5 of %v", few, more)
	}
	if slices.Equal(few, drawn(t, "seed: 7\ntune: ["+rate+"]\nchoose: {by: loglik, draws: 5}")[0]) {
		t.Error("another seed gives the same draws")
	}
}

func TestNoCandidateIsDrawnTwice(t *testing.T) {
	for axis, want := range map[string]int{"uniform: [1, 4]": 4, "range: [1, 4]": 4, "range: [1, 7]": 6} {
		values := drawn(t, "tune: [{key: model.hidden, "+axis+"}]\nchoose: {by: loglik, draws: 6}")[0]
		if len(values) != want || len(slices.Compact(slices.Sorted(slices.Values(values)))) != want {
			t.Errorf("%s: want %d different values, got %v", axis, want, values)
		}
	}
}
