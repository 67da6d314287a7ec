package sparsecoding

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
)

// twinCosine is the |cosine| from which two atoms may be one and the same.
const twinCosine = 0.9

// mergeTwins empties one of the two atoms that are most alike, for as long as that lowers the objective. Twins share the rows
// of one factor between them and pay the atoms' penalty twice, but no small step leads from there to a single atom.
func (t *trainer) mergeTwins(ctx context.Context) error {
	if !t.problem.Objective.Penalises(objectives.Atoms) || len(t.options.Constraints) > 0 { // A constraint may forbid an empty atom.
		return nil
	}
	for spare := spareTwin(t.model.atoms); spare >= 0; spare = spareTwin(t.model.atoms) {
		atom := t.model.atoms.Slice(spare, spare+1)
		oldAtom, oldCodes, before := atom.Clone(), t.codes.Clone(), t.Concluded
		atom.Clear()
		t.Concluded = score{}
		if err := t.conclude(ctx); err != nil {
			return err
		}
		if t.Concluded.Objective >= before.Objective {
			atom.CopyFrom(oldAtom)
			t.codes.CopyFrom(oldCodes)
			t.Concluded = before
			break
		}
	}
	return nil
}

// spareTwin returns the shorter of the two atoms that are most alike, or −1 if no two are twins.
func spareTwin(atoms *dense.Matrix) int {
	gram := dense.Product(atoms, false, atoms, true)
	spare, closest := -1, twinCosine
	for i := range gram.Rows {
		for j := range i {
			squares := []float64{gram.At(i, i), gram.At(j, j)}
			if cosine := math.Abs(gram.At(i, j)) / math.Sqrt(floats.Prod(squares)); cosine > closest {
				spare, closest = []int{i, j}[floats.MinIdx(squares)], cosine
			}
		}
	}
	return spare
}
