// Package configs holds the shipped experiments, so that harmonium init works outside a checkout.
package configs

import "embed"

// Files holds the YAML files of this folder and of those below it.
//
//go:embed *
var Files embed.FS
