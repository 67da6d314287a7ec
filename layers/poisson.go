package layers

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("poisson", "counts: 0, 1, 2, ...", func() Family { return &Poisson{} })
}

// Poisson units are counts with mean e^η, over the base 1/x!.
type Poisson struct{}

var _ Exponential = (*Poisson)(nil)

// Support implements Family.
func (*Poisson) Support() Support { return Support{Max: math.Inf(1), Discrete: true} }

// LogBase implements Family.
func (*Poisson) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Neg(b.Lgamma(b.Add(x, b.Scalar(1))))
}

// LogPartition implements Exponential.
func (*Poisson) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node { return b.Exp(eta[0]) }

// Mean implements Exponential.
func (*Poisson) Mean(b *graph.Builder, eta Stats) Stats { return Stats{b.Exp(eta[0])} }

// Sample implements Exponential.
func (*Poisson) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	return c.Apply(poissonDraw, c.Exp(eta[0]), c.Uniform(eta[0]))
}

// hugeCount is the mean above which a count is drawn from its normal limit, so that a diverging model cannot stall a step.
const hugeCount = 1e6

var poissonDraw = &graph.Function{
	Name: "poisson-draw",
	Eval: func(args []float64) float64 {
		mean, u := args[0], args[1]
		switch {
		case u < 1-mean: // below e^−mean: most word counts end here
			return 0
		case !(mean < hugeCount):
			return math.Round(mean + math.Sqrt(mean)*mathext.NormalQuantile(u))
		}
		mode, logMass := math.Floor(mean), -mean
		if mode > 0 {
			logMass += mode*math.Log(mean) - logFactorial(mode)
		}
		return drawFromMode(u, mode, math.Exp(logMass), func(k float64) float64 { return mean / (k + 1) })
	},
}

func logFactorial(x float64) float64 {
	y, _ := math.Lgamma(x + 1)
	return y
}

// drawFromMode turns one uniform number into a count, by spending it on the outcomes outward from the mode,
// which takes about a standard deviation's worth of steps. ratio(k) is p(k+1)/p(k).
func drawFromMode(u, mode, mass float64, ratio func(k float64) float64) float64 {
	low, high, lowMass, highMass := mode, mode, mass, mass
	if u -= mass; u < 0 {
		return mode
	}
	for lowMass+highMass > 1e-18 {
		highMass *= ratio(high)
		high++
		if u -= highMass; u < 0 {
			return high
		}
		if low == 0 {
			lowMass = 0
			continue
		}
		low--
		lowMass /= ratio(low)
		if u -= lowMass; u < 0 {
			return low
		}
	}
	return mode // Rounding left a sliver of u.
}
