package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/linear"
	"github.com/harmonium/harmonium/registry"
)

// FeatureSet is an entry of an evaluator's `features`.
type FeatureSet interface {
	// prepare sets up the model that gives these features, or returns nil for the run's own.
	prepare(in *evaluate.Input) (*models.Training, error)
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

func (*modelFeatures) prepare(*evaluate.Input) (*models.Training, error) { return nil, nil }

type rawFeatures struct{}

func (*rawFeatures) prepare(in *evaluate.Input) (*models.Training, error) {
	return prepareBaseline(in, "raw", linear.Raw(), nil)
}

type pcaFeatures struct {
	Components int             `option:"components" min:"1" help:"how many to keep, if the data have as many"`
	Patches    *models.Patches `option:"patches" help:"as model.patches"`
}

// prepare learns from the rows that the model did, unless whole rows of those are of another size.
func (f *pcaFeatures) prepare(in *evaluate.Input) (*models.Training, error) {
	unlabeled, info := in.Unlabeled, in.Model.About()
	if unlabeled != nil && f.Patches == nil && info.Accepts(unlabeled) != nil {
		unlabeled = nil
	}
	rows, columns := cmp.Or(unlabeled, in.Train.Data).Len(), 0
	for _, view := range info.Views {
		columns += view.Width
	}
	if f.Patches != nil {
		rows, columns = f.Patches.Count, f.Patches.Size*f.Patches.Size*cmp.Or(unlabeled, in.Train.Data).Views[0].Channels()
	}
	options := linear.PCA(min(f.Components, rows, columns))
	options.Patches = f.Patches
	return prepareBaseline(in, "pca", options, unlabeled)
}

func prepareBaseline(in *evaluate.Input, name string, options *linear.Options, unlabeled *dataset.Data) (*models.Training, error) {
	if x, ok := in.Train.Views[0].Rows.(*dense.Matrix); ok && x.Precision() == dense.Float32 {
		options.Precision = "float32"
	}
	kind := registry.Choice[models.Kind]{Name: name, Part: options}
	training, err := models.Prepare(kind, in.Train.Data, in.Stream.Fork(name), models.WithUnlabeled(unlabeled))
	if fault.IsInput(err) { // Its key is not this model's place in the config.
		return nil, fault.Inputf("%s", err)
	}
	return training, err
}

// featureShelf computes each feature set once, however many evaluators use it.
type featureShelf struct {
	in     *evaluate.Input
	sets   []FeatureSet
	blocks [][]*dense.Matrix // for each set, the features of each of splitsOf(in)
}

// supply gives dst the chosen features.
func (s *featureShelf) supply(ctx context.Context, choices []registry.Choice[FeatureSet], dst *evaluate.Input) error {
	var chosen [][]*dense.Matrix
	for i, choice := range choices {
		block, err := s.get(ctx, choice.Part)
		if err != nil {
			return fault.Under(fmt.Sprint("features.", i), err)
		}
		chosen = append(chosen, block)
	}
	for i, rows := range splitsOf(dst) {
		if rows.Data == nil || len(chosen) == 0 {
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
	encoder, err := s.fit(ctx, set)
	if err != nil {
		return nil, err
	}
	var block []*dense.Matrix
	for _, rows := range splitsOf(s.in) {
		features := rows.Features
		if encoder != nil && rows.Data != nil {
			if features, err = encoder.Encode(ctx, rows.Data); err != nil {
				return nil, err
			}
		}
		block = append(block, dense.From(features))
	}
	s.sets, s.blocks = append(s.sets, set), append(s.blocks, block)
	return block, nil
}

func (s *featureShelf) fit(ctx context.Context, set FeatureSet) (models.Model, error) {
	training, err := set.prepare(s.in)
	if training == nil || err != nil {
		return nil, err
	}
	if err := training.Run(ctx); err != nil {
		return nil, err
	}
	return training.Finish(ctx)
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
