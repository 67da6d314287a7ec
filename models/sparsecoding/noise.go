package sparsecoding

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/pca"
	"github.com/harmonium/harmonium/models/dataset"
)

// noise returns the encoder's, in the units of the rows. Picture files are read as 0 to 1, and noise of 1 or more
// would drown those, so it must be meant in the 255 levels of the files.
func (m *Model) noise() float64 {
	switch noise := m.options.encoder().Noise; {
	case noise == nil:
		return 0
	case m.unitPixels && *noise >= 1:
		return *noise / math.MaxUint8
	default:
		return *noise
	}
}

// settleNoise estimates the noise in the rows x if that was asked for, and says what it is taken to be.
func (m *Model) settleNoise(x *dense.Matrix, first dataset.View) (notes []string, err error) {
	const brightest = 2 // Noise carries pixels past 1.
	m.unitPixels = m.design.Patches != nil && !slices.ContainsFunc(pixelsOf(first), func(pixels *dense.Matrix) bool {
		return slices.ContainsFunc(dense.Values[float64](pixels), func(value float64) bool { return math.Abs(value) > brightest })
	})
	switch e := m.options.Encoder; {
	case e == nil:
	case e.Noise == nil && e.EstimateNoise:
		noise, err := estimateNoise(x)
		if err != nil {
			return nil, fault.At("model.encoder.estimate_noise", err)
		}
		e.Noise = &noise
		return []string{fmt.Sprintf("The noise's sd is estimated at %.3g; model.encoder.noise overrides that.", noise)}, nil
	case e.Noise != nil && *e.Noise != m.noise():
		return []string{fmt.Sprintf("The pictures run from 0 to 1, so model.encoder.noise is taken to be %g levels of 255, which is %.3g.", *e.Noise, m.noise())}, nil
	}
	return nil, nil
}

// estimateNoise starts from the method of Chen, Zhu and Heng (2015). White noise adds the same variance along every principal
// component, and the signal lies along the largest. So those are set aside until the rest spread evenly about their mean.
// Fine texture reaches those too, so the noise is measured along them in the rows that have the least signal.
func estimateNoise(x *dense.Matrix) (float64, error) {
	const rowsPerColumn, fewestColumns, colours = 10, 9, 3
	const quietShare, emptyShare = 0.25, 1e-12
	var whole []int
	for i := range x.Rows {
		if !x.Slice(i, i+1).HasMissing() {
			whole = append(whole, i)
		}
	}
	if len(whole) < rowsPerColumn*x.Cols || x.Cols < fewestColumns {
		return 0, fault.Inputf("the noise cannot be estimated from %d whole rows or patches of %d values; give model.encoder.noise", len(whole), x.Cols)
	}
	x = x.Take(whole)
	components, err := pca.Fit(x, 0)
	if err != nil {
		return 0, err
	}
	d, used := x.Cols, x.Cols-1 // Centring leaves nothing along the last component, or one for each colour.
	for used > d-colours && components.Variances[used-1] < emptyShare*components.Total {
		used--
	}
	rest := components.Variances[:used]
	for len(rest) > 1 && stat.Mean(rest, nil) > rest[(len(rest)-1)/2] {
		rest = rest[1:]
	}
	signal := used - len(rest)
	coordinates := dense.New(dense.Float64, x.Rows, d)
	kernel.Gemm(false, true, x.Rows, d, d, 1, x.Centered(components.Mean).F64, d, components.Components.F64, d, 0, coordinates.F64, d)
	signals, noises, order := make([]float64, x.Rows), make([]float64, x.Rows), make([]int, x.Rows)
	for i := range x.Rows {
		row := coordinates.Slice(i, i+1).F64[:used]
		signals[i], noises[i] = kernel.Dot(row[:signal], row[:signal]), kernel.Dot(row[signal:], row[signal:])
	}
	floats.ArgsortStable(signals, order)
	sum, quiet := 0.0, order[:int(quietShare*float64(x.Rows))]
	for _, i := range quiet {
		sum += noises[i]
	}
	return math.Sqrt(sum / float64(len(quiet)*len(rest))), nil
}
