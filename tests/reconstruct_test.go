package tests

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"os"
	"strings"
	"testing"
)

func TestDecodingTheFeaturesIsReconstructing(t *testing.T) {
	const both = " -view left=left.csv -view right=right.csv"
	for _, model := range []string{"sa-mvh, hidden: 4", "efh, hidden: 4, features: pre-activations", "sparse-coding, hidden: 6", "pca, hidden: 10"} {
		d := newDesk(t)
		d.writeViews(40)
		d.write("e.yaml", twoViews+"model: {type: "+model+"}\ntrain: {epochs: 3}\noutput: {report: false}\n")
		d.succeed("run -config e.yaml -out run")
		d.succeed("encode -model run -o f.npy" + both)
		d.succeed("decode -model run -features f.npy -target left -o decoded.csv")
		d.succeed("reconstruct -model run -target left -o rebuilt.csv" + both)
		d.closeTo("decoded.csv", "rebuilt.csv", 1e-6)
		if strings.HasPrefix(model, "pca") { // It has every component, so the input returns, names and units included.
			d.closeTo("decoded.csv", "left.csv", 1e-9)
			d.fail("decode -model run -features f.npy -o x.csv", 2, "left, right", "-target")
			d.fail("decode -model run -features left.csv -target left -o x.csv", 2, "6 columns", "10")
			d.fail("decode -model run -features f.npy -target left -o x.png", 2, "holds no pictures")
		}
	}
}

func TestIDsSurviveDecoding(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "id,x,y\ns1,1,0\ns2,0,1\ns3,3,1\n")
	d.write("e.yaml", "data: {views: [{name: a, train: {path: a.csv, id: id}}]}\nmodel: {type: pca, hidden: 2}\noutput: {report: false}\n")
	d.succeed("run -config e.yaml -out run")
	for _, features := range []string{"f.csv", "f.npz"} {
		d.succeed("encode -model run -view a=a.csv -o " + features)
		d.succeed("decode -model run -force -o back.csv -features " + features)
		d.closeTo("back.csv", "a.csv", 1e-9)
	}
}

// writePicture saves a grey picture of smooth waves with an edge, and returns it.
func (d desk) writePicture(name string, height, width int) *image.Gray {
	im := image.NewGray(image.Rect(0, 0, width, height))
	for i := range im.Pix {
		y, x := float64(i/width), float64(i%width)
		im.Pix[i] = uint8(120 + 50*math.Sin(x/3+y/5) + math.Copysign(40, x-y))
	}
	d.writeImage(name, im)
	return im
}

func (d desk) writeImage(name string, im image.Image) {
	var file bytes.Buffer
	if err := png.Encode(&file, im); err != nil {
		d.Fatal(err)
	}
	d.write(name, file.String())
}

// distance returns the root mean square difference between a grey PNG file and a picture, in levels.
func (d desk) distance(name string, want *image.Gray) (rms float64) {
	d.Helper()
	got, err := png.Decode(strings.NewReader(d.read(name)))
	if err != nil || got.Bounds() != want.Bounds() {
		d.Fatalf("%s is no picture of %v: %v", name, want.Bounds(), err)
	}
	for i, level := range got.(*image.Gray).Pix {
		rms += math.Pow(float64(level)-float64(want.Pix[i]), 2) / float64(len(want.Pix))
	}
	return math.Sqrt(rms)
}

// With every component kept, patches lose nothing, whatever was done to them and wherever the stride ends.
func TestPicturesOfAnySizeAreRebuiltFromTheirPatches(t *testing.T) {
	d := newDesk(t)
	if err := os.Mkdir(d.path("new"), 0o777); err != nil {
		t.Fatal(err)
	}
	trained, tall, wide := d.writePicture("train.png", 20, 24), d.writePicture("new/tall.png", 24, 20), d.writePicture("new/wide.png", 4, 31)
	d.write("e.yaml", `data: {views: [{name: image, train: train.png, preprocess: [{type: scale, factor: 3, offset: 1}]}]}
model: {type: pca, hidden: 16, patches: {size: 4, stride: 3, whiten: true, count: 500}}
output: {report: false, reconstruct: true}
`)
	d.succeed("run -config e.yaml -out run")
	d.succeed("reconstruct -model run -view image=new -o all")
	d.succeed("reconstruct -model run -view image=new/tall.png -o one.png")
	for name, want := range map[string]*image.Gray{"run/reconstructed/image/train.png": trained, "all/tall.png": tall, "all/wide.png": wide, "one.png": tall} {
		if rms := d.distance(name, want); rms > 0 {
			t.Errorf("%s is off by %.2f levels", name, rms)
		}
	}
	d.succeed("reconstruct -model run -view image=new/tall.png -o one.npy")
	d.mentions(d.read("one.npy"), "(1,24,20,)")
	d.writePicture("small.png", 3, 9)
	d.fail("reconstruct -model run -view image=new -o all", 2, "-force")
	d.fail("reconstruct -model run -view image=new -o both.png", 2, "name a folder")
	d.fail("reconstruct -model run -view image=new -o both.npy", 2, "differ in size")
	d.fail("reconstruct -model run -view image=small.png -o x.png", 2, "3×9")
}
