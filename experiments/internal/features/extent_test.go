package features

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

// listening returns an Env whose warnings are added to heard.
func listening(precision dense.Precision, heard *string) Env {
	return Env{Precision: precision, Warn: func(line string) { *heard += line }}
}

func wantWarning(t *testing.T, heard, want string) {
	t.Helper()
	if !strings.Contains(heard, want) || want == "" && heard != "" {
		t.Errorf("got the warnings %q, want %q", heard, want)
	}
}

func savedAndLoaded(t *testing.T, p *Pipeline) *Pipeline {
	t.Helper()
	a, path := store.New(), filepath.Join(t.TempDir(), "p.npz")
	err := p.Save(a)
	if err == nil {
		err = a.Write(path)
	}
	if err == nil {
		a, err = store.Read(path)
	}
	if err == nil {
		p, err = Load(a)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// people returns weights in kilograms and skewed incomes, after a change to each cell.
func people(seed uint64, rows int, change func(row, col int, x float64) float64) splits.Block {
	r, m := rand.New(rand.NewPCG(seed, 0)), dense.New(dense.Float64, rows, 2)
	for i := range rows {
		m.Set(i, 0, change(i, 0, 70+10*r.NormFloat64()))
		m.Set(i, 1, change(i, 1, 1000*math.Exp(r.NormFloat64())))
	}
	return splits.Block{Matrix: m}
}

func TestRowsFarFromTheTrainingRows(t *testing.T) {
	unchanged := func(_, _ int, x float64) float64 { return x }
	_, p := fit(t, chain(t, "min-max"), people(1, 100, unchanged), double)
	p = savedAndLoaded(t, p)
	for want, change := range map[string]func(row, col int, x float64) float64{
		"":                  unchanged,
		"in column 1":       func(_, col int, x float64) float64 { return x * []float64{2.2, 1}[col] },
		"from -999999":      func(row, _ int, x float64) float64 { return []float64{-999999, x}[min(row, 1)] },
		"new rows run from": func(_, _ int, x float64) float64 { return x / 1000 },
	} {
		var heard string
		apply(t, p, people(2, 100, change), listening(dense.Float64, &heard))
		wantWarning(t, heard, want)
	}
}

func TestAViewThatPreprocessingErases(t *testing.T) {
	for threshold, want := range map[string]string{"9": "all zeros", "0": "all the same", "2": ""} {
		var heard string
		fit(t, chain(t, "binarize", `{"threshold": `+threshold+`}`), table(2, 1, nan, 3, 4, 3, 4), listening(dense.Float64, &heard))
		wantWarning(t, heard, want)
	}
}

func TestRoundingIsNotVariation(t *testing.T) {
	for _, step := range []string{"standardize", "min-max"} {
		for _, x := range []float64{0.7, 7e20} {
			var heard string
			out, _ := fit(t, chain(t, step), table(2, x, 0, math.Nextafter(x, 0), 1, x, 2), listening(dense.Float64, &heard))
			near(t, dense.Of(1, 3, []float64{out.Matrix.At(0, 0), out.Matrix.At(1, 0), out.Matrix.At(2, 0)}), []float64{0, 0, 0}, 1e-12)
			wantWarning(t, heard, "column 1 (from 1) as constant")
		}
	}
}

// TestAnOffsetChangesNothing compares float32 runs on the same columns with and without a large offset.
func TestAnOffsetChangesNothing(t *testing.T) {
	const offset = 3e9
	shifted := func(by float64) splits.Block { return table(2, by+1, by+7, by+4, by+2, by+9, by+5, by+2, by+3) }
	single := Env{Precision: dense.Float32}
	for _, steps := range [][]string{{"standardize"}, {"min-max"}, {"pca"}, {"zca"}, {"contrast"}, {"fill", "balance", "standardize"}} {
		want, _ := fit(t, chain(t, steps...), shifted(0), single)
		var heard string
		got, p := fit(t, chain(t, steps...), shifted(offset), listening(dense.Float32, &heard))
		wantWarning(t, heard, "")
		again := apply(t, savedAndLoaded(t, p), shifted(offset), single)
		for _, m := range []*dense.Matrix{got.Matrix, again} {
			if near(t, m, dense.Values[float64](want.Matrix), 1e-5); m.Precision() != dense.Float32 {
				t.Errorf("%v gives float64", steps)
			}
		}
	}
	var heard string
	fit(t, nil, shifted(offset), listening(dense.Float32, &heard))
	wantWarning(t, heard, "add standardize")
}
