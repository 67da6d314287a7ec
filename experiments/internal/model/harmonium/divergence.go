package harmonium

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/optim"
)

const (
	// A parameter has diverged once it is not finite, or is above mostValue and mostGrowth times the largest at the start.
	mostValue  = 1e6
	mostGrowth = 1e3
	// The state is scanned and kept at the end of an epoch, but not more often or more rarely than these steps.
	leastGap, mostGap = 50, 500
)

// guard notices divergence from the step's cheap watch, and keeps a good state to go back to.
type guard struct {
	limit    float64 // for a parameter
	alarm    float64 // the watch at which the parameters are scanned
	good     snapshot
	diverged bool
}

func (t *trainer) startGuard() error {
	t.guard.limit = mostValue
	for _, p := range t.model.energy.Parameters() {
		t.guard.limit = max(t.guard.limit, mostGrowth*largest(matrix(p)))
	}
	t.guard.alarm = t.guard.limit / 100
	return t.capture(&t.guard.good)
}

// guardedStep advances, and returns a row of the history if an epoch ended.
func (t *trainer) guardedStep() (figures []learn.Figure, err error) {
	batch, err := t.advance()
	if err != nil && t.step > 0 && !fault.IsInput(err) { // as when a solver finds that log Z no longer exists
		return nil, t.diverge(err)
	} else if err != nil {
		return nil, err
	}
	g, endsEpoch := &t.guard, t.step%t.perEpoch == 0
	if watch := batch.Watch(); !(watch < g.alarm) {
		if symptom := t.symptom(batch); symptom != nil {
			return nil, t.diverge(symptom)
		}
		g.alarm = 2 * watch
	}
	if endsEpoch {
		if figures, err = t.endEpoch(); err != nil {
			return nil, t.diverge(err)
		}
	}
	if gap := t.step - g.good.step; gap >= mostGap || endsEpoch && gap >= leastGap || t.stopped != "" {
		if symptom := t.symptom(batch); symptom != nil {
			return nil, t.diverge(symptom)
		}
		err = t.capture(&g.good)
	}
	return figures, err
}

// symptom scans the parameters and, if batch is not nil, its watch.
func (t *trainer) symptom(batch *optim.Batch) error {
	var broken []string
	for _, p := range t.model.energy.Parameters() {
		if size := largest(matrix(p)); !(size <= t.guard.limit) {
			broken = append(broken, fmt.Sprintf("the parameter %s reached %.3g", p.Name(), size))
		}
	}
	switch {
	case broken != nil:
		return errors.New(strings.Join(broken[:min(3, len(broken))], ", "))
	case batch != nil && notFinite(batch.Watch()):
		return errors.New("the energy is not finite")
	}
	return nil
}

// diverge replays the steps since the last good state with a full scan after each, to find the first that went
// wrong and the sub-expression at fault. It leaves the trainer in the last good state.
func (t *trainer) diverge(symptom error) error {
	g, failed := &t.guard, t.step
	g.diverged = true
	var before snapshot
	var source error
	err := t.revert(&g.good)
	for err == nil && t.step < failed {
		var batch *optim.Batch
		if err = t.capture(&before); err != nil {
			break
		}
		if batch, err = t.advance(); err != nil {
			break
		}
		if found := t.symptom(batch); found != nil {
			symptom, failed = found, t.step
			if err = t.revert(&before); err == nil {
				source = batch.CheckFinite()
			}
			break
		}
		if t.step%t.perEpoch == 0 && t.step < failed {
			if _, broken := t.endEpoch(); broken == nil {
				err = t.capture(&g.good)
			}
		}
	}
	if err = cmp.Or(err, t.revert(&g.good)); err != nil {
		return err
	}
	advice := fmt.Sprintf("Lower train.optimizer.rate, or standardise the views. The parameters of step %d are kept", t.step)
	if source != nil {
		return fmt.Errorf("training diverged at step %d: %w. %s.\n%w", failed, symptom, advice, source)
	}
	return fmt.Errorf("training diverged at step %d: %w\n%s", failed, symptom, advice)
}

// largest returns the largest magnitude in m, or NaN if there is one.
func largest(m *dense.Matrix) float64 {
	// Without their signs, the bits of floats are in the order of their magnitudes, with NaN last.
	var bits32 uint32
	for _, x := range m.F32 {
		bits32 = max(bits32, math.Float32bits(x)<<1)
	}
	var bits64 uint64
	for _, x := range m.F64 {
		bits64 = max(bits64, math.Float64bits(x)<<1)
	}
	return float64(math.Float32frombits(bits32>>1)) + math.Float64frombits(bits64>>1)
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
