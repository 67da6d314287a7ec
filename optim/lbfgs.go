package optim

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
)

const (
	lbfgsMemory    = 10
	lbfgsTolerance = 1e-7
	lbfgsTrials    = 30   // evaluations in one line search
	lbfgsDecrease  = 1e-4 // the constant of Armijo's condition
)

var _ gorgonia.Solver = (*LBFGS)(nil)

// LBFGS is the limited-memory BFGS method, with gonum's two-loop recursion and its Moré–Thuente line
// search. It suits a smooth loss on a full batch, and is a poor choice if the loss is noisy.
type LBFGS struct {
	Memory    int     // the past steps that shape the next; not to be changed after the first Step
	Tolerance float64 // it has converged once no element of the gradient is larger

	evaluate  func() (float64, error)
	path      []optimize.Location // the last Memory + 1 points, which are all of the state
	method    optimize.LBFGS
	direction []float64 // from the end of the path; nil until the path has been replayed
	length    float64   // the first step to try along it
	stalled   bool
}

// NewLBFGS returns a solver that calls evaluate several times in each Step. That must compute the loss
// and overwrite the gradients, at the values that the model then has.
func NewLBFGS(evaluate func() (loss float64, err error)) *LBFGS {
	return &LBFGS{Memory: lbfgsMemory, Tolerance: lbfgsTolerance, evaluate: evaluate}
}

// Step moves the model to a point of lower loss, unless the solver has stopped. After an error the
// model has the values that it had before. Nothing else may change them between steps.
func (s *LBFGS) Step(model []gorgonia.ValueGrad) (err error) {
	defer memory.Recover(&err)
	if s.evaluate == nil || s.Memory < 1 || !(s.Tolerance >= 0) {
		return fault.Inputf("L-BFGS needs the function given to NewLBFGS, a memory of at least 1, and a tolerance from 0 up")
	}
	x, err := flatten(model, func(p gorgonia.ValueGrad) (gorgonia.Value, error) { return p.Value(), nil })
	if err != nil {
		return err
	}
	if len(s.path) == 0 {
		// Each past step is held four times: its point and gradient here, and their differences by gonum.
		if err := memory.Need(memory.Bytes(dense.Float64.Size(), 4, s.Memory+1, len(x)), "the memory of L-BFGS"); err != nil {
			return err
		}
		start, err := s.visit(model, x)
		if err != nil {
			return err
		}
		if !isFiniteLocation(start) {
			return errors.New("L-BFGS cannot start: the loss or its gradient is not finite")
		}
		s.path = append(s.path, start)
	}
	if len(x) != len(s.here().X) {
		return fmt.Errorf("L-BFGS has the state of %d values, and the model has %d", len(s.here().X), len(x))
	}
	for err == nil && s.Status() == OutOfSteps {
		var next *optimize.Location
		if next, err = s.search(model); next != nil {
			s.advance(*next)
			break
		}
		if err == nil { // Forget the curvature, and give up only if steepest descent fails too.
			s.stalled, s.path, s.direction = len(s.path) == 1, s.path[len(s.path)-1:], nil
		}
	}
	assign(model, s.here().X)
	return err
}

// Status returns why the solver has stopped, or OutOfSteps if further steps may help.
func (s *LBFGS) Status() Termination {
	switch {
	case len(s.path) > 0 && floats.Norm(s.here().Gradient, math.Inf(1)) <= s.Tolerance:
		return Converged
	case s.stalled:
		return Stalled
	}
	return OutOfSteps
}

// Loss returns the loss after the last Step, and NaN before the first.
func (s *LBFGS) Loss() float64 {
	if len(s.path) == 0 {
		return math.NaN()
	}
	return s.here().F
}

func (s *LBFGS) here() *optimize.Location { return &s.path[len(s.path)-1] }

// search returns a point of lower loss along the next direction, or nil if it finds none.
func (s *LBFGS) search(model []gorgonia.ValueGrad) (*optimize.Location, error) {
	if s.direction == nil {
		s.replay()
	}
	from := s.here()
	slope, length := floats.Dot(from.Gradient, s.direction), s.length
	if !(slope < 0 && length > 0) { // gonum would panic
		return nil, nil
	}
	line := optimize.MoreThuente{DecreaseFactor: lbfgsDecrease}
	line.Init(from.F, slope, length)
	var best *optimize.Location
	for range lbfgsTrials {
		trial, err := s.visit(model, floats.AddScaledTo(memory.Make[float64](len(from.X)), from.X, length, s.direction))
		if err != nil {
			return nil, err
		}
		if !isFiniteLocation(trial) {
			length /= 4
			line.Init(from.F, slope, length)
			continue
		}
		if trial.F < from.F && (best == nil || trial.F < best.F) {
			best = &trial
		}
		var op optimize.Operation
		if op, length, err = line.Iterate(trial.F, floats.Dot(trial.Gradient, s.direction)); op == optimize.MajorIteration || err != nil {
			break // A search that fails may still have passed a better point.
		}
	}
	return best, nil //nolint:nilerr // A failed line search is no error: it ends with the best point that it saw.
}

// advance adds a point to the path. Without positive curvature between the two, the path starts afresh.
func (s *LBFGS) advance(next optimize.Location) {
	curvature, last := 0.0, s.here()
	for i, x := range next.X {
		curvature += (x - last.X[i]) * (next.Gradient[i] - last.Gradient[i])
	}
	if curvature <= 0 {
		s.path, s.direction = []optimize.Location{next}, nil
		return
	}
	s.path = append(slices.Delete(s.path, 0, max(0, len(s.path)-s.Memory)), next)
	s.length = s.method.NextDirection(&next, s.direction)
}

// replay rebuilds gonum's history, which it keeps private, from the path.
func (s *LBFGS) replay() {
	s.method, s.direction = optimize.LBFGS{Store: s.Memory}, make([]float64, len(s.path[0].X))
	s.length = s.method.InitDirection(&s.path[0], s.direction)
	for i := range s.path[1:] {
		s.length = s.method.NextDirection(&s.path[i+1], s.direction)
	}
}

// visit evaluates the model at x, which it rounds to the model's precision.
func (s *LBFGS) visit(model []gorgonia.ValueGrad, x []float64) (at optimize.Location, err error) {
	assign(model, x)
	at.X = x
	if at.F, err = s.evaluate(); err == nil {
		at.Gradient, err = flatten(model, gorgonia.ValueGrad.Grad)
	}
	return at, err
}

// MarshalBinary returns the state, from which a new solver takes the same steps as this one would.
func (s *LBFGS) MarshalBinary() ([]byte, error) {
	var state lbfgsState
	for _, at := range s.path {
		state.Losses, state.Points, state.Gradients = append(state.Losses, at.F), append(state.Points, at.X), append(state.Gradients, at.Gradient)
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(state)
	return out.Bytes(), err
}

// UnmarshalBinary restores what MarshalBinary returned.
func (s *LBFGS) UnmarshalBinary(data []byte) error {
	var state lbfgsState
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&state); err != nil {
		return fmt.Errorf("reading the state of L-BFGS: %w", err)
	}
	vectors := slices.Concat(state.Points, state.Gradients)
	if len(state.Points) != len(state.Losses) || len(state.Gradients) != len(state.Losses) ||
		slices.ContainsFunc(vectors, func(v []float64) bool { return len(v) != len(vectors[0]) }) {
		return errors.New("reading the state of L-BFGS: its parts differ in size")
	}
	s.path, s.direction, s.stalled = nil, nil, false
	for i, loss := range state.Losses {
		s.path = append(s.path, optimize.Location{X: state.Points[i], F: loss, Gradient: state.Gradients[i]})
	}
	return nil
}

type lbfgsState struct {
	Losses            []float64
	Points, Gradients [][]float64
}

func isFiniteLocation(at optimize.Location) bool {
	sum := at.F + floats.Sum(at.Gradient)
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// flatten copies one tensor of each parameter into a vector.
func flatten(model []gorgonia.ValueGrad, pick func(gorgonia.ValueGrad) (gorgonia.Value, error)) (x []float64, err error) {
	for _, p := range model {
		value, err := pick(p)
		if err != nil {
			return nil, err
		}
		row := dense.FromValue(value)
		if row == nil {
			return nil, fault.Inputf("L-BFGS needs contiguous float values, and was given a %T", value)
		}
		x = append(x, dense.Values[float64](row)...)
	}
	return x, nil
}

// assign spreads x over values that flatten has accepted, and reads it back as they hold it.
func assign(model []gorgonia.ValueGrad, x []float64) {
	for _, p := range model {
		row := dense.FromValue(p.Value())
		row.SetRow(0, x)
		x = x[len(row.ReadRow(x, 0)):]
	}
}
