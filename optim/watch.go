package optim

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
)

// Watch returns a measure of the size of the parameters that the last Step started from. It soars or turns NaN
// when training diverges, and costs no pass over a large matrix.
func (b *Batch) Watch() float64 { return b.watch.At(0, 0) }

// CheckFinite slowly repeats the last Step's loss and gradients, with the same data and noise, and returns an error
// that points at the sub-expression where a NaN or an infinity arises. First put the parameters and the
// trainer's Memory back as that Step found them.
func (b *Batch) CheckFinite() error { return b.descent.circuit.CheckFinite(b.descent.results...) }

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
