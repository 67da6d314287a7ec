package optim

import (
	"cmp"
	"math"

	"github.com/harmonium/harmonium/registry"
)

// Schedules holds the schedules that train.optimizer.schedule can name.
var Schedules = registry.New[Schedule]("schedule")

func init() {
	Schedules.Register("constant", "the same rates throughout", func() Schedule { return &Constant{} })
	Schedules.Register("linear", "rates fall in a straight line", func() Schedule { return &Linear{} })
	Schedules.Register("cosine", "rates fall along half a cosine wave", func() Schedule { return &Cosine{} })
	Schedules.Register("exponential", "rates fall by the same factor at each step", func() Schedule { return &Exponential{Final: defaultFinalFactor} })
}

// Schedule changes the learning rates over training.
type Schedule interface {
	// Factor returns what multiplies the rates, once the given share of training, from 0 to 1, is done.
	Factor(progress float64) float64
}

// Constant leaves the rates as they are.
type Constant struct{}

// Factor implements Schedule.
func (*Constant) Factor(float64) float64 { return 1 }

// Linear holds the rates until Start, and then lowers them in a straight line.
type Linear struct {
	Start float64 `option:"start" help:"the share of training done before the fall" min:"0" below:"1"`
	Final float64 `option:"final" help:"the factor at the end" min:"0"`
}

// Factor implements Schedule.
func (s *Linear) Factor(progress float64) float64 {
	return 1 + (s.Final-1)*max(0, progress-s.Start)/(1-s.Start)
}

// Cosine lowers the rates slowly at first and at last.
type Cosine struct {
	Final float64 `option:"final" help:"the factor at the end" min:"0"`
}

// Factor implements Schedule.
func (s *Cosine) Factor(progress float64) float64 {
	return s.Final + (1-s.Final)*(1+math.Cos(math.Pi*progress))/2
}

const defaultFinalFactor = 0.01

// Exponential lowers the rates geometrically. A zero Final stands for the default.
type Exponential struct {
	Final float64 `option:"final" help:"the factor at the end" above:"0"`
}

// Factor implements Schedule.
func (s *Exponential) Factor(progress float64) float64 {
	return math.Pow(cmp.Or(s.Final, defaultFinalFactor), progress)
}
