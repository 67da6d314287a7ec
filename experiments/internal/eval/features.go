package eval

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/experiments/internal/model/baseline"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/registry"
)

// FeatureSet is an entry of an evaluator's `features`.
type FeatureSet interface {
	// Encoder returns the model that gives these features, or nil for the run's own.
	Encoder(in *Input) (model.Fitted, error)
}

// FeatureSets holds the types that `features` can name.
var FeatureSets = registry.New[FeatureSet]("feature set")

func init() {
	FeatureSets.Register("model", "the trained model's features or codes", func() FeatureSet { return &modelFeatures{} })
	FeatureSets.Register("raw", "the preprocessed views, side by side", func() FeatureSet { return &rawFeatures{} })
	FeatureSets.Register("pca", "principal components of the views, or pooled ones of their patches", func() FeatureSet {
		return &pcaFeatures{Components: 100}
	})
}

type modelFeatures struct{}

func (*modelFeatures) Encoder(*Input) (model.Fitted, error) { return nil, nil }

type rawFeatures struct{}

func (*rawFeatures) Encoder(in *Input) (model.Fitted, error) { return baseline.FitRaw(in.Train.Views) }

func (*rawFeatures) Check(plan Plan) error { return baseline.NeedColumns(plan.Set.Train.Views) }

type pcaFeatures struct {
	Components int              `option:"components" min:"1" help:"how many to keep, if the data have as many"`
	Patches    *patches.Options `option:"patches" help:"as model.patches"`
}

func (f *pcaFeatures) Check(plan Plan) error {
	views := plan.Set.Train.Views
	switch {
	case f.Patches == nil:
		return baseline.NeedColumns(views)
	case len(views) != 1 || views[0].Shape == nil && views[0].Images == nil:
		return fault.Atf("patches", "patches are cut from one view of images; give the view a shape such as [28, 28]")
	}
	return nil
}

// Encoder learns from the rows that the model did, unless whole rows of those are of another size.
func (f *pcaFeatures) Encoder(in *Input) (model.Fitted, error) {
	views := in.Train.Views
	sameWidth := func(a, b dataset.Block) bool {
		return a.Matrix != nil && b.Matrix != nil && a.Matrix.Cols == b.Matrix.Cols
	}
	if in.Unlabeled != nil && (f.Patches != nil || slices.EqualFunc(in.Unlabeled.Views, views, sameWidth)) {
		views = in.Unlabeled.Views
	}
	rows, err := baseline.NewRows(in.Views, views, f.Patches, in.Train.Features.Precision(), in.Stream.Fork("pca"))
	if err != nil {
		return nil, err
	}
	fitted, _, err := baseline.PCA(rows, f.Components)
	return fitted, err
}

// featureShelf computes each feature set once, however many evaluators use it.
type featureShelf struct {
	in     *Input
	sets   []FeatureSet
	blocks [][]*dense.Matrix // for each set, the features of each of in.splits()
}

// supply gives dst the chosen features.
func (s *featureShelf) supply(ctx context.Context, choices []registry.Choice[FeatureSet], dst *Input) error {
	var chosen [][]*dense.Matrix
	for i, choice := range choices {
		block, err := s.get(ctx, choice.Part)
		if err != nil {
			return fault.Under(fmt.Sprint("features.", i), err)
		}
		chosen = append(chosen, block)
	}
	for i, rows := range dst.splits() {
		if rows.Split == nil || len(chosen) == 0 {
			continue
		}
		parts := make([]*dense.Matrix, len(chosen))
		for j, block := range chosen {
			if parts[j] = block[i]; len(chosen) > 1 {
				parts[j] = divided(block[i], rmsNorm(block[0]))
			}
		}
		rows.Features = dense.Join(parts...)
	}
	return nil
}

func (s *featureShelf) get(ctx context.Context, set FeatureSet) ([]*dense.Matrix, error) {
	if i := slices.IndexFunc(s.sets, func(known FeatureSet) bool { return reflect.DeepEqual(known, set) }); i >= 0 {
		return s.blocks[i], nil
	}
	encoder, err := set.Encoder(s.in)
	if err != nil {
		return nil, err
	}
	var block []*dense.Matrix
	for _, rows := range s.in.splits() {
		features := rows.Features
		if encoder != nil && rows.Split != nil {
			if features, err = encoder.Encode(ctx, rows.Views); err != nil {
				return nil, err
			}
		}
		block = append(block, features)
	}
	s.sets, s.blocks = append(s.sets, set), append(s.blocks, block)
	return block, nil
}

// rmsNorm returns the root mean square of the rows' norms.
func rmsNorm(m *dense.Matrix) float64 {
	sum, row := 0.0, make([]float64, m.Cols)
	for i := range m.Rows {
		sum += kernel.Dot(m.ReadRow(row, i), row)
	}
	return math.Sqrt(sum / float64(m.Rows))
}

// divided returns m / by, or m if by is zero.
func divided(m *dense.Matrix, by float64) *dense.Matrix {
	if by == 0 {
		return m
	}
	out, row := dense.New(m.Precision(), m.Rows, m.Cols), make([]float64, m.Cols)
	for i := range m.Rows {
		kernel.Scale(1/by, m.ReadRow(row, i))
		out.SetRow(i, row)
	}
	return out
}

// checkFinite keeps a NaN from turning into a plausible score.
func checkFinite(m *dense.Matrix) error {
	row := make([]float64, m.Cols)
	for i := range m.Rows {
		if square := kernel.Dot(m.ReadRow(row, i), row); math.IsNaN(square) || math.IsInf(square, 0) {
			return fmt.Errorf("the features of row %d are not finite, or are too large to square", i+1)
		}
	}
	return nil
}
