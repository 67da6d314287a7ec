// Package setting reads the options that several kinds of model have in common.
package setting

import (
	"fmt"
	"math"
	"strconv"
	"strings"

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

// DescribePenalties writes each term on a line of its own, to follow a loss. perRow is as in objectives.Scope.
func DescribePenalties(terms []objectives.Term, perRow []string) string {
	var text strings.Builder
	for _, term := range terms {
		sign := "+"
		if term.Weight < 0 {
			sign = "-"
		}
		fmt.Fprintf(&text, "\n  %s %g * (%s)", sign, math.Abs(term.Weight), term.Formula(objectives.Scope{PerRow: perRow}))
		if term.Schedule != "" {
			fmt.Fprintf(&text, " * (%s)", term.Schedule)
		}
		if term.Start > 0 {
			fmt.Fprintf(&text, ", from %.4g%% of training", 100*term.Start)
		}
	}
	return text.String()
}

// EpochsBefore returns how many of the epochs pass before a penalty applies to a whole one.
func EpochsBefore(term objectives.Term, epochs int) int {
	return int(math.Ceil(term.Start * float64(epochs)))
}
