package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/evaluate"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

func init() {
	evaluate.Evaluators.Register("loglik", "the log-likelihood, in nats for each preprocessed row: exact if it can be, or else by AIS", func() evaluate.Evaluator {
		e := new(loglik)
		e.SetDefaults()
		return e
	})
	evaluate.Evaluators.Register("pseudo-likelihood", "a harmonium's Σ log p(cell | the row's other cells), in nats a row, which needs no log Z",
		func() evaluate.Evaluator { return &pseudoLikelihood{Cells: 10000, Points: 64} })
	evaluate.Evaluators.Register("reconstruction", "a harmonium's squared error in each cell, after going to the hidden means and back",
		func() evaluate.Evaluator { return &reconstruction{} })
}

// ability returns the model as one that can do what an evaluator needs. what says that in words.
func ability[T any](in *evaluate.Input, what string) (T, error) {
	able, ok := in.Model.(T)
	if !ok {
		return able, fault.Inputf("this evaluator needs a model that %s, such as a harmonium or an energy, and %s is none; remove it, or change model.type",
			what, in.Model.About().Kind.Name)
	}
	return able, nil
}

// noRows returns the training rows' views with nothing in them. A model that is given these does no work, but still
// refuses what it could never do.
func noRows(in *evaluate.Input) *dataset.Data {
	empty := &dataset.Data{}
	for _, view := range in.Model.About().Views {
		empty.Views = append(empty.Views, dataset.View{Name: view.Name, Rows: dense.Missing(0, view.Width)})
	}
	return empty
}

// scoreSplits stores a score of the training rows, and of any test rows, under the names "train" and "test".
// It returns them as words.
func scoreSplits(in *evaluate.Input, found *models.Findings, score func(name string, rows *dataset.Data) (float64, error)) (string, error) {
	var words []string
	found.Metrics = map[string]float64{}
	for i, rows := range []*dataset.Data{in.Train.Data, in.Test.Data} {
		if rows == nil {
			continue
		}
		name := []string{"train", "test"}[i]
		value, err := score(name, rows)
		if err != nil {
			return "", fmt.Errorf("in the %s rows, %w", name, err)
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return "", fmt.Errorf("the score of the %s rows is %v: the energy is not finite at some of them", name, value)
		}
		found.Metrics[name], words = value, append(words, fmt.Sprintf("%.5g on the %s rows", value, name))
	}
	return strings.Join(words, " and "), nil
}

// noteDoubts passes on what weakens the likelihood of one split.
func noteDoubts(found *models.Findings, name string, rows *dataset.Data, l *models.Likelihood) {
	if l.Skipped > 0 {
		found.Warnings = append(found.Warnings, fmt.Sprintf("The likelihood leaves out %d of the %d %s rows, which have too many missing cells to sum over.", l.Skipped, rows.Len(), name))
	}
	for _, warning := range l.Warnings {
		if !slices.Contains(found.Warnings, warning) {
			found.Warnings = append(found.Warnings, warning)
		}
	}
}

type loglik struct {
	models.Estimation `option:",inline"`
	TrainRows         int `option:"train_rows" help:"loglik.train is of only the first so many rows, which saves time where each row takes a sum of its own; 0 takes all" min:"0"`

	of models.Scorer // the model whose log Z is in Earlier, for the call that scores the validation rows

	trainRows *dataset.Data // that call also asks again for the likelihood of these, which may take a sum for each row
	train     *models.Likelihood
}

const hasLikelihood = "has a likelihood"

// Check implements evaluate.Checker.
func (e *loglik) Check(ctx context.Context, in *evaluate.Input) error {
	m, err := ability[models.Scorer](in, hasLikelihood)
	if err != nil {
		return err
	}
	if _, err := m.LogLikelihood(ctx, noRows(in), &e.Estimation, in.Stream); err != nil {
		return err
	}
	// Whether a row has too many gaps to be scored depends neither on training nor on log Z, so any value of that will do.
	how := e.Estimation
	how.Earlier, how.Reverse = &models.Likelihood{}, false
	for i, rows := range splitsOf(in) {
		if rows.Data == nil || !slices.ContainsFunc(rows.Views, hasGaps) {
			continue
		}
		if _, err := m.LogLikelihood(ctx, rows.Data, &how, in.Stream); fault.IsInput(err) {
			return fmt.Errorf("in the %s rows, %w", []string{"train", "test", "validation"}[i], err)
		}
	}
	return nil
}

func hasGaps(view dataset.View) bool { return view.Rows != nil && dense.Lazily(view.Rows).HasMissing() }

func (e *loglik) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	m, err := ability[models.Scorer](in, hasLikelihood)
	if err != nil {
		return nil, err
	}
	if e.of != m {
		e.of, e.Earlier, e.trainRows = m, nil, nil
	}
	found := &models.Findings{}
	words, err := scoreSplits(in, found, func(name string, rows *dataset.Data) (float64, error) {
		how := e.Estimation
		how.Training = learningRows(in)
		how.Reverse = how.Reverse && (rows == in.Test.Data || in.Test.Data == nil) // It is costly, and held-out rows are the ones to publish.
		l, isTraining := e.train, name == "train"
		isKnown := isTraining && rows == e.trainRows && !how.Reverse
		if isTraining {
			e.trainRows, rows = rows, firstRows(rows, e.TrainRows)
		}
		if !isKnown {
			if l, err = m.LogLikelihood(ctx, rows, &how, in.Stream); err != nil {
				e.trainRows = nil
				return 0, err
			}
		}
		if isTraining {
			e.train = l
		}
		if e.Earlier = l; !l.Exact {
			found.Metrics[name+".low"], found.Metrics[name+".high"], found.Metrics["effective_chains"] = l.Low, l.High, l.EffectiveChains
		}
		if len(l.Rows)-l.Skipped > 1 {
			found.Metrics[name+".se"] = l.Error
		}
		if how.Reverse && !math.IsNaN(l.Reverse) {
			found.Metrics[name+".reverse"] = l.Reverse
		}
		noteDoubts(found, name, rows, l)
		return l.Mean, addIndependent(found, name, in, rows, l)
	})
	if err != nil {
		return nil, err
	}
	found.Metrics["log_partition"], found.Metrics["exact"] = e.Earlier.LogPartition, indicator(e.Earlier.Exact)
	found.Summary = []string{fmt.Sprintf("%s: %s, in nats a row; %s.", in.Name, words, e.Earlier.Method)}
	found.Summary = append(found.Summary, describeCompany(in, found.Metrics)...)
	found.Verdicts = likelihoodVerdict(found.Metrics)
	return found, nil
}

// firstRows returns all the rows if limit is 0.
func firstRows(data *dataset.Data, limit int) *dataset.Data {
	if limit == 0 || limit >= data.Len() {
		return data
	}
	rows := make([]int, limit)
	for i := range rows {
		rows[i] = i
	}
	return data.Take(rows)
}

// A model has overfitted if it keeps less than this share of its gain over independent units on the test rows, and that
// gain is above leastNatsJudged.
const leastGainKept, leastNatsJudged = 0.2, 1

// likelihoodVerdict sets the likelihood beside that of independent units.
func likelihoodVerdict(metrics map[string]float64) []string {
	const remedy = "For a density, use model.type: rbm, or persistent chains with an l2 penalty on W and `train.monitor: loglik`."
	rows := "test"
	if _, ok := metrics[rows]; !ok {
		rows = "train"
	}
	trivial, ok := metrics[rows+".independent"]
	switch kept, learned := metrics[rows]-trivial, metrics["train"]-metrics["train.independent"]; {
	case !ok:
	case kept < 0:
		return []string{fmt.Sprintf("The likelihood is below that of independent units: %.5g against %.5g on the %s rows. %s", metrics[rows], trivial, rows, remedy)}
	case learned > leastNatsJudged && kept < leastGainKept*learned:
		return []string{fmt.Sprintf("The likelihood has overfitted: it gains %.3g nats over independent units on the training rows, and only %.3g on the test rows. %s", learned, kept, remedy)}
	}
	return nil
}

// describeCompany gives, in a sentence if there are any, the figures that a likelihood should be read beside.
func describeCompany(in *evaluate.Input, metrics map[string]float64) []string {
	rows := "train"
	if in.Test.Data != nil {
		rows = "test"
	}
	var clauses []string
	for _, figure := range []struct{ key, format string }{
		{".se", "the standard error is %.2g"}, {".reverse", "reverse AIS gives %.5g"}, {".independent", "independent units score %.5g"},
	} {
		if value, ok := metrics[rows+figure.key]; ok {
			clauses = append(clauses, fmt.Sprintf(figure.format, value))
		}
	}
	if clauses == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s: on the %s rows %s.", in.Name, rows, strings.Join(clauses, "; "))}
}

func learningRows(in *evaluate.Input) *dataset.Data { return cmp.Or(in.Unlabeled, in.Train.Data) }

// addIndependent records the trivial model's likelihood of the rows that l has scored, if the model knows one.
func addIndependent(found *models.Findings, name string, in *evaluate.Input, rows *dataset.Data, l *models.Likelihood) error {
	m, ok := in.Model.(interface {
		Independent(learning, data *dataset.Data) ([]float64, error)
	})
	if !ok {
		return nil
	}
	scores, err := m.Independent(learningRows(in), rows)
	for i, score := range scores {
		if !math.IsNaN(l.Rows[i]) {
			found.Metrics[name+".independent"] += score / float64(len(scores)-l.Skipped)
		}
	}
	return err
}

type pseudoLikelihood struct {
	Cells  int `option:"cells" help:"the terms to compute in each split, drawn at random if there are more; 0 computes all" min:"0"`
	Points int `option:"points" help:"the values first tried in a cell that is continuous or an unbounded count" min:"8" max:"100000"`
}

type pseudoScorer interface {
	PseudoLikelihood(ctx context.Context, data *dataset.Data, cells, points int, stream *random.Stream) (*models.Likelihood, error)
}

// Check implements evaluate.Checker.
func (*pseudoLikelihood) Check(_ context.Context, in *evaluate.Input) error {
	_, err := ability[pseudoScorer](in, "has an energy")
	return err
}

func (e *pseudoLikelihood) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	found := &models.Findings{}
	words, err := scoreSplits(in, found, func(name string, rows *dataset.Data) (float64, error) {
		l, err := in.Model.(pseudoScorer).PseudoLikelihood(ctx, rows, e.Cells, e.Points, in.Stream.Fork(name))
		if err != nil {
			return 0, err
		}
		noteDoubts(found, name, rows, l)
		return l.Mean, nil
	})
	found.Summary = []string{fmt.Sprintf("%s: %s, in nats a row.", in.Name, words)}
	return found, err
}

type reconstruction struct{}

type reconstructor interface {
	ReconstructionError(ctx context.Context, data *dataset.Data) (float64, error)
}

// Check implements evaluate.Checker.
func (*reconstruction) Check(ctx context.Context, in *evaluate.Input) error {
	m, err := ability[reconstructor](in, "reconstructs its views")
	if err == nil {
		_, err = m.ReconstructionError(ctx, noRows(in))
	}
	return err
}

func (*reconstruction) Evaluate(ctx context.Context, in *evaluate.Input) (*models.Findings, error) {
	found := &models.Findings{}
	words, err := scoreSplits(in, found, func(_ string, rows *dataset.Data) (float64, error) {
		return in.Model.(reconstructor).ReconstructionError(ctx, rows)
	})
	found.Summary = []string{fmt.Sprintf("%s: the mean squared error of a cell is %s.", in.Name, words)}
	return found, err
}
