package descriptor

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/kmeans"
)

// Words is a bag of visual words: the share of an image's SIFT descriptors that falls to each word of a vocabulary,
// which k-means learns.
type Words struct {
	SIFT     `option:",inline"`
	Words    int     `option:"words" json:"words" help:"size of the vocabulary" min:"2" max:"10000"`
	Samples  int     `option:"samples" json:"samples" help:"descriptors that the vocabulary is learned from" min:"2" max:"10000000"`
	Seed     int     `option:"seed" json:"seed" help:"seeds the vocabulary; it is apart from the run's, so that the runs of a study share the work" min:"0"`
	Softness float64 `option:"softness" json:"softness" help:"a descriptor votes for each word in proportion to exp(−distance² / softness); 0 votes for the nearest alone" min:"0"`
	Grid     int     `option:"grid" json:"grid" help:"count the words apart in each cell of a grid with this many cells a side" min:"1" max:"16"`
	Root     bool    `option:"root" json:"root" help:"take square roots, so that Euclidean distance is Hellinger's"`
}

// NewWords returns the default options, which give 101 values.
func NewWords() Words {
	return Words{SIFT: SIFT{Cell: 4, Stride: 2, Color: true, Contrast: 0.005}, Words: 101, Samples: 30000, Softness: 0.03, Grid: 1, Root: true}
}

// Validate checks that there is a sample for each word.
func (o *Words) Validate() error {
	if o.Samples < o.Words {
		return fault.Atf("samples", "%d words cannot be learned from %d samples; ask for more samples", o.Words, o.Samples)
	}
	return nil
}

// Width returns the descriptor's length.
func (o *Words) Width() int { return o.Words * o.Grid * o.Grid }

// Learn returns a vocabulary, one row a word, from random descriptors of the listed images.
func (o *Words) Learn(ctx context.Context, images splits.Block, usable []int) (*dense.Matrix, error) {
	const leastPerImage = 10 // since preparing an image costs more than its few descriptors
	r := rand.New(rand.NewPCG(uint64(o.Seed), 0))
	order := r.Perm(len(usable))[:min(len(usable), (o.Samples+leastPerImage-1)/leastPerImage)]
	samples := dense.New(dense.Float32, o.Samples, o.Length())
	fields, errs := make([]field, kernel.Threads()), make([]error, len(order))
	kernel.For(len(order), func(worker, n int) {
		if errs[n] = ctx.Err(); errs[n] != nil {
			return
		}
		f, i := &fields[worker], usable[order[n]]
		f.SIFT = &o.SIFT
		if err := f.load(images.Image(i)); err != nil {
			errs[n] = fault.Inputf("image %d: %w", i+1, err)
			return
		}
		places := rand.New(rand.NewPCG(uint64(o.Seed), uint64(n+1)))
		for row := n; row < o.Samples; row += len(order) {
			f.describe(samples.Slice(row, row+1).F32, places.IntN(f.down*f.across))
		}
	})
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	const rounds = 25
	return kmeans.Fit(ctx, samples, o.Words, rounds, r)
}

// Func returns the descriptor, which takes pixels from 0 to 1.
func (o *Words) Func(vocabulary *dense.Matrix) Func {
	const batch = 256
	f, centres := &field{SIFT: &o.SIFT}, kmeans.NewCentres(vocabulary.As(dense.Float32))
	descriptors, scores := make([]float32, batch*o.Length()), make([]float32, batch*o.Words)
	return func(out []float32, im splits.Image) error {
		if err := f.load(im); err != nil {
			return err
		}
		clear(out)
		total := f.down * f.across
		for from := 0; from < total; from += batch {
			n := min(batch, total-from)
			for i := range n {
				f.describe(descriptors[i*o.Length():][:o.Length()], from+i)
			}
			centres.Score(scores, descriptors, n)
			for i := range n {
				y, x := (from+i)/f.across*o.Grid/f.down, (from+i)%f.across*o.Grid/f.across
				o.vote(out[(y*o.Grid+x)*o.Words:][:o.Words], scores[i*o.Words:][:o.Words])
			}
		}
		kernel.Scale(1/float32(total), out)
		if o.Root {
			kernel.Map(kernel.Sqrt, out, out)
		}
		return nil
	}
}

// vote adds one vote to counts, and overwrites scores.
func (o *Words) vote(counts, scores []float32) {
	if o.Softness == 0 {
		counts[kmeans.Best(scores)]++
		return
	}
	kernel.ZipRight(kernel.Sub, scores, scores, kernel.Max(scores))
	kernel.Scale(float32(min(1/o.Softness, math.MaxFloat32)), scores)
	kernel.ZipRight(kernel.Maximum, scores, scores, -50) // denormal numbers are slow
	kernel.Map(kernel.Exp, scores, scores)
	kernel.Axpy(1/kernel.Sum(scores), scores, counts)
}
