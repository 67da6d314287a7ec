package config

// Penalised holds the keys of model that harmoniums and sparse coding share.
type Penalised struct{}

// HarmoniumModel holds the keys of model that only harmoniums use.
type HarmoniumModel struct{}

// HarmoniumTrain holds the keys of train that only harmoniums use.
type HarmoniumTrain struct{}

// HarmoniumView holds the keys of a view that only harmoniums use.
type HarmoniumView struct{}

func harmoniumDefaults(*Config) {}
