//go:build !unix

package kernel

import (
	"slices"
	"testing"
)

// fenced only copies here; on Unix it also guards the end of the copy.
func fenced[E any](_ *testing.T, x []E) []E { return slices.Clone(x) }
