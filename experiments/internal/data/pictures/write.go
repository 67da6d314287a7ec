package pictures

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// White returns the value that stands for white in some pictures: 1, 255 or 65,535, whichever their pixels suggest.
func White(b splits.Block) float64 {
	const overshoot = 4 // Noise and ringing carry pixels past white, but not this many times as far.
	var largest float32
	for i := range b.Len() {
		for _, value := range b.Image(i).Pixels {
			if value > largest {
				largest = value
			}
		}
	}
	for _, white := range []float64{1, math.MaxUint8} {
		if float64(largest) <= overshoot*white {
			return white
		}
	}
	return math.MaxUint16
}

// Write saves a picture as a PNG file of 8 bits a channel, clipped to the range from 0 to white. A missing pixel is black.
func Write(file string, im splits.Image, white float64) error {
	if im.Channels != 1 && im.Channels != 3 {
		return fault.Inputf("%s: a PNG file is grey or RGB, and the picture has %d channels; write an .npy file", file, im.Channels)
	}
	levels := make([]uint8, len(im.Pixels))
	for i, value := range dense.Values[float64](dense.Of(1, len(levels), im.Pixels)) {
		if value > 0 {
			levels[i] = uint8(math.Round(math.MaxUint8 * min(value/white, 1)))
		}
	}
	bounds := image.Rect(0, 0, im.Width, im.Height)
	var picture image.Image = &image.Gray{Pix: levels, Stride: im.Width, Rect: bounds}
	if im.Channels > 1 {
		rgb := image.NewRGBA(bounds)
		for i := range im.Height * im.Width {
			rgb.SetRGBA(i%im.Width, i/im.Width, color.RGBA{levels[3*i], levels[3*i+1], levels[3*i+2], math.MaxUint8})
		}
		picture = rgb
	}
	return store.WriteFile(file, func(w io.Writer) error { return png.Encode(w, picture) })
}

// WriteAll saves pictures under a folder, which it makes. Each is named after the file that it came from, as
// Picture.Name has that, or else by its row.
func WriteAll(folder string, b splits.Block, sources []string) error {
	white := White(b)
	for i, name := range fileNames(b.Len(), sources) {
		im, file := b.Image(i), filepath.Join(folder, filepath.FromSlash(name))
		if len(im.Pixels) == 0 {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := Write(file, im, white); err != nil {
			return err
		}
	}
	return nil
}

func fileNames(count int, sources []string) (names []string) {
	for _, source := range sources {
		names = append(names, strings.TrimSuffix(source, path.Ext(source))+".png")
	}
	folded := strings.Split(strings.ToLower(strings.Join(names, "\x00")), "\x00") // as some file systems do
	if slices.Sort(folded); len(names) == count && len(slices.Compact(folded)) == count {
		return names
	}
	names = make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%0*d.png", len(fmt.Sprint(count-1)), i)
	}
	return names
}
