package tests

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

const smallDictionary = " -set model.hidden=32 -set model.patches.count=1000 -set train.epochs=3 -set output.report=false"

func TestTheDenoiseStarterTakesAnArrayAndFindsItsNoise(t *testing.T) {
	d := newDesk(t)
	clean, noisy, rng := d.writePicture("clean.png", 48, 56), dense.New(dense.Float64, 48, 56), rand.New(rand.NewPCG(1, 2))
	for i, level := range clean.Pix {
		noisy.F64[i] = float64(level) + 20*rng.NormFloat64()
	}
	if err := store.WriteMatrix(d.path("noisy.npy"), noisy); err != nil {
		t.Fatal(err)
	}
	d.succeed("init denoise")
	const run = "run -config denoise.yaml -set evaluate=[psnr]" + smallDictionary
	d.succeed(run + " -out run -set data.views.image.train=noisy.npy -set data.views.image.clean=clean.png")
	metrics, rms := d.result("run").Metrics, d.distance("run/reconstructed/image/0.png", clean)
	if want := 20 * math.Log10(255/rms); rms > 12 || math.Abs(metrics["psnr"]-want) > 0.05 || math.Abs(metrics["psnr.input"]-20*math.Log10(255.0/20)) > 0.3 {
		t.Errorf("the picture is off by %.1f levels, which is %.2f dB; the metrics are %v", rms, want, metrics)
	}
	d.succeed("reconstruct -model run -view image=noisy.npy -o again.png")
	if d.read("again.png") != d.read("run/reconstructed/image/0.png") {
		t.Error("the saved model gives another picture")
	}

	// A picture file runs from 0 to 1, and its noise may be given in levels all the same.
	d.succeed(run + " -out levels -set data.views.image.train=clean.png -set data.hide.noise=0.0784 -set model.encoder.noise=20")
	if got := d.result("levels").Metrics; math.Abs(got["psnr"]-metrics["psnr"]) > 1 || math.Abs(got["psnr.input"]-metrics["psnr.input"]) > 0.3 {
		t.Errorf("got %v from the file, and %v from the array", got, metrics)
	}
	d.writePicture("turned.png", 56, 48)
	d.fail(run+" -set data.views.image.train=noisy.npy -set data.views.image.clean=turned.png", 2, "differ in size")
}

func TestTheInpaintStarterTakesAMaskOrTransparency(t *testing.T) {
	d := newDesk(t)
	clean, rng := d.writePicture("clean.png", 32, 40), rand.New(rand.NewPCG(1, 2))
	mask, spoilt, holed := image.NewGray(clean.Rect), image.NewGray(clean.Rect), image.NewNRGBA(clean.Rect)
	for i, level := range clean.Pix {
		if rng.IntN(3) == 0 {
			mask.Pix[i] = 255
		} else {
			spoilt.Pix[i] = level
			holed.SetNRGBA(i%40, i/40, color.NRGBA{level, level, level, 255})
		}
	}
	d.writeImage("mask.png", mask)
	d.writeImage("spoilt.png", spoilt)
	d.writeImage("holed.png", holed)
	d.succeed("init inpaint")
	const run = "run -config inpaint.yaml" + smallDictionary
	d.succeed(run + " -out run -set data.views.image.train=spoilt.png -set data.views.image.train.mask=mask.png")
	d.succeed("reconstruct -model run -o masked.png -view", "image={path: spoilt.png, mask: mask.png}")
	if rms := d.distance("run/reconstructed/image/spoilt.png", clean); rms > 6 || d.distance("masked.png", clean) != rms {
		t.Errorf("the picture is off by %.1f levels, and by %.1f from the saved model", rms, d.distance("masked.png", clean))
	}
	turned := d.writePicture("turned.png", 40, 32)
	d.succeed("impute -model run -o imputed.png -view", "image={path: spoilt.png, mask: mask.png}")
	d.succeed("impute -model run -o other.png -view image=turned.png")
	if d.read("imputed.png") != d.read("masked.png") || d.distance("other.png", turned) > 0 {
		t.Error("impute differs from reconstruct, or changes a picture of another shape")
	}
	d.succeed("reconstruct -model run -view image=clean.png -o whole.png")
	if d.distance("whole.png", clean) > 0 {
		t.Error("a picture with no gaps was changed, perhaps under the training picture's mask")
	}
	d.succeed(run + " -out alpha -set data.views.image.train=holed.png -set data.views.image.preprocess=[grey]")
	if rms := d.distance("alpha/reconstructed/image/holed.png", clean); rms > 6 {
		t.Errorf("the transparent picture is off by %.1f levels", rms)
	}
	d.writePicture("small.png", 9, 9)
	d.fail(run+" -set data.views.image.train=spoilt.png -set data.views.image.train.mask=small.png", 2, "32×40", "9×9")
}
