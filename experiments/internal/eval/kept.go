package eval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// keeper is an evaluator that leaves a trained classifier behind.
type keeper interface {
	// keep is Evaluate, and also returns the classifier with its rule, variants and input set.
	keep(ctx context.Context, in *evaluate.Input) (*models.Findings, *Classifier, error)
}

// rule is what a classifier has learned.
type rule interface {
	// scores returns a matrix for each variant, with a column for each class. A row's label is its first largest.
	scores(ctx context.Context, factors []*dense.Matrix, classes int) ([]*dense.Matrix, error)
	// store saves the rule, and returns its key in ruleLoaders.
	store(a *store.Archive) (kind string, err error)
}

var ruleLoaders = map[string]func(*store.Archive) (rule, error){
	neighborsKind: loadNeighbors, discriminantKind: loadDiscriminant, machineKind: loadMachine,
	likeliestKind: func(*store.Archive) (rule, error) { return likeliest{}, nil },
}

// What a rule reads of a row.
const (
	ofFeatures      = "features"
	ofDecomposition = "decomposition" // its code and its residual
	ofLabelView     = "label view"    // the probabilities that the model gives to its labels
)

// Classifier is what an evaluator has learned, with all that it needs beside the run's model to label new rows.
type Classifier struct {
	Name     string   `json:"name"`     // the evaluator's
	Variants []string `json:"variants"` // in full, as knn.1 and knn.10
	Classes  []string `json:"classes"`
	Labels   int      `json:"labels"` // how many rows it learned from
	Input    string   `json:"input"`
	Rule     string   `json:"rule"`

	Test []*dense.Matrix `json:"-"` // each variant's scores for the run's test rows

	recipe featureRecipe
	rule   rule
}

// Labels returns each row's class, which is that of its first largest score.
func Labels(scores *dense.Matrix) []int {
	labels := make([]int, scores.Rows)
	for i := range labels {
		labels[i] = floats.MaxIdx(scores.F64[i*scores.Cols:][:scores.Cols])
	}
	return labels
}

// Scores returns each variant's scores for some preprocessed rows, with a column for each class.
func (c *Classifier) Scores(ctx context.Context, model models.Model, data *dataset.Data) (_ []*dense.Matrix, err error) {
	rows := evaluate.Rows{Data: data}
	if c.Input == ofFeatures {
		if rows.Features, err = c.recipe.encode(ctx, model, data); err != nil {
			return nil, err
		}
	}
	return c.scoresOf(ctx, model, rows)
}

func (c *Classifier) scoresOf(ctx context.Context, model models.Model, rows evaluate.Rows) ([]*dense.Matrix, error) {
	factors, err := factorsOf(ctx, c.Input, model, rows)
	if err != nil {
		return nil, err
	}
	return c.rule.scores(ctx, factors, len(c.Classes))
}

// factorsOf returns what a rule with the given input reads of some rows.
func factorsOf(ctx context.Context, input string, model models.Model, rows evaluate.Rows) (factors []*dense.Matrix, err error) {
	first, second := rows.Features, rows.Features
	switch input {
	case ofDecomposition:
		first, second, err = model.(decomposer).Decompose(ctx, rows.Data)
	case ofLabelView:
		name, _ := LabelView(model)
		first, err = model.(models.Predictor).Predict(ctx, rows.Data, name)
	}
	if err != nil {
		return nil, err
	}
	if factors = []*dense.Matrix{dense.From(first)}; input == ofDecomposition {
		factors = append(factors, dense.From(second))
	}
	for _, factor := range factors {
		if err := checkFinite(factor); err != nil {
			return nil, err
		}
	}
	return factors, nil
}

// complete gives a new classifier its names, and the scores of every test row, with a label or without.
func (c *Classifier) complete(ctx context.Context, in *evaluate.Input, recipe featureRecipe) (err error) {
	c.Name, c.Classes, c.recipe = in.Name, in.Train.Classes, recipe
	for v, variant := range c.Variants {
		c.Variants[v] = dotted(in.Name, variant)
	}
	if in.Test.Data != nil && (c.Test == nil || c.Test[0].Rows < in.Test.Len()) {
		c.Test, err = c.scoresOf(ctx, in.Model, in.Test)
	}
	return err
}

// The names in an archive of classifiers. Each one's arrays lie under its number.
const (
	listKey        = "meta.classifiers"
	divisorsKey    = "divisors"
	encoderPrefix  = "features."
	encoderMarkKey = "meta.config" // which every stored model has
)

// StoreClassifiers puts classifiers into an archive.
func StoreClassifiers(a *store.Archive, all []*Classifier) (err error) {
	for i, c := range all {
		own := a.Under(fmt.Sprint(i))
		if c.Rule, err = c.rule.store(own); err != nil {
			return err
		}
		own.PutFloats(divisorsKey, c.recipe.divisors)
		for j, encoder := range c.recipe.encoders {
			if encoder != nil {
				if err := (*models.Archive)(own.Under(fmt.Sprint(encoderPrefix, j))).PutModel(encoder); err != nil {
					return err
				}
			}
		}
	}
	return a.PutJSON(listKey, all)
}

// LoadClassifier returns the classifier of an archive that using names, by its evaluator or by a variant, with the index
// of that variant. "" asks for the first that uses the run's model, or else the first.
func LoadClassifier(a *store.Archive, using string) (_ *Classifier, variant int, err error) {
	var all []*Classifier
	if err := a.JSON(listKey, &all); err != nil {
		return nil, 0, err
	}
	var names []string
	chosen := -1
	for i, c := range all {
		if err := c.loadRecipe(a.Under(fmt.Sprint(i))); err != nil {
			return nil, 0, err
		}
		names = append(names, c.Variants...)
		named := using == c.Name || slices.Contains(c.Variants, using)
		if chosen < 0 && (named || using == "" && slices.Contains(c.recipe.encoders, nil)) {
			chosen = i
		}
	}
	if chosen < 0 && (using != "" || all == nil) {
		return nil, 0, fault.Inputf("the run has no classifier %q; it has %s", using, strings.Join(names, ", "))
	}
	chosen = max(chosen, 0)
	c := all[chosen]
	load, known := ruleLoaders[c.Rule]
	if !known {
		return nil, 0, fault.Inputf("%s holds a classifier of the unknown kind %q; open it with the release that wrote it", a.Path(), c.Rule)
	}
	c.rule, err = load(a.Under(fmt.Sprint(chosen)))
	return c, max(slices.Index(c.Variants, using), 0), err
}

func (c *Classifier) loadRecipe(a *store.Archive) (err error) {
	if c.recipe.divisors, err = a.Floats(divisorsKey); err != nil {
		return err
	}
	c.recipe.encoders = make([]models.Model, len(c.recipe.divisors))
	for j := range c.recipe.encoders {
		if own := a.Under(fmt.Sprint(encoderPrefix, j)); own.Has(encoderMarkKey) {
			if c.recipe.encoders[j], err = (*models.Archive)(own).Model(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkWidths refuses features that a rule was not trained on, as -set can make them.
func checkWidths(factors []*dense.Matrix, widths ...int) error {
	if !slices.EqualFunc(factors, widths, func(m *dense.Matrix, width int) bool { return m.Cols == width }) {
		return fault.Inputf("the classifier learned from %d features, and these rows have %d; use the model as its run left it", widths[0], factors[0].Cols)
	}
	return nil
}

const likeliestKind = "likeliest"

// likeliest is the rule for rows that are the classes' probabilities already.
type likeliest struct{}

func (likeliest) scores(_ context.Context, factors []*dense.Matrix, classes int) ([]*dense.Matrix, error) {
	return []*dense.Matrix{factors[0].As(dense.Float64)}, checkWidths(factors, classes)
}

func (likeliest) store(*store.Archive) (string, error) { return likeliestKind, nil }

func (e *freeEnergy) keep(ctx context.Context, in *evaluate.Input) (*models.Findings, *Classifier, error) {
	found, err := e.Evaluate(ctx, in)
	return found, &Classifier{Variants: []string{""}, Labels: in.Train.Len(), Input: ofLabelView, rule: likeliest{}}, err
}
