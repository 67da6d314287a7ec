package optim

// Termination says why an iterative solver stopped. Larger values are worse.
type Termination int

// The reasons to stop.
const (
	Converged  Termination = iota // the optimality conditions hold, within the tolerance
	Stalled                       // they do not, but rounding or a kink allows no further descent
	OutOfSteps                    // the budget of steps was spent
)

// String returns the reason in words.
func (t Termination) String() string {
	switch t {
	case Converged:
		return "converged"
	case Stalled:
		return "stalled"
	default:
		return "out of steps"
	}
}
