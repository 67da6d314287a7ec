package optim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

const awkwardSeeds = 300

// awkwardAtoms are the ways in which a dictionary makes an active set singular or a choice a tie.
var awkwardAtoms = map[string]func(rng *rand.Rand, atom, other, third []float64){
	"plain": func(*rand.Rand, []float64, []float64, []float64) {},
	"zero":  func(_ *rand.Rand, atom, _, _ []float64) { clear(atom) },
	"duplicate": func(rng *rand.Rand, atom, other, _ []float64) {
		floats.ScaleTo(atom, []float64{1, -1, 0.5}[rng.IntN(3)], other)
	},
	"dependent": func(rng *rand.Rand, atom, other, third []float64) {
		share := []float64{0.5, math.Sqrt(0.5), rng.Float64()}[rng.IntN(3)]
		for i := range atom {
			atom[i] = share * (other[i] + third[i])
		}
	},
	"unnormalised": func(rng *rand.Rand, atom, _, _ []float64) { floats.Scale(math.Pow(10, 4*rng.Float64()-2), atom) },
	"ties": func(rng *rand.Rand, atom, _, _ []float64) {
		for i := range atom {
			atom[i] = float64(rng.IntN(3) - 1)
		}
	},
}

func awkwardCoding(seed uint64, kind string) *coding {
	rng := rand.New(rand.NewPCG(seed, 1))
	columns, count := 1+rng.IntN(24), 1+rng.IntN(60)
	x, atoms := unitRows(rng, 6, columns), unitRows(rng, count, columns)
	row := func(j int) []float64 { return atoms.Slice(j, j+1).F64 }
	for j := range count {
		if kind == "ties" || rng.IntN(2) == 0 {
			awkwardAtoms[kind](rng, row(j), row(rng.IntN(count)), row(rng.IntN(count)))
		}
	}
	if kind == "ties" {
		awkwardAtoms[kind](rng, x.F64, nil, nil)
	}
	x.SetRow(0, row(0))
	betas := []float64{0, 1e-12, 1e-9, 1e-6, 1e-3, 0.05, 0.3, 1, 2, 1e3, 1e300}
	c := newCoding(objectives.SparseCoding{Beta: betas[rng.IntN(len(betas))], NonNegative: rng.IntN(4) == 0}, x, atoms)
	if rng.IntN(3) == 0 {
		weights := dense.New(dense.Float64, []int{1, x.Rows}[rng.IntN(2)], count)
		for i := range weights.F64 {
			weights.F64[i] = float64(rng.IntN(4)) / 2
		}
		c.weigh(weights)
	}
	return c
}

func TestFeatureSignMeetsKKT(t *testing.T) {
	for kind := range awkwardAtoms {
		t.Run(kind, func(t *testing.T) {
			for seed := range uint64(awkwardSeeds) {
				c := awkwardCoding(seed, kind)
				for _, start := range []string{"cold", "from the answer", "from noise"} {
					if start == "from noise" {
						c.codes.CopyFrom(unitRows(rand.New(rand.NewPCG(seed, 2)), c.codes.Rows, c.codes.Cols))
					}
					report := c.encode(t, optim.FeatureSign{})
					limit := 1e-9
					if c.weights != nil {
						// Weights of 0 can force a nearly singular basis on the search. Its codes are in the
						// thousands, and a Gram matrix resolves the gradient only to their square times 10⁻¹⁵.
						limit = max(limit, 1e-14*math.Pow(floats.Norm(c.codes.F64, math.Inf(1)), 2))
					}
					if kkt := c.kkt(); !(kkt <= limit) || report.Violation > limit || report.Termination != optim.Converged {
						t.Errorf("seed %d, %d×%d, β %g, %s: violation %g, reported as %+v",
							seed, c.atoms.Rows, c.atoms.Cols, c.Objective.Beta, start, kkt, report)
					}
				}
			}
		})
	}
}

// Atoms 10⁻⁴ to 10⁻¹⁰ apart lie on both sides of what a Gram matrix can tell from duplicates.
func TestFeatureSignOnNearDuplicates(t *testing.T) {
	for seed := range uint64(awkwardSeeds) {
		c := randomCoding(seed, objectives.SparseCoding{Beta: []float64{1e-4, 0.1}[seed%2]}, 6, 30, 10)
		apart := math.Pow(10, -4-float64(seed%7))
		floats.AddScaledTo(c.atoms.F64[150:], c.atoms.F64[:150], apart, c.atoms.F64[150:])
		if report := c.encode(t, optim.FeatureSign{}); !(c.kkt() <= 1e-9) {
			t.Errorf("seed %d, %g apart: violation %g, reported as %+v", seed, apart, c.kkt(), report)
		}
	}
}

func TestCodeMethodsOnKnownAnswers(t *testing.T) {
	r := math.Sqrt(0.5)
	cases := []struct {
		name           string
		x, atoms, want []float64
		objective      float64
	}{
		{"singular active set", []float64{3, 0.5}, []float64{1, 0, 0, 1, r, r}, []float64{2.44142, 0, 0.64853}, 0.62971},
		{"identity", []float64{3, -0.2, 0.05}, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}, []float64{2.9, -0.1, 0}, 0.6225},
		{"zero row", []float64{0, 0}, []float64{1, 0, r, r}, []float64{0, 0}, 0},
		{"zero atoms", []float64{1, 2}, []float64{0, 0, 0, 0}, []float64{0, 0}, 5},
	}
	for _, name := range lassoMethods {
		for _, tc := range cases {
			c := newCoding(objectives.SparseCoding{Beta: 0.2}, dense.Of(1, len(tc.x), tc.x), dense.Of(len(tc.want), len(tc.x), tc.atoms))
			report := c.encode(t, optim.CodeMethods.Default(name).Part)
			if !floats.EqualApprox(c.codes.F64, tc.want, 2e-5) || math.Abs(c.value(t)-tc.objective) > 1e-5 || report.Termination != optim.Converged {
				t.Errorf("%s, %s: code %v, objective %v, %+v", name, tc.name, c.codes.F64, c.value(t), report)
			}
		}
	}
}

func TestCodeMethodsAgree(t *testing.T) {
	for kind := range awkwardAtoms {
		for seed := range uint64(8) {
			c := awkwardCoding(seed, kind)
			c.Objective.Beta = 0.2
			c.encode(t, optim.FeatureSign{})
			want := c.value(t)
			methods := []optim.CodeMethod{optim.FISTA{}, optim.ProximalGradient{}}
			if kind == "unnormalised" {
				methods = methods[:1] // only FISTA scales its steps by the atoms' lengths
			}
			for _, method := range methods {
				clear(c.codes.F64)
				report := c.encode(t, method)
				if got := c.value(t); math.Abs(got-want) > 1e-7*(1+want) || math.Abs(report.Violation-c.kkt()) > 1e-9 {
					t.Errorf("%s, seed %d: objective %v, want %v; violation %g; %+v", kind, seed, got, want, c.kkt(), report)
				}
			}
		}
	}
}

func TestCodeMethodsSayWhenStepsRunOut(t *testing.T) {
	for _, method := range []optim.CodeMethod{optim.FeatureSign{MaxSteps: 2}, optim.FISTA{MaxSteps: 2}, optim.ProximalGradient{MaxSteps: 2}} {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.01}, 5, 40, 20)
		report := c.encode(t, method)
		if report.Termination != optim.OutOfSteps || report.Unconverged != 5 || math.Abs(report.Violation-c.kkt()) > 1e-12 {
			t.Errorf("violation %g, reported as %+v", c.kkt(), report)
		}
	}
}

func TestFeatureSignAtAnyScale(t *testing.T) {
	base := randomCoding(1, objectives.SparseCoding{Beta: 0.1}, 10, 40, 20)
	base.encode(t, optim.FeatureSign{})
	for _, scale := range []float64{1e-100, 1e-30, 1e-10, 1e10, 1e40, 1e100} {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.1 * scale}, 10, 40, 20)
		floats.Scale(scale, c.x.F64)
		c.encode(t, optim.FeatureSign{})
		if floats.Scale(1/scale, c.codes.F64); !floats.EqualApprox(c.codes.F64, base.codes.F64, 1e-11) {
			t.Errorf("data and β times %g do not give the codes times that", scale)
		}
	}
}

func TestFeatureSignInFloat32(t *testing.T) {
	wide := randomCoding(1, objectives.SparseCoding{Beta: 0.1}, 30, 40, 20)
	c := newCoding(wide.Objective, wide.x.As(dense.Float32), wide.atoms.As(dense.Float32))
	report := c.encode(t, optim.FeatureSign{})
	if kkt := c.kkt(); kkt > report.Violation || report.Violation > 1e-6 {
		t.Errorf("violation %g, reported as %g", kkt, report.Violation)
	}
}

func TestWarmStartTakesOneStepARow(t *testing.T) {
	c := randomCoding(1, objectives.SparseCoding{Beta: 0.1}, 20, 60, 30)
	cold, warm := c.encode(t, optim.FeatureSign{}), c.encode(t, optim.FeatureSign{})
	if warm.Steps != 20 || cold.Steps < 200 {
		t.Errorf("%d steps from zero and %d from the answer", cold.Steps, warm.Steps)
	}
}

func TestSparseSolversGiveTheSameBitsOnAnyThreads(t *testing.T) {
	defer kernel.SetThreads(kernel.Threads())
	for _, penalties := range [][]objectives.Term{nil, {namedTerm("log-sum", 0.01)}} {
		var want []float64
		for _, threads := range []int{1, 3} {
			kernel.SetThreads(threads)
			c := randomCoding(1, objectives.SparseCoding{Beta: 0.4, Penalties: penalties}, 1100-1000*len(penalties), 50, 20)
			c.encode(t, optim.FeatureSign{})
			c.fitAtoms(t, optim.LagrangeDual{})
			c.encode(t, optim.FeatureSign{})
			got := slices.Concat(c.codes.F64, c.atoms.F64)
			if want != nil && !slices.Equal(got, want) {
				t.Errorf("%d threads give other bits than 1", threads)
			}
			want = got
		}
	}
}

func TestCodingAllocatesNothingForARow(t *testing.T) {
	for _, name := range lassoMethods {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.3}, 200, 40, 20)
		solver, err := optim.CodeMethods.Default(name).Part.BindCodes(c.SparseProblem)
		if err != nil {
			t.Fatal(err)
		}
		if n := testing.AllocsPerRun(2, func() { clear(c.codes.F64); stepSparse(t, solver, c.Codes) }); n > 20 {
			t.Errorf("%s: %v allocations for 200 rows", name, n)
		}
	}
}

func TestCodeSolverRefusesBadInput(t *testing.T) {
	for want, spoil := range map[string]func(*coding){
		"row 2":        func(c *coding) { c.x.Set(2, 1, math.NaN()) },
		"atoms hold":   func(c *coding) { c.atoms.Set(0, 0, math.Inf(1)) },
		"beta is -1":   func(c *coding) { c.Objective.Beta = -1 },
		"not negative": func(c *coding) { c.weigh(dense.Of(1, 4, []float64{1, -1, 1, 1})) },
		"the weights":  func(c *coding) { c.weigh(dense.New(dense.Float64, 2, 4)) },
		"do not give":  func(c *coding) { c.Atoms = c.Data },
		"matrices":     func(c *coding) { c.Data = nil },
	} {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.1}, 5, 4, 3)
		spoil(c)
		solver, err := optim.FeatureSign{}.BindCodes(c.SparseProblem)
		if err == nil {
			err = solver.Step([]gorgonia.ValueGrad{c.Codes})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
