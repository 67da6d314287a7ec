// Package patches lets a model learn from small squares of images, and describes a whole image by pooling the codes of its squares.
package patches

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/pca"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

// Extractor cuts patches out of images and normalises them. It is safe for concurrent use.
type Extractor struct {
	options    models.Patches
	channels   int
	gaps       bool       // a patch with missing pixels is kept
	components *pca.Model // nil unless the patches are whitened
	whitening  pca.Map
	colouring  pca.Map // its inverse
}

// Fit draws o.Count patches at random from the learning images. It returns an Extractor, and those patches as it
// prepares them. Every position in every image is equally likely, except that flat patches, which normalisation
// turns into zeros, are passed over. So are patches with missing pixels, unless gaps is set and they are not whitened.
func Fit(o models.Patches, gaps bool, learning dataset.View, p dense.Precision, s *random.Stream) (*Extractor, *dense.Matrix, error) {
	if err := needImages(learning); err != nil {
		return nil, nil, err
	}
	e := &Extractor{options: o, channels: learning.Channels(), gaps: gaps && !o.Whiten}
	sample, err := e.Sample(learning, o.Count, p, s)
	if err != nil {
		return nil, nil, err
	}
	if o.Whiten {
		components, err := pca.Fit(sample, 0)
		if err != nil {
			return nil, nil, err
		}
		e.whitenWith(components)
		e.whitening.Apply(sample, sample)
	}
	return e, sample, nil
}

// Sample returns patches from random places in the images, whitened if e has learned that.
func (e *Extractor) Sample(images dataset.View, count int, p dense.Precision, s *random.Stream) (*dense.Matrix, error) {
	sample, err := dense.Allocate(p, count, e.Length(), "the sample of patches")
	if err != nil {
		return nil, fault.At("count", err)
	}
	if err := e.draw(sample, images, s.Fork("patches").Rand()); err != nil {
		return nil, err
	}
	if e.components != nil {
		e.whitening.Apply(sample, sample)
	}
	return sample, nil
}

// whitenWith keeps the patches' total variance, so that objectives stay on one scale with or without whitening.
// Their mean is not subtracted, so that a flat patch stays zero.
func (e *Extractor) whitenWith(components *pca.Model) {
	e.components = components
	forward, inverse := components.ZCA(e.options.Floor)
	gain := 1.0
	if total := components.WhitenedTotal(e.options.Floor); total > 0 {
		gain = math.Sqrt(components.Total / total)
	}
	e.whitening, e.colouring = forward.Linear().Times(gain), inverse.Linear().Times(1/gain)
}

func needImages(b dataset.View) error {
	if b.Rows != nil && len(b.Shape) < 2 {
		return fault.Inputf("patches are cut from images, and these rows are %d plain columns; give the view a shape such as [28, 28]", dense.From(b.Rows).Cols)
	}
	return nil
}

// Shape returns the shape of one patch.
func (e *Extractor) Shape() []int {
	if e.channels == 1 {
		return []int{e.options.Size, e.options.Size}
	}
	return []int{e.options.Size, e.options.Size, e.channels}
}

// Length returns the number of values in one patch.
func (e *Extractor) Length() int { return e.options.Size * e.options.Size * e.channels }

// source is one image, read in the precision that it is stored in.
type source struct {
	height, width, channels int
	pixels                  dense.Matrix
}

func sourceOf(b dataset.View, i int) source {
	if b.Rows != nil {
		return source{b.Shape[0], b.Shape[1], b.Channels(), *dense.From(b.Rows).Slice(i, i+1)}
	}
	im := b.Images[i]
	return source{im.Height, im.Width, im.Channels, *dense.Of(1, len(im.Pixels), im.Pixels)}
}

func (e *Extractor) checkChannels(im source, index int) error {
	if im.channels > 1 && im.channels != e.channels {
		return fault.Inputf("image %d has %d channels, and the patches have %d; add grey to the view's preprocess", index+1, im.channels, e.channels)
	}
	return nil
}

// cutting is what is known of a patch beside its values, which are (pixel − mean) × gain.
type cutting struct {
	mean     [colours]float64 // all the same, unless the colours were centred apart
	gain     float64
	observed int // values that are not missing
	usable   bool
}

// cut writes the normalised patch whose top left corner is (y, x).
func (e *Extractor) cut(patch []float64, im source, y, x int) cutting {
	if im.pixels.F32 != nil {
		copySquare(patch, im.pixels.F32[(y*im.width+x)*im.channels:], im.width*im.channels, e.options.Size, e.channels/im.channels)
	} else {
		copySquare(patch, im.pixels.F64[(y*im.width+x)*im.channels:], im.width*im.channels, e.options.Size, e.channels/im.channels)
	}
	c := cutting{gain: 1, observed: len(patch)}
	for _, v := range patch {
		if math.IsNaN(v) {
			c.observed--
		}
	}
	switch c.usable = c.observed == len(patch) || e.gaps && c.observed > 0; {
	case c.usable && e.options.Normalize:
		c.mean[0], c.gain = dense.NormalizeContrast(patch, e.options.Epsilon)
		kernel.Fill(c.mean[:], c.mean[0])
	case c.usable && e.options.Center:
		c.mean = e.center(patch)
	}
	return c
}

// copySquare writes each pixel repeat times, which spreads a grey image over colour channels.
func copySquare[T dense.Float](patch []float64, pixels []T, stride, size, repeat int) {
	line := len(patch) / size
	for y := range size {
		to, from := patch[y*line:(y+1)*line], pixels[y*stride:][:line/repeat]
		if repeat == 1 {
			for i, v := range from {
				to[i] = float64(v)
			}
			continue
		}
		for i := range to {
			to[i] = float64(from[i/repeat])
		}
	}
}

// Drawing gives up once fewer than one try in mostTries has given a patch. The first tries are judged as if
// gracePatches had been found already.
const mostTries, gracePatches = 1000, 100

func (e *Extractor) draw(sample *dense.Matrix, images dataset.View, r *rand.Rand) error {
	size, total := e.options.Size, 0
	ends := make([]int, images.Len()) // image i holds the positions below ends[i]
	for i := range ends {
		im := sourceOf(images, i)
		if err := e.checkChannels(im, i); err != nil {
			return err
		}
		total += max(im.height-size+1, 0) * max(im.width-size+1, 0)
		ends[i] = total
	}
	if total == 0 {
		return fault.Atf("size", "no learning image is as large as a %d×%d patch; choose a smaller size", size, size)
	}
	patch := make([]float64, e.Length())
	for n, tries := 0, 0; n < sample.Rows; tries++ {
		if tries > mostTries*(n+gracePatches) {
			return fault.Inputf("nearly all the learning images' patches are flat or have missing pixels, so there is nothing to learn from; check the images and their preprocessing")
		}
		position := r.IntN(total)
		i, _ := slices.BinarySearch(ends, position+1)
		im := sourceOf(images, i)
		position, across := ends[i]-1-position, im.width-size+1
		if e.cut(patch, im, position/across, position%across).usable && slices.ContainsFunc(patch, func(v float64) bool { return v < 0 || v > 0 }) {
			sample.SetRow(n, patch)
			n++
		}
	}
	return nil
}

// Unwhiten returns rows that are directions among the prepared patches, such as atoms, as pixels.
// Without whitening, that is the matrix itself.
func (e *Extractor) Unwhiten(atoms *dense.Matrix) *dense.Matrix {
	if e.components == nil {
		return atoms
	}
	out := atoms.Clone()
	e.colouring.Apply(out, out)
	return out
}
