package features

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

func TestBalanceUsesWidthsAfterEarlierSteps(t *testing.T) {
	ones := func(cols int) splits.Block { return table(cols, slices.Repeat([]float64{1}, cols)...) }
	image := ones(100)
	image.Shape = []int{10, 10}
	set := &splits.Set{Names: []string{"a", "b", "c"}, Train: split(image, ones(1), ones(7))}
	recipes := []Recipe{{Steps: chain(t, "resize", `{"size":[2,2]}`, "balance")}, {Steps: chain(t, "balance", "scale", `{"offset":1}`)}, {}}
	out, _, err := Prepare(t.Context(), set, recipes, double)
	if err != nil {
		t.Fatal(err)
	}
	for view, want := range []float64{math.Sqrt(4.0 / 4), math.Sqrt(4.0/1) + 1, 1} {
		if got := out.Train.Views[view].Matrix.At(0, 0); got != want {
			t.Errorf("view %d became %g, want %g", view, got, want)
		}
	}
}

func TestSourcesHaveStepsOfTheirOwn(t *testing.T) {
	letters, digits := noise(1, 6, 16, 8, 1), noise(2, 30, 28, 28, 1)
	set := &splits.Set{Names: []string{"x"}, Train: split(letters), Validation: split(letters), Test: split(letters), Unlabeled: split(digits)}
	recipe := Recipe{Steps: chain(t, "pca", `{"components":5}`), Train: chain(t, "resize", `{"size":[20,20]}`, "pad", `{"size":[28,28]}`)}
	out, pipelines, err := Prepare(t.Context(), set, []Recipe{recipe}, double)
	if err != nil {
		t.Fatal(err)
	}
	alone, _ := fit(t, recipe.Steps, digits, double)
	near(t, out.Unlabeled.Views[0].Matrix, alone.Matrix.F64, 0)
	p, want := reload(t, pipelines[0]), out.Train.Views[0].Matrix.F64
	near(t, out.Test.Views[0].Matrix, want, 0)
	near(t, out.Validation.Views[0].Matrix, want, 0)
	near(t, apply(t, p, splits.Block{Matrix: letters.Matrix}, double), want, 0)

	// A unit step along a component is that component, with no mean added.
	atom, shape, whole := p.InvertDirections(dense.Of(1, 5, []float64{1, 0, 0, 0, 0}))
	near(t, atom, p.stages[2].state["components"].Slice(0, 1).F64, 1e-12)
	if whole || !slices.Equal(shape, []int{28, 28}) {
		t.Errorf("inverted to %v, whole: %t", shape, whole)
	}
	if _, err := p.Apply(t.Context(), table(3, 1, 2, 3), double); !fault.IsInput(err) {
		t.Errorf("rows of another width gave %v", err)
	}
}

func TestInPlaceMakesNoCopy(t *testing.T) {
	in := noise(1, 2000, 28, 28, 1)
	steps := chain(t, "log1p", "standardize", "balance", "min-max", "contrast", "binarize")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	out, _ := fit(t, steps, in, Env{InPlace: true})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; out.Matrix != in.Matrix || used > uint64(2*len(in.Matrix.F32)) { // half of one copy
		t.Errorf("allocated %d bytes for a view of %d", used, 4*len(in.Matrix.F32))
	}
}

func TestRowsThatAreUsedTwiceAreNotOverwritten(t *testing.T) {
	set := setOf(table(1, 1, 2))
	set.Test = split(set.Train.Views[0])
	out, _, err := Prepare(t.Context(), set, []Recipe{{Steps: chain(t, "scale", `{"factor":2}`)}}, Env{Precision: dense.Float64, InPlace: true})
	if err != nil {
		t.Fatal(err)
	}
	near(t, out.Test.Views[0].Matrix, []float64{2, 4}, 0)
}

func TestBadInputNamesTheStepAndTheRemedy(t *testing.T) {
	ragged := splits.Block{Images: []splits.Image{noise(1, 1, 3, 3, 1).Image(0), noise(1, 1, 4, 3, 1).Image(0)}}
	holed, wider, turned := noise(1, 2, 8, 8, 1), setOf(table(1, 1, 2)), setOf(noise(1, 1, 2, 3, 1))
	holed.Matrix.Set(1, 5, nan)
	wider.Test, turned.Test = split(table(2, 1, 2)), split(noise(1, 1, 3, 2, 1))
	for _, c := range []struct {
		set       *splits.Set
		recipe    Recipe
		key, text string
	}{
		{setOf(table(1, 1, -2)), Recipe{Steps: chain(t, "log1p")}, "0.preprocess.0", "row 2: the -2 in column 1"},
		{setOf(table(1, 1e300, -1e300)), Recipe{Steps: chain(t, "standardize")}, "0.preprocess.0", "too wide"},
		{setOf(table(1, 1e300)), Recipe{Steps: chain(t, "scale", `{"factor":1e10}`)}, "0.preprocess.0", "smaller factor"},
		{setOf(table(1, 1, 2)), Recipe{Steps: chain(t, "sqrt", "grey")}, "0.preprocess.1", "give the view a shape"},
		{setOf(table(1, 1, 2)), Recipe{Steps: chain(t, "pca", `{"components":2}`)}, "0.preprocess.0.components", "at most 1"},
		{setOf(table(2, 1, 2)), Recipe{Steps: chain(t, "zca")}, "0.preprocess.0", "at least 2 rows"},
		{setOf(table(1, 1, 2)), Recipe{Train: chain(t, "standardize")}, "0.train.preprocess.0", "move it to the view's"},
		{setOf(ragged), Recipe{Steps: chain(t, "standardize")}, "0.preprocess.0", "type: resize"},
		{setOf(ragged), Recipe{Train: chain(t, "pad", `{"size":[3,3]}`)}, "0.train.preprocess.0", "image 2: at 4×3"},
		{setOf(ragged), Recipe{Steps: chain(t, "sift-words")}, "0.preprocess.0", "smaller than a"},
		{setOf(ragged), Recipe{Steps: chain(t, "scale", `{"factor":255}`, "hsv-histogram")}, "0.preprocess.1", "divisor: 255"},
		{setOf(holed), Recipe{Steps: chain(t, "hog")}, "0.preprocess.0", "image 2 has missing pixels"},
		{wider, Recipe{Steps: chain(t, "min-max")}, "0.preprocess.0", "test rows: min-max: this step was fitted on rows of 1"},
		{turned, Recipe{}, "0", "shape [3 2]"},
	} {
		_, _, err := Prepare(t.Context(), c.set, []Recipe{c.recipe}, double)
		if fault.Key(err) != c.key || !strings.Contains(err.Error(), c.text) {
			t.Errorf("got %v at %q, want %q at %q", err, fault.Key(err), c.text, c.key)
		}
	}
}

func TestCancellingIsNoInputError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := Prepare(ctx, setOf(noise(1, 2, 8, 8, 1)), []Recipe{{Steps: chain(t, "hog")}}, Env{Cache: t.TempDir()})
	if !errors.Is(err, context.Canceled) || fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
}

func TestCacheFollowsContent(t *testing.T) {
	env, images := Env{Cache: t.TempDir()}, noise(1, 12, 12, 12, 3)
	written := 0
	check := func(what string, options string, in splits.Block, wantNew int) {
		t.Helper()
		steps := chain(t, "sift-words", `{"cell":2,"words":4,"samples":100}`, options)
		got, p := fit(t, steps, in, env)
		want, _ := fit(t, steps, in, Env{})
		near(t, got.Matrix, dense.Values[float64](want.Matrix), 0)
		some := []int{7, 2, 2}
		near(t, apply(t, p, splits.Block{Matrix: in.Matrix.Take(some), Shape: in.Shape}, env), dense.Values[float64](want.Matrix.Take(some)), 0)
		files, _ := filepath.Glob(filepath.Join(env.Cache, "*", "*.seg"))
		if len(files)-written != wantNew {
			t.Errorf("%s: %d new files, want %d", what, len(files)-written, wantNew)
		}
		written = len(files)
	}
	check("at first", "{}", images, 2) // the vocabulary and the rows
	check("again", "{}", images, 0)
	check("another seed", `{"seed":1}`, images, 2)
	check("other pixels", "{}", noise(2, 12, 12, 12, 3), 2)
	check("another shape", "{}", splits.Block{Matrix: images.Matrix, Shape: []int{18, 8, 3}}, 2)

	file := filepath.Join(env.Cache, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	warnings := 0
	fit(t, chain(t, "hog"), images, Env{Cache: file, Warn: func(string) { warnings++ }})
	if warnings != 1 {
		t.Errorf("a cache that cannot be written gave %d warnings", warnings)
	}
}
