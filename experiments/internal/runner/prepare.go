package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/generate"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
)

// prepare does all that can show the config or the data to be wrong, before anything is written.
// Little of that can be cancelled and nothing is lost by leaving it, so an interruption does not wait.
func (r *run) prepare(ctx context.Context) error {
	done, panicked := make(chan error, 1), make(chan any, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				panicked <- fmt.Sprintf("%v\n\n%s", p, debug.Stack())
			}
		}()
		done <- r.file.Locate(r.readAndSetUp(ctx))
	}()
	select {
	case err := <-done:
		return err
	case p := <-panicked:
		panic(p)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *run) readAndSetUp(ctx context.Context) (err error) {
	defer memory.Recover(&err)
	if err := r.timed("read", func() error { return fault.Under("data", r.load(ctx)) }); err != nil {
		return err
	}
	if err := cmp.Or(r.checkEvaluators(ctx, nil), r.findPaths()); err != nil {
		return err
	}
	if err := r.timed("preprocess", func() error { return r.preprocess(ctx) }); err != nil {
		return err
	}
	return r.timed("setup", func() error { return r.setUpModel(ctx) })
}

// findPaths makes the config's paths absolute, so that the completed config repeats the run from inside its own folder.
// It counts the files that the model's options name among the run's inputs.
func (r *run) findPaths() (err error) {
	for _, option := range options.Root(&r.file.Model).Options().Fields {
		option.MapPaths(func(given string) string {
			path, findErr := r.env().Find(given)
			if findErr == nil {
				r.result.Inputs[given], findErr = hashFile(store.ModelPath(path))
			}
			err = cmp.Or(err, fault.At("model."+option.Key, findErr))
			return given
		})
	}
	r.file.MapPaths(func(path string) string {
		if found, err := r.env().Find(path); err == nil {
			return found
		}
		return path
	})
	return err
}

// setUpModel prepares training, and refuses now what could not be encoded or evaluated after it.
func (r *run) setUpModel(ctx context.Context) (err error) {
	r.training, err = models.Prepare(r.file.Model, r.dataOf(r.data.Train), r.stream, models.WithHook(r.afterStep),
		models.WithUnlabeled(r.dataOf(r.data.Unlabeled)), models.WithValidation(r.dataOf(r.data.Validation)), models.WithTest(r.dataOf(r.data.Test)),
		models.WithMonitor(r.file.Train.Monitor))
	if err != nil {
		return err
	}
	untrained, err := r.training.Trainer().Model()
	if err != nil {
		return err
	}
	r.noteOptions(untrained)
	if err := cmp.Or(r.checkAbsentViews(untrained), r.checkReconstructs(untrained)); err != nil {
		return err
	}
	for _, s := range encodedSplits(r.data) {
		if err := untrained.Accepts(r.dataOf(s.Split)); err != nil {
			return fmt.Errorf("in the %s rows, %w", s.name, err)
		}
	}
	return r.checkEvaluators(ctx, untrained)
}

// noteOptions completes the config with the options that training uses.
func (r *run) noteOptions(model models.Model) {
	r.file.Model, r.file.Train.Monitor = model.About().Kind, r.training.Monitor()
}

// Check prepares a run without training it, and has the model examine itself.
func Check(ctx context.Context, file *config.File, log *console.Log) (*checkup.Report, error) {
	r := newRun(file, log)
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	report := &checkup.Report{}
	if checker, ok := r.training.Trainer().(checkup.Checker); ok {
		var err error
		if report, err = checker.Check(ctx); err != nil {
			return nil, file.Locate(err)
		}
	}
	report.Items = slices.Insert(report.Items, 0, checkup.Item{Topic: "data", Text: describeData(r.data, r.views)})
	return report, nil
}

func (r *run) env() data.Env {
	return data.Env{
		Folders:   []string{r.file.Dir()},
		Precision: r.file.Elements(),
		Log:       r.log.Note,
		Warn:      func(line string) { r.warn(line) },
	}
}

func (r *run) load(ctx context.Context) (err error) {
	defer memory.Recover(&err)
	section := &r.file.Data
	if generator := section.Generate.Part; generator != nil {
		r.data, err = r.reused(ctx, func(env data.Env) (*splits.Set, error) {
			return generator.Generate(generate.Env{Stream: r.stream.Fork("generate"), Precision: env.Precision, Find: env.Find})
		})
		if err != nil {
			return fault.Under("generate", err)
		}
		section.Complete(r.data.Names)
	} else {
		r.data, err = r.reused(ctx, func(env data.Env) (*splits.Set, error) { return data.Load(requestOf(section, env)) })
		if err != nil {
			return err
		}
		if err := requestOf(section, r.env()).Resolve(); err != nil {
			return err
		}
		section.Complete(r.data.Names)
	}
	for path, hash := range r.data.Hashes {
		r.result.Inputs[path] = hash
	}
	if err := r.markSequences(); err != nil {
		return err
	}
	if err := data.Split(r.data, section.Split, r.stream.Fork("split")); err != nil {
		return fault.Under("split", err)
	}
	if err := r.keepClean(); err != nil {
		return err
	}
	return fault.Under("hide", hide(r.data, section.Hide, r.stream.Fork("hide")))
}

func (r *run) preprocess(ctx context.Context) (err error) {
	r.standardizeIfNeeded()
	var recipes []features.Recipe
	for i, v := range r.file.Data.Read() {
		r.columns = append(r.columns, r.data.Train.Views[i].Columns)
		recipes = append(recipes, features.Recipe{
			Steps: v.Preprocess, Train: v.Train.Steps(), Validation: v.Validation.Steps(), Test: v.Test.Steps(), Unlabeled: v.Unlabeled.Steps(),
		})
	}
	env := features.Env{Precision: r.file.Elements(), InPlace: true, Cache: cacheDir(), Warn: func(line string) { r.warn(line) }}
	if r.data, r.pipelines, err = features.Prepare(ctx, r.data, recipes, env); err != nil {
		return fault.Under("data.views", err)
	}
	for i, p := range r.pipelines {
		r.views = append(r.views, models.View{Name: r.data.Names[i], Width: p.Out.Columns, Shape: p.Out.Shape})
	}
	if generator := r.file.Data.Generate.Part; generator != nil {
		for i, v := range generator.Views() {
			if err := r.file.SuggestUnit(i, v.Unit); err != nil {
				return err
			}
		}
	}
	if err := r.addLags(); err != nil {
		return err
	}
	r.log.Note(describeData(r.data, r.views))
	return r.preprocessClean(ctx)
}

// cacheDir is where costly preprocessing is kept by content; "" for nowhere.
func cacheDir() string {
	switch dir := os.Getenv("HARMONIUM_CACHE"); dir {
	case "off":
		return ""
	case "":
		if base, err := os.UserCacheDir(); err == nil {
			return filepath.Join(base, "harmonium", "computed")
		}
		return ""
	default:
		return dir
	}
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return hex.EncodeToString(h.Sum(nil)), err
}

// namedSplit is a split under the name that features.npz gives it.
type namedSplit struct {
	name string
	*splits.Split
}

// encodedSplits lists the splits that get features.
func encodedSplits(set *splits.Set) []namedSplit {
	all := []namedSplit{{"train", set.Train}, {"validation", set.Validation}, {"test", set.Test}}
	return slices.DeleteFunc(all, func(s namedSplit) bool { return s.Split == nil })
}
