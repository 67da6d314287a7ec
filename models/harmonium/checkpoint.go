package harmonium

import (
	"cmp"
	"encoding"
	"slices"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// The names in a checkpoint, beside those of the cells.
const (
	figuresKey   = "position.figures"
	streamKey    = "position.stream"
	optimizerKey = "position.optimizer"
	followerKey  = "monitor"
)

// cells returns the parameters, and then the chains and the optimiser's state.
func (t *trainer) cells() []*graph.Parameter {
	return slices.Concat(t.model.energy.Parameters(), t.steps.Memory().Cells())
}

// Store implements models.Trainer.
func (t *trainer) Store(archive *models.Archive) (err error) {
	a := (*store.Archive)(archive)
	for _, cell := range slices.Concat(t.cells(), squareCenters(t.model.energy)) {
		a.Put(cell.Name(), matrix(cell))
	}
	for _, cell := range t.follower.Cells() {
		a.Under(followerKey).Put(cell.Name(), matrix(cell))
	}
	a.PutFloats(figuresKey, slices.Concat(t.reports, t.latest))
	var state []byte
	if optimizer, ok := t.options.Optimizer.Part.(encoding.BinaryMarshaler); ok {
		if state, err = optimizer.MarshalBinary(); err != nil {
			return err
		}
	}
	a.PutBytes(optimizerKey, state)
	state, err = t.stream.MarshalBinary()
	a.PutBytes(streamKey, state)
	return err
}

// Restore implements models.Trainer.
func (t *trainer) Restore(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	for i, cell := range t.cells() {
		if i >= t.required && !a.Has(cell.Name()) {
			continue
		}
		if err := a.Fill(matrix(cell), cell.Name()); err != nil {
			return err
		}
	}
	for _, cell := range t.follower.Cells() {
		if err := a.Under(followerKey).Fill(matrix(cell), cell.Name()); err != nil {
			return err
		}
	}
	figures, figuresErr := a.Floats(figuresKey)
	stream, streamErr := a.Bytes(streamKey)
	optimizer, optimizerErr := a.Bytes(optimizerKey)
	if err := cmp.Or(figuresErr, streamErr, optimizerErr, loadSquareCenters(t.model.energy, a)); err != nil {
		return err
	}
	if len(figures) < len(t.reports)+len(t.latest) { // Format 1 has more: the history's first column follows.
		return fault.Inputf("%s has too few figures for this run: it is damaged", a.Path())
	}
	copy(t.latest, figures[copy(t.reports, figures):])
	t.stepped = false

	switch part := t.options.Optimizer.Part.(type) {
	case encoding.BinaryUnmarshaler:
		if err := part.UnmarshalBinary(optimizer); err != nil {
			return err
		}
	case optim.Rule: // Its state is among the cells.
	default:
		t.optimizerRestarted = true
	}
	return t.stream.UnmarshalBinary(stream)
}
