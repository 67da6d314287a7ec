package config

// Study holds the keys that make a config a study.
type Study struct{}
