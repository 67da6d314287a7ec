// Package learn is the contract between the runner and each type of model: how one is set up from a
// config, trained a step at a time, checkpointed and loaded.
package learn

import (
	"context"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Kinds holds a Kind for each value of model.type.
var Kinds = registry.New[Kind]("model")

// Kind is a type of model. Its errors use fault.At with keys from the config's root.
type Kind interface {
	// Prepare checks the job and sets training up, without long work. It writes the defaults that depend
	// on the data into job.Config, such that a run of the completed config gives the same bits.
	Prepare(job *Job) (Trainer, error)
	// Load rebuilds a model from the completed config and what Fitted.Save stored.
	Load(cfg *config.Config, views []View, a *store.Archive) (model.Fitted, error)
}

// View is the form of one view after preprocessing.
type View struct {
	Name    string `json:"name"`
	Columns int    `json:"columns"`         // 0 for images of differing sizes
	Shape   []int  `json:"shape,omitempty"` // as in dataset.Block
	Unit    string `json:"-"`               // the family that a generator suggests, or ""
}

// Job is what a model is trained from.
type Job struct {
	Config *config.Config // Config.Data.Views has one entry for each view, in order
	Views  []View
	Data   *dataset.Set   // preprocessed, and not to be changed; learn from Data.Learning()
	Stream *random.Stream // the model's own
	Start  *store.Archive // the contents of model.init_from, or nil
}

// Trainer fits a model. The runner owns the loop, and so the progress line, history, signals and checkpoints.
type Trainer interface {
	// Step does a little work, such as one batch. It is called until Progress.Stopped is set.
	// If it returns ctx's error, Save must still store a state that training can go on from.
	Step(ctx context.Context) (Progress, error)
	// Save stores the state between two steps, from which Restore goes on to the same bits.
	Save(a *store.Archive) error
	Restore(a *store.Archive) error
	// Finish returns the model and what training has to tell, the metric "steps" included.
	// After a Step that failed, it returns the last good parameters.
	Finish() (model.Fitted, *model.Findings, error)
}

// Progress is the outcome of a step.
type Progress struct {
	Done, Total int      // steps
	Epoch       []Figure // a row of history.csv if an epoch just ended, with the same names each time; the runner adds epoch and step
	Stopped     string   // why training is over, such as "converged"; "" while it is not
}

// Figure is one named number.
type Figure struct {
	Name  string
	Value float64
}

// Checker is a Trainer that can examine its model without training it, for harmonium check.
type Checker interface {
	Check(ctx context.Context) (*Checkup, error)
}

// Checkup is the outcome of a Checker.
type Checkup struct {
	Items []Item
	DOT   string // the graph, for Graphviz
}

// Item is one line of a Checkup.
type Item struct {
	Topic  string // such as "shape", "gradient" or "sampler"
	Text   string
	Failed bool
}
