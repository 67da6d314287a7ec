// Package report writes what a person wants to look at after a run or a study: report.html, which opens offline by
// itself, and the folder figures, which holds each of its figures for reuse with the numbers that it shows.
package report

import (
	"github.com/harmonium/harmonium/experiments/internal/eval/covariates"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
)

// Run is what the report of one run is made from. Any field may be left empty, as after a failure.
type Run struct {
	Name   string // such as the config's file name
	Model  string // model.type
	Status string // as in result.json: "done", "failed" or "interrupted"
	Reason string // the error of a failed run, or why training stopped
	Config string // the text of config.yaml

	Facts   []Fact             // provenance, such as the version, kernel and seed
	Seconds map[string]float64 // by stage

	Data        *splits.Set   // after preprocessing
	Train, Test *dense.Matrix // the features
	History     *models.History
	Findings    *models.Findings // of the training, the model and the evaluators together, with every warning
	Galleries   []Gallery
	Covariates  *covariates.Comparison
}

// Fact is one line of provenance.
type Fact struct{ Name, Value string }

// Study is what the report of a study is made from.
type Study struct {
	Name   string
	Status string // "done", "failed" or "interrupted"
	Config string // the text of the study's config
	Facts  []Fact
	Wording

	Keys     []string // the swept keys that Result.Point gives values of
	Baseline string   // the variant that the others are tested against, if any
	Metrics  []string // those that matter most, first; if empty, the report chooses
	Results  []Result // the rows of summary.csv, in its order
	Runs     []StudyRun

	Decider    string      // the metric that chose between tuned values, if any
	Minimised  bool        // whether less of it is better
	Budget     string      // the key that successive halving cut, if any
	Candidates []Candidate // every choice of those values

	Summary  []string // sentences for the first screen, such as which settings were chosen
	Warnings []string
}

// Result is one metric of one variant at one point of the sweep, over the seeds. What is unknown is NaN.
type Result struct {
	Variant   string
	Point     []string // a value for each of Study.Keys
	Metric    string
	N         int
	Mean, SD  float64
	Low, High float64 // the 95% interval of the mean
	// Difference is the mean of the paired differences from the baseline, and P that test's two-sided p-value.
	Difference, P float64
	Judged        int // how many of the runs got a verdict
}

// StudyRun is one run of a study.
type StudyRun struct {
	Name     string
	Variant  string
	Dir      string // relative to the study's folder
	Status   string
	Reason   string   // the error, if it failed
	Aside    bool     // whether its warnings say nothing of the study's results, as with a rejected draw
	Counted  bool     // whether it is part of the results, as a candidate that lost is not
	Verdicts []string // they are among its Warnings too
	Warnings []string
}
