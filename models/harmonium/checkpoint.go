package harmonium

import (
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
)

// followerKey heads the names of the monitor's cells in a checkpoint.
const followerKey = "monitor"

// Store implements models.Trainer.
func (t *trainer) Store(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	for _, center := range squareCenters(t.model.energy) {
		a.Put(center.Name(), matrix(center))
	}
	for _, cell := range t.follower.Cells() {
		a.Under(followerKey).Put(cell.Name(), matrix(cell))
	}
	return t.Stepper.Store(archive)
}

// Restore implements models.Trainer.
func (t *trainer) Restore(archive *models.Archive) error {
	if err := t.Stepper.Restore(archive); err != nil {
		return err
	}
	a := (*store.Archive)(archive)
	for _, cell := range t.follower.Cells() {
		if err := a.Under(followerKey).Fill(matrix(cell), cell.Name()); err != nil {
			return err
		}
	}
	return loadSquareCenters(t.model.energy, a)
}
