package sparse

import (
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

type namedMatrix struct {
	name string
	*dense.Matrix
}

// matrices lists what a checkpoint holds. Draws need no state: each forks the stream by its epoch.
func (t *trainer) matrices() []namedMatrix {
	all := []namedMatrix{{"atoms", t.model.atoms}, {"codes", t.codes}}
	if b := t.batches; b != nil {
		k, d := t.model.atoms.Rows, t.model.atoms.Cols
		all = append(all, namedMatrix{"aa", dense.Of(k, k, b.moments.AA)}, namedMatrix{"ax", dense.Of(k, d, b.moments.AX)})
	}
	return all
}

// Save implements learn.Trainer.
func (t *trainer) Save(a *store.Archive) error {
	for _, m := range t.matrices() {
		a.Put(m.name, m.Matrix)
	}
	return a.PutJSON("state", t.state)
}

// Restore implements learn.Trainer.
func (t *trainer) Restore(a *store.Archive) error {
	for _, m := range t.matrices() {
		if err := a.Fill(m.Matrix, m.name); err != nil {
			return err
		}
	}
	return a.JSON("state", &t.state)
}
