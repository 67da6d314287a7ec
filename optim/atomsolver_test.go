package optim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

func atomMethods(o optim.AtomOptions) []optim.AtomMethod {
	return []optim.AtomMethod{optim.LagrangeDual{AtomOptions: o}, optim.ProjectedGradient{AtomOptions: o}, optim.BlockDescent{AtomOptions: o}}
}

// atomKKT measures optimality with the graph's gradient: a short projected step along it moves no atom.
func (c *coding) atomKKT(t *testing.T) (worst float64) {
	rows, err := c.Objective.Build(c.builder, c.Data, c.Codes, c.Atoms)
	if err != nil {
		t.Fatal(err)
	}
	gradient := c.run(t, c.builder.Grad(c.builder.Mean(rows, graph.All), c.Atoms)[0])
	d := c.atoms.Cols
	for j := range c.atoms.Rows {
		atom := c.atoms.F64[j*d:][:d]
		if floats.Norm(atom, 2) > 1+1e-12 {
			t.Errorf("atom %d has length %v", j, floats.Norm(atom, 2))
		}
		moved := floats.AddScaledTo(make([]float64, d), atom, -1, gradient[j*d:][:d])
		floats.Scale(1/max(1, floats.Norm(moved, 2)), moved)
		worst = max(worst, floats.Distance(moved, atom, 2))
	}
	return worst
}

func TestAtomMethodsReachTheSameMinimum(t *testing.T) {
	for name, tc := range map[string]struct {
		rows, atoms int
		beta        float64
		spoil       func(c *coding)
	}{
		"overcomplete":          {300, 40, 0.3, nil},
		"dense codes":           {300, 6, 0, nil},
		"fewer rows than atoms": {7, 30, 0.2, nil},
		"slack constraints":     {100, 20, 0.2, func(c *coding) { floats.Scale(5, c.codes.F64) }},
		"some slack":            {100, 20, 0.2, func(c *coding) { floats.Scale(1.35, c.codes.F64) }},
		"repeated code column": {100, 20, 0.2, func(c *coding) {
			for i := range c.codes.Rows {
				c.codes.Set(i, 1, c.codes.At(i, 0))
			}
		}},
	} {
		for seed := range uint64(3) {
			var values []float64
			for _, method := range atomMethods(optim.AtomOptions{Relax: 1}) {
				c := randomCoding(seed, objectives.SparseCoding{Beta: tc.beta}, tc.rows, tc.atoms, 12)
				c.encode(t, optim.FeatureSign{})
				if tc.spoil != nil {
					tc.spoil(c)
				}
				report := c.fitAtoms(t, method)
				t.Log(name, report)
				if kkt := c.atomKKT(t); kkt > 1e-5 || report.Termination != optim.Converged {
					t.Errorf("%s, seed %d: violation %g; %+v", name, seed, kkt, report)
				}
				values = append(values, c.value(t))
			}
			if floats.Max(values)-floats.Min(values) > 1e-9 {
				t.Errorf("%s, seed %d: objectives %v", name, seed, values)
			}
		}
	}
}

func TestDualNeedsFewNewtonSteps(t *testing.T) {
	c := randomCoding(1, objectives.SparseCoding{Beta: 0.2}, 500, 60, 20)
	c.encode(t, optim.FeatureSign{})
	if report := c.fitAtoms(t, optim.LagrangeDual{AtomOptions: optim.AtomOptions{Tolerance: 1e-8}}); report.Steps > 5 || report.Violation > 1e-8 {
		t.Errorf("%+v", report)
	}
}

func TestAtomMethodsSayWhenStepsRunOut(t *testing.T) {
	for _, method := range atomMethods(optim.AtomOptions{MaxSteps: 1, Tolerance: 1e-12}) {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.1}, 100, 30, 10)
		c.encode(t, optim.FeatureSign{})
		before := c.value(t)
		if report := c.fitAtoms(t, method); report.Termination != optim.OutOfSteps || c.value(t) >= before {
			t.Errorf("from %v to %v; %+v", before, c.value(t), report)
		}
	}
}

func TestUnusedAtomIsLeftAlone(t *testing.T) {
	for _, method := range atomMethods(optim.AtomOptions{}) {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.2}, 50, 8, 5)
		c.weigh(dense.Of(1, 8, []float64{1e9, 1, 1, 1, 1, 1, 1, 1}))
		before := c.atoms.Clone()
		c.fitAtoms(t, method) // with no codes at all
		c.encode(t, optim.FeatureSign{})
		c.fitAtoms(t, method)
		if !slices.Equal(c.atoms.F64[:5], before.F64[:5]) || slices.Equal(c.atoms.F64[5:], before.F64[5:]) {
			t.Errorf("%T: atoms went from %v to %v", method, before.F64, c.atoms.F64)
		}
	}
}

func TestRelaxationDescendsFaster(t *testing.T) {
	var ends []float64
	for _, relax := range []float64{1, 1.8, 2} {
		c := randomCoding(1, objectives.SparseCoding{Beta: 0.2}, 300, 24, 12)
		last := math.Inf(1)
		for range 8 {
			c.encode(t, optim.FeatureSign{})
			coded := c.value(t)
			c.fitAtoms(t, optim.LagrangeDual{AtomOptions: optim.AtomOptions{Relax: relax}})
			if coded > last || c.value(t) > coded {
				t.Errorf("relax %v: the objective went %v, %v, %v", relax, last, coded, c.value(t))
			}
			last = c.value(t)
		}
		ends = append(ends, last)
	}
	if ends[1] >= ends[0] {
		t.Errorf("after 8 passes: %v relaxed, %v not", ends[1], ends[0])
	}
}

func TestMomentsRememberEarlierBatches(t *testing.T) {
	for _, beta := range []float64{0.01, 0.8} { // dense and sparse codes are summed differently
		c := randomCoding(1, objectives.SparseCoding{Beta: beta}, 600, 16, 10)
		c.encode(t, optim.FeatureSign{})
		c.Moments = optim.NewCodeMoments(16, 10)
		c.Moments.Keep = 0.5
		c.fitAtoms(t, optim.BlockDescent{})
		c.fitAtoms(t, optim.BlockDescent{})
		for i, other := range []*dense.Matrix{c.codes, c.x} {
			var want mat.Dense
			want.Mul(gonumOf(c.codes).T(), gonumOf(other))
			want.Scale(1.5, &want)
			if got := [][]float64{c.Moments.AA, c.Moments.AX}[i]; !floats.EqualApprox(got, want.RawMatrix().Data, 1e-12) {
				t.Errorf("β %v: moment %d differs from the product", beta, i)
			}
		}
	}
}

func BenchmarkSparsePass(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	c := newCoding(objectives.SparseCoding{Beta: 0.25}, unitRows(rng, 5000, 196), unitRows(rng, 512, 196))
	c.encode(b, optim.FeatureSign{})
	b.Run("atoms", func(b *testing.B) {
		start := c.atoms.Clone()
		for b.Loop() {
			c.fitAtoms(b, optim.LagrangeDual{})
			c.atoms.CopyFrom(start)
		}
	})
	b.Run("codes", func(b *testing.B) {
		for b.Loop() {
			clear(c.codes.F64)
			c.encode(b, optim.FeatureSign{})
		}
	})
}
