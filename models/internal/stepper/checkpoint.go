package stepper

import (
	"cmp"
	"encoding"
	"fmt"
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
)

// cells returns the parameters, and then any chains and the optimiser's state.
func (s *Stepper) cells() []*graph.Parameter {
	return slices.Concat(s.setup.Parameters, s.setup.Descent.Memory().Cells())
}

// Store implements models.Trainer.
func (s *Stepper) Store(archive *models.Archive) (err error) {
	a := (*store.Archive)(archive)
	for _, cell := range s.cells() {
		a.Put(cell.Name(), matrix(cell))
	}
	figures := slices.Clone(s.reports)
	for _, figure := range s.Figures {
		figures = append(figures, figure.Value)
	}
	a.PutFloats(figuresKey, figures)
	var state []byte
	if optimizer, ok := s.setup.Optimizer.Part.(encoding.BinaryMarshaler); ok {
		if state, err = optimizer.MarshalBinary(); err != nil {
			return err
		}
	}
	a.PutBytes(optimizerKey, state)
	state, err = s.setup.Stream.MarshalBinary()
	a.PutBytes(streamKey, state)
	return err
}

// Restore implements models.Trainer.
func (s *Stepper) Restore(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	for i, cell := range s.cells() {
		if i >= s.required && !a.Has(cell.Name()) {
			continue
		}
		if err := a.Fill(matrix(cell), cell.Name()); err != nil {
			return err
		}
	}
	figures, figuresErr := a.Floats(figuresKey)
	stream, streamErr := a.Bytes(streamKey)
	optimizer, optimizerErr := a.Bytes(optimizerKey)
	if err := cmp.Or(figuresErr, streamErr, optimizerErr); err != nil {
		return err
	}
	if len(figures) < len(s.reports)+len(s.Figures) { // Format 1 has more: the history's first column follows.
		return fault.Inputf("%s has too few figures for this run: it is damaged", a.Path())
	}
	figures = figures[copy(s.reports, figures):]
	for i := range s.Figures {
		s.Figures[i].Value = figures[i]
	}
	s.stepped = false

	switch part := s.setup.Optimizer.Part.(type) {
	case encoding.BinaryUnmarshaler:
		if err := part.UnmarshalBinary(optimizer); err != nil {
			return err
		}
	case optim.Rule: // Its state is among the cells.
	default:
		s.restarted = true
	}
	return s.setup.Stream.UnmarshalBinary(stream)
}

// Warnings tells if Restore could not bring back all of the state.
func (s *Stepper) Warnings() []string {
	if !s.restarted {
		return nil
	}
	return []string{fmt.Sprintf("The optimizer %s cannot save its state, so any that it has began afresh at the checkpoint.", s.setup.Optimizer.Name)}
}
