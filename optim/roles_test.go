package optim_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// A tiny model has two spins x, a one-hot y of three classes, a real given u and perhaps two hidden units. All its parameters
// are in one matrix over those eight, which couples each unit to itself too.
const tinyUnits = 8

// tinyRow is x, y and u side by side.
type tinyRow [6]float64

var tinyRows = []tinyRow{{1, -1, 0, 1, 0, 0.5}, {-1, -1, 1, 0, 0, -1}, {1, 1, 0, 0, 1, 0.2}}

type tiny struct{ hidden, selfCoupled bool }

func (m tiny) energy(t *testing.T) *objectives.Energy {
	spec := objectives.Spec{
		Views: []layers.Block{
			{Name: "x", Family: &layers.Spin{}, Size: 2}, {Name: "y", Family: &layers.Categorical{}, Size: 3},
			{Name: "u", Family: &layers.Real{}, Size: 1, Role: layers.Given},
		},
		Parameters: []layers.Declaration{{Name: "J", Shape: []string{"8", "8"}}},
		Formula:    "-sum((x @ J[0:2, 2:5]) * y, 1) - sum((u @ J[5:6, 0:5]) * concat(x, y), 1)",
	}
	if m.selfCoupled {
		spec.Formula += " - sum((x @ J[0:2, 0:2]) * x, 1) - sum((y @ J[2:5, 2:5]) * y, 1)"
	}
	if m.hidden {
		spec.Hidden = &layers.Block{Family: &layers.Bernoulli{}, Size: 2}
		spec.Formula += " - sum((concat(x, y, u) @ J[0:6, 6:8]) * h, 1)"
	}
	e := scattered(t, spec, tensor.Float64)
	floats.Scale(0.5, e.Parameter("J").Tensor().Float64s())
	return e
}

// mass is the unnormalised probability of a row.
func (m tiny) mass(J []float64, v tinyRow) float64 {
	block, logMass := []int{0, 0, 1, 1, 1, 2}, 0.0
	for i := range 6 {
		for j := range 5 {
			if block[i] == 0 && block[j] == 1 || block[i] == 2 || block[i] == block[j] && m.selfCoupled {
				logMass += v[i] * J[i*tinyUnits+j] * v[j]
			}
		}
	}
	for j := 6; j < tinyUnits && m.hidden; j++ {
		drive := 0.0
		for i, x := range v {
			drive += x * J[i*tinyUnits+j]
		}
		logMass += math.Log(1 + math.Exp(drive))
	}
	return math.Exp(logMass)
}

// The variables of a row.
const firstSpin, secondSpin, class = 0, 1, 2

// summed is the mass of a row over all the values of some variables.
func (m tiny) summed(J []float64, v tinyRow, variables ...int) (total float64) {
	if len(variables) == 0 {
		return m.mass(J, v)
	}
	values := [][]float64{{-1}, {1}}
	if variables[0] == class {
		values = [][]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	}
	for _, value := range values {
		copy(v[variables[0]:], value)
		total += m.summed(J, v, variables[1:]...)
	}
	return total
}

func (m tiny) loss(J []float64, v tinyRow, variables ...int) float64 {
	return -math.Log(m.mass(J, v) / m.summed(J, v, variables...))
}

// gradient returns a solver's, on many copies of some rows.
func (m tiny) gradient(t *testing.T, solver optim.Solver, rows []tinyRow, copies int, incomplete ...int) []float64 {
	e := m.energy(t)
	p := optim.Problem{Energy: e, Solver: solver, Optimizer: optim.NewMomentum(1, 0), Batch: copies * len(rows), Incomplete: incomplete}
	if incomplete != nil {
		p.Infer = func(s *optim.Step, views []*gorgonia.Node) (objectives.State, error) {
			clamped := s.Clamp(views...)
			data := clamped.Fill(s.Scalar(0), s.Scalar(0), nil)
			for range 8 {
				data = clamped.Sweep(data)
			}
			return data.With(e.Hidden(), nil), nil
		}
	}
	batch := stepper(t, p, p.Batch)
	for i, v := range slices.Repeat(rows, copies) {
		for k, cells := range [][]float64{v[:2], v[2:5], v[5:]} {
			copy(batch.Views[k].Float64s()[i*len(cells):], cells)
		}
	}
	before := valuesOf(e.Parameter("J").Tensor())
	takeSteps(t, batch, 1)
	floats.Sub(before, valuesOf(e.Parameter("J").Tensor()))
	return before
}

func TestSolversFollowTheGradientsOfSumsOverAllStates(t *testing.T) {
	const exact, noisy, many = 1e-7, 0.03, 6000
	hidden, potts := tiny{hidden: true}, tiny{selfCoupled: true}
	pseudo := func(m tiny) func([]float64, tinyRow) float64 {
		return func(J []float64, v tinyRow) float64 {
			return m.loss(J, v, firstSpin) + m.loss(J, v, secondSpin) + m.loss(J, v, class)
		}
	}
	joint := func(J []float64, v tinyRow) float64 { return hidden.loss(J, v, firstSpin, secondSpin, class) }
	for name, c := range map[string]struct {
		model     tiny
		solver    optim.Solver
		loss      func(J []float64, v tinyRow) float64
		tolerance float64
	}{
		"exact":  {hidden, &optim.Exact{}, joint, exact},
		"cd":     {hidden, &optim.CD{K: 12}, joint, noisy},
		"label":  {hidden, &optim.Discriminative{Target: "y"}, func(J []float64, v tinyRow) float64 { return hidden.loss(J, v, class) }, exact},
		"hybrid": {hidden, &optim.Discriminative{Target: "x", Generative: 0.5, K: 12}, func(J []float64, v tinyRow) float64 { return hidden.loss(J, v, firstSpin, secondSpin) + joint(J, v)/2 }, noisy},

		"pseudo, affine":    {tiny{}, &optim.PseudoLikelihood{Cells: 1}, pseudo(tiny{}), exact},
		"pseudo, pairwise":  {potts, &optim.PseudoLikelihood{Cells: 1}, pseudo(potts), exact},
		"pseudo, all cells": {hidden, &optim.PseudoLikelihood{}, pseudo(hidden), exact},
		"pseudo, one cell":  {hidden, &optim.PseudoLikelihood{Cells: 1}, pseudo(hidden), noisy},
	} {
		want := fd.Gradient(nil, func(J []float64) (mean float64) {
			for _, v := range tinyRows {
				mean += c.loss(J, v) / float64(len(tinyRows))
			}
			return mean
		}, valuesOf(c.model.energy(t).Parameter("J").Tensor()), &fd.Settings{Formula: fd.Central})
		copies := map[float64]int{exact: 1, noisy: many}[c.tolerance]
		if off := floats.Distance(c.model.gradient(t, c.solver, tinyRows, copies), want, math.Inf(1)); !(off < c.tolerance) {
			t.Errorf("%s: the gradient is off by %g", name, off)
		}
	}
}

// A cell that is inferred with the label's help must not then be used to predict the label.
func TestADiscriminativeGradientSumsMissingCellsOut(t *testing.T) {
	m, nan := tiny{hidden: true}, math.NaN()
	v := tinyRows[0]
	want := fd.Gradient(nil, func(J []float64) float64 {
		return -math.Log(m.summed(J, v, firstSpin)/m.summed(J, v, firstSpin, class)) / 2
	}, valuesOf(m.energy(t).Parameter("J").Tensor()), &fd.Settings{Formula: fd.Central})
	gap, unlabeled := v, tinyRow{1, 1, nan, nan, nan, 1}
	gap[firstSpin] = nan
	got := m.gradient(t, &optim.Discriminative{Target: "y", K: 8}, []tinyRow{gap, unlabeled}, 10000, 0, 1)
	if off := floats.Distance(got, want, math.Inf(1)); !(off < 0.015) {
		t.Errorf("the gradient is off by %g", off)
	}
}

func TestSolversRefuseWhatTheyCannotDoRightly(t *testing.T) {
	for solver, want := range map[optim.Solver]string{
		&optim.CD{K: 1, Persistent: true}:                  "each value of u",
		optim.Solvers.Default("tempering").Part:            "each value of u",
		optim.Solvers.Default("trajectory-tempering").Part: "each value of u",
		&optim.Discriminative{Target: "u"}:                 `"u" is no observed view`,
		&optim.PseudoLikelihood{}:                          "y has missing cells",
	} {
		_, err := optim.NewTrainer(optim.Problem{Energy: tiny{hidden: true}.energy(t), Solver: solver, Optimizer: optim.NewAdam(1), Batch: 2, Incomplete: []int{1}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: got %v, want %q", solver, err, want)
		}
	}
}
