package patches

import (
	"context"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/models/dataset"
)

// batchValues bounds the cells of the patches, and of the codes, that are held at once.
const batchValues = 1 << 19

func (e *Extractor) batchRows(codes int) int { return max(batchValues/max(codes, e.Length()), 256) }

// Width returns the number of features that Pool makes of codes of the given length.
func (e *Extractor) Width(codes int) int {
	if e.options.Split {
		codes *= 2
	}
	return e.options.Pool[0] * e.options.Pool[1] * codes
}

// Pool codes the patches of each image, and returns a row of pooled codes for each image. A row holds the regions
// in reading order; under Split, each region holds its positive parts and then its negative ones.
//
// encode must overwrite codes with the code of each row of patches. It is called from one goroutine with a few
// thousand patches at a time, so memory does not grow with the images. A patch that Fit would pass over for
// its missing pixels counts for nothing, and a region with no other patch is zero.
func (e *Extractor) Pool(ctx context.Context, images dataset.View, p dense.Precision, codes int, encode func(codes, patches *dense.Matrix) error) (*dense.Matrix, error) {
	if err := e.Check(images); err != nil {
		return nil, err
	}
	if err := memory.Need(memory.Bytes(p.Size(), images.Len(), e.Width(codes)), "the matrix of pooled codes"); err != nil {
		return nil, err
	}
	rows := e.batchRows(codes)
	regions := e.options.Pool[0] * e.options.Pool[1]
	b := &batch{
		Extractor: e, images: images, encode: encode,
		patches: dense.New(p, rows, e.Length()), codes: dense.New(p, rows, codes), whole: make([]bool, rows),
		pooled: dense.New(p, images.Len()*regions, e.Width(codes)/regions), counts: make([]int, images.Len()*regions),
	}
	for i := range images.Len() {
		im := sourceOf(images, i)
		g := e.gridOf(im)
		for from := 0; from < g.down*g.across; {
			n := min(g.down*g.across-from, rows-b.used)
			b.spans = append(b.spans, span{image: i, first: from, count: n, row: b.used})
			from, b.used = from+n, b.used+n
			if b.used == rows {
				if err := b.flush(ctx); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := b.flush(ctx); err != nil {
		return nil, err
	}
	if p == dense.Float32 {
		return dense.Of(images.Len(), e.Width(codes), finish(b, b.pooled.F32)), nil
	}
	return dense.Of(images.Len(), e.Width(codes), finish(b, b.pooled.F64)), nil
}

// Check returns the error that Pool would give for these images, so that it can be known before training.
func (e *Extractor) Check(images dataset.View) error {
	if err := needImages(images); err != nil {
		return err
	}
	o := e.options
	for i := range images.Len() {
		im := sourceOf(images, i)
		if err := e.checkChannels(im, i); err != nil {
			return err
		}
		if g := e.gridOf(im); im.pixels.Cols > 0 && (g.down < o.Pool[0] || g.across < o.Pool[1]) {
			return fault.Inputf("image %d is %d×%d, so it holds %d×%d patches of size %d at stride %d, too few for %d×%d regions; "+
				"enlarge the images, or lower the size, stride or pool of model.patches",
				i+1, im.height, im.width, g.down, g.across, o.Size, o.Stride, o.Pool[0], o.Pool[1])
		}
	}
	return nil
}

// grid counts the patches of an image.
type grid struct{ down, across int }

func (e *Extractor) gridOf(im source) grid {
	count := func(n int) int {
		if n < e.options.Size {
			return 0
		}
		return (n-e.options.Size)/e.options.Stride + 1
	}
	return grid{count(im.height), count(im.width)}
}

// span is some successive patches of one image, which lie in the batch from row on.
type span struct{ image, first, count, row int }

// batch is the patches on their way through encode. No two of its spans share an image, so they are pooled in parallel.
type batch struct {
	*Extractor
	images dataset.View
	encode func(codes, patches *dense.Matrix) error

	spans          []span
	used           int
	patches, codes *dense.Matrix
	whole          []bool

	pooled *dense.Matrix // a row for each region of each image
	counts []int         // of the patches in each of those
}

func (b *batch) flush(ctx context.Context) error {
	if err := ctx.Err(); err != nil || b.used == 0 {
		return err
	}
	kernel.For(len(b.spans), func(_, i int) { b.extract(b.spans[i]) })
	patches := b.patches.Slice(0, b.used)
	if b.components != nil {
		b.whitening.Apply(patches, patches)
	}
	if err := b.encode(b.codes.Slice(0, b.used), patches); err != nil {
		return err
	}
	kernel.For(len(b.spans), func(_, i int) {
		if b.codes.F32 != nil {
			gather(b, b.spans[i], b.pooled.F32, b.codes.F32)
		} else {
			gather(b, b.spans[i], b.pooled.F64, b.codes.F64)
		}
	})
	b.spans, b.used = b.spans[:0], 0
	return nil
}

func (b *batch) extract(s span) {
	im, patch := sourceOf(b.images, s.image), make([]float64, b.Length())
	across, stride := b.gridOf(im).across, b.options.Stride
	for n := range s.count {
		at := s.first + n
		if b.whole[s.row+n] = b.cut(patch, im, at/across*stride, at%across*stride).usable; !b.whole[s.row+n] {
			clear(patch)
		}
		b.patches.SetRow(s.row+n, patch)
	}
}

// gather adds a span's codes to their regions.
func gather[T dense.Float](b *batch, s span, pooled, codes []T) {
	o, k, width := b.options, b.codes.Cols, b.pooled.Cols
	g, sizes := b.gridOf(sourceOf(b.images, s.image)), make([]T, width)
	combine := kernel.Maximum
	if o.Pooling == "mean" {
		combine = kernel.Add
	}
	for n := range s.count {
		if !b.whole[s.row+n] {
			continue
		}
		code := codes[(s.row+n)*k:][:k]
		if o.Split {
			copy(sizes, code)
			kernel.Map(kernel.Neg, sizes[k:], code)
			kernel.ZipRight(kernel.Maximum, sizes, sizes, 0)
		} else {
			kernel.Map(kernel.Abs, sizes, code)
		}
		y, x := (s.first+n)/g.across, (s.first+n)%g.across
		region := (s.image*o.Pool[0]+y*o.Pool[0]/g.down)*o.Pool[1] + x*o.Pool[1]/g.across
		into := pooled[region*width:][:width]
		kernel.Zip(combine, into, into, sizes)
		b.counts[region]++
	}
}

// finish turns sums into means.
func finish[T dense.Float](b *batch, pooled []T) []T {
	if b.options.Pooling == "mean" {
		for region, n := range b.counts {
			kernel.Scale(1/T(max(n, 1)), pooled[region*b.pooled.Cols:][:b.pooled.Cols])
		}
	}
	return pooled
}
