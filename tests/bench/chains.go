package main

import (
	"io"
	"math"
	"path/filepath"
	"strconv"
	"time"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
)

const rbmConfig = `
data:
  views: [{name: x, unit: bernoulli, train: %q}]
model: {type: efh, hidden: %d, center: false, init_from: start.npz}
`

// givenRBM returns the config of the inputs' model, untrained. Its rows, from whose means annealing starts, are half ones.
func (t *trial) givenRBM() (config string, args []any) {
	w := t.input("w")
	t.start("W_x", "w", "b_x", "b", "c", "c")
	t.create("halves.npy", func(out io.Writer) error {
		rows := mat.NewDense(2, w.Rows, nil)
		floats.AddConst(1, rows.RawRowView(0))
		return npy.Write(out, rows)
	})
	return rbmConfig + "train: {epochs: 0}", []any{"halves.npy", w.Cols}
}

// gibbs gives the time of the whole command harmonium sample, from its start to its written file, for each sweep that was asked for.
func gibbs(t *trial) []measurement {
	config, args := t.givenRBM()
	once := *t
	once.runs = 1
	once.run("total", config, args...)
	var seconds []float64
	for range t.runs {
		start := time.Now()
		t.sample(int(t.setting("chains")), int(t.setting("steps")))
		seconds = append(seconds, time.Since(start).Seconds()/t.setting("steps"))
	}
	v, c, total := t.saved("samples.npz", "x"), t.input("c"), 0.0
	for i, drive := range multiply("NN", v, t.input("w")).F64 {
		total += math.Log1p(math.Exp(drive + c.At(0, i%c.Cols)))
	}
	total += floats.Sum(multiply("NT", v, t.input("b")).F64)
	ones := floats.Sum(dense.Values[float64](v)) / float64(v.Rows*v.Cols)
	return []measurement{measured("", seconds, quality{"ones": ones, "free_energy": -total / float64(v.Rows)})}
}

func (t *trial) sample(rows, steps int) {
	run := filepath.Join(t.scratch, "run")
	t.execute("sample", "-model", run, "-n", strconv.Itoa(rows), "-steps", strconv.Itoa(steps), "-force", "-o", filepath.Join(run, "samples.npz"))
}

// ais gives the time of the evaluator loglik for each temperature that was asked for. Unlike the peers', it includes
// the set-up and the trial run that places the temperatures.
func ais(t *trial) []measurement {
	config, args := t.givenRBM()
	seconds, metrics := t.run("evaluate", config+"\nevaluate: [{type: loglik, method: ais, rounds: 1, chains: %d, steps: %d}]",
		append(args, int(t.setting("chains")), int(t.setting("steps")))...)
	floats.Scale(1/t.setting("steps"), seconds)
	return []measurement{measured("", seconds, quality{"log_partition": metrics["loglik.log_partition"]})}
}

// persistent gives the time of one step of persistent CD, as the mean over a whole run.
func persistent(t *trial) []measurement {
	t.start("W_x", "w", "b_x", "b", "c", "c")
	x, batch := t.input("x"), int(t.setting("chains"))
	seconds, metrics := t.run("train", rbmConfig+`train:
  epochs: %d
  batch: %d
  shuffle: false
  solver: {type: cd, k: %d, persistent: true}
  optimizer: {type: momentum, rate: %f, momentum: 0}`,
		t.path("x"), t.input("w").Cols, int(t.setting("steps"))*batch/x.Rows, batch, int(t.setting("k")), t.setting("rate"))
	floats.Scale(1/metrics["steps"], seconds)
	mse := reconstructionError(x, t.saved("model.npz", "W_x"), t.saved("model.npz", "b_x"), t.saved("model.npz", "c"), false)
	return []measurement{measured("", seconds, quality{"steps": metrics["steps"], "reconstruction_mse": mse})}
}
