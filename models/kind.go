package models

import (
	"context"

	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Kinds holds what model.type can name.
var Kinds = registry.New[Kind]("model")

// Kind is a type of model: a pointer to a struct of options, tagged as package registry describes.
//
// A config has each option under model, unless its section tag names another place: "train", "." for the top level,
// or "data.views" for a map from the views' names to structs, whose options then stand beside each view.
// An option with the key precision also sets the type in which the command reads the data.
type Kind interface {
	// Prepare checks the job and sets training up, without long work. It is called on a copy of the options,
	// into which it writes the defaults that depend on the data.
	Prepare(job *Job) (Trainer, error)
	// Load rebuilds a model from what its Store method put in an archive. It is called on the options as they were
	// stored, in which one that the file lacks is zero. So give a new option the older behaviour at zero.
	Load(info *Info, a *Archive) (Model, error)
}

// Job is what a model is trained from. Its views are named, and are not to be changed.
type Job struct {
	Info *Info // for the model to embed

	// Data holds the rows to learn from. Target holds rows like those that the model will be applied to, and is what
	// Info describes. The two are the same, unless there are unlabeled rows; those are then the Data.
	Data, Target *dataset.Data

	// Unseen holds rows for a Reviewer to try the model on, and for nothing else. It may be nil.
	Unseen *dataset.Data

	Stream *random.Stream

	Monitor    *Monitor // nil if training is not monitored; see Watch
	validation *dataset.Data
	unlabeled  bool // Data are other rows than Target
	setAside   bool // the validation rows were taken out of Data
}

// Trainer is a kind's part in training. The loop chooses the rows, keeps the history and decides when to stop.
type Trainer interface {
	// Schedule is asked for once, before the first step.
	Schedule() Schedule
	// Step trains on a batch. If it returns ctx's error, the step must be as if it had not begun.
	Step(ctx context.Context, batch Batch) error
	// EndEpoch follows the last step of each epoch, which is counted from 0.
	EndEpoch(epoch int) (Epoch, error)
	// Model returns the model as it stands. Before the first step, it is only asked what it could do once trained.
	Model() (Model, error)
	// Store puts into an archive all that steps change, such that Restore on a new Trainer goes on to the same bits.
	Store(a *Archive) error
	Restore(a *Archive) error
}

// Reviewer is a Trainer that has something to tell once training is over, or has failed.
type Reviewer interface {
	Review(ctx context.Context, fitted Model, progress Progress) (*Findings, error)
}

// Schedule says how training goes through the rows. A Trainer that takes them all at once leaves Rows and Batch at 0.
type Schedule struct {
	Epochs  int
	Rows    int
	Batch   int  // the rows in a step, of which an epoch's last may have fewer
	Shuffle bool // whether each epoch takes the rows in a new order

	// Training has converged once the first figure of the history varies by no more than Tolerance of itself over
	// Patience epochs. A Tolerance of 0 never stops. Epochs before SteadyFrom, counted from 1, are not compared,
	// for the sake of an objective that changes during training.
	Tolerance            float64
	Patience, SteadyFrom int

	// Provisional says that the Trainer is a Chooser, and has something to choose.
	Provisional bool
}

// Batch is the work of one step.
type Batch struct {
	Rows        []int   // valid only during the step
	Step, Epoch int     // counted from 0
	Progress    float64 // the share of the steps that are done
}

// Epoch is the outcome of one pass over the rows.
type Epoch struct {
	Figures []Figure // a row of the history, with the same names each time
	Stopped string   // why training should end here, or ""
}

// Figure is one named number.
type Figure struct {
	Name  string
	Value float64
}
