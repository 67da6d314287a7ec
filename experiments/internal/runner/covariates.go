package runner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/eval/covariates"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// compareWithCovariates tests each unit against each covariate, over all the rows that have features.
func (r *run) compareWithCovariates(ctx context.Context, fitted models.Model) (err error) {
	columns := r.covariateColumns(fitted)
	if columns == nil {
		return nil
	}
	features := r.featuresAsUnits(fitted)
	for _, s := range encodedSplits(r.data) {
		features.Parts = append(features.Parts, r.encoded[s.Split])
	}
	if r.comparison, err = covariates.Compare(ctx, features, columns, r.stream.Fork("covariates").Rand()); err == nil {
		r.add(r.comparison.Findings())
	}
	return err
}

// covariateColumns lists the covariates, after the labels if those count as one. A model that has learned from
// the labels is bound to follow them.
func (r *run) covariateColumns(fitted models.Model) (columns []covariates.Column) {
	set, labels := r.data, covariates.Column{}
	labels.Name, labels.Categories = cmp.Or(set.LabelName, "label"), set.Classes
	for _, c := range set.Covariates {
		columns = append(columns, covariates.Column{Covariate: c})
	}
	for _, s := range encodedSplits(set) {
		for i := range s.Len() {
			for j := range columns {
				columns[j].Values = append(columns[j].Values, s.Covariates.At(i, j))
			}
			label := math.NaN()
			if s.Labels != nil && s.Labels[i] != dataset.NoLabel {
				label = float64(s.Labels[i])
			}
			labels.Values = append(labels.Values, label)
		}
	}
	labelView, _ := eval.LabelView(fitted)
	listed := slices.ContainsFunc(columns, func(c covariates.Column) bool { return c.Name == labels.Name })
	if len(set.Classes) < 2 || labelView != "" || listed || columns == nil && r.findings.Structure == nil {
		return columns
	}
	return slices.Insert(columns, 0, labels)
}

// featuresAsUnits numbers the features as structure.csv and the filters do, if each is one unit, and leaves out the dead ones.
func (r *run) featuresAsUnits(fitted models.Model) covariates.Features {
	found, width := &r.findings, r.encoded[r.data.Train].Cols
	var units []int
	if m, ok := fitted.(interface{ FeatureUnits() []int }); ok {
		units = m.FeatureUnits()
	} else if found.Structure != nil {
		units = indices.UpTo(len(found.Structure.Links))
	} else if len(found.Filters) > 0 && found.Filters[0].Weights != nil {
		filters, _ := found.Filters[0].Weights.Dims()
		units = indices.UpTo(filters)
	}
	if len(units) != width {
		return covariates.Features{Noun: "feature", Units: indices.UpTo(width)}
	}
	for j, unit := range units {
		if s := found.Structure; s != nil && !slices.ContainsFunc(s.Links[unit], func(l models.Link) bool { return l.Connected }) {
			units[j] = covariates.Untested
		}
	}
	return covariates.Features{Noun: cmp.Or(found.Noun, "unit"), Units: units}
}
