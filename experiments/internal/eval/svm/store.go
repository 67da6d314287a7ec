package svm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// description is the stored form of all but the arrays. Just one of its kernels is set.
type description struct {
	Classes int `json:"classes"`
	Factors int `json:"factors"`

	Linear     *Linear     `json:"linear,omitempty"`
	Cosine     *Cosine     `json:"cosine,omitempty"`
	Gaussian   *Gaussian   `json:"gaussian,omitempty"`
	Polynomial *Polynomial `json:"polynomial,omitempty"`
}

// pairFields is how many numbers describe a machine: its two classes, and the count of its support vectors.
const pairFields = 3

// Store saves the model. The machines' rows and coefficients are laid end to end.
func (m *Model) Store(a *store.Archive) error {
	d := description{Classes: m.classes, Factors: len(m.support.factors)}
	switch k := m.kernel.(type) {
	case Linear:
		d.Linear = &k
	case Cosine:
		d.Cosine = &k
	case Gaussian:
		d.Gaussian = &k
	case Polynomial:
		d.Polynomial = &k
	}
	for i, factor := range m.support.factors {
		a.Put(fmt.Sprint("support.", i), factor)
	}
	var pairs, rows []int
	var beta, offsets []float64
	for _, pair := range m.machines {
		pairs, offsets = append(pairs, pair.first, pair.second, len(pair.support)), append(offsets, pair.offset)
		rows, beta = append(rows, pair.support...), append(beta, pair.beta...)
	}
	a.PutInts("pairs", pairs)
	a.PutInts("rows", rows)
	a.PutFloats("beta", beta)
	a.PutFloats("offsets", offsets)
	return a.PutJSON("machine", d)
}

// Load returns the model that Store saved.
func Load(a *store.Archive) (*Model, error) {
	var d description
	pairs, pairsErr := a.Ints("pairs")
	rows, rowsErr := a.Ints("rows")
	beta, betaErr := a.Floats("beta")
	offsets, offsetsErr := a.Floats("offsets")
	if err := cmp.Or(a.JSON("machine", &d), pairsErr, rowsErr, betaErr, offsetsErr); err != nil {
		return nil, err
	}
	var factors []*dense.Matrix
	for i := range max(d.Factors, 1) {
		factor, err := a.Matrix(fmt.Sprint("support.", i))
		if err != nil {
			return nil, err
		}
		factors = append(factors, factor)
	}
	damaged := fault.Inputf("%s is damaged: its support vectors do not match its machines; copy it again from where it was written", a.Path())
	outside := func(end int) func(int) bool { return func(i int) bool { return i < 0 || i >= end } }
	m := &Model{kernel: d.kernel(), classes: d.Classes}
	if m.kernel == nil || len(pairs) != pairFields*len(offsets) || len(rows) != len(beta) ||
		factors[len(factors)-1].Rows != factors[0].Rows || slices.ContainsFunc(rows, outside(factors[0].Rows)) {
		return nil, damaged
	}
	m.support = NewPoints(factors...)
	for p, offset := range offsets {
		classes, count := pairs[pairFields*p:][:2], pairs[pairFields*p+2]
		if slices.ContainsFunc(classes, outside(d.Classes)) || outside(len(rows)+1)(count) {
			return nil, damaged
		}
		m.machines = append(m.machines, machine{first: classes[0], second: classes[1], support: rows[:count], beta: beta[:count], offset: offset})
		rows, beta = rows[count:], beta[count:]
	}
	return m, nil
}

func (d description) kernel() Kernel {
	switch {
	case d.Linear != nil:
		return *d.Linear
	case d.Cosine != nil:
		return *d.Cosine
	case d.Gaussian != nil:
		return *d.Gaussian
	case d.Polynomial != nil:
		return *d.Polynomial
	}
	return nil
}
