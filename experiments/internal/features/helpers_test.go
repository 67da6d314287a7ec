package features

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

var (
	nan    = math.NaN()
	double = Env{Precision: dense.Float64}
)

// chain takes names, each of which may be followed by its options as a JSON object.
func chain(t testing.TB, words ...string) (c Chain) {
	t.Helper()
	for _, word := range words {
		if word[0] != '{' {
			c = append(c, Steps.Default(word))
		} else if err := json.Unmarshal([]byte(word), c[len(c)-1].Part); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func table(cols int, values ...float64) splits.Block {
	return splits.Block{Matrix: dense.Of(len(values)/cols, cols, values)}
}

// noise returns images of uniform random pixels.
func noise(seed uint64, rows, height, width, channels int) splits.Block {
	r, m := rand.New(rand.NewPCG(seed, 0)), dense.New(dense.Float32, rows, height*width*channels)
	for i := range m.F32 {
		m.F32[i] = r.Float32()
	}
	return splits.Block{Matrix: m, Shape: picture.Shape(height, width, channels)}
}

func split(views ...splits.Block) *splits.Split { return &splits.Split{Views: views} }

func setOf(train splits.Block) *splits.Set {
	return &splits.Set{Names: []string{"x"}, Train: split(train)}
}

func fit(t testing.TB, steps Chain, train splits.Block, env Env) (splits.Block, *Pipeline) {
	t.Helper()
	set, pipelines, err := Prepare(t.Context(), setOf(train), []Recipe{{Steps: steps}}, env)
	if err != nil {
		t.Fatal(err)
	}
	return set.Train.Views[0], pipelines[0]
}

func apply(t *testing.T, p *Pipeline, b splits.Block, env Env) *dense.Matrix {
	t.Helper()
	out, err := p.Apply(t.Context(), b, env)
	if err != nil {
		t.Fatal(err)
	}
	return out.Matrix
}

// near wants NaN where, and only where, want has it.
func near(t *testing.T, got *dense.Matrix, want []float64, tolerance float64) {
	t.Helper()
	values := dense.Values[float64](got)
	if len(values) != len(want) {
		t.Fatalf("got %d values, want %d", len(values), len(want))
	}
	for i, x := range values {
		if math.IsNaN(x) != math.IsNaN(want[i]) || math.Abs(x-want[i]) > tolerance {
			t.Fatalf("value %d is %g, want %g", i, x, want[i])
		}
	}
}
