package tests

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/store"
)

// What a release stored is never made again: it must keep opening as it is.
func storedDesk(t *testing.T) desk {
	d := newDesk(t)
	if err := os.CopyFS(d.dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	return d
}

// closeTo compares two CSV files of numbers, allowing for another processor's rounding.
func (d desk) closeTo(got, want string, tolerance float64) {
	d.Helper()
	cells := func(name string) []string {
		return strings.FieldsFunc(d.read(name), func(r rune) bool { return r == ',' || r == '\n' || r == '\r' })
	}
	gotCells, wantCells := cells(got), cells(want)
	if len(gotCells) != len(wantCells) {
		d.Fatalf("%s has %d cells, and %s has %d", got, len(gotCells), want, len(wantCells))
	}
	for i, cell := range wantCells {
		x, errX := strconv.ParseFloat(gotCells[i], 64)
		y, errY := strconv.ParseFloat(cell, 64)
		if cell != gotCells[i] && (errX != nil || errY != nil || !(math.Abs(x-y) <= tolerance*(1+math.Abs(y)))) {
			d.Fatalf("cell %d of %s is %s, want %s", i, got, gotCells[i], cell)
		}
	}
}

const storedViews = " -view left=left.csv -view right=right.csv"

func TestStoredModelsGiveTheSameFeatures(t *testing.T) {
	for format := 1; format <= store.Format; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			d := storedDesk(t) // Every format's models are of the rows that it has.
			if err := os.CopyFS(d.path("stored"), os.DirFS(fmt.Sprintf("testdata/format%d/models", format))); err != nil {
				t.Fatal(err)
			}
			models, _ := filepath.Glob(d.path("stored/*.npz"))
			if len(models) < 9 {
				t.Fatalf("found only %v", models)
			}
			for _, model := range models {
				d.encodesAsStored(strings.TrimSuffix(filepath.Base(model), ".npz"), format)
			}
		})
	}
}

func (d desk) encodesAsStored(name string, format int) {
	d.Helper()
	archive, err := store.Read(d.path("stored/" + name + ".npz"))
	if err != nil {
		d.Fatal(err)
	}
	if found, _ := archive.Int("meta.format"); found != format {
		d.Errorf("%s has format %d", name, found)
	}
	views := storedViews
	if strings.HasPrefix(name, "image") {
		views = " -view image=images.npy"
	}
	d.succeed("encode -model stored/" + name + ".npz -o got-" + name + ".csv" + views)
	d.closeTo("got-"+name+".csv", "stored/"+name+".csv", 1e-4)
}

func TestAStoredModelWhoseFeaturesMixRowsIsOfUse(t *testing.T) {
	d := storedDesk(t)
	d.succeed("sample -model mixing.npz -o samples.csv")
	d.fail("encode -model mixing.npz -view left=left.csv -o f.csv", 2, "mean(left, 0)", "model.init_from")
	d.succeed("run -config mixing.yaml -out again -set model.features=means -set model.init_from=mixing.npz -set train.epochs=0")
	d.succeed("encode -model again -view left=left.csv -o f.csv")
	if weights := d.arrays("mixing.npz")["W_left"]; weights == "" || weights != d.arrays("again/model.npz")["W_left"] {
		t.Error("the weights changed")
	}
}

func TestStoredRunsGoOn(t *testing.T) {
	d := storedDesk(t)
	for _, name := range []string{"harmonium", "dictionary"} {
		d.mentions(d.succeed("run -resume -config "+name+".yaml -out "+name).stderr, "going on from the checkpoint")
		d.succeed("encode -model " + name + " -o resumed-" + name + ".csv" + storedViews)
		d.closeTo("resumed-"+name+".csv", name+".csv", 1e-6)
	}
}
