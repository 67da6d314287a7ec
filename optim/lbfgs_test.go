package optim_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/optim"
)

// lbfgsOn returns a solver that moves x, and a function that takes n steps.
func lbfgsOn(t *testing.T, x []float64, f func(gradient []float64) (float64, error)) (*optim.LBFGS, func(n int) error) {
	p := graph.NewParameter("x", dense.Of(1, len(x), x).Tensor())
	solver := optim.NewLBFGS(func() (float64, error) { return f(p.Gradient().Float64s()) })
	return solver, func(n int) error {
		for range n {
			before := solver.Loss()
			if err := solver.Step([]gorgonia.ValueGrad{p}); err != nil {
				return err
			}
			if solver.Loss() > before {
				t.Fatalf("the loss rose from %g to %g", before, solver.Loss())
			}
		}
		return nil
	}
}

func rosenbrockAt(x []float64) func([]float64) (float64, error) {
	return func(gradient []float64) (float64, error) {
		functions.ExtendedRosenbrock{}.Grad(gradient, x)
		return functions.ExtendedRosenbrock{}.Func(x), nil
	}
}

func TestLBFGSSolvesRosenbrockAndResumesExactly(t *testing.T) {
	x := []float64{2.5, -1, 0.5, 2, 1.5}
	solver, steps := lbfgsOn(t, x, rosenbrockAt(x))
	err := steps(17)
	state, saveErr := solver.MarshalBinary()
	y := slices.Clone(x)
	resumed, resumedSteps := lbfgsOn(t, y, rosenbrockAt(y))
	if err := errors.Join(err, saveErr, resumed.UnmarshalBinary(state), steps(5), resumedSteps(5)); err != nil || !slices.Equal(x, y) {
		t.Fatalf("%v straight on, and %v resumed: %v", x, y, err)
	}
	if err := steps(100); err != nil || solver.Status() != optim.Converged || !floats.EqualApprox(x, []float64{1, 1, 1, 1, 1}, 1e-6) {
		t.Errorf("%v at %v: %v", solver.Status(), x, err)
	}
}

func TestLBFGSBacksOutOfNaNAndStallsAtAKink(t *testing.T) {
	x := []float64{0.1} // The first trial is at −0.9.
	_, steps := lbfgsOn(t, x, func(g []float64) (float64, error) {
		g[0] = 100 - 1/x[0]
		return 100*x[0] - math.Log(x[0]), nil
	})
	if err := steps(40); err != nil || math.Abs(x[0]-0.01) > 1e-7 {
		t.Errorf("barrier: %v, %v", x, err)
	}
	solver, steps := lbfgsOn(t, x, func(g []float64) (float64, error) {
		g[0] = math.Copysign(1, x[0]-0.3)
		return math.Abs(x[0] - 0.3), nil
	})
	if err := steps(100); err != nil || solver.Status() != optim.Stalled || math.Abs(x[0]-0.3) > 1e-6 {
		t.Errorf("kink: %v at %v, %v", solver.Status(), x, err)
	}
}

func TestLBFGSKeepsTheModelAfterAnError(t *testing.T) {
	x, stop := []float64{3, 4}, errors.New("stop")
	_, steps := lbfgsOn(t, x, func(g []float64) (float64, error) {
		if x[0] != 3 {
			return 0, stop
		}
		return rosenbrockAt(x)(g)
	})
	if err := steps(1); !errors.Is(err, stop) || !slices.Equal(x, []float64{3, 4}) {
		t.Errorf("%v, %v", x, err)
	}
}
