package optim

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
)

// mostWatchedRows is the height up to which a parameter is cheap to watch directly.
const mostWatchedRows = 16

// watchOver sees large matrices through the hidden units' natural parameters, which the step computes anyway.
// A formula can be NaN where its gradient is not, as the log of a negative number is, so then its value is watched too.
func watchOver(b *graph.Builder, f *objectives.Field, data objectives.State, loss *gorgonia.Node) *gorgonia.Node {
	e, total := f.Model(), b.Scalar(0)
	watch := func(x *gorgonia.Node) { total = b.Add(total, b.Mean(b.Abs(x), graph.All)) }
	for _, p := range e.Trainable() {
		if p.Tensor().Shape()[0] <= mostWatchedRows {
			watch(b.Param(p))
		}
	}
	if e.Hidden() >= 0 {
		watch(f.Natural(data, e.Hidden())[0])
	}
	if e.Hidden() < 0 || !graph.AlwaysFinite(f.Energy(make(objectives.State, len(data)))) {
		watch(loss)
	}
	return total
}
