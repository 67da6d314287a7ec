package sparsecoding

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// forgetting is ρ: at step t, the moments of earlier batches are multiplied by (1 − 1/t)^ρ. They then
// reflect about the last 1/ρ of training, whose codes came from atoms much like the present ones.
const forgetting = 10

// batches is what learning from mini-batches adds to a trainer.
type batches struct {
	x, codes *dense.Matrix // the batch in hand, at the top of these if it is short
	moments  *optim.CodeMoments
}

func newBatches(x *dense.Matrix, atoms, size int) *batches {
	return &batches{
		x: dense.New(x.Precision(), size, x.Cols), codes: dense.New(x.Precision(), size, atoms),
		moments: optim.NewCodeMoments(atoms, x.Cols),
	}
}

// stepOnBatch codes and scores some rows, and then moves the atoms.
func (t *trainer) stepOnBatch(ctx context.Context, batch models.Batch) error {
	b, rows := t.batches, batch.Rows
	b.x.Gather(t.x, rows)
	b.codes.Gather(t.codes, rows)
	b.moments.Padding = b.x.Rows - len(rows)
	x, codes := b.x.Slice(0, len(rows)), b.codes.Slice(0, len(rows))
	if err := t.coder.code(ctx, codes, x); err != nil {
		return err
	}
	if err := t.meter.add(&t.Running, codes, x); err != nil {
		return err
	}
	for i, row := range rows {
		t.codes.Slice(row, row+1).CopyFrom(codes.Slice(i, i+1))
	}
	b.moments.Keep, b.moments.Rows = math.Pow(1-1/float64(batch.Step+1), forgetting), t.Remembered
	err := t.stepAtoms()
	t.Remembered = b.moments.Rows
	return err
}

// forget clears what the moments hold of some atoms.
func (b *batches) forget(atoms []int) {
	k, d := b.codes.Cols, b.x.Cols
	for _, j := range atoms {
		clear(b.moments.AX[j*d : (j+1)*d])
		for other := range k {
			b.moments.AA[j*k+other], b.moments.AA[other*k+j] = 0, 0
		}
	}
}
