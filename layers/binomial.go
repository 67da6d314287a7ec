package layers

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Families.Register("binomial", "counts from 0 to a number of trials", func() Family { return &Binomial{Trials: 2} })
}

// Binomial units count the successes in Trials tries, each of probability σ(η).
type Binomial struct {
	Trials int `option:"trials" help:"the largest count" min:"1" max:"65535"`
}

var _ Exponential = (*Binomial)(nil)

// Validate refuses a family without trials.
func (f *Binomial) Validate() error {
	if f.Trials < 1 {
		return fault.Atf("trials", "binomial units need at least one trial")
	}
	return nil
}

// Support implements Family.
func (f *Binomial) Support() Support {
	values := make([]float64, f.Trials+1)
	for i := range values {
		values[i] = float64(i)
	}
	return Support{Max: float64(f.Trials), Discrete: true, Values: values}
}

// LogBase implements Family.
func (f *Binomial) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	n := float64(f.Trials)
	return b.Sub(b.Scalar(logFactorial(n)), b.Add(b.Lgamma(b.Add(x, b.Scalar(1))), b.Lgamma(b.Sub(b.Scalar(n+1), x))))
}

// LogPartition implements Exponential.
func (f *Binomial) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	return b.Scale(b.Softplus(eta[0]), float64(f.Trials))
}

// Mean implements Exponential.
func (f *Binomial) Mean(b *graph.Builder, eta Stats) Stats {
	return Stats{b.Scale(b.Sigmoid(eta[0]), float64(f.Trials))}
}

// Sample implements Exponential.
func (f *Binomial) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	return c.Apply(binomialDraw, c.Scalar(float64(f.Trials)), eta[0], c.Uniform(eta[0]))
}

var binomialDraw = &graph.Function{
	Name: "binomial-draw",
	Eval: func(args []float64) float64 { return drawBinomial(args[0], args[1], args[2]) },
}

// drawBinomial turns the uniform number u into the successes in n tries, each with the log-odds eta.
func drawBinomial(n, eta, u float64) float64 {
	// Count the rarer outcome, whose odds cannot overflow.
	odds := math.Exp(-math.Abs(eta))
	mode := math.Floor((n + 1) * odds / (1 + odds))
	mass := math.Exp(logChoose(n, mode) - mode*math.Abs(eta) - n*math.Log1p(odds))
	rare := drawFromMode(u, mode, mass, func(k float64) float64 { return odds * (n - k) / (k + 1) })
	if eta > 0 {
		return n - rare
	}
	return rare
}

func logChoose(n, k float64) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }
