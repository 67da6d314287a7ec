package config

import (
	"github.com/harmonium/harmonium/experiments/internal/features/patches"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/registry"
)

// SparseModel holds the keys of model that only sparse coding uses.
type SparseModel struct {
	Beta        *float64 `option:"beta" help:"the weight of the codes' 1-norm; by default 0.3 of the rows' root mean square length" min:"0"`
	NonNegative bool     `option:"non_negative" help:"keep every coefficient at or above 0"`
	StartAtoms  string   `option:"start_atoms" help:"without init_from, atoms start as rows of the data or as random directions" choices:"data,random"`
}

// SparseTrain holds the keys of train that only sparse coding uses.
type SparseTrain struct {
	Codes     registry.Choice[optim.CodeMethod] `option:"codes" help:"the solver for the codes"`
	Atoms     registry.Choice[optim.AtomMethod] `option:"atoms" help:"the solver for the atoms"`
	Target    *float64                          `option:"target" help:"stop once the mean objective is this low"`
	Tolerance float64                           `option:"tolerance" help:"stop once an epoch lowers the objective by less than this share of it; 0 never does" min:"0"`
}

// Patched holds the keys of a model that can code the patches of images.
type Patched struct {
	Patches *patches.Options `option:"patches" help:"learn from small squares of the images, and pool their codes over regions"`
}

func sparseDefaults(c *Config) {
	c.Precision = "float64"
	c.Model.StartAtoms = "data"
	c.Train.SparseTrain = SparseTrain{
		Codes:     optim.CodeMethods.Default("feature-sign"),
		Atoms:     optim.AtomMethods.Default("lagrange-dual"),
		Tolerance: 1e-4,
	}
}
