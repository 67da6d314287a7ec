// Package data reads researchers' files into a dataset.Set, and splits it.
package data

import (
	"errors"
	"math/rand/v2"

	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/internal/dense"
)

// Env is what reading needs from its surroundings.
type Env struct {
	Folders   []string // where a relative path is looked up, before $HARMONIUM_DATA and the user's cache
	Precision dense.Precision
	Log       func(line string) // told what each file held; may be nil
	Warn      func(line string) // may be nil
}

// View names the sources of one view. With a Bundle, it has only a name and perhaps a shape.
type View struct {
	Name                   string
	Train, Test, Unlabeled *Source
	Shape                  []int // if each row is an image: height, width and perhaps channels
	Width                  int   // the columns that a saved model expects, or 0; SVMlight files do not state theirs
}

// Request is the data section of a config. Errors are blamed on keys under it, such as views.0.train.
type Request struct {
	Views  []View
	Labels Labels
	Bundle *Bundle
	Env    Env
}

// Load reads every source of r, and lines up their rows.
func Load(r Request) (*dataset.Set, error) { return nil, errors.ErrUnsupported }

// Read reads one source as a view. ids is nil unless the source has an id.
func Read(src *Source, env Env) (block dataset.Block, ids []string, err error) {
	return block, nil, errors.ErrUnsupported
}

// Split moves rows of set.Train to set.Test and set.Validation.
func Split(set *dataset.Set, o SplitOptions, source rand.Source) error { return errors.ErrUnsupported }

// Find returns the absolute path of a file or folder that a config names.
func (e Env) Find(path string) (string, error) { return path, nil }

// Resolve makes the paths of r's sources and bundle absolute, in place, and expands their patterns.
func (r Request) Resolve() error { return nil }
