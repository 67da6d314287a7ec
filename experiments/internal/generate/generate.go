// Package generate makes synthetic data sets whose structure is known, so that an experiment needs no files.
package generate

import (
	"math/rand/v2"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
)

// Generators holds what data.generate can name.
var Generators = registry.New[Generator]("generator")

// Generator makes a data set. Its rows depend only on its options and on Env.Stream, which it does not advance.
type Generator interface {
	// Views describes the views that Generate makes, without making them.
	Views() []View
	Generate(Env) (*splits.Set, error)
}

// View describes one generated view.
type View struct {
	Name  string
	Unit  string // the family that suits its values
	Shape []int  // nil unless its rows are images
}

// Env is what a Generator gets from the run.
type Env struct {
	Stream    *random.Stream
	Precision dense.Precision
	Find      func(path string) (string, error) // locates a path that the config gave; nil takes it as it is
}

// checkSize makes a slip in a count an error, before it exhausts the memory.
func checkSize(rows, columns int) error {
	return memory.Need(memory.Bytes(dense.Float64.Size(), rows, columns), "the generated set")
}

func names(views []View) []string {
	out := make([]string, len(views))
	for i, v := range views {
		out[i] = v.Name
	}
	return out
}

// numberedViews returns the views v1, v2, ...
func numberedViews(n int, unit string) []View {
	views := make([]View, n)
	for i := range views {
		views[i] = View{Name: "v" + strconv.Itoa(i+1), Unit: unit}
	}
	return views
}

func between(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }
