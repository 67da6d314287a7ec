// Package setting reads the options that several kinds of model have in common.
package setting

import (
	"math"
	"strconv"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
)

// Engine returns what the option train.engine names.
func Engine(name string) graph.Engine {
	if name == "tape" {
		return graph.Tape
	}
	return graph.Fast
}

// TwoDigits rounds a default that was worked out from the data, so that the completed config is easy to read.
func TwoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64) // The text is a number.
	return rounded
}

// EpochsBefore returns how many of the epochs pass before a penalty applies to a whole one.
func EpochsBefore(term objectives.Term, epochs int) int {
	return int(math.Ceil(term.Start * float64(epochs)))
}
