package config

// SparseModel holds the keys of model that only sparse coding uses.
type SparseModel struct{}

// SparseTrain holds the keys of train that only sparse coding uses.
type SparseTrain struct{}

// Patched holds the keys of a model that can code the patches of images.
type Patched struct{}

func sparseDefaults(c *Config) { c.Precision = "float64" }
