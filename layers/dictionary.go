package layers

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/random"
)

// Dictionary holds the atoms of sparse coding: the rows of B, each of length at most 1.
type Dictionary struct {
	B *graph.Parameter
}

// NewDictionary returns a dictionary that learns in place in atoms, a contiguous float matrix.
func NewDictionary(atoms *tensor.Dense) *Dictionary {
	return &Dictionary{B: graph.NewParameter("B", atoms)}
}

func (d *Dictionary) matrix() *dense.Matrix { return dense.FromTensor(d.B.Tensor()) }

// Draw replaces the listed atoms by distinct rows of data, scaled to length 1. Rows of zeros are
// passed over. If data is nil, or runs out, the atoms get random directions.
func (d *Dictionary) Draw(atoms []int, data *tensor.Dense, stream *random.Stream) {
	b, rng := d.matrix(), stream.Rand()
	var x *dense.Matrix
	var order []int
	if data != nil && len(atoms) > 0 {
		x = dense.FromTensor(data)
		order = rng.Perm(x.Rows)
	}
	atom := make([]float64, b.Cols)
	for _, j := range atoms {
		length := 0.0
		for ; length == 0 && len(order) > 0; order = order[1:] {
			length = floats.Norm(x.ReadRow(atom, order[0]), 2)
		}
		for length == 0 {
			for i := range atom {
				atom[i] = rng.NormFloat64()
			}
			length = floats.Norm(atom, 2)
		}
		floats.Scale(1/length, atom)
		b.SetRow(j, atom)
	}
}

// Project shortens every atom that is longer than 1.
func (d *Dictionary) Project() {
	b := d.matrix()
	atom := make([]float64, b.Cols)
	for j := range b.Rows {
		b.ReadRow(atom, j)
		if squared := floats.Dot(atom, atom); squared > 1 {
			floats.Scale(1/math.Sqrt(squared), atom)
			b.SetRow(j, atom)
		}
	}
}

// Unused returns the atoms that no row of codes uses. Drawing them afresh leaves the objective as it is.
func (d *Dictionary) Unused(codes *tensor.Dense) []int {
	a := dense.FromTensor(codes)
	unused := make([]int, a.Cols)
	for j := range unused {
		unused[j] = j
	}
	for i := 0; i < a.Rows && len(unused) > 0; i++ {
		still := unused[:0]
		for _, j := range unused {
			if a.At(i, j) == 0 {
				still = append(still, j)
			}
		}
		unused = still
	}
	return unused
}
