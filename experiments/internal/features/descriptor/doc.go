// Package descriptor turns an image into a vector of fixed length that describes its colours, textures or shapes.
//
// Images are grey or RGB, have no missing pixel, and may be of any size. Each descriptor's struct holds its options.
package descriptor

import "github.com/harmonium/harmonium/experiments/internal/splits"

// Func overwrites out with an image's descriptor. It keeps scratch memory, so each goroutine needs its own.
type Func func(out []float32, im splits.Image) error

// sized returns a slice of n zeros, in buffer's memory if that is large enough.
func sized(buffer *[]float32, n int) []float32 {
	if cap(*buffer) < n {
		*buffer = make([]float32, n)
	}
	clear((*buffer)[:n])
	return (*buffer)[:n]
}
