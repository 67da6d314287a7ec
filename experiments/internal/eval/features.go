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

// featureRecipe says how an evaluator's features are made: each encoder's are divided, and they are set side by side.
type featureRecipe struct {
	encoders []models.Model // nil stands for the run's model
	divisors []float64
}

func (r featureRecipe) join(parts []*dense.Matrix) *dense.Matrix {
	for j, part := range parts {
		parts[j] = divided(part, r.divisors[j])
	}
	return dense.Join(parts...)
}

func (r featureRecipe) encode(ctx context.Context, model models.Model, data *dataset.Data) (*dense.Matrix, error) {
	var parts []*dense.Matrix
	for _, encoder := range r.encoders {
		features, err := cmp.Or(encoder, model).Encode(ctx, data)
		if err != nil {
			return nil, err
		}
		parts = append(parts, dense.From(features))
	}
	return r.join(parts), nil
}

// featureShelf computes each feature set once, however many evaluators use it.
type featureShelf struct {
	in    *evaluate.Input
	items []shelved
}

type shelved struct {
	set      FeatureSet
	encoder  models.Model
	features []*dense.Matrix // of each of splitsOf(in)
}

// supply gives dst the chosen features, and returns how they were made.
func (s *featureShelf) supply(ctx context.Context, choices []registry.Choice[FeatureSet], dst *evaluate.Input) (recipe featureRecipe, err error) {
	if len(choices) == 0 {
		return featureRecipe{[]models.Model{nil}, []float64{1}}, nil
	}
	var chosen []shelved
	for i, choice := range choices {
		item, err := s.get(ctx, choice.Part)
		if err != nil {
			return recipe, fault.Under(fmt.Sprint("features.", i), err)
		}
		divisor := 1.0
		if len(choices) > 1 {
			divisor = rmsNorm(item.features[0])
		}
		chosen, recipe.encoders, recipe.divisors = append(chosen, item), append(recipe.encoders, item.encoder), append(recipe.divisors, divisor)
	}
	for i, rows := range splitsOf(dst) {
		if rows.Data == nil {
			continue
		}
		var parts []*dense.Matrix
		for _, item := range chosen {
			parts = append(parts, item.features[i])
		}
		rows.Features = recipe.join(parts)
	}
	return recipe, nil
}

func (s *featureShelf) get(ctx context.Context, set FeatureSet) (item shelved, err error) {
	if i := slices.IndexFunc(s.items, func(known shelved) bool { return reflect.DeepEqual(known.set, set) }); i >= 0 {
		return s.items[i], nil
	}
	item.set = set
	if item.encoder, err = s.fit(ctx, set); err != nil {
		return item, err
	}
	for _, rows := range splitsOf(s.in) {
		features := rows.Features
		if item.encoder != nil && rows.Data != nil {
			if features, err = item.encoder.Encode(ctx, rows.Data); err != nil {
				return item, err
			}
		}
		item.features = append(item.features, dense.From(features))
	}
	s.items = append(s.items, item)
	return item, nil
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
	if by == 0 || by == 1 {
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
