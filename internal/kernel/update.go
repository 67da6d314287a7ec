package kernel

import "math"

// Momentum descends the gradient g: velocity = momentum·velocity − rate·g, and then w += velocity.
func Momentum[T Float](w, velocity, g []T, momentum, rate T) {
	current[T]().momentum(w, head(velocity, len(w)), head(g, len(w)), momentum, rate)
}

// AdamStep holds the settings of one Adam update.
type AdamStep struct {
	Rate, Beta1, Beta2, Epsilon float64
	Step                        int // counts from 1, for the correction of bias
}

// Adam moves the running averages of g and g², and then descends: w −= Rate·m/(√v + Epsilon),
// where m and v are those averages corrected for their bias.
func Adam[T Float](w, mean, square, g []T, s AdamStep) {
	n, step := len(w), float64(s.Step)
	root := math.Sqrt(1 - math.Pow(s.Beta2, step))
	rate := s.Rate * root / (1 - math.Pow(s.Beta1, step))
	current[T]().adam(w, head(mean, n), head(square, n), head(g, n),
		T(s.Beta1), T(1-s.Beta1), T(s.Beta2), T(1-s.Beta2), T(rate), T(s.Epsilon*root))
}
