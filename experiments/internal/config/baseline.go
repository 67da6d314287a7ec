package config

// BaselineModel holds the keys of model that only the baselines use, each with its own for tag.
type BaselineModel struct{}

func baselineDefaults(*Config) {}
