package optim_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// descend minimises Σ x² + y² from x = (1, −2), y = 3 in a plain Gorgonia program, and returns x and y.
func descend(t *testing.T, solver gorgonia.Solver, steps int) []float64 {
	t.Helper()
	g := gorgonia.NewGraph()
	x := gorgonia.NewVector(g, tensor.Float64, gorgonia.WithName("x"), gorgonia.WithValue(tensor.New(tensor.WithBacking([]float64{1, -2}))))
	y := gorgonia.NewScalar(g, tensor.Float64, gorgonia.WithName("y"), gorgonia.WithValue(3.0))
	must := gorgonia.Must
	if _, err := gorgonia.Grad(must(gorgonia.Add(must(gorgonia.Sum(must(gorgonia.Square(x)))), must(gorgonia.Square(y)))), x, y); err != nil {
		t.Fatal(err)
	}
	vm := gorgonia.NewTapeMachine(g, gorgonia.BindDualValues(x, y))
	defer vm.Close()
	for range steps {
		if err := errors.Join(vm.RunAll(), solver.Step(gorgonia.NodesToValueGrads(gorgonia.Nodes{x, y}))); err != nil {
			t.Fatal(err)
		}
		vm.Reset()
	}
	return append(slices.Clone(x.Value().Data().([]float64)), y.Value().Data().(float64))
}

func TestMomentumFollowsItsEquations(t *testing.T) {
	solver := optim.NewMomentum(0.1, 0.5)
	solver.Rates = []optim.ParameterRate{{Of: "y", Rate: 0.3}}
	want := []float64{1, -2, 3}
	for i, rate := range []float64{0.1, 0.1, 0.3} {
		velocity := 0.0
		for range 4 {
			velocity = 0.5*velocity - rate*2*want[i]
			want[i] += velocity
		}
	}
	if got := descend(t, solver, 4); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAdamFollowsItsEquations(t *testing.T) {
	want := []float64{1, -2, 3}
	for i := range want {
		var m, v float64
		for step := 1.0; step <= 6; step++ {
			m, v = 0.9*m+0.1*2*want[i], 0.999*v+0.001*4*want[i]*want[i]
			want[i] -= 0.1 * m / (1 - math.Pow(0.9, step)) / (math.Sqrt(v/(1-math.Pow(0.999, step))) + 1e-8)
		}
	}
	if got := descend(t, optim.NewAdam(0.1), 6); !floats.EqualApprox(got, want, 1e-10) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSchedulesScaleTheStep(t *testing.T) {
	for name, want := range map[string]float64{"constant": 1, "linear": 0.25, "cosine": (2 - math.Sqrt2) / 4, "exponential": math.Pow(0.01, 0.75)} {
		var moves []float64
		for _, schedule := range []string{"constant", name} {
			e, optimizer := switched(t, tensor.Float64, 3, 2, 4), optim.NewMomentum(0.1, 0.9)
			optimizer.Schedule = optim.Schedules.Default(schedule)
			c := e.Parameter("c").Tensor().Float64s()
			before := c[0]
			if err := stepper(t, optim.Problem{Energy: e, Solver: &optim.CD{K: 1}, Optimizer: optimizer, Batch: 5}, 5).Step(0.75, random.New(1)); err != nil {
				t.Fatal(err)
			}
			moves = append(moves, c[0]-before)
		}
		if got := moves[1] / moves[0]; math.Abs(got-want) > 1e-9 {
			t.Errorf("%s at three quarters scales the step by %g, want %g", name, got, want)
		}
	}
}

func TestAPlainProgramSetsTheSchedulesProgress(t *testing.T) {
	scheduled := optim.NewAdam(0.1)
	scheduled.Schedule = optim.Schedules.Default("linear")
	scheduled.SetProgress(0.75)
	if got, want := descend(t, scheduled, 3), descend(t, optim.NewAdam(0.025), 3); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOwnRateWinsOverBareOne(t *testing.T) {
	pace := optim.NewMomentum(0.1, 0).Pacing()
	pace.Rates = []optim.ParameterRate{{Of: "W_x", Rate: 1}, {Of: "W", Rate: 2}}
	if got := []float64{pace.RateOf("W_x"), pace.RateOf("W_y"), pace.RateOf("Wide")}; !slices.Equal(got, []float64{1, 2, 0.1}) {
		t.Errorf("rates %v", got)
	}
}
