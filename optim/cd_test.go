package optim_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// switched returns a SA-MVH over a Gaussian view x and a Bernoulli view y, with parameters far from their start.
func switched(t testing.TB, dtype tensor.Dtype, xSize, ySize, hidden int) *objectives.Energy {
	t.Helper()
	views := []layers.Block{{Name: "x", Family: &layers.Gaussian{}, Size: xSize}, {Name: "y", Family: &layers.Bernoulli{}, Size: ySize}}
	return scattered(t, objectives.Preset{Switches: true}.Spec(views, layers.Block{Family: &layers.Bernoulli{}, Size: hidden}), dtype)
}

func scattered(t testing.TB, spec objectives.Spec, dtype tensor.Dtype) *objectives.Energy {
	t.Helper()
	e, err := objectives.NewEnergy(spec, dtype)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range e.Parameters() {
		random.New(1).Fork(p.Name()).Normal(p.Tensor())
	}
	return e
}

func valuesOf(p *tensor.Dense) []float64 {
	return slices.Clone(dense.Values[float64](dense.FromTensor(p)))
}

// stepper compiles a problem and fills its batch with numbers from 0 to 1.
func stepper(t testing.TB, p optim.Problem, rows int) *optim.Batch {
	t.Helper()
	trainer, err := optim.NewTrainer(p)
	if err != nil {
		t.Fatal(err)
	}
	batch, err := trainer.Batch(rows)
	if err != nil {
		t.Fatal(err)
	}
	for k, view := range batch.Views {
		random.New(uint64(k)).Uniform(view)
	}
	return batch
}

func takeSteps(t testing.TB, batch *optim.Batch, n int) {
	t.Helper()
	stream := random.New(7)
	for i := range n {
		if err := batch.Step(float64(i)/float64(n), stream); err != nil {
			t.Fatal(err)
		}
	}
}

// pinned is a sampler that always gives the same rows, so that a test knows the chains.
type pinned struct{ rows *tensor.Dense }

func (pinned) Accepts(*objectives.Energy, int) error { return nil }

func (p pinned) Move(c *samplers.Chain, _ objectives.State, _ int) *gorgonia.Node {
	return c.Constant("pinned", p.rows)
}

// paperStatistics returns the averages in eqs. 20 to 23 over some rows, by parameter.
func paperStatistics(e *objectives.Energy, views []*tensor.Dense) map[string][]float64 {
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	theta, out := map[string][]float64{}, map[string][]float64{}
	for _, p := range e.Parameters() {
		theta[p.Name()], out[p.Name()] = valuesOf(p.Tensor()), make([]float64, p.Tensor().Size())
	}
	rows, hidden := views[0].Shape()[0], len(theta["c"])
	for n := range rows {
		each := func(do func(k, i int, name string, v float64)) {
			for k, name := range []string{"x", "y"} {
				for i, v := range dense.FromTensor(views[k]).Slice(n, n+1).F64 {
					do(k, i, name, v)
				}
			}
		}
		each(func(_, i int, name string, v float64) { out["b_"+name][i] += v / float64(rows) }) // eq. 21
		for j := range hidden {
			lambda := theta["c"][j]
			each(func(k, i int, name string, v float64) { // eq. 17
				lambda += sigmoid(theta["s"][k*hidden+j]) * theta["W_"+name][i*hidden+j] * v
			})
			mean := sigmoid(lambda) / float64(rows)
			out["c"][j] += mean // eq. 22
			each(func(k, i int, name string, v float64) {
				gate := sigmoid(theta["s"][k*hidden+j])
				out["W_"+name][i*hidden+j] += gate * v * mean                                       // eq. 20
				out["s"][k*hidden+j] += gate * (1 - gate) * theta["W_"+name][i*hidden+j] * v * mean // eq. 23, summed over i
			})
		}
	}
	return out
}

func TestStepFollowsThePapersEquations(t *testing.T) {
	// The second is a short batch beside a full set of persistent chains.
	for _, c := range []struct {
		persistent bool
		rows       int
	}{{false, 5}, {true, 3}} {
		e := switched(t, tensor.Float64, 3, 2, 4)
		chains := []*tensor.Dense{dense.New(dense.Float64, 5, 3).Tensor(), dense.New(dense.Float64, 5, 2).Tensor()}
		random.New(8).Normal(chains[0])
		random.New(9).Uniform(chains[1])
		batch := stepper(t, optim.Problem{
			Energy: e, Solver: &optim.CD{K: 1, Persistent: c.persistent}, Optimizer: optim.NewMomentum(1, 0), Batch: 5,
			Samplers: []samplers.Sampler{pinned{chains[0]}, pinned{chains[1]}},
		}, c.rows)
		before, data, model := e.Copy(tensor.Float64), paperStatistics(e, batch.Views), paperStatistics(e, chains)
		takeSteps(t, batch, 1)
		for _, p := range e.Parameters() {
			want := valuesOf(before.Parameter(p.Name()).Tensor())
			floats.Add(want, data[p.Name()])
			floats.Sub(want, model[p.Name()])
			if got := valuesOf(p.Tensor()); !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("%+v: %s is %v, want %v", c, p.Name(), got, want)
			}
		}
	}
}

func switchPenalty(start float64) []objectives.Term {
	return []objectives.Term{{Penalty: objectives.Penalties.Default("l1-l2"), Of: "s", Weight: -0.01, Start: start}}
}

func TestStepTakesFiveProductsAView(t *testing.T) {
	const rows, xSize, ySize, hidden = 11, 13, 17, 19
	turned := switched(t, tensor.Float32, xSize, ySize, hidden).Spec()
	turned.Formula = "-sum(x * (h @ T(W_x) + b_x), 1) - sum(y * (h @ T(W_y) + b_y), 1) - sum(c * h, 1)"
	for name, c := range map[string]struct {
		spec objectives.Spec
		cd   optim.CD
	}{
		"sampled":        {switched(t, tensor.Float32, xSize, ySize, hidden).Spec(), optim.CD{K: 1}},
		"means":          {switched(t, tensor.Float32, xSize, ySize, hidden).Spec(), optim.CD{K: 1, Visible: "mean"}},
		"persistent":     {switched(t, tensor.Float32, xSize, ySize, hidden).Spec(), optim.CD{K: 1, Persistent: true}},
		"v * (h @ T(W))": {turned, optim.CD{K: 1}},
	} {
		for _, center := range []bool{false, true} {
			e := scattered(t, c.spec, tensor.Float32)
			if center {
				if err := e.Center([][]float64{make([]float64, xSize), make([]float64, ySize)}); err != nil {
					t.Fatal(err)
				}
			}
			batch := stepper(t, optim.Problem{Energy: e, Solver: &c.cd, Optimizer: optim.NewMomentum(0.01, 0.9), Penalties: switchPenalty(0.5), Batch: rows}, rows)
			plan := batch.Machine().Program().Plan()
			if got := float64(plan.MultiplyAdds) / (rows * (xSize + ySize) * hidden); got != 5 {
				t.Errorf("%s, centred %v: %g products a view\n%s", name, center, got, plan.Listing)
			}
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	scheduled := optim.NewAdam(0.01)
	scheduled.Schedule = optim.Schedules.Default("cosine")
	for _, optimizer := range []optim.Optimizer{optim.NewMomentum(0.01, 0.9), scheduled} {
		for _, persistent := range []bool{false, true} {
			batch := stepper(t, optim.Problem{
				Energy: switched(t, tensor.Float32, 30, 20, 10), Solver: &optim.CD{K: 2, Persistent: persistent},
				Optimizer: optimizer, Penalties: switchPenalty(0.5), Batch: 8,
			}, 8)
			stream := random.New(1)
			if n := testing.AllocsPerRun(10, func() { _ = batch.Step(0.6, stream) }); n != 0 {
				t.Errorf("%T, persistent %v: %v allocations", optimizer, persistent, n)
			}
		}
	}
}

func assertClose(t *testing.T, a, b *objectives.Energy, tolerance float64) {
	t.Helper()
	for _, p := range a.Parameters() {
		if x, y := valuesOf(p.Tensor()), valuesOf(b.Parameter(p.Name()).Tensor()); !floats.EqualApprox(x, y, tolerance) {
			t.Errorf("%s differs: %v and %v", p.Name(), x, y)
		}
	}
}

func TestTapeAgreesWithFast(t *testing.T) {
	penalties := append(switchPenalty(0.5), objectives.Term{Penalty: objectives.Penalties.Default("mean-activation"), Weight: 0.1})
	for _, extra := range []string{"", " + sum(log(1 + (x @ W_x)^2), 1) + sum(y, 1)^2"} {
		var results []*objectives.Energy
		for _, engine := range []graph.Engine{graph.Fast, graph.Tape} {
			spec := switched(t, tensor.Float64, 3, 2, 4).Spec()
			spec.Formula += extra
			e := scattered(t, spec, tensor.Float64)
			takeSteps(t, stepper(t, optim.Problem{
				Energy: e, Solver: &optim.CD{K: 1, Persistent: true}, Optimizer: optim.NewMomentum(0.05, 0.9),
				Penalties: penalties, Batch: 6, Engine: engine,
			}, 6), 4)
			results = append(results, e)
		}
		assertClose(t, results[0], results[1], 1e-10)
	}
}

func TestPenaltyWaitsForItsStart(t *testing.T) {
	var results []*objectives.Energy
	for _, penalties := range [][]objectives.Term{nil, switchPenalty(0.9), switchPenalty(0.5)} {
		e := switched(t, tensor.Float64, 3, 2, 4)
		takeSteps(t, stepper(t, optim.Problem{Energy: e, Solver: &optim.CD{K: 1}, Optimizer: optim.NewMomentum(0.05, 0.9), Penalties: penalties, Batch: 6}, 6), 4)
		results = append(results, e)
	}
	assertClose(t, results[0], results[1], 1e-13)
	if floats.EqualApprox(valuesOf(results[0].Parameter("s").Tensor()), valuesOf(results[2].Parameter("s").Tensor()), 1e-5) {
		t.Error("a penalty that has started changes nothing")
	}
}

func TestBoundCDTakesTheTrainersSteps(t *testing.T) {
	for name, pair := range map[string][2]optim.Optimizer{
		"gorgonia's": {optim.NewMomentum(0.05, 0), gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(0.05))},
		"momentum":   {optim.NewMomentum(0.05, 0.9), optim.NewMomentum(0.05, 0.9)},
		"adam":       {optim.NewAdam(0.05), optim.NewAdam(0.05)},
	} {
		t.Run(name, func(t *testing.T) {
			fused, plain := switched(t, tensor.Float64, 3, 2, 4), switched(t, tensor.Float64, 3, 2, 4)
			batch := stepper(t, optim.Problem{Energy: fused, Solver: &optim.CD{K: 2}, Optimizer: pair[0], Batch: 6}, 6)
			takeSteps(t, batch, 3)

			g := gorgonia.NewGraph()
			x := gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithName("x"), gorgonia.WithShape(6, 3))
			y := gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithName("y"), gorgonia.WithValue(batch.Views[1]))
			solver, err := (&optim.CD{K: 2}).Bind(plain, pair[1], random.New(7), x, y)
			if err != nil {
				t.Fatal(err)
			}
			if err := solver.Step(nil); err == nil || !strings.Contains(err.Error(), "gorgonia.Let") {
				t.Errorf("a node without a value: %v", err)
			}
			if err := errors.Join(gorgonia.Let(x, batch.Views[0]), solver.Step(nil), solver.Step(nil), solver.Step(nil)); err != nil {
				t.Fatal(err)
			}
			assertClose(t, fused, plain, 1e-9)
		})
	}
}
