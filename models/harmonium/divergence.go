package harmonium

import (
	"errors"
	"fmt"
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
	alarm   float64      // the statistic at which the parameters are scanned
	last    *optim.Batch // the latest step
	stepped bool         // whether that led to the present state, and no Restore has come since
}

func (t *trainer) setLimits() {
	t.limit = mostValue
	for _, p := range t.model.energy.Parameters() {
		t.limit = max(t.limit, mostGrowth*matrix(p).Largest())
	}
	t.alarm = alarmShare * t.limit
}

func (t *trainer) quickCheck() error {
	statistic := t.last.Watch()
	if statistic < t.alarm {
		return nil
	}
	t.alarm = 2 * statistic
	return t.Symptom()
}

// Symptom scans the parameters for the loop's guard, and says what has diverged.
func (t *trainer) Symptom() error {
	var broken []string
	for _, p := range t.model.energy.Parameters() {
		if size := matrix(p).Largest(); !(size <= t.limit) {
			broken = append(broken, fmt.Sprintf("the parameter %s reached %.3g", p.Name(), size))
		}
	}
	switch {
	case broken != nil:
		return errors.New(strings.Join(broken[:min(mostNamed, len(broken))], ", "))
	case t.stepped && notFinite(t.last.Watch()):
		return errors.New("the energy is not finite")
	}
	return nil
}

// Explain points at the sub-expression that was not finite in the last step.
func (t *trainer) Explain() error {
	if t.last == nil {
		return nil
	}
	return t.last.CheckFinite()
}
