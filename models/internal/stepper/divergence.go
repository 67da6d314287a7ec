package stepper

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/harmonium/harmonium/optim"
)

const (
	// A parameter has diverged once it is not finite, or is above mostValue and mostGrowth times the largest at the start.
	mostValue  = 1e6
	mostGrowth = 1e3
	// The parameters are first scanned when a step's statistic reaches this share of their limit.
	alarmShare = 0.01
	// mostNamed is how many broken parameters a message lists.
	mostNamed = 3
)

// divergence notices that training has run away. A full scan of the parameters would cost as much as a small step, so
// it waits until a statistic that the step computes anyway, optim.Batch.Watch, grows large.
type divergence struct {
	limit   float64      // for a parameter
	Alarm   float64      // the statistic at which the parameters are scanned
	last    *optim.Batch // the latest step
	stepped bool         // whether that led to the present state, and no Restore has come since
}

func (s *Stepper) setLimits() {
	s.limit = mostValue
	for _, p := range s.setup.Parameters {
		s.limit = max(s.limit, mostGrowth*matrix(p).Largest())
	}
	s.Alarm = alarmShare * s.limit
}

func (s *Stepper) quickCheck() error {
	statistic := s.last.Watch()
	if statistic < s.Alarm {
		return nil
	}
	s.Alarm = 2 * statistic
	return s.Symptom()
}

// Symptom scans the parameters for the loop's guard, and says what has diverged.
func (s *Stepper) Symptom() error {
	var broken []string
	for _, p := range s.setup.Parameters {
		if size := matrix(p).Largest(); !(size <= s.limit) {
			broken = append(broken, fmt.Sprintf("the parameter %s reached %.3g", p.Name(), size))
		}
	}
	switch {
	case broken != nil:
		return errors.New(strings.Join(broken[:min(mostNamed, len(broken))], ", "))
	case s.stepped && !(s.last.Watch() < math.Inf(1)):
		return fmt.Errorf("the %s is not finite", s.setup.Minimised)
	}
	return nil
}

// Explain points at the sub-expression that was not finite in the last step.
func (s *Stepper) Explain() error {
	if s.last == nil {
		return nil
	}
	return s.last.CheckFinite()
}
