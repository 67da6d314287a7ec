package features

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/features/descriptor"
	"github.com/harmonium/harmonium/experiments/internal/features/picture"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// The steps of this file replace each image with a descriptor, and are cached.
func init() {
	Steps.Register("hsv-histogram", "the share of an image's pixels in 8×4×2 bins of hue, saturation and value",
		func() Step { return &hsv{descriptor.NewHSV()} })
	Steps.Register("sift-words", "a bag of 101 visual words, learned by k-means from dense colour SIFT",
		func() Step { return &siftWords{descriptor.NewWords()} })
	Steps.Register("gist", "512 mean Gabor responses, by scale, orientation and place",
		func() Step { return &gist{descriptor.NewGIST()} })
	Steps.Register("hog", "1,536 values of histograms of oriented gradients",
		func() Step { return &hog{descriptor.NewHOG()} })
}

type hsv struct {
	descriptor.HSV `option:",inline"`
}

func (o *hsv) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.describe(o, nil, in, o.Width(), o.Func)
}

type hog struct {
	descriptor.HOG `option:",inline"`
}

func (o *hog) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.describe(o, nil, in, o.Width(), o.Func)
}

type gist struct {
	descriptor.GIST `option:",inline"`
}

func (o *gist) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.describe(o, nil, in, o.Width(), o.Bank().Func)
}

type siftWords struct {
	descriptor.Words `option:",inline"`
}

func (o *siftWords) fit(j *job, learning splits.Block) (state, error) {
	if err := needImages(learning); err != nil {
		return nil, err
	}
	return j.cachedFit(o, learning, func() (state, error) {
		var usable []int
		for i := range learning.Len() {
			if ok, err := describable(learning.Image(i), i); err != nil {
				return nil, err
			} else if ok {
				usable = append(usable, i)
			}
		}
		if len(usable) == 0 {
			return nil, fault.Inputf("every image is missing, so there is nothing to learn the words from")
		}
		if err := memory.Need(memory.Bytes(4, o.Samples, o.Length()), "the sample for the vocabulary"); err != nil {
			return nil, fault.At("samples", err)
		}
		vocabulary, err := o.Learn(j.ctx, learning, usable)
		if err != nil {
			return nil, err
		}
		return state{"vocabulary": vocabulary.As(dense.Float64)}, nil
	})
}

func (o *siftWords) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	vocabulary := s["vocabulary"]
	if vocabulary == nil || vocabulary.Rows != o.Words.Words || vocabulary.Cols != o.Length() {
		return in, errIncomplete
	}
	return j.describe(o, s, in, o.Width(), func() descriptor.Func { return o.Func(vocabulary) })
}

// describable reports whether image i is there. One that is only partly there, or is neither grey nor RGB, is an error.
func describable(im splits.Image, i int) (bool, error) {
	switch some, all := picture.Missing(im); {
	case all:
		return false, nil
	case some:
		return false, fault.Inputf("image %d has missing pixels, and a descriptor needs them all; fill them in, or leave the whole image missing", i+1)
	case im.Channels != 1 && im.Channels != 3:
		return false, fault.Inputf("image %d has %d channels, and a descriptor takes 1 or 3; put grey before it", i+1, im.Channels)
	}
	return true, nil
}

// describe gives each image a row of the given width. A missing image gets a missing row.
func (j *job) describe(options any, s state, in splits.Block, width int, create func() descriptor.Func) (splits.Block, error) {
	if err := needImages(in); err != nil {
		return in, err
	}
	if err := memory.Need(memory.Bytes(j.Precision.Size(), in.Len(), width), "the matrix of descriptors"); err != nil {
		return in, err
	}
	funcs := make([]descriptor.Func, kernel.Threads())
	m, err := j.cachedRows(options, s, in, width, func(worker, i int, out []float32) error {
		im := in.Image(i)
		if ok, err := describable(im, i); !ok {
			kernel.Fill(out, float32(math.NaN()))
			return err
		}
		if funcs[worker] == nil {
			funcs[worker] = create()
		}
		if err := funcs[worker](out, im); err != nil {
			return fault.Inputf("image %d: %w", i+1, err)
		}
		if !kernel.AllFinite(out) {
			return fault.Inputf("image %d has pixels too large to describe; scale them to lie from 0 to 1", i+1)
		}
		return nil
	})
	if err != nil {
		return in, err
	}
	return splits.Block{Matrix: m.As(j.Precision)}, nil
}
