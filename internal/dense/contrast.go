package dense

import "math"

// NormalizeContrast takes the mean from x and then divides it by √(‖x‖² + epsilon), in place. NaNs are passed over.
// It returns that mean, and the factor that it has applied.
func NormalizeContrast[T Float](x []T, epsilon float64) (mean, gain float64) {
	// Deviations are taken from one of the values, so that a flat patch comes out as exactly zero.
	var origin, sum, squares, n float64
	for _, v := range x {
		if v := float64(v); !math.IsNaN(v) {
			if n == 0 {
				origin = v
			}
			v -= origin
			sum += v
			squares += v * v
			n++
		}
	}
	if n == 0 {
		return 0, 1
	}
	mean, gain = origin+sum/n, 1.0
	if energy := squares - sum*sum/n + epsilon; energy > 0 {
		gain = 1 / math.Sqrt(energy)
	}
	for i, v := range x {
		x[i] = T((float64(v) - mean) * gain)
	}
	return mean, gain
}
