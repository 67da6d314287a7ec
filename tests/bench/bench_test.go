package main

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

// TestEveryWorkloadRuns keeps the command's configs in step with the product, on tiny inputs.
func TestEveryWorkloadRuns(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	matrix := func(rows, cols int, scale float64) any {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return scale * rng.Float64() }, m)
		return m
	}
	cd := func(gaussian int64) map[string]any {
		return map[string]any{
			"x0": matrix(20, 3, 1), "x1": matrix(20, 4, 1), "w0": matrix(3, 5, 0.01), "w1": matrix(4, 5, 0.01), "s": matrix(2, 5, 0.1),
			"batch": []int64{10}, "gaussian": []int64{gaussian}, "rate": []float64{0.01}, "momentum": []float64{0.9}, "penalty": []float64{0.01},
		}
	}
	chains := map[string]any{
		"x": matrix(20, 6, 1), "w": matrix(6, 3, 0.01), "b": matrix(1, 6, 0), "c": matrix(1, 3, 0),
		"chains": []int64{20}, "steps": []int64{60}, "k": []int64{10}, "rate": []float64{0.01},
	}
	dir := t.TempDir()
	for name, arrays := range map[string]map[string]any{
		"gemm":  {"v": matrix(4, 6, 1), "h": matrix(4, 5, 1), "w": matrix(6, 5, 1)},
		"gibbs": chains, "ais": chains, "pcd-10": chains,
		"cd-large":  cd(1),
		"cd-digits": cd(0),
		"rbm":       {"x": matrix(40, 6, 1), "hidden": []int64{3}, "batch": []int64{10}, "rate": []float64{0.05}},
		"autoencoder": {
			"x": matrix(20, 6, 1), "w": matrix(6, 3, 0.1), "batch": []int64{10}, "epochs": []int64{3}, "rate": []float64{0.01}, "noise": []float64{0.3},
		},
		"encode":     {"x": matrix(20, 6, 1), "atoms": matrix(8, 6, 0.4), "betas": []float64{0.35, 0.07}},
		"dictionary": {"x": matrix(40, 6, 1), "atoms": matrix(8, 6, 0.4), "beta": []float64{0.2}, "target": []float64{0.5}},
		"knn":        {"points": matrix(30, 4, 1), "queries": matrix(6, 4, 1), "k": []int64{3}},
	} {
		folder := &trial{scratch: filepath.Join(dir, name)}
		check(os.Mkdir(folder.scratch, 0o755))
		for array, values := range arrays {
			folder.create(array+".npy", func(w io.Writer) error { return npy.Write(w, values) })
		}
	}
	var out strings.Builder
	if err := run(t.Context(), []string{"-inputs", dir, "-no-peers", "-runs", "1", "-threads", "1"}, &out); err != nil {
		t.Fatal(err)
	}
	for figure, want := range map[string]struct {
		count       int
		least, most float64
	}{
		"max_error": {3, 0, 1e-5}, "steps": {3, 60, 60}, "reconstruction_mse": {5, 0.04, 0.12}, // Uniform data have variance 1/12.
		"ones": {1, 0.35, 0.65}, "free_energy": {1, -2.15, -2.08}, "log_partition": {1, 6.2, 6.3}, // Near 3 and 9 times log 2.
		"kkt": {2, 0, 1e-6}, "objective": {3, 0.1, 1}, "recall": {1, 1, 1},
	} {
		found := regexp.MustCompile(figure+`=(\S+)`).FindAllStringSubmatch(out.String(), -1)
		for _, match := range found {
			if x, _ := strconv.ParseFloat(match[1], 64); !(x >= want.least && x <= want.most) {
				t.Errorf("%s is outside [%g, %g]", match[0], want.least, want.most)
			}
		}
		if len(found) != want.count {
			t.Errorf("%s appears %d times, want %d:\n%s", figure, len(found), want.count, &out)
		}
	}
}

func TestAVerdictTakesTheFastestMatchingPeer(t *testing.T) {
	w := workload{name: "gemm", against: "numpy", target: 2}
	ours := addRound(nil, []measurement{measured("/NN", []float64{9, 1, 3, 1}, nil)})
	peer := func(name string, seconds float64) measurement { return measured(name, []float64{seconds}, nil) }
	theirs := addRound(nil, []measurement{peer("numpy/NT", 1), peer("jax/NN", 1), peer("numpy/slow/NN", 8), peer("numpy/NN", 3)})
	if got := closeRivals(w, ours, theirs); len(got) != 1 || got[0] != "numpy/NN" {
		t.Errorf("the next round would run %v", got)
	}
	for _, round := range [][2]float64{{4, 5}, {1, 7}} {
		ours, theirs = addRound(ours, []measurement{peer("/NN", round[0])}), addRound(theirs, []measurement{peer("numpy/NN", round[1])})
	}
	got := compare(io.Discard, w, 1, ours, theirs)
	var out strings.Builder
	check(summarise(&out, got))
	if !regexp.MustCompile(`gemm/NN +1 +numpy/NN +1.50 +1.25 +7.00 +2 missed\n$`).MatchString(out.String()) {
		t.Errorf("got %s", &out)
	}
}

func TestBadFlagsAndMissingPeersAreErrors(t *testing.T) {
	for _, args := range [][]string{
		{"-workloads", "gem"}, {"-threads", "0"}, {"-runs", "0"},
		{"-command", "harmonium", "-inputs", t.TempDir(), "-python", filepath.Join(t.TempDir(), "absent")},
	} {
		if run(t.Context(), args, io.Discard) == nil {
			t.Errorf("%v is accepted", args)
		}
	}
}
