package objectives

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
)

// Verdict answers whether an energy defines a distribution.
type Verdict string

// The verdicts.
const (
	Yes     Verdict = "yes"
	No      Verdict = "no"
	Unknown Verdict = "unknown"
)

// maxGaussianUnits bounds the precision matrix that Normalizable factorises.
const maxGaussianUnits = 4096

// Normalizable says whether base × exp(−E) has a finite integral at the present parameters, and why.
// Sound conditionals do not make it so.
func (e *Energy) Normalizable() (verdict Verdict, reason string, err error) {
	defer memory.Recover(&err)
	var unbounded, gaussian, poisson []int
	for k, block := range e.blocks {
		_, hasTotal := block.Family.(*layers.Multinomial)
		if s := block.Family.Support(); !math.IsInf(s.Max-s.Min, 0) || hasTotal || block.Role == layers.Given {
			continue
		}
		unbounded = append(unbounded, k)
		switch block.Family.(type) {
		case *layers.Gaussian, *layers.GaussianVariance, *layers.TruncatedGaussian, *layers.DReLU:
			gaussian = append(gaussian, k)
		case *layers.Poisson:
			poisson = append(poisson, k)
		case *layers.Real:
			if e.Affine(k) {
				return No, fmt.Sprintf("%s has a flat base, and the energy is affine in it, so it has no tails", block.Name), nil
			}
		}
	}
	switch {
	case len(unbounded) == 0:
		return Yes, "every unit is bounded", nil
	case len(gaussian)+len(poisson) < len(unbounded):
		return Unknown, "a family's tails are set by the energy, or are not known", nil
	}
	e = e.Copy(tensor.Float64)
	precisions, verdict, reason, err := e.precisions(gaussian)
	switch {
	case err != nil || verdict != Yes:
		return verdict, reason, err
	case e.Affine(unbounded...):
		return Yes, "the energy is affine in all the unbounded units together, whose base measures fall faster", nil
	case !e.Pairwise() || slices.ContainsFunc(unbounded, func(k int) bool { return !e.Affine(k) }):
		return Unknown, "the energy has terms of higher order in unbounded units", nil
	}
	if verdict, reason, err = e.countsAreTame(poisson, unbounded); err != nil || verdict != Yes {
		return verdict, reason, err
	}
	return e.precisionIsPositive(gaussian, precisions)
}

// precisions returns 1 − 2η₂ for each unit of the Gaussian blocks, and for a dReLU unit that of its wider side.
func (e *Energy) precisions(gaussian []int) (precisions []float64, verdict Verdict, reason string, err error) {
	for _, k := range gaussian {
		block := e.blocks[k]
		if block.NumStatistics() == 1 {
			precisions = append(precisions, slices.Repeat([]float64{1}, block.Size)...)
			continue
		}
		_, isTwoSided := block.Family.(*layers.DReLU)
		ofSquares := []int{1}
		if isTwoSided {
			ofSquares = []int{2, 3}
		}
		b := graph.NewBuilder(tensor.Float64)
		natural := e.On(b).Natural(make(State, len(e.blocks)), k)
		largest := natural[ofSquares[0]]
		for _, i := range ofSquares {
			if graph.DependsOn(e.form.slopes[k][i], slices.Concat(e.form.state...)...) {
				return nil, Unknown, fmt.Sprintf("the variances of %s depend on other units", block.Name), nil
			}
			largest = b.Maximum(largest, natural[i])
		}
		eta, err := layers.Evaluate(b, largest)
		if err != nil {
			return nil, Unknown, "", err
		}
		for _, second := range eta[0].Float64s() {
			if !(second < 0.5) && e.Affine(k) {
				return nil, No, fmt.Sprintf("a variance of %s is not positive", block.Name), nil
			}
			precisions = append(precisions, 1-2*second)
		}
	}
	return precisions, Yes, "", nil
}

// countsAreTame looks at what Poisson units are coupled to. Summing one out leaves exp(exp(η)), which
// no Gaussian or Poisson tail can hold down if η grows along it.
func (e *Energy) countsAreTame(poisson, unbounded []int) (Verdict, string, error) {
	for _, k := range poisson {
		for _, other := range unbounded {
			if other == k || e.Affine(k, other) {
				continue
			}
			coupling, err := e.Coupling(other, k)
			if err != nil {
				return Unknown, "", err
			}
			weights, twoSided := coupling.Float64s(), math.IsInf(e.blocks[other].Family.Support().Min, 0)
			if slices.Max(weights) > 0 || twoSided && slices.Min(weights) < 0 {
				return No, fmt.Sprintf("the Poisson units of %s are coupled to the unbounded units of %s", e.blocks[k].Name, e.blocks[other].Name), nil
			}
		}
	}
	return Yes, "", nil
}

// needFactorisation refuses a joint precision of n units for which gonum, which does not ask, would find no room.
func needFactorisation(n int) error {
	const matrices = 3 // The precision, its factor, and that factor's inverse.
	return memory.Need(memory.Bytes(dense.Float64.Size(), matrices, n, n), "the Gaussian units' joint precision")
}

// precisionIsPositive factorises the joint precision of the Gaussian blocks.
func (e *Energy) precisionIsPositive(gaussian []int, precisions []float64) (Verdict, string, error) {
	n := len(precisions)
	switch {
	case n == 0:
		return Yes, "the Poisson units only inhibit each other", nil
	case n > maxGaussianUnits:
		return Unknown, fmt.Sprintf("there are more than %d coupled Gaussian units", maxGaussianUnits), nil
	}
	if err := needFactorisation(n); err != nil {
		return Unknown, "", err
	}
	joint := mat.NewSymDense(n, nil)
	for i, precision := range precisions {
		joint.SetSym(i, i, precision)
	}
	first, truncated := make([]int, len(gaussian)+1), false
	for i, k := range gaussian {
		first[i+1] = first[i] + e.blocks[k].Size
		_, isTwoSided := e.blocks[k].Family.(*layers.DReLU)
		truncated = truncated || isTwoSided || e.blocks[k].Family.Support().Min == 0
		for j, other := range gaussian[:i] {
			if e.Affine(k, other) {
				continue
			}
			coupling, err := e.Coupling(k, other)
			if err != nil {
				return Unknown, "", err
			}
			for at, weight := range coupling.Float64s() {
				size := e.blocks[other].Size
				joint.SetSym(first[i]+at/size, first[j]+at%size, -weight)
			}
		}
	}
	switch {
	case new(mat.Cholesky).Factorize(joint):
		return Yes, "the Gaussian units' joint precision is positive definite, as long as the gated weights stay small", nil
	case truncated:
		return Unknown, "the joint precision is not positive definite, but some units are truncated", nil
	}
	return No, "the Gaussian units' joint precision is not positive definite: with unit variances, the gated weights need a 2-norm below 1", nil
}
