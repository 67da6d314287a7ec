package eval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/random"
)

// classifier learns from labelled rows.
type classifier interface {
	// variants names the predictions that one call of learn gives, such as one for each k.
	variants() []string
	learn(ctx context.Context, train examples, stream *random.Stream) (*learned, error)
}

// learned is a trained classifier.
type learned struct {
	rule    rule
	chosen  string // the settings that it picked, in words
	warning string
}

// examples are labelled rows. They have one factor, their features, unless the kernel is Fisher's.
type examples struct {
	factors []*dense.Matrix
	labels  []int
}

func (e examples) take(rows []int) examples {
	out := examples{labels: resample.Take(e.labels, rows)}
	for _, factor := range e.factors {
		out.factors = append(out.factors, factor.Take(rows))
	}
	return out
}

// task holds the examples of each split. Those of an absent split have no labels.
type task struct{ train, test, validation examples }

func newTask(ctx context.Context, in *evaluate.Input, input string) (task, error) {
	var all [3]examples
	for i, rows := range splitsOf(in) {
		if rows.Data == nil || rows.Labels == nil {
			continue
		}
		parts, err := factorsOf(ctx, input, in.Model, *rows)
		if err != nil {
			return task{}, err
		}
		all[i] = examples{parts, rows.Labels}
	}
	return task{all[0], all[1], all[2]}, nil
}

func findingsOf(found *models.Findings, _ *Classifier, err error) (*models.Findings, error) {
	return found, err
}

// Protocol says which labels a classifier learns from.
type Protocol struct {
	Labels    []int `option:"labels" min:"1" help:"numbers of training labels to draw; by default all are used"`
	Draws     int   `option:"draws" min:"1" max:"10000" help:"how often each number of labels is drawn"`
	PerClass  bool  `option:"per_class" help:"whether labels counts the labels of each class"`
	Confusion bool  `option:"confusion" help:"whether to write the confusion matrix of the test rows"`
}

func defaultProtocol() Protocol { return Protocol{Draws: 5, Confusion: true} }

func (p *Protocol) checkRows(in *evaluate.Input) error {
	labelled := func(s evaluate.Rows) bool { return s.Data != nil && len(s.Labels) > 0 }
	switch {
	case !labelled(in.Train):
		return fault.Inputf("a classifier needs labels; give data.labels.train, or remove this evaluator")
	case in.Test.Data != nil && !labelled(in.Test) && !labelled(in.Validation):
		return fault.Inputf("the test rows have no labels to score against; give data.labels.test")
	case !labelled(in.Test) && !labelled(in.Validation):
		return fault.Inputf("a classifier needs test rows; set data.split.test, or give each view and the labels a `test` source")
	}
	sizes := classSizes(in.Train.Labels)
	if len(sizes) < 2 {
		return fault.Inputf("every training row has the same label, so there is nothing to classify; check data.labels")
	}
	for i, n := range p.Labels {
		key := fmt.Sprint("labels.", i)
		switch {
		case slices.Index(p.Labels, n) < i:
			return fault.Atf(key, "%d is listed twice", n)
		case p.PerClass && n > slices.Min(sizes):
			return fault.Atf(key, "cannot draw %d labels of each class: the smallest has %d training rows", n, slices.Min(sizes))
		case !p.PerClass && n > len(in.Train.Labels):
			return fault.Atf(key, "cannot draw %d labels from %d training rows", n, len(in.Train.Labels))
		case !p.PerClass && n < len(sizes):
			return fault.Atf(key, "%d labels cannot cover %d classes; ask for more, or set per_class: true", n, len(sizes))
		}
	}
	return nil
}

// classSizes counts the rows of each class that has any.
func classSizes(labels []int) []int {
	return slices.DeleteFunc(resample.Counts(labels), func(n int) bool { return n == 0 })
}

// drawSizes returns the rows in each draw from these training labels.
func (p *Protocol) drawSizes(labels []int) []int {
	if len(p.Labels) == 0 {
		return []int{len(labels)}
	}
	sizes := slices.Clone(p.Labels)
	if p.PerClass {
		for i := range sizes {
			sizes[i] *= len(classSizes(labels))
		}
	}
	return sizes
}

// scores gathers one variant's results at one number of labels, over the draws.
type scores struct {
	test, validation []float64
	confusion        map[[2]int]int // by true and predicted class
}

// classify learns and scores as the protocol says. Of several classifiers, it keeps that of the first draw of the most labels.
func (p *Protocol) classify(ctx context.Context, c classifier, in *evaluate.Input, input string) (*models.Findings, *Classifier, error) {
	t, err := newTask(ctx, in, input)
	if err != nil {
		return nil, nil, err
	}
	var kept *Classifier
	found := &models.Findings{Metrics: map[string]float64{}}
	sizes, variants, draws := p.drawSizes(t.train.labels), c.variants(), p.Draws
	if len(p.Labels) == 0 {
		draws = 1
	}
	results := make([][]scores, len(sizes))
	chosen := ""
	for draw := range draws {
		stream := in.Stream.Fork(fmt.Sprint("draw ", draw))
		order := resample.Order(t.train.labels, p.PerClass, stream.Fork("order").Rand())
		for s, size := range sizes {
			train := t.train
			if size < len(order) {
				train = train.take(slices.Sorted(slices.Values(order[:size])))
			}
			l, err := c.learn(ctx, train, stream.Fork("folds"))
			if err != nil {
				return nil, nil, err
			}
			if draw == 0 {
				results[s] = make([]scores, len(variants))
			}
			test, err := score(ctx, l.rule, t, len(in.Train.Classes), results[s])
			if err != nil {
				return nil, nil, err
			}
			if draw == 0 && size == slices.Max(sizes) {
				kept = &Classifier{Variants: c.variants(), Labels: size, Input: input, Test: test, rule: l.rule}
			}
			if warning := in.Name + ": " + l.warning; l.warning != "" && !slices.Contains(found.Warnings, warning) {
				found.Warnings = append(found.Warnings, warning)
			}
			chosen = l.chosen
		}
	}
	for v, variant := range variants {
		if len(p.Labels) == 0 {
			reportWhole(found, in.Name, variant, results[0][v], chosen)
		} else {
			p.reportCurve(found, in.Name, variant, sizes, column(results, v))
		}
	}
	if len(p.Labels) == 0 {
		found.Verdicts = chanceVerdict(in.Name, t, results[0])
	}
	if p.Confusion && t.test.labels != nil {
		most := results[slices.Index(sizes, slices.Max(sizes))][0]
		found.Tables = append(found.Tables, confusionTable(in, variants[0], most.confusion))
	}
	return found, kept, nil
}

// chanceErrors is how many standard errors an accuracy must lie above the trivial one.
const chanceErrors = 1

// chanceVerdict speaks up if no variant does better than always to name the commonest class of the training rows.
func chanceVerdict(name string, t task, variants []scores) []string {
	counts, held, best := resample.Counts(t.train.labels), t.test.labels, 0.0
	if len(held) == 0 {
		held = t.validation.labels
	}
	guesses := slices.Repeat([]int{slices.Index(counts, slices.Max(counts))}, len(held))
	trivial := float64(resample.Agreed(guesses, held)) / float64(len(held))
	for _, variant := range variants {
		accuracies, _ := variant.headline()
		best = max(best, accuracies[0])
	}
	if best == 1 || best > trivial+chanceErrors*math.Sqrt(trivial*(1-trivial)/float64(len(held))) {
		return nil
	}
	return []string{fmt.Sprintf("The features do not tell the classes apart: %s is right for %.1f%% of the rows, and the commonest class alone for %.1f%%. "+
		"Evaluate `features: [raw]` too: if that does no better, check the labels; if it does, standardise the views.", name, 100*best, 100*trivial)}
}

func column(results [][]scores, v int) (out []scores) {
	for _, row := range results {
		out = append(out, row[v])
	}
	return out
}

// score adds each variant's accuracies to its results, and returns its scores for the test rows.
func score(ctx context.Context, learned rule, t task, classes int, results []scores) (test []*dense.Matrix, err error) {
	for _, rows := range []*examples{&t.test, &t.validation} {
		if len(rows.labels) == 0 {
			continue
		}
		variants, err := learned.scores(ctx, rows.factors, classes)
		if err != nil {
			return nil, err
		}
		for v, scores := range variants {
			predicted := Labels(scores)
			r, accuracy := &results[v], float64(resample.Agreed(predicted, rows.labels))/float64(len(predicted))
			if rows == &t.validation {
				r.validation = append(r.validation, accuracy)
				continue
			}
			r.test, test = append(r.test, accuracy), variants
			if r.confusion == nil {
				r.confusion = map[[2]int]int{}
			}
			for i, class := range predicted {
				r.confusion[[2]int{rows.labels[i], class}]++
			}
		}
	}
	return test, nil
}

// record stores the mean accuracies, and their spread over several draws.
func (r scores) record(metrics map[string]float64, key string) {
	for name, values := range map[string][]float64{key: r.test, dotted("validation", key): r.validation} {
		if len(values) > 0 {
			metrics[name] = stat.Mean(values, nil)
		}
		if len(values) > 1 {
			metrics[name+".sd"] = stat.StdDev(values, nil)
		}
	}
}

// headline returns the accuracies to show, and the rows that they are of.
func (r scores) headline() (accuracies []float64, rows string) {
	if r.test == nil {
		return r.validation, "validation"
	}
	return r.test, "test"
}

func reportWhole(found *models.Findings, name, variant string, r scores, chosen string) {
	r.record(found.Metrics, variant)
	accuracies, rows := r.headline()
	if chosen != "" {
		chosen = " (" + chosen + ")"
	}
	found.Summary = append(found.Summary,
		fmt.Sprintf("%s classifies %.1f%% of the %s rows rightly%s.", dotted(name, variant), 100*accuracies[0], rows, chosen))
}

func (p *Protocol) reportCurve(found *models.Findings, name, variant string, sizes []int, results []scores) {
	_, rows := results[0].headline()
	table := models.Table{
		Name: dotted(variant, "labels"), Kind: models.LabelCurveTable, Title: dotted(name, variant),
		Header: []string{"labels", "mean", "sd", "n"},
	}
	var phrases []string
	for s, r := range results {
		r.record(found.Metrics, dotted(variant, "labels", strconv.Itoa(p.Labels[s])))
		accuracies, _ := r.headline()
		mean, sd := stat.Mean(accuracies, nil), 0.0
		if len(accuracies) > 1 {
			sd = stat.StdDev(accuracies, nil)
		}
		table.Rows = append(table.Rows, []any{sizes[s], mean, sd, len(accuracies)})
		phrases = append(phrases, fmt.Sprintf("%.1f%% with %d", 100*mean, sizes[s]))
	}
	slices.SortFunc(table.Rows, func(a, b []any) int { return a[0].(int) - b[0].(int) })
	found.Tables = append(found.Tables, table)
	found.Summary = append(found.Summary, fmt.Sprintf("%s on the %s rows: %s labels (draws: %d).",
		dotted(name, variant), rows, strings.Join(phrases, ", "), p.Draws))
}

func confusionTable(in *evaluate.Input, variant string, counts map[[2]int]int) models.Table {
	table := models.Table{
		Name: dotted(variant, "confusion"), Kind: models.ConfusionTable, Title: dotted(in.Name, variant),
		Header: append([]string{"true"}, in.Train.Classes...),
	}
	for truth, class := range in.Train.Classes {
		row := []any{class}
		for predicted := range in.Train.Classes {
			row = append(row, counts[[2]int{truth, predicted}])
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
