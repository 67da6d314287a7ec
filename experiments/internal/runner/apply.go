package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
)

// Values is some rows of one view that a model has made. Its Columns are nil if they have no names.
type Values struct {
	splits.Block
	Name     string
	Original bool // whether they are in the input's units; if not, its preprocessing has a step with no inverse
	Stacked  bool // whether an array of them has a picture's axes, as the input had, and not plain columns
}

// Axes returns the shape of a row in an array, or nil for plain columns.
func (v Values) Axes() []int {
	if v.Stacked {
		return v.Shape
	}
	return nil
}

// NoInverse returns the warning for values that are not Original.
func (v Values) NoInverse() string {
	return "the preprocessing of " + v.Name + " has a step with no inverse, so its values are as that step leaves them"
}

// adjust changes options of inference, and loads the model again from its archive with those.
func (s *Saved) adjust(a *store.Archive, sets []string) (err error) {
	if len(sets) == 0 {
		return nil
	}
	_, scores := s.Model.(models.Scorer)
	if err := s.Config.Adjust(sets, scores); err != nil {
		return err
	}
	a.PutText(configKey, string(config.Marshal(&s.Config.Config)))
	if s.Model, err = (*models.Archive)(a).Model(); err != nil {
		return fmt.Errorf("with -set %s: %w", strings.Join(sets, " -set "), err)
	}
	return nil
}

// Encode returns the features of rows given view by view. A harmonium infers any view that is left out.
func (s *Saved) Encode(ctx context.Context, given map[string]splits.Block) (*dense.Matrix, error) {
	rows, err := s.Preprocess(ctx, given)
	if err != nil {
		return nil, err
	}
	return encodeRows(ctx, s.Model, rows)
}

// Warnings repeats any verdicts on the model, and tells what fell short in the calls of Encode and Predict so far.
func (s *Saved) Warnings() []string {
	return slices.Concat(s.Model.About().Verdicts, s.warnings, eval.Audit(s.Model).Warnings)
}

// Predict returns the expected value of the target view.
func (s *Saved) Predict(ctx context.Context, given map[string]splits.Block, target string) (Values, error) {
	predictor, ok := s.Model.(models.Predictor)
	if !ok {
		return Values{}, fault.Inputf("a model of type %s cannot predict a view; train a harmonium", s.Config.Model.Name)
	}
	index, err := s.Output(target)
	if err != nil {
		return Values{}, err
	}
	if _, ok := given[target]; ok && !readsPast(&s.Config.Config) { // Such a model predicts each row from the ones before it.
		return Values{}, fault.Inputf("%s is the view to predict, so it cannot also be given", target)
	}
	rows, err := s.Preprocess(ctx, given)
	if err != nil {
		return Values{}, err
	}
	x, err := predictor.Predict(ctx, rows, target)
	if err != nil {
		return Values{}, err
	}
	return s.invert(index, x), nil
}

// Sampling says what is to be drawn.
type Sampling struct {
	Rows   int                     // unless Given has some
	Length int                     // of each sequence among those; 0 makes them one
	Given  map[string]splits.Block // views to be conditioned on, or rows to go on from
	Steps  int
	Seed   uint64
}

// Sample draws rows of each of the Outputs. It returns any given views too.
func (s *Saved) Sample(ctx context.Context, how Sampling) (views []Values, err error) {
	sampler, ok := s.Model.(models.Sampler)
	if !ok {
		return nil, fault.Inputf("a model of type %s cannot be sampled; train a harmonium", s.Config.Model.Name)
	}
	var samples *dataset.Data
	if len(how.Given) == 0 && how.Length == 0 {
		samples, err = sampler.Sample(ctx, how.Rows, how.Steps, random.New(how.Seed))
	} else {
		samples, err = s.generate(ctx, how)
	}
	if err != nil {
		return nil, err
	}
	for i, view := range samples.Views {
		views = append(views, s.invert(i, view.Rows))
	}
	return views, nil
}

func (s *Saved) generate(ctx context.Context, how Sampling) (rows *dataset.Data, err error) {
	generator, ok := s.Model.(models.Generator)
	switch {
	case !ok:
		return nil, fault.Inputf("a model of type %s draws rows that depend on nothing; remove -view and -length", s.Config.Model.Name)
	case how.Length > 0 && (!readsPast(&s.Config.Config) || len(how.Given) > 0):
		return nil, fault.Inputf("-length is for a model with lags or states, and no -view, whose file would say where sequences start; remove it")
	case len(how.Given) > 0:
		if rows, err = s.Preprocess(ctx, how.Given); err != nil {
			return nil, err
		}
	default:
		views := s.Model.About().Views
		first := views[slices.IndexFunc(views, func(v models.View) bool { return !v.Given })]
		if err := memory.Need(memory.Bytes(dense.Float64.Size(), how.Rows, first.Width), "the sample of "+first.Name); err != nil {
			return nil, err
		}
		rows = dataset.Of(dense.Missing(how.Rows, first.Width)).Named(first.Name)
		for i := range how.Rows {
			rows.Sequences = append(rows.Sequences, i/how.Length)
		}
	}
	return generator.Generate(ctx, rows, how.Steps, random.New(how.Seed))
}

// invert undoes the preprocessing of an output. A label view has none.
func (s *Saved) invert(output int, x mat.Matrix) Values {
	name := s.Outputs()[output]
	if output == len(s.pipelines) {
		_, classes := eval.LabelView(s.Model)
		return Values{Block: splits.Block{Matrix: dense.From(x), Columns: classes}, Name: name, Original: true}
	}
	return restore(dataset.View{Name: name, Rows: x}, s.pipelines[output], s.columns[output])
}

// takesAnySize reports whether a model's pictures need not be as large as those it was trained on.
func takesAnySize(model models.Model) bool {
	m, ok := model.(interface{ TakesAnySize() bool })
	return ok && m.TakesAnySize()
}

// Preprocess returns the given views as the model takes them.
func (s *Saved) Preprocess(ctx context.Context, given map[string]splits.Block) (*dataset.Data, error) {
	rows := new(dataset.Data)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i, err := s.View(name)
		if err != nil {
			return nil, err
		}
		warn := func(line string) {
			if line = "view " + name + ": " + line; !slices.Contains(s.warnings, line) {
				s.warnings = append(s.warnings, line)
			}
		}
		block, err := s.pipelines[i].Apply(ctx, given[name], features.Env{Precision: s.Config.Elements(), Cache: cacheDir(), Warn: warn, AnySize: takesAnySize(s.Model)})
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", name, err)
		}
		block.Columns = nil // They were matched by name when they were read.
		rows.Views, rows.Sequences = append(rows.Views, viewOf(name, block)), given[name].Sequences
	}
	if rows.Len() == 0 {
		return nil, fault.Inputf("there are no rows; give at least one view")
	}
	if _, infers := s.Model.(models.Predictor); !infers && len(given) < len(s.Names()) {
		if err := s.Model.Accepts(rows); err != nil {
			lacking := slices.DeleteFunc(slices.Clone(s.Names()), func(name string) bool { _, isGiven := given[name]; return isGiven })
			return nil, fault.Inputf("%w; add -view %s=FILE", err, strings.Join(lacking, "=FILE -view "))
		}
	}
	return rows, rows.Validate()
}
