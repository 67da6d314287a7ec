package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/generate"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// prepare does all that can show the config or the data to be wrong, before anything is written.
func (r *run) prepare(ctx context.Context) error {
	kind, err := learn.Kinds.New(r.file.Model.Type)
	if err != nil {
		return fault.At("model.type", err)
	}
	if err := r.timed("read", func() error { return r.read(ctx) }); err != nil {
		return err
	}
	if err := r.checkEvaluators(); err != nil {
		return err
	}
	start, err := r.startingValues()
	if err != nil {
		return fault.At("model.init_from", err)
	}
	if err := r.timed("preprocess", func() error { return r.preprocess(ctx) }); err != nil {
		return err
	}
	if err := r.checkEvaluators(); err != nil {
		return err
	}
	job := &learn.Job{Config: r.file.Config, Views: r.views, Data: r.data, Stream: r.stream.Fork("model"), Start: start}
	if err := r.timed("setup", func() (err error) { r.trainer, err = kind.Prepare(job); return err }); err != nil {
		return err
	}
	// The completed config must repeat the run from inside its own folder.
	r.file.MapPaths(func(path string) string {
		if found, err := r.env().Find(path); err == nil {
			return found
		}
		return path
	})
	return nil
}

// Check prepares a run without training it, and has the model examine itself.
func Check(ctx context.Context, file *config.File, log *console.Log) (*learn.Checkup, error) {
	r := newRun(file, log)
	if err := r.prepare(ctx); err != nil {
		return nil, file.Locate(err)
	}
	checkup := &learn.Checkup{}
	if checker, ok := r.trainer.(learn.Checker); ok {
		var err error
		if checkup, err = checker.Check(ctx); err != nil {
			return nil, file.Locate(err)
		}
	}
	checkup.Items = slices.Insert(checkup.Items, 0, learn.Item{Topic: "data", Text: describeData(r.data, r.views)})
	return checkup, nil
}

func (r *run) env() data.Env {
	return data.Env{
		Folders:   []string{r.file.Dir()},
		Precision: r.file.Elements(),
		Log:       r.log.Note,
		Warn:      func(line string) { r.warn(line) },
	}
}

func (r *run) read(ctx context.Context) error {
	// The readers cannot be cancelled, and nothing is lost by leaving them.
	done := make(chan error, 1)
	go func() { done <- fault.Under("data", r.load(ctx)) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *run) load(ctx context.Context) (err error) {
	section := &r.file.Data
	if generator := section.Generate.Part; generator != nil {
		r.data, err = r.reused(ctx, func(env data.Env) (*dataset.Set, error) {
			return generator.Generate(generate.Env{Stream: r.stream.Fork("generate"), Precision: env.Precision, Find: env.Find})
		})
		if err != nil {
			return fault.Under("generate", err)
		}
		section.Complete(r.data.Names)
	} else {
		r.data, err = r.reused(ctx, func(env data.Env) (*dataset.Set, error) { return data.Load(requestOf(section, env)) })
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
	if err := data.Split(r.data, section.Split, r.stream.Fork("split")); err != nil {
		return fault.Under("split", err)
	}
	return fault.Under("hide", hide(r.data, section.Hide, r.stream.Fork("hide")))
}

func (r *run) preprocess(ctx context.Context) (err error) {
	var recipes []features.Recipe
	for i, v := range r.file.Data.Views {
		r.columns = append(r.columns, r.data.Train.Views[i].Columns)
		recipes = append(recipes, features.Recipe{Steps: v.Preprocess, Train: v.Train.Steps(), Test: v.Test.Steps(), Unlabeled: v.Unlabeled.Steps()})
	}
	env := features.Env{Precision: r.file.Elements(), InPlace: true, Cache: cacheDir(), Warn: func(line string) { r.warn(line) }}
	if r.data, r.pipelines, err = features.Prepare(ctx, r.data, recipes, env); err != nil {
		return fault.Under("data.views", err)
	}
	for i, p := range r.pipelines {
		r.views = append(r.views, learn.View{Name: r.data.Names[i], Columns: p.Out.Columns, Shape: p.Out.Shape})
	}
	if generator := r.file.Data.Generate.Part; generator != nil {
		for i, v := range generator.Views() {
			r.views[i].Unit = v.Unit
		}
	}
	r.log.Note(describeData(r.data, r.views))
	return nil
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

func (r *run) startingValues() (*store.Archive, error) {
	given := r.file.Model.InitFrom
	if given == "" {
		return nil, nil
	}
	path, err := r.env().Find(given)
	if err != nil {
		return nil, err
	}
	path = modelPath(path)
	start, err := store.Read(path)
	if err != nil {
		return nil, err
	}
	if format, err := start.Int("meta.format"); err == nil {
		release, _ := start.Text("meta.version") // Only for the message.
		if err := store.CheckFormat(path, format, release); err != nil {
			return nil, err
		}
	}
	r.result.Inputs[given], err = hashFile(path)
	return start, err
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
	*dataset.Split
}

// encodedSplits lists the splits that get features.
func encodedSplits(set *dataset.Set) []namedSplit {
	all := []namedSplit{{"train", set.Train}, {"validation", set.Validation}, {"test", set.Test}}
	return slices.DeleteFunc(all, func(s namedSplit) bool { return s.Split == nil })
}
