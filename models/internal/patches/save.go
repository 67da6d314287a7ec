package patches

import (
	"maps"
	"slices"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/pca"
	"github.com/harmonium/harmonium/internal/store"
)

// Save stores the options and the whitening in a, which should be under a prefix of its own.
func (e *Extractor) Save(a *store.Archive) error {
	a.PutInt("channels", e.channels)
	if e.gaps {
		a.PutInt("gaps", 1)
	}
	if e.components != nil {
		arrays := e.components.Arrays()
		for _, name := range slices.Sorted(maps.Keys(arrays)) {
			a.Under("whitening").Put(name, arrays[name])
		}
	}
	return a.PutJSON("options", e.options)
}

// Load returns the Extractor that Save stored.
func Load(a *store.Archive) (*Extractor, error) {
	e := &Extractor{gaps: a.Has("gaps")}
	err := a.JSON("options", &e.options)
	if err != nil {
		return nil, err
	}
	if e.channels, err = a.Int("channels"); err != nil {
		return nil, err
	}
	damaged := fault.Inputf("%s: its description of the patches is damaged; train the model again", a.Path())
	if e.options.Validate() != nil || e.channels < 1 {
		return nil, damaged
	}
	if !e.options.Whiten {
		return e, nil
	}
	a, arrays := a.Under("whitening"), map[string]*dense.Matrix{}
	for _, name := range a.Names() {
		if arrays[name], err = a.Matrix(name); err != nil {
			return nil, err
		}
	}
	components, err := pca.FromArrays(arrays)
	if err != nil || len(components.Mean) != e.Length() {
		return nil, damaged
	}
	e.whitenWith(components)
	return e, nil
}
