package study

import (
	"math"
	"regexp"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/experiments/internal/config"
)

func TestEstimateAgreesWithSciPy(t *testing.T) {
	// scipy.stats.ttest_1samp([0.3, 1.1, -0.2, 0.8, 0.9], 0), and its confidence_interval()
	e := estimateOf([]float64{0.3, 1.1, math.NaN(), -0.2, 0.8, 0.9})
	if got, want := []float64{e.mean, e.sd, e.low, e.high, e.p}, []float64{0.58, 0.5263078947, -0.07349756479, 1.233497565, 0.06937876177}; e.n != 5 || !floats.EqualApprox(got, want, 1e-8) {
		t.Errorf("got %v of %d, want %v", got, e.n, want)
	}
	if e := estimateOf([]float64{2}); e.mean != 2 || !math.IsNaN(e.sd) || !math.IsNaN(e.p) {
		t.Errorf("one value gives %+v", e)
	}
	if e := estimateOf([]float64{0, 0, 0}); e.sd != 0 || e.p != 1 {
		t.Errorf("no difference gives %+v", e)
	}
}

func TestShareStaysWithinTheBudget(t *testing.T) {
	for _, c := range []struct{ budget, runs, cpus, concurrency, parallel, threads int }{
		{16, 40, 0, 0, 16, 1}, {16, 3, 0, 0, 3, 5}, {16, 40, 4, 0, 4, 4}, {16, 40, 0, 2, 2, 8}, {2, 40, 8, 50, 1, 2},
	} {
		if parallel, threads := share(c.budget, c.runs, config.Launcher{CPUs: c.cpus, Concurrency: c.concurrency}); parallel != c.parallel || threads != c.threads {
			t.Errorf("%+v: got %d runs of %d threads", c, parallel, threads)
		}
	}
}

func TestRunNamesAreSafeAndDistinct(t *testing.T) {
	seen, safe := map[string]bool{}, regexp.MustCompile(`^\w[a-z0-9_=.+-]{0,120}$`)
	for _, text := range []string{"a", "A", "a b", "a-b", "a/b", "../a", "..", ".", "é", "è", "a_x=1", string(make([]byte, 300))} {
		for _, name := range []string{runName(text, nil), runName("a", []setting{{"model.x", text}})} {
			if seen[name] || !safe.MatchString(name) {
				t.Errorf("%q gives %q", text, name)
			}
			seen[name] = true
		}
	}
}
