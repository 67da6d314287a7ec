package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
)

const sparseConfig = `
data:
  views: [{name: x, train: %q}]
model: {type: sparse-coding, beta: %v, init_from: start.npz}
train: {%s: %v}`

// encode times the coding of every row against fixed atoms, from a cold start.
func encode(t *trial) (out []measurement) {
	t.start("B", "atoms")
	for _, beta := range t.input("betas").F64 {
		seconds, _ := t.run("encode", sparseConfig, t.path("x"), beta, "epochs", 0)
		out = append(out, measured(fmt.Sprint("/beta=", beta), seconds, t.codeQuality(beta)))
	}
	return out
}

// dictionary times learning until the objective reaches the target.
func dictionary(t *trial) []measurement {
	t.start("B", "atoms")
	beta, target := t.setting("beta"), t.setting("target")
	seconds, _ := t.run("train", sparseConfig, t.path("x"), beta, "target", target)
	objective := t.codeQuality(beta)["objective"].(float64)
	return []measurement{measured("", seconds, quality{"objective": objective, "target": target, "reached": objective <= target})}
}

// codeQuality gives the last run's mean objective, largest violation of the optimality conditions, and mean
// number of non-zeros.
func (t *trial) codeQuality(beta float64) quality {
	x, atoms, codes := t.input("x"), t.saved("model.npz", "B"), t.saved("features.npz", "train")
	residual := multiply("NN", codes, atoms)
	floats.Sub(residual.F64, dense.Values[float64](x))
	gradient := multiply("NT", residual, atoms).F64
	objective, kkt, nonzeros := floats.Dot(residual.F64, residual.F64), 0.0, 0.0
	for i, a := range dense.Values[float64](codes) {
		if a == 0 {
			kkt = max(kkt, math.Abs(2*gradient[i])-beta)
			continue
		}
		kkt = max(kkt, math.Abs(2*gradient[i]+math.Copysign(beta, a)))
		objective += beta * math.Abs(a)
		nonzeros++
	}
	rows := float64(x.Rows)
	return quality{"beta": beta, "objective": objective / rows, "kkt": kkt, "nonzeros": nonzeros / rows, "rows": rows}
}
