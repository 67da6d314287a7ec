package patches

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

func options(change func(*models.Patches)) (o models.Patches) {
	o.SetDefaults()
	o.Size, o.Count = 3, 2000
	change(&o)
	return o
}

func noise(height, width, channels int) dataset.Image {
	r, im := rand.New(rand.NewPCG(uint64(height), uint64(width))), black(height, width, channels)
	for i := range im.Pixels {
		im.Pixels[i] = r.Float32()
	}
	return im
}

func block(images ...dataset.Image) dataset.View { return dataset.View{Images: images} }

func black(height, width, channels int) dataset.Image {
	return dataset.Image{Height: height, Width: width, Channels: channels, Pixels: make([]float32, height*width*channels)}
}

func inColor(im dataset.Image) dataset.Image {
	out := black(im.Height, im.Width, 3)
	for i := range out.Pixels {
		out.Pixels[i] = im.Pixels[i*im.Channels/3]
	}
	return out
}

// smooth makes each pixel much like the one before it.
func smooth(im dataset.Image) dataset.Image {
	for i := 1; i < len(im.Pixels); i++ {
		im.Pixels[i] = 0.9*im.Pixels[i-1] + 0.1*im.Pixels[i]
	}
	return im
}

func mustFit(t *testing.T, o models.Patches, images dataset.View) (*Extractor, *dense.Matrix) {
	t.Helper()
	e, sample, err := Fit(o, false, images, dense.Float64, random.New(1))
	if err != nil {
		t.Fatal(err)
	}
	return e, sample
}

func identity(codes, patches *dense.Matrix) error {
	codes.CopyFrom(patches)
	return nil
}

// pooledPlainly pools one RGB image's patches as their own codes, holding all of them.
func pooledPlainly(o models.Patches, im dataset.Image) (out []float64) {
	regions := make([][][]float64, o.Pool[0]*o.Pool[1])
	down, across := (im.Height-o.Size)/o.Stride+1, (im.Width-o.Size)/o.Stride+1
	for i := range down {
		for j := range across {
			var patch []float64
			for y := i * o.Stride; y < i*o.Stride+o.Size; y++ {
				for _, p := range im.Pixels[3*(y*im.Width+j*o.Stride):][:3*o.Size] {
					patch = append(patch, float64(p))
				}
			}
			floats.AddConst(-stat.Mean(patch, nil), patch)
			floats.Scale(1/math.Sqrt(floats.Dot(patch, patch)+o.Epsilon), patch)
			if region := i*o.Pool[0]/down*o.Pool[1] + j*o.Pool[1]/across; !floats.HasNaN(patch) {
				regions[region] = append(regions[region], patch)
			}
		}
	}
	parts := []func(float64) float64{math.Abs}
	if o.Split {
		parts = []func(float64) float64{func(x float64) float64 { return max(x, 0) }, func(x float64) float64 { return max(-x, 0) }}
	}
	for _, patches := range regions {
		for _, part := range parts {
			for k := range patches[0] {
				var values []float64
				for _, patch := range patches {
					values = append(values, part(patch[k]))
				}
				out = append(out, map[string]float64{"max": floats.Max(values), "mean": stat.Mean(values, nil)}[o.Pooling])
			}
		}
	}
	return out
}

func TestStreamingEqualsHoldingEveryPatch(t *testing.T) {
	defer kernel.SetThreads(kernel.Threads())
	holed := noise(20, 21, 3)
	holed.Pixels[100] = float32(math.NaN())
	images := block(noise(9, 14, 3), noise(300, 290, 3), noise(11, 7, 1), holed) // the second spans two batches
	for _, o := range []models.Patches{
		options(func(*models.Patches) {}),
		options(func(o *models.Patches) { o.Pooling, o.Split, o.Pool = "mean", true, []int{2, 3} }),
	} {
		e, _ := mustFit(t, o, images)
		var results [2]*dense.Matrix
		for i := range results {
			kernel.SetThreads(1 + 2*i)
			calls := 0
			var err error
			results[i], err = e.Pool(t.Context(), images, dense.Float64, 27, func(codes, patches *dense.Matrix) error {
				calls++
				return identity(codes, patches)
			})
			if err != nil || calls != 2 || results[i].Cols != e.Width(27) {
				t.Fatal(err, calls)
			}
		}
		if !slices.Equal(results[0].F64, results[1].F64) {
			t.Error("the result depends on the threads")
		}
		for i, im := range images.Images {
			if !floats.EqualApprox(results[0].Slice(i, i+1).F64, pooledPlainly(o, inColor(im)), 1e-12) {
				t.Errorf("%s pooling of image %d is wrong", o.Pooling, i)
			}
		}
	}
}

func TestEveryPositionIsEquallyLikely(t *testing.T) {
	small, large := black(3, 3, 1), black(4, 5, 1)
	small.Pixels[0] = 100
	for i := range large.Pixels {
		large.Pixels[i] = float32(i + 1)
	}
	_, sample := mustFit(t, options(func(o *models.Patches) { o.Normalize, o.Count = false, 7000 }), block(small, black(2, 9, 1), black(9, 9, 1), large))
	corners := map[float64]int{}
	for i := range sample.Rows {
		corners[sample.At(i, 0)]++
	}
	for _, corner := range []float64{100, 1, 2, 3, 6, 7, 8} {
		if n := corners[corner]; n < 880 || n > 1120 || len(corners) != 7 {
			t.Fatal(corners)
		}
	}
}

func TestWhiteningFlattensTheSpectrumAndSurvivesSaving(t *testing.T) {
	images := block(smooth(noise(40, 40, 1)))
	e, white := mustFit(t, options(func(o *models.Patches) { o.Whiten, o.Floor = true, 1e-7 }), images)
	_, plain := mustFit(t, options(func(*models.Patches) {}), images)
	variances := func(m *dense.Matrix) []float64 {
		var pc stat.PC
		pc.PrincipalComponents(mat.NewDense(m.Rows, m.Cols, m.F64), nil)
		return pc.VarsTo(nil)
	}
	// The ninth direction is the patch's mean, which has been removed.
	if v := variances(white); v[7] < 0.99*v[0] || math.Abs(floats.Sum(v)-floats.Sum(variances(plain))) > 1e-9 {
		t.Errorf("variances %v", v)
	}
	if !floats.EqualApprox(e.Unwhiten(white).F64, plain.F64, 1e-9) {
		t.Error("Unwhiten is not the inverse")
	}
	a := store.New()
	if err := e.Save(a); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(a)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := e.Pool(t.Context(), images, dense.Float32, 9, identity)
	if got, err := loaded.Pool(t.Context(), images, dense.Float32, 9, identity); err != nil || !slices.Equal(got.F32, want.F32) {
		t.Errorf("the loaded extractor pools differently: %v", err)
	}
}

func TestBadInput(t *testing.T) {
	o := options(func(*models.Patches) {})
	for text, images := range map[string]dataset.View{
		"give the view a shape": {Rows: dense.New(dense.Float32, 2, 9)},
		"smaller size":          block(noise(2, 20, 1)),
		"flat":                  block(black(5, 5, 1)),
	} {
		if _, _, err := Fit(o, false, images, dense.Float32, random.New(1)); !fault.IsInput(err) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	images := block(noise(9, 9, 1))
	e, _ := mustFit(t, o, images)
	for text, im := range map[string]dataset.Image{"too few for 2×2": noise(4, 9, 1), "add grey": noise(9, 9, 3)} {
		if _, err := e.Pool(t.Context(), block(im), dense.Float32, 9, identity); !fault.IsInput(err) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Pool(ctx, images, dense.Float32, 9, identity); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

// With no code at all, a hole that is wider than a patch must still take the colour around it.
func TestAWideHoleIsFilledWithTheColourAroundIt(t *testing.T) {
	o := *models.NewPatches(4)
	o.Normalize, o.Center, o.Taper, o.Count = false, true, true, 10
	e, _, err := Fit(o, true, block(noise(8, 8, 3)), dense.Float64, random.New(1))
	if err != nil {
		t.Fatal(err)
	}
	im, colour := black(20, 20, 3), []float32{0.9, 0.5, 0.1}
	for at := range im.Pixels {
		if im.Pixels[at] = colour[at%3]; at/60 > 3 && at/3%20 > 3 {
			im.Pixels[at] = float32(math.NaN())
		}
	}
	rebuilt, err := e.Rebuild(t.Context(), dataset.View{Images: []dataset.Image{im}}, dense.Float64, 1, func(_, patches *dense.Matrix) (*dense.Matrix, error) {
		return dense.New(dense.Float64, patches.Rows, patches.Cols), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for at, value := range rebuilt.Images[0].Pixels {
		if !(math.Abs(float64(value-colour[at%3])) < 1e-6) {
			t.Fatalf("value %d is %v", at, value)
		}
	}
}
