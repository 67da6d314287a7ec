package sparse

import (
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/optim"
)

// forgetting is ρ: at step t, the moments of earlier batches are multiplied by (1 − 1/t)^ρ. They then
// reflect about the last 1/ρ of training, whose codes came from atoms much like the present ones.
const forgetting = 10

// batches is what learning from mini-batches adds to a trainer.
type batches struct {
	x, codes *dense.Matrix // the batch in hand; codes of zeros, which add nothing to the moments, fill a short one
	moments  *optim.CodeMoments
	epoch    int
	order    []int // of the rows in that epoch
}

func newBatches(x *dense.Matrix, atoms, size int) *batches {
	return &batches{
		x: dense.New(x.Precision(), size, x.Cols), codes: dense.New(x.Precision(), size, atoms),
		moments: optim.NewCodeMoments(atoms, x.Cols), epoch: -1,
	}
}

// stepOnBatch codes and scores some rows, and then moves the atoms.
func (t *trainer) stepOnBatch(ctx context.Context, epoch int) error {
	b := t.batches
	if b.epoch != epoch {
		b.epoch, b.order = epoch, t.stream.Fork(fmt.Sprint("order ", epoch)).Rand().Perm(t.x.Rows)
	}
	from := t.Steps % t.stepsInEpoch() * b.x.Rows
	rows := b.order[from:min(from+b.x.Rows, t.x.Rows)]
	b.x.Gather(t.x, rows)
	b.codes.Gather(t.codes, rows)
	zero(b.codes.Slice(len(rows), b.codes.Rows))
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
	t.Concluded = score{}
	b.moments.Keep = math.Pow(1-1/float64(t.Steps+1), forgetting)
	if err := t.stepAtoms(); err != nil {
		return err
	}
	if from+len(rows) == t.x.Rows {
		b.forget(t.redraw(epoch))
	}
	return nil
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
