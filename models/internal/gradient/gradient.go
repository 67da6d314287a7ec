// Package gradient compares a model's gradients with finite differences, for harmonium check.
package gradient

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/checkup"
)

// Compare adds an item about the gradient of value's mean in those of the inputs that it depends on, if there are any.
// formulas holds the texts that value was built from.
func Compare(c *checkup.Report, b *graph.Builder, what string, formulas []string, value *gorgonia.Node, inputs []*gorgonia.Node) {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(input *gorgonia.Node) bool { return !graph.DependsOn(value, input) })
	if len(inputs) == 0 {
		return
	}
	if slices.ContainsFunc(formulas, callsStop) {
		c.Note("gradient", "%s: not compared, since stop() makes a gradient differ from finite differences on purpose", what)
	} else if worst, err := graph.CheckGradient(b, b.Mean(value, graph.All), inputs...); err != nil {
		c.Fail("gradient", "%s: %v", what, err)
	} else {
		c.Note("gradient", "%s: within %.1e of finite differences", what, worst)
	}
}

func callsStop(text string) bool {
	parsed, err := formula.Parse(text)
	return err == nil && parsed.Calls("stop")
}
