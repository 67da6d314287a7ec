package optim

import "github.com/harmonium/harmonium/internal/kernel"

const defaultSweeps = 1000

func init() {
	AtomMethods.Register("block-descent", "one atom at a time; with max_steps: 1, the cheapest for small batches", func() AtomMethod {
		return &BlockDescent{AtomOptions{}.orSteps(defaultSweeps)}
	})
}

// BlockDescent finds atoms by optimising each in turn, as Mairal, Bach, Ponce and Sapiro (2010) do.
// A step is one sweep over the atoms. It runs on one thread, and is slow to converge when the same
// atoms are always used together. The zero value is ready to use.
type BlockDescent struct {
	AtomOptions `option:",inline"`
}

var _ AtomMethod = BlockDescent{}

// BindAtoms implements AtomMethod.
func (m BlockDescent) BindAtoms(p SparseProblem) (SparseSolver, error) {
	return newAtomSolver(p, "block coordinate descent", m.orSteps(defaultSweeps), func(f *atomFit) (Termination, int) {
		return sweepAtoms(f, f.MaxSteps)
	})
}

// sweepAtoms improves f.best.
func sweepAtoms(f *atomFit, maxSweeps int) (Termination, int) {
	others, products := make([]int32, f.n+16), make([]float64, f.n)
	pull := f.row(f.next.b, 0)
	for sweeps := 0; ; sweeps++ {
		if f.violation(&f.best) <= f.Tolerance {
			return Converged, sweeps
		}
		if sweeps == maxSweeps {
			return OutOfSteps, sweeps
		}
		for j := range f.n {
			g := f.g[j*f.n:][:f.n]
			count := kernel.NonZeros(others, g)
			for i, other := range others[:count] {
				products[i] = g[other]
			}
			kernel.SubtractRows(pull, f.row(f.c, j), f.best.b, f.d, others[:count], products[:count])
			kernel.Axpy(1/g[j], pull, f.row(f.best.b, j))
			projectAtom(f.row(f.best.b, j))
		}
		f.settle(&f.best)
	}
}
