package features

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
)

func TestStepsAgreeWithOtherLibraries(t *testing.T) {
	var reference struct {
		Table, Photo []float64
		Cases        []struct {
			Input, Step string
			Options     json.RawMessage
			Want        []float64
			Tolerance   float64
		}
	}
	text, err := os.ReadFile("testdata/reference.json")
	if err = cmp.Or(err, json.Unmarshal(text, &reference)); err != nil {
		t.Fatal(err)
	}
	inputs := map[string]splits.Block{
		"table": table(4, reference.Table...),
		"photo": {Matrix: dense.Of(1, 32*32*3, reference.Photo), Shape: []int{32, 32, 3}},
	}
	for _, c := range reference.Cases {
		t.Run(c.Step+string(c.Options), func(t *testing.T) {
			out, _ := fit(t, chain(t, c.Step, string(c.Options)), inputs[c.Input], double)
			near(t, out.Matrix, c.Want, c.Tolerance)
		})
	}
}

// Every registered step is held to this, with options small enough to be quick.
func TestEveryStepKeepsTheContract(t *testing.T) {
	options := map[string]string{
		"resize": `{"size":[5,20]}`, "pad": `{"size":[15,14]}`, "scale": `{"factor":3,"offset":1}`, "pca": `{"whiten":true}`,
		"sift-words": `{"cell":2,"words":5,"samples":200}`, "gist": `{"size":16}`, "hog": `{"cell":2}`, "tf-idf": `{"norm":"none"}`,
	}
	defer kernel.SetThreads(kernel.Threads())
	for _, name := range Steps.Names() {
		t.Run(name, func(t *testing.T) {
			steps, in := chain(t, name, cmp.Or(options[name], "{}")), noise(1, 40, 10, 12, 3)
			in.Matrix = in.Matrix.As(dense.Float64)
			if name == "one-hot" {
				in = table(1, slices.Repeat([]float64{3, -1, 8}, 4)...)
			}
			missing := -1
			if name != "fill" { // whose job is to leave nothing missing
				missing = 7
				setMissing(in.Matrix, missing)
			}
			original := in.Matrix.Clone().F64
			kernel.SetThreads(1)
			out, p := fit(t, steps, in, double)
			near(t, in.Matrix, original, 0)
			for i, x := range out.Matrix.F64 {
				if row := i / out.Matrix.Cols; math.IsNaN(x) != (row == missing) || math.IsInf(x, 0) {
					t.Fatalf("row %d holds %g", row, x)
				}
			}

			kernel.SetThreads(3)
			again, _ := fit(t, steps, splits.Block{Matrix: in.Matrix.Clone(), Shape: in.Shape}, Env{Precision: dense.Float64, InPlace: true})
			near(t, again.Matrix, out.Matrix.F64, 0)

			// Rows without their shape, apart from the others, through a file.
			near(t, apply(t, reload(t, p), splits.Block{Matrix: in.Matrix.Slice(5, 9)}, double), out.Matrix.Slice(5, 9).F64, 1e-12)

			_, invertible := steps[0].Part.(inverter)
			if back, shape, whole := p.Invert(out.Matrix); whole != invertible {
				t.Errorf("inverted: %t", whole)
			} else if whole {
				near(t, back, original, 1e-9)
				if !slices.Equal(shape, in.Shape) {
					t.Errorf("inverted to the shape %v", shape)
				}
			}
		})
	}
}

func reload(t *testing.T, p *Pipeline) *Pipeline {
	t.Helper()
	a, path := store.New(), filepath.Join(t.TempDir(), "model.npz")
	if err := cmp.Or(p.Save(a.Under("x")), a.Write(path)); err != nil {
		t.Fatal(err)
	}
	a, err := store.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	if p, err = Load(a.Under("x")); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestConstantAndUnobservedColumnsGetScaleOne(t *testing.T) {
	for _, name := range []string{"standardize", "min-max"} {
		_, p := fit(t, chain(t, name, `{"clip":false}`), table(3, 0.1, 0, nan, 0.1, 1, nan, 0.1, 0, nan, 0.1, 1, nan), double)
		near(t, apply(t, p, table(3, 5.1, 1, 7), double), []float64{5, 1, 7}, 1e-12)
	}
}

func TestMissingCellsAreSkippedAndKept(t *testing.T) {
	for name, want := range map[string][]float64{
		"standardize": {-1, nan, nan, -1, 1, 1},
		"min-max":     {0, nan, nan, 0, 1, 1},
		"binarize":    {1, nan, nan, 0, 1, 1},
		"normalize":   {1, nan, nan, 0, 0.6, 0.8},
		"contrast":    {0, nan, nan, 0, -0.5 / math.Sqrt(0.6), 0.5 / math.Sqrt(0.6)},
	} {
		t.Run(name, func(t *testing.T) {
			out, _ := fit(t, chain(t, name), table(2, 1, nan, nan, 0, 3, 4), double)
			near(t, out.Matrix, want, 1e-12)
		})
	}
}

func TestZCATakesAMissingCellAtItsMeanAndKeepsItMissing(t *testing.T) {
	filled, _ := fit(t, chain(t, "zca"), table(2, 1, 2, 5, 0, 3, 4), double)
	out, _ := fit(t, chain(t, "zca"), table(2, 1, nan, 5, 0, 3, 4), double)
	filled.Matrix.Set(0, 1, nan)
	near(t, out.Matrix, filled.Matrix.F64, 1e-12)
}

func TestOneHot(t *testing.T) {
	out, p := fit(t, chain(t, "one-hot"), table(1, 7, -1, 7), double)
	near(t, out.Matrix, []float64{0, 1, 1, 0, 0, 1}, 0)
	if _, err := p.Apply(t.Context(), table(1, 2), double); !fault.IsInput(err) {
		t.Errorf("an unseen class gave %v", err)
	}
	out, _ = fit(t, chain(t, "one-hot", `{"classes":[7,2,-1]}`), table(1, 7, -1), double)
	near(t, out.Matrix, []float64{1, 0, 0, 0, 0, 1}, 0)
	out, _ = fit(t, chain(t, "one-hot"), table(2, 7, 3, nan, 7), double)
	near(t, out.Matrix, []float64{0, 1, 1, 0, nan, nan, 0, 1}, 0)
}

func TestMinMaxKeepsNewRowsInRange(t *testing.T) {
	_, p := fit(t, chain(t, "min-max"), table(1, 2, 4), double)
	near(t, apply(t, p, table(1, 1, 3, nan, 9), double), []float64{0, 0.5, nan, 1}, 0)
}

func TestStandardizeIsAccurateAcrossPartsAndFarFromZero(t *testing.T) {
	values, want := make([]float64, 10000), make([]float64, 10000)
	for i := range values {
		values[i], want[i] = 1e9+float64(i), (float64(i)-4999.5)/math.Sqrt((1e8-1)/12)
	}
	out, _ := fit(t, chain(t, "standardize"), table(1, values...), double)
	near(t, out.Matrix, want, 1e-9)
}

func TestShrinkingDoesNotAliasOrLeaveTheRange(t *testing.T) {
	stripes := noise(1, 2, 30, 30, 1)
	for i := range 900 {
		stripes.Matrix.F32[i], stripes.Matrix.F32[900+i] = float32(i%2), 1
	}
	out, _ := fit(t, chain(t, "resize", `{"size":[10,10]}`), stripes, Env{})
	near(t, out.Matrix.Slice(0, 1), slices.Repeat([]float64{0.5}, 100), 0.06)
	near(t, out.Matrix.Slice(1, 2), slices.Repeat([]float64{1}, 100), 0)
}

func TestRaggedImagesOfMixedColour(t *testing.T) {
	ragged := splits.Block{Images: []splits.Image{
		{Height: 1, Width: 1, Channels: 1, Pixels: []float32{0.5}}, {},
		{Height: 1, Width: 2, Channels: 3, Pixels: []float32{1, 0, 0, 0, 1, 0}},
	}}
	out, p := fit(t, chain(t, "resize", `{"size":[1,1]}`), ragged, double)
	near(t, apply(t, reload(t, p), splits.Block{Images: ragged.Images[:1]}, double), []float64{0.5, 0.5, 0.5}, 0)
	near(t, out.Matrix, []float64{0.5, 0.5, 0.5, nan, nan, nan, 0.5, 0.5, 0}, 0)

	out, _ = fit(t, chain(t, "grey", "scale", `{"factor":2}`, "resize", `{"factor":1}`, "pad", `{"size":[1,4],"value":9}`), ragged, double)
	near(t, out.Matrix, []float64{9, 1, 9, 9, nan, nan, nan, nan, 9, 0.598, 1.174, 9}, 1e-6)
	if ragged.Images[0].Pixels[0] != 0.5 {
		t.Error("the input was overwritten")
	}
}

func BenchmarkSteps(b *testing.B) {
	images := noise(1, 200, 32, 32, 3)
	for _, name := range []string{"standardize", "hsv-histogram", "sift-words", "gist", "hog"} {
		_, p := fit(b, chain(b, name), images, Env{})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := p.Apply(b.Context(), images, Env{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*images.Len())/b.Elapsed().Seconds(), "images/s")
		})
	}
}

// The values are those of scikit-learn's TfidfTransformer.
func TestTFIDF(t *testing.T) {
	counts := []float64{3, 0, 1, 2, 0, 0, 3, 0, 0, 4, 0, 0, 3, 2, 0, 3, 0, 2}
	for step, want := range map[tfidf][]float64{
		{Norm: "l2"}:                    {0.5245246364, 0.787753118, 0.3229844128, 0, 0, 0},
		{Norm: "none", Sublinear: true}: {2.098612289, 3.814259269, 1.84729786, 0, 0, 0},
	} {
		_, p := fit(t, Chain{{Name: "tf-idf", Part: &step}}, table(3, counts...), Env{Precision: dense.Float64})
		near(t, apply(t, p, table(3, 3, 2, 1, 0, 0, 0), Env{Precision: dense.Float64}), want, 1e-8)
		if _, err := p.Apply(t.Context(), table(3, 1, -1, 0), Env{}); err == nil {
			t.Error("a negative count was taken")
		}
	}
}
