package layers

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("truncated-gaussian", "0 or more; normal with variance 1, cut off at zero", func() Family { return &TruncatedGaussian{} })
}

// TruncatedGaussian units are N(η, 1) restricted to x ≥ 0, with B(η) = η²/2 + log Φ(η). Their mean is a
// smooth rectifier.
type TruncatedGaussian struct{}

var _ Exponential = (*TruncatedGaussian)(nil)

// Support implements Family.
func (*TruncatedGaussian) Support() Support { return Support{Max: math.Inf(1)} }

// LogBase implements Family.
func (*TruncatedGaussian) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return logNormal(b, x)
}

// LogPartition implements Exponential.
func (*TruncatedGaussian) LogPartition(b *graph.Builder, eta Stats) *gorgonia.Node {
	return b.Apply(truncatedLogPartition, eta[0])
}

// Mean implements Exponential.
func (*TruncatedGaussian) Mean(b *graph.Builder, eta Stats) Stats {
	return Stats{b.Apply(truncatedMean, eta[0])}
}

// Sample implements Exponential.
func (*TruncatedGaussian) Sample(c *Circuit, eta Stats) *gorgonia.Node {
	return c.Apply(truncatedQuantile, eta[0], c.Uniform(eta[0]))
}

// farTail is the η below which Φ(η) nears underflow, and asymptotic series take over.
const farTail = -30

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

var truncatedLogPartition = &graph.Function{
	Name: "truncated-log-partition",
	Eval: func(args []float64) float64 {
		eta := args[0]
		if eta < farTail {
			r := 1 / (eta * eta)
			return math.Log1p(r*(-1+r*(3-15*r))) - math.Log(-eta*math.Sqrt(2*math.Pi))
		}
		return eta*eta/2 + math.Log(normalCDF(eta))
	},
	Partial: func(b *graph.Builder, _ int, args []*gorgonia.Node, _ *gorgonia.Node) *gorgonia.Node {
		return b.Apply(truncatedMean, args[0])
	},
}

// truncatedMean is m = η + φ(η)/Φ(η). Its derivative, the variance, is 1 − m(m − η).
var truncatedMean = &graph.Function{
	Name: "truncated-mean",
	Eval: func(args []float64) float64 {
		eta := args[0]
		if eta < farTail {
			r := 1 / (eta * eta)
			return -(1 + r*(-2+r*(10-74*r))) / eta
		}
		return eta + math.Exp(-eta*eta/2)/math.Sqrt(2*math.Pi)/normalCDF(eta)
	},
	Partial: func(b *graph.Builder, _ int, args []*gorgonia.Node, m *gorgonia.Node) *gorgonia.Node {
		return b.Sub(b.Scalar(1), b.Mul(m, b.Sub(m, args[0])))
	},
}

// truncatedQuantile inverts the upper tail, where small probabilities keep their digits.
var truncatedQuantile = &graph.Function{
	Name: "truncated-quantile",
	Eval: func(args []float64) float64 {
		eta, above := args[0], 1-args[1]
		switch {
		case math.IsNaN(eta):
			return eta
		case eta < farTail:
			rate := -eta - 2/eta // of the exponential with the same mean
			return -math.Log(above) / rate
		}
		return max(0, eta-mathext.NormalQuantile(above*normalCDF(eta)))
	},
}
