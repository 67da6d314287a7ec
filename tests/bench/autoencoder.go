package main

import "gonum.org/v1/gonum/floats"

// autoencoder gives the time of one step of a denoising autoencoder with tied weights, as the mean over a whole run.
func autoencoder(t *trial) []measurement {
	t.start("W", "w")
	seconds, metrics := t.run("train", `
data:
  views: [{name: x, train: %q}]
model:
  type: loss
  hidden: %d
  init_from: start.npz
  parameters: [{name: W, shape: [x, hidden]}, {name: b, shape: [1, x], init: zeros}, {name: c, shape: [1, hidden], init: zeros}]
  define: [{name: logits, formula: "sigmoid((x + %f * normal(x)) @ W + c) @ T(W) + b"}]
  loss: sum(softplus(logits) - x * logits, 1)
train:
  epochs: %d
  batch: %d
  shuffle: false
  optimizer: {type: adam, rate: %f}`,
		t.path("x"), t.input("w").Cols, t.setting("noise"), int(t.setting("epochs")), int(t.setting("batch")), t.setting("rate"))
	floats.Scale(1/metrics["steps"], seconds)
	mse := reconstructionError(t.input("x"), t.saved("model.npz", "W"), t.saved("model.npz", "b"), t.saved("model.npz", "c"), false)
	return []measurement{measured("", seconds, quality{"reconstruction_mse": mse})}
}
