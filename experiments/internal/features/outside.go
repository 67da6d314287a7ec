package features

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

// Outside is a step that a program has registered through package preprocess.
type Outside struct {
	Options any                                                                                           `option:",inline" json:"options"`
	Apply   func(ctx context.Context, rows mat.Matrix, learned map[string]mat.Matrix) (mat.Matrix, error) `json:"-"`
	Invert  func(rows mat.Matrix, learned map[string]mat.Matrix) mat.Matrix                               `json:"-"` // may be nil
}

// OutsideLearner is such a step that learns from the rows.
type OutsideLearner struct {
	Outside `option:",inline"`
	Learn   func(ctx context.Context, rows mat.Matrix) (map[string]mat.Matrix, error) `json:"-"`
}

func (o *OutsideLearner) fit(j *job, learning splits.Block) (state, error) {
	if err := needMatrix(learning, 0); err != nil {
		return nil, err
	}
	learned, err := o.Learn(j.ctx, learning.Matrix.Held())
	s := state{}
	for name, m := range learned {
		s[name] = dense.From(m).As(dense.Float64).Clone()
	}
	return s, err
}

func (o *Outside) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	if err := needMatrix(in, 0); err != nil {
		return in, err
	}
	in.Matrix = in.Matrix.Held()
	rows, err := o.Apply(j.ctx, in.Matrix, learnedOf(s))
	if err != nil {
		return in, err
	}
	x := dense.From(rows)
	switch {
	case x == nil || x.Rows != in.Len() || x.Cols == 0:
		return in, fmt.Errorf("it must give a row for each of the %d that it is given", in.Len())
	case x == in.Matrix:
		return in, nil
	case x.Cols != in.Matrix.Cols: // The columns are no longer the same pixels, or have the same names.
		in = splits.Block{}
	}
	in.Matrix = x.Clone() // Later steps may write in it, and the step may have kept it.
	return in, nil
}

func (o *Outside) invert(m *dense.Matrix, s state, directions bool) *dense.Matrix {
	if o.Invert == nil || directions { // Nothing says that the step is linear.
		return nil
	}
	return dense.From(o.Invert(m, learnedOf(s)))
}

func learnedOf(s state) map[string]mat.Matrix {
	learned := map[string]mat.Matrix{}
	for name, m := range s {
		learned[name] = m
	}
	return learned
}
