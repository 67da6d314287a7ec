// Package modeltest lets the tests of each kind of model write their options as a config would.
package modeltest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/options"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Job is what a test trains from.
type Job struct {
	Config string   // YAML with the keys seed, precision, data.views, model and train
	Sets   []string // overrides
	Data   *dataset.Data
	Start  *store.Archive // becomes the file of model.init_from
}

type config struct {
	Seed int `option:"seed"`
	Data struct {
		Views []struct {
			Name string `option:"name"`
		} `option:"views"`
	} `option:"data"`
	Model registry.Choice[models.Kind] `option:"model,spread"`
	Train struct{}                     `option:"train"`
}

// Run is a training that can be stopped after some steps.
type Run struct {
	*models.Training
	t     *testing.T
	until int
}

var errPaused = errors.New("paused")

// Prepare returns the job's training, or the error of models.Prepare.
func (j Job) Prepare(t *testing.T) (*Run, error) {
	t.Helper()
	if j.Start != nil {
		path := filepath.Join(t.TempDir(), "start.npz")
		Must(0, j.Start.Write(path))
		j.Sets = append(slices.Clip(j.Sets), "model.init_from="+path)
	}
	tree := Must(options.Parse([]byte(j.Config), options.LineOf("test.yaml")))
	c := &config{Seed: 1}
	Must(0, new(options.Decoder).Decode(tree, options.Root(c)))
	defaults := Must(options.Parse(options.Root(c).Encode(), options.LineOf("the defaults")))
	for _, set := range j.Sets {
		Must(0, tree.Override(set, set, defaults))
	}
	c = &config{Seed: 1}
	Must(0, new(options.Decoder).Decode(tree, options.Root(c)))
	var names []string
	for _, view := range c.Data.Views {
		names = append(names, view.Name)
	}
	r := &Run{t: t}
	var err error
	r.Training, err = models.Prepare(c.Model, j.Data.Named(names...), random.New(uint64(c.Seed)), models.WithHook(func(t *models.Training) error {
		if t.Progress().Step == r.until {
			return errPaused
		}
		return nil
	}))
	return r, err
}

// Steps takes some more steps.
func (r *Run) Steps(count int) {
	r.t.Helper()
	if count == 0 {
		return
	}
	r.until = r.Progress().Step + count
	if err := r.Run(r.t.Context()); !errors.Is(err, errPaused) {
		r.t.Fatalf("training ended after %d steps: %v", r.Progress().Step, err)
	}
	r.until = 0
}

// End trains to the end, and returns the model.
func (r *Run) End() models.Model {
	r.t.Helper()
	if err := r.Run(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	return Must(r.Finish(r.t.Context()))
}

// Curve returns the first figure of each epoch.
func (r *Run) Curve() (curve []float64) {
	const firstFigure = 2
	for _, row := range r.Progress().History.Rows {
		curve = append(curve, row[firstFigure])
	}
	return curve
}

// HandOver has another run go on from a checkpoint of r.
func (r *Run) HandOver(to *Run) *Run {
	path := filepath.Join(r.t.TempDir(), "checkpoint.npz")
	Must(0, r.Checkpoint(path))
	Must(0, to.Resume(path))
	return to
}

// Reloaded returns a model after a trip to the disk.
func Reloaded[M models.Model](t *testing.T, m M) M {
	path := filepath.Join(t.TempDir(), "model.npz")
	Must(0, models.Save(path, m))
	return Must(models.LoadAs[M](path))
}

// Must returns value, and ends the test on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Data returns data that have the matrices as their views.
func Data(views ...*dense.Matrix) *dataset.Data {
	data := new(dataset.Data)
	for _, x := range views {
		data.Views = append(data.Views, dataset.View{Rows: x})
	}
	return data
}

// Mentions fails unless the text of got has each of wants.
func Mentions(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in: %v", want, got)
		}
	}
}
