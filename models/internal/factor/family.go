package factor

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Family is the distribution of a cell given its natural parameter η. A positive value is binomial, with that many trials.
type Family int

// The other families. A Gaussian cell is measured in standard deviations of its noise, and so is N(η, 1).
const (
	Gaussian Family = 0
	Poisson  Family = -1
)

// moments returns the cell's mean and that mean's slope in η, averaged over a normal doubt about η.
func (f Family) moments(eta, doubt float64) (mean, slope float64) {
	switch f {
	case Gaussian:
		return eta, 1
	case Poisson:
		mean = math.Exp(eta + doubt/2)
		return mean, mean
	}
	k := flattening(doubt)
	p := 1 / (1 + math.Exp(-k*eta))
	return float64(f) * p, float64(f) * k * p * (1 - p)
}

// flattening is κ in MacKay's approximation of the mean of σ(η) under a normal doubt, σ(κη).
func flattening(doubt float64) float64 { return 1 / math.Sqrt(1+math.Pi*doubt/8) }

// expansion returns a count's logMass and mean, both averaged as in moments, and the curvature of its quadratic expansion: twice the rate at which doubt lowers
// logMass. With that, the updates of the means and of the variances climb the same bound. A binomial's is in proportion to its entropy.
func (f Family) expansion(x, eta, doubt float64) (logMass, mean, weight float64) {
	if f == Poisson {
		mean = math.Exp(eta + doubt/2)
		if weight = mean; x > mean+farOut*math.Sqrt(mean+1) { // The tangent of exp would overshoot, so take the chord to log x.
			weight = (x - mean) / math.Log(x/mean)
		}
		return x*eta - mean, mean, weight
	}
	trials, k := float64(f), flattening(doubt)
	size := math.Abs(k * eta)
	odds := math.Exp(-size) // of the less likely value
	rest, rare := math.Log1p(odds), odds/(1+odds)
	if mean = trials * rare; eta > 0 {
		mean = trials - mean
	}
	return x*eta - trials*(max(eta, 0)+rest/k), mean, trials * math.Pi / 8 * k * (rest + size*rare)
}

// farOut is the number of standard deviations by which a count lies above its mean only while a fit is far from done.
const farOut = 6

// logMass returns log p(x | η), without logBase(x).
func (f Family) logMass(x, eta float64) float64 {
	if f == Gaussian {
		return -(x - eta) * (x - eta) / 2
	}
	logMass, _, _ := f.expansion(x, eta, 0)
	return logMass
}

func (f Family) logBase(x float64) float64 {
	switch f {
	case Gaussian:
		return -math.Log(2*math.Pi) / 2
	case Poisson:
		return -logFactorial(x)
	}
	return logFactorial(float64(f)) - logFactorial(x) - logFactorial(float64(f)-x)
}

func logFactorial(x float64) float64 {
	y, _ := math.Lgamma(x + 1)
	return y
}

// natural returns the η that gives a count the mean of some cells. Half a cell at each end keeps it finite.
func (f Family) natural(mean, cells float64) float64 {
	total := mean*cells + 0.5
	if f == Poisson {
		return math.Log(total / (cells + 1))
	}
	return math.Log(total / ((float64(f)-mean)*cells + 0.5))
}

func (f Family) draw(eta float64, source *rand.Rand) float64 {
	mean, _ := f.moments(eta, 0)
	switch f {
	case Gaussian:
		return mean + source.NormFloat64()
	case Poisson:
		return distuv.Poisson{Lambda: mean, Src: source}.Rand()
	}
	return distuv.Binomial{N: float64(f), P: mean / float64(f), Src: source}.Rand()
}
