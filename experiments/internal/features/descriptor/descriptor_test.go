package descriptor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

func paint(height, width, channels int, pixel func(y, x, c int) float64) splits.Image {
	im := picture.New(height, width, channels)
	for i := range im.Pixels {
		im.Pixels[i] = float32(pixel(i/channels/width, i/channels%width, i%channels))
	}
	return im
}

func noise(height, width int) splits.Image {
	r := rand.New(rand.NewPCG(1, 1))
	return paint(height, width, 3, func(_, _, _ int) float64 { return r.Float64() })
}

// grating has the given cycles a pixel, in a direction measured from the right towards the top.
func grating(size int, frequency, angle, phase float64) splits.Image {
	return paint(size, size, 1, func(y, x, _ int) float64 {
		return 0.6 + 0.3*math.Sin(phase+2*math.Pi*frequency*(float64(x)*math.Cos(angle)-float64(y)*math.Sin(angle)))
	})
}

func wide(values []float32) []float64 { return dense.Values[float64](dense.Of(1, len(values), values)) }

func describe(t *testing.T, f Func, width int, im splits.Image) []float64 {
	t.Helper()
	out := slices.Repeat([]float32{7}, width)
	if err := f(out, im); err != nil {
		t.Fatal(err)
	}
	return wide(out)
}

func TestThePapersWidths(t *testing.T) {
	hsv, words, gist, hog := NewHSV(), NewWords(), NewGIST(), NewHOG()
	if got := []int{hsv.Width(), words.Width(), gist.Width(), hog.Width()}; !slices.Equal(got, []int{64, 101, 512, 1536}) {
		t.Error(got)
	}
}

func TestGradientDescriptorsIgnoreBrightnessAndContrast(t *testing.T) {
	gist, hog, im := NewGIST(), NewHOG(), noise(40, 50)
	dim := paint(40, 50, 3, func(y, x, c int) float64 { return 0.3 + 0.5*float64(im.Pixels[(y*50+x)*3+c]) })
	flat := paint(40, 50, 3, func(_, _, _ int) float64 { return 0.7 })
	for width, f := range map[int]Func{gist.Width(): gist.Bank().Func(), hog.Width(): hog.Func()} {
		if a := describe(t, f, width, im); !floats.EqualApprox(a, describe(t, f, width, dim), 2e-3) || floats.Max(a) < 0.1 {
			t.Errorf("the descriptor of %d values changed", width)
		}
		if got := floats.Max(describe(t, f, width, flat)); got != 0 {
			t.Errorf("the descriptor of %d values gives a flat image %g", width, got)
		}
	}
}

func TestGISTFindsAGratingsScaleAndOrientation(t *testing.T) {
	o := NewGIST()
	f := o.Bank().Func()
	for filter := range 32 {
		im := grating(128, 0.3/math.Pow(1.85, float64(filter/8)), math.Pi*float64(filter%8)/8, 0)
		if got := floats.MaxIdx(describe(t, f, 512, im)) / 16; got != filter {
			t.Errorf("the grating for filter %d excites filter %d most", filter, got)
		}
	}
}

func TestSoftHOGMirrorsWithTheImage(t *testing.T) {
	o, im := NewHOG(), noise(72, 72)
	a := describe(t, o.Func(), 1536, im)
	b := describe(t, o.Func(), 1536, paint(72, 72, 3, func(y, x, c int) float64 { return float64(im.Pixels[(y*72+71-x)*3+c]) }))
	for i := range a {
		y, x, row, column, bin := i/192, i/24%8, i/12%2, i/6%2, i%6
		if got := b[y*192+(7-x)*24+row*12+(1-column)*6+5-bin]; math.Abs(got-a[i]) > 1e-5 {
			t.Fatalf("value %d is %g, and its mirror %g", i, a[i], got)
		}
	}
}

func TestSoftHSVIsContinuousAcrossRed(t *testing.T) {
	o := NewHSV()
	of := func(rgb ...float64) []float64 {
		return describe(t, o.Func(), 64, paint(1, 1, 3, func(_, _, c int) float64 { return rgb[c] }))
	}
	if a, b := of(1, 0.001, 0), of(1, 0, 0.001); floats.Distance(a, b, 2) > 0.01 || math.Abs(floats.Norm(a, 2)-1) > 1e-6 {
		t.Error(a, b)
	}
}

// siftPlainly sums over the pixels of the patch at (top, left), with arc tangents and no filtering.
func siftPlainly(o SIFT, im splits.Image, top, left int) []float64 {
	opponent := func(y, x, c int) float64 {
		p := wide(im.Pixels[3*(min(max(y, 0), im.Height-1)*im.Width+min(max(x, 0), im.Width-1)):][:3])
		return []float64{(p[0] + p[1] + p[2]) / 3, chromaGain * (p[0] - p[1]) / math.Sqrt(6), chromaGain * (p[0] + p[1] - 2*p[2]) / math.Sqrt(18)}[c]
	}
	cell, out := float64(o.Cell), make([]float64, o.Length())
	share := func(pixel, index int) float64 {
		return max(1-math.Abs((float64(pixel)+0.5)/cell-float64(index)-0.5), 0) / cell
	}
	for p := range 3 * im.Height * im.Width {
		y, x, c := p/3/im.Width, p/3%im.Width, p%3
		dy, dx := (opponent(y+1, x, c)-opponent(y-1, x, c))/2, (opponent(y, x+1, c)-opponent(y, x-1, c))/2
		for i := range 16 * 8 {
			if off := math.Abs(math.Remainder(math.Atan2(dy, dx)-float64(i%8)*math.Pi/4, 2*math.Pi)); off < math.Pi/4 {
				out[(i/8*3+c)*8+i%8] += share(y-top, i/32) * share(x-left, i/8%4) * math.Hypot(dy, dx) * math.Sin(math.Pi/4-off) * math.Sqrt2
			}
		}
	}
	total := floats.Sum(out) + 16*o.Contrast
	for i := range out {
		out[i] = math.Sqrt(out[i] / total)
	}
	return out
}

func TestSIFTEqualsThePlainSum(t *testing.T) {
	im := noise(19, 21)
	for _, cell := range []int{1, 3, 4} {
		o := SIFT{Cell: cell, Stride: 3, Color: true, Contrast: 0.01}
		f, out := &field{SIFT: &o}, make([]float32, o.Length())
		if err := f.load(im); err != nil {
			t.Fatal(err)
		}
		for _, n := range []int{0, 1, f.down*f.across - 1} {
			f.describe(out, n)
			if !floats.EqualApprox(wide(out), siftPlainly(o, im, n/f.across*3, n%f.across*3), 1e-4) {
				t.Errorf("patch %d with cells of %d is wrong", n, cell)
			}
		}
	}
}

func TestWordsTellTexturesApartWhereverTheyLie(t *testing.T) {
	o := NewWords()
	o.Words, o.Samples = 12, 600
	var images splits.Block
	for i := range 6 {
		images.Images = append(images.Images, grating(48, 0.1, float64(i%3), float64(i)))
	}
	vocabulary, err := o.Learn(t.Context(), images, []int{0, 1, 2})
	if err != nil {
		t.Fatal(err)
	}
	for _, o.Softness = range []float64{0, o.Softness} {
		of := func(i int) []float64 { return describe(t, o.Func(vocabulary), o.Words, images.Images[i]) }
		for i := range 3 {
			if same, other := floats.Dot(of(i), of(i+3)), floats.Dot(of(i), of(i+1)); same < 0.9 || same > 1.0001 || other > 0.1 {
				t.Errorf("texture %d is like its shifted self by %.2f, and like another by %.2f", i, same, other)
			}
		}
	}
}
