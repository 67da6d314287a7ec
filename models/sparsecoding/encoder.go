package sparsecoding

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
)

const (
	// The squared length of pure noise in d cells has the mean dσ² and the sd √(2d)σ². A pursuit leaves the mean and this
	// many of those sds, so that most rows of pure noise get no atom. For 8 × 8 patches that is d(1.1σ)².
	noiseMargin = 1.2
	// noiseBeta × the noise's sd is the default β, under which an atom enters a code at three standard deviations.
	noiseBeta = 6
)

// Encoder says how a trained dictionary codes rows.
type Encoder struct {
	Solver registry.Choice[optim.CodeMethod] `option:",inline"`

	Refit bool     `option:"refit" help:"then fit each code's atoms again without beta or penalties, which undoes their shrinkage"`
	Noise *float64 `option:"noise" help:"the noise's sd in a cell, which sets omp's error and the default beta; at 0, a reconstruction keeps the observed cells" min:"0"`

	BetaFactor    float64 `option:"beta_factor" help:"multiplies model.beta after training; by default 1" above:"0"`
	EstimateNoise bool    `option:"estimate_noise" help:"without noise, estimate it from the smallest principal components of the rows or patches"`
}

func (o *Options) encoder() Encoder {
	if o.Encoder == nil {
		return Encoder{Solver: o.CodeSolver}
	}
	return *o.Encoder
}

// checkEncoder refuses a level of noise that would mean nothing.
func (o *Options) checkEncoder() error {
	switch e, p := o.encoder(), o.Patches; {
	case e.Solver.Part == nil:
		return fault.Atf("model.encoder", "it needs a type, such as omp or feature-sign")
	case (e.EstimateNoise || e.Noise != nil && *e.Noise > 0) && p != nil && (p.Normalize || p.Whiten):
		return fault.Atf("model.encoder.noise", "normalizing or whitening the patches changes the size of their noise; "+
			"in model.patches, set normalize: false and center: true, and remove whiten")
	}
	return nil
}

// pixelsOf returns the matrices that hold a view's values.
func pixelsOf(view dataset.View) (all []*dense.Matrix) {
	for _, im := range view.Images {
		all = append(all, dense.Of(1, len(im.Pixels), im.Pixels))
	}
	if view.Rows != nil {
		all = append(all, dense.From(view.Rows))
	}
	return all
}

// pursuedBy returns what a method minimises of an objective. A pursuit limits the atoms in a code itself, and has no use for β.
func pursuedBy(method optim.CodeMethod, objective objectives.SparseCoding) objectives.SparseCoding {
	if _, greedy := method.(*optim.OMP); greedy {
		objective.Beta = 0
	}
	return objective
}

// newEncoder returns the coder for use after training.
func (m *Model) newEncoder(solved *tally) *coder {
	e := m.options.encoder()
	method := e.Solver.Part
	if omp, ok := method.(*optim.OMP); ok && omp.Error == 0 {
		d := float64(m.atoms.Cols)
		method = &optim.OMP{NonZeros: omp.NonZeros, Error: (d + noiseMargin*math.Sqrt(2*d)) * m.noise() * m.noise()}
	}
	objective := m.objective()
	objective.Beta *= cmp.Or(e.BetaFactor, 1)
	c := newCoder(objective, method, m.atoms, solved)
	c.refit = e.Refit
	return c
}

// encoder returns what overwrites codes with those of some rows, after training.
func (m *Model) encoder(ctx context.Context) func(codes, x *dense.Matrix) error {
	c := m.newEncoder(&m.encoded)
	return func(codes, x *dense.Matrix) error {
		if m.design.Patches != nil { // The last patches' codes are still there, and would be a poor start.
			codes.Clear()
		}
		if err := m.checkRange(x); err != nil {
			return err
		}
		err := c.code(ctx, codes, x.As(m.atoms.Precision()))
		m.anyAtom = m.anyAtom || codes.Largest() > 0
		return err
	}
}

// checkRange refuses a cell that the loss cannot fit, such as a negative count.
func (m *Model) checkRange(x *dense.Matrix) error {
	low, high := m.objective().Range()
	if math.IsInf(low, 0) {
		return nil
	}
	if row, column, found := x.Find(func(value float64) bool { return value < low || value > high }); found {
		place, remedy := "a patch", "set normalize: false in model.patches"
		for _, part := range m.design.Parts() {
			if m.design.Patches == nil && part.From <= column && column < part.To {
				place, remedy = fmt.Sprintf("row %d, column %d of %s", row+1, column-part.From+1, part.Name), "remove any step that centres the view"
			}
		}
		return fault.Atf("model.loss", "%s takes values from %g to %g, and %s holds %g; %s, or choose another loss", m.options.Loss, low, high, place, x.At(row, column), remedy)
	}
	return nil
}
