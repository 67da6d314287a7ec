//go:build unix

package optim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/testenv"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// The peer codes the rows with and without the Gram matrix, and reports the lesser processor time.
const orthogonalMP = `
import sys, time
import numpy as np
from sklearn.linear_model import orthogonal_mp

given, out = np.load(sys.argv[1]), {}
atoms, x = np.asfortranarray(given["B"].T), np.asfortranarray(given["x"].T)
for i, (nonzeros, error) in enumerate(given["limits"].reshape(-1, 2)):
    limit, seconds = {"tol": error} if error else {"n_nonzero_coefs": int(nonzeros)}, []
    for precompute in (True, False):
        start = time.process_time()
        codes = orthogonal_mp(atoms, x, precompute=precompute, **limit)
        seconds.append(time.process_time() - start)
    out[f"codes{i}"], out[f"seconds{i}"] = np.ascontiguousarray(codes.T), np.array([min(seconds)])
np.savez(sys.argv[2], **out)
`

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// raceScikitLearn checks that both sides find the same codes for rows of length 1 under 256 atoms of 64 columns.
// It returns how many times as long the peer takes, for each method.
func raceScikitLearn(t testing.TB, rows int, methods ...optim.OMP) (ratios []float64) {
	python, dir, rng := testenv.Python(t, "sklearn"), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	c := newCoding(objectives.SparseCoding{}, unitRows(rng, rows, 64), unitRows(rng, 256, 64))
	given, limits := store.New(), []float64{}
	for _, method := range methods {
		limits = append(limits, float64(method.NonZeros), method.Error)
	}
	given.Put("x", c.x)
	given.Put("B", c.atoms)
	given.PutFloats("limits", limits)
	in, out := filepath.Join(dir, "in.npz"), filepath.Join(dir, "out.npz")
	must(t, given.Write(in))
	cmd := exec.Command(python, "-c", orthogonalMP, in, out)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), os.Stderr
	must(t, cmd.Run())
	theirs, err := store.Read(out)
	must(t, err)

	defer kernel.SetThreads(kernel.Threads())
	kernel.SetThreads(1)
	for i, method := range methods {
		c.codes.Clear()
		start := processorTime()
		solver, err := method.BindCodes(c.SparseProblem)
		must(t, err)
		must(t, solver.Step([]gorgonia.ValueGrad{c.Codes}))
		ours := processorTime() - start
		want, err := theirs.Floats(fmt.Sprint("codes", i))
		must(t, err)
		if gap := floats.Distance(c.codes.F64, want, math.Inf(1)); !(gap < 1e-10) {
			t.Errorf("%+v: a coefficient differs from scikit-learn's by %g", method, gap)
		}
		seconds, err := theirs.Floats(fmt.Sprint("seconds", i))
		must(t, err)
		ratios = append(ratios, seconds[0]/ours.Seconds())
	}
	return ratios
}

func TestOMPEqualsScikitLearn(t *testing.T) {
	raceScikitLearn(t, 50, optim.OMP{NonZeros: 12}, optim.OMP{Error: 0.2})
}

func BenchmarkOMPAgainstScikitLearn(b *testing.B) {
	for b.Loop() {
		ratios := raceScikitLearn(b, 10000, optim.OMP{NonZeros: 5}, optim.OMP{NonZeros: 20}, optim.OMP{Error: 0.3})
		for i, name := range []string{"x-at-5-atoms", "x-at-20-atoms", "x-at-error-0.3"} {
			b.ReportMetric(ratios[i], name)
		}
	}
}
