package main

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
)

const cdSteps = 60

// contrastiveDivergence gives the time of one step. It is the mean over a whole run, so unlike the peers' it
// includes the first steps, the gathering of batches and each epoch's monitoring.
func contrastiveDivergence(t *trial) []measurement {
	x := dense.Join(t.input("x0"), t.input("x1"))
	batch, gaussian, unit := int(t.setting("batch")), t.setting("gaussian") != 0, "bernoulli"
	if gaussian {
		unit = "gaussian"
	}
	t.start("W_x0", "w0", "W_x1", "w1", "s", "s")
	seconds, metrics := t.run("train", `
data:
  views:
    - {name: x0, unit: %s, train: %q}
    - {name: x1, unit: %[1]s, train: %[3]q}
model:
  type: sa-mvh
  hidden: %d
  center: false
  biases: zeros
  init_from: start.npz
  penalties: [{type: l1-l2, of: s, weight: %f}]
train:
  epochs: %d
  batch: %d
  shuffle: false
  solver: {type: cd, k: 1, visible: sample}
  optimizer: {type: momentum, rate: %f, momentum: %f}`,
		unit, t.path("x0"), t.path("x1"), t.input("s").Cols, t.setting("penalty"),
		cdSteps*batch/x.Rows, batch, t.setting("rate"), t.setting("momentum"))
	floats.Scale(1/metrics["steps"], seconds)

	var weights []float64
	s := t.saved("model.npz", "s")
	for k, name := range []string{"W_x0", "W_x1"} {
		for i, w := range dense.Values[float64](t.saved("model.npz", name)) {
			weights = append(weights, w*sigmoid(s.At(k, i%s.Cols)))
		}
	}
	b := dense.Join(t.saved("model.npz", "b_x0"), t.saved("model.npz", "b_x1"))
	mse := reconstructionError(x, dense.Of(x.Cols, s.Cols, weights), b, t.saved("model.npz", "c"), gaussian)
	return []measurement{measured("", seconds, quality{"steps": metrics["steps"], "reconstruction_mse": mse})}
}

// rbm times one epoch of persistent CD.
func rbm(t *trial) []measurement {
	seconds, _ := t.run("train", `
data:
  views: [{name: x, unit: bernoulli, train: %q}]
model:
  type: efh
  hidden: %d
  center: false
  biases: zeros
train:
  epochs: 1
  batch: %d
  shuffle: false
  solver: {type: cd, k: 1, persistent: true}
  optimizer: {type: momentum, rate: %f, momentum: 0}`,
		t.path("x"), int(t.setting("hidden")), int(t.setting("batch")), t.setting("rate"))
	x := t.input("x")
	mse := reconstructionError(x.Slice(0, min(x.Rows, 5000)), t.saved("model.npz", "W_x"), t.saved("model.npz", "b_x"), t.saved("model.npz", "c"), false)
	return []measurement{measured("", seconds, quality{"reconstruction_mse": mse})}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// reconstructionError is the mean squared difference between x and its mean given the hidden units' mean.
func reconstructionError(x, w, b, c *dense.Matrix, gaussian bool) float64 {
	h := multiply("NN", x, w)
	for i, drive := range h.F64 {
		h.F64[i] = sigmoid(drive + c.At(0, i%h.Cols))
	}
	total := 0.0
	for i, mean := range multiply("NT", h, w).F64 {
		if mean += b.At(0, i%x.Cols); !gaussian {
			mean = sigmoid(mean)
		}
		miss := x.At(i/x.Cols, i%x.Cols) - mean
		total += miss * miss
	}
	return total / float64(x.Rows*x.Cols)
}
