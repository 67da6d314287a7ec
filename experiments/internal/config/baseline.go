package config

// BaselineModel holds the keys of model that only the baselines use, each with its own for tag.
type BaselineModel struct {
	Shrinkage float64 `option:"shrinkage" help:"the share of each view's covariance that CCA replaces by a sphere" min:"0" max:"1" for:"cca"`
}

func baselineDefaults(c *Config) {
	c.Precision = "float64"
	c.Model.Shrinkage = 0.5
}
