package patches

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
)

// An Approximation overwrites codes with the codes of some prepared patches, and returns the patches that those stand for.
type Approximation func(codes, patches *dense.Matrix) (*dense.Matrix, error)

// Rebuild returns the images with each pixel replaced by the mean of its approximations in the patches that cover it.
// Like Pool, it holds a few thousand patches and their codes at a time.
func (e *Extractor) Rebuild(ctx context.Context, images dataset.View, p dense.Precision, codes int, approximate Approximation) (dataset.View, error) {
	if err := needImages(images); err != nil {
		return images, err
	}
	rows := e.batchRows(codes)
	r := &rebuilder{
		Extractor: e, approximate: approximate,
		patches: dense.New(p, rows, e.Length()), codes: dense.New(p, rows, codes), cuts: make([]cutting, rows), window: e.window(),
	}
	out := dataset.View{Name: images.Name, Images: slices.Clone(images.Images)}
	var stack *dense.Matrix
	for i := range images.Len() {
		im := sourceOf(images, i)
		if im.pixels.Cols == 0 { // The view is missing in this row.
			continue
		}
		pixels, err := r.rebuild(ctx, im, i)
		if err != nil {
			return out, err
		}
		if images.Rows == nil {
			out.Images[i] = dataset.Image{Height: im.height, Width: im.width, Channels: e.channels, Pixels: dense.Values[float32](pixels)}
			continue
		}
		if stack == nil {
			stack = dense.New(p, images.Len(), pixels.Cols)
			out.Rows, out.Shape = stack, append([]int{im.height, im.width}, e.Shape()[2:]...)
		}
		stack.SetRow(i, pixels.F64)
	}
	return out, nil
}

// window returns how much each value of a patch counts. A tapered one is Hann's, since a pixel on the rim is inferred from
// one side only.
func (e *Extractor) window() []float64 {
	size, window := e.options.Size, slices.Repeat([]float64{1}, e.Length())
	hann := func(i int) float64 { return math.Pow(math.Sin(math.Pi*(float64(i)+0.5)/float64(size)), 2) }
	for at := 0; e.options.Taper && at < len(window); at++ {
		window[at] = hann(at/e.channels/size) * hann(at/e.channels%size)
	}
	return window
}

// rebuilder is the memory that Rebuild works in.
type rebuilder struct {
	*Extractor
	approximate    Approximation
	patches, codes *dense.Matrix
	cuts           []cutting
	window         []float64

	sums, weights []float64 // for each value of the image in hand
}

// rebuild returns one image as a row. A hole that is wider than a patch is filled in rounds, from its edge inwards:
// what one round has filled counts as observed in the next.
func (r *rebuilder) rebuild(ctx context.Context, im source, index int) (*dense.Matrix, error) {
	if err := r.checkChannels(im, index); err != nil {
		return nil, err
	}
	if size := r.options.Size; min(im.height, im.width) < size {
		return nil, fault.Inputf("image %d is %d×%d, which is smaller than a patch of %d×%[4]d; enlarge it", index+1, im.height, im.width, size)
	}
	values := im.height * im.width * r.channels
	r.sums, r.weights = memory.Make[float64](values), memory.Make[float64](values)
	rebuilt, corners := dense.Missing(1, values).As(dense.Float64), r.corners(im)
	for len(corners) > 0 {
		for batch := range slices.Chunk(corners, r.patches.Rows) {
			if err := r.add(ctx, im, batch); err != nil {
				return nil, err
			}
		}
		filled := false
		for at, weight := range r.weights {
			if weight > 0 && math.IsNaN(rebuilt.F64[at]) {
				rebuilt.F64[at], filled = r.sums[at]/weight, true
			}
		}
		if !rebuilt.HasMissing() {
			break
		}
		if !filled {
			return nil, fault.Inputf("image %d has missing pixels that no usable patch covers; that takes a model of type sparse-coding, "+
				"patches that are not whitened, and some observed pixels", index+1)
		}
		im = source{im.height, im.width, r.channels, *rebuilt}
		patch := make([]float64, r.Length())
		corners = slices.DeleteFunc(corners, func(c image.Point) bool {
			return r.cut(patch, im, c.Y, c.X).observed == r.Length()
		})
	}
	return rebuilt, nil
}

// corners lists the patches of an image, which are a stride apart but leave no pixel out.
func (e *Extractor) corners(im source) (corners []image.Point) {
	size := e.options.Size
	stride := min(cmp.Or(e.options.RebuildStride, e.options.Stride), size)
	for y := 0; y < im.height-size+stride; y += stride {
		for x := 0; x < im.width-size+stride; x += stride {
			corners = append(corners, image.Pt(min(x, im.width-size), min(y, im.height-size)))
		}
	}
	return corners
}

// add approximates some patches, and adds them to the sums.
func (r *rebuilder) add(ctx context.Context, im source, corners []image.Point) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	n, length := len(corners), r.Length()
	patches, buffers := r.patches.Slice(0, n), make([]float64, kernel.Threads()*length)
	kernel.For(n, func(worker, i int) {
		patch := buffers[worker*length:][:length]
		if r.cuts[i] = r.cut(patch, im, corners[i].Y, corners[i].X); !r.cuts[i].usable {
			clear(patch)
		}
		patches.SetRow(i, patch)
	})
	if r.components != nil {
		r.whitening.Apply(patches, patches)
	}
	rebuilt, err := r.approximate(r.codes.Slice(0, n), patches)
	if err != nil {
		return err
	}
	if r.components != nil {
		r.colouring.Apply(rebuilt, rebuilt)
	}
	line := length / r.options.Size
	for i, c := range corners {
		cut := r.cuts[i]
		if !cut.usable {
			continue
		}
		patch, weight := rebuilt.ReadRow(buffers, i), float64(cut.observed)
		kernel.Scale(1/cut.gain, patch)
		for y := range r.options.Size {
			at := ((c.Y+y)*im.width + c.X) * r.channels
			sums, weights, window := r.sums[at:][:line], r.weights[at:][:line], r.window[y*line:][:line]
			for x, value := range patch[y*line:][:line] {
				sums[x] += window[x] * weight * (value + cut.mean[x%colours])
				weights[x] += window[x] * weight
			}
		}
	}
	return nil
}
