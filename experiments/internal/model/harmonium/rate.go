package harmonium

import (
	"slices"

	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

const (
	fullRate     = 0.1
	switchFactor = 3
)

// chooseRates fills in the learning rates, unless the config gives one.
func (t *trainer) chooseRates(surveys []survey) {
	rule, ok := t.cfg.Train.Optimizer.Part.(optim.Rule)
	if !ok || rule.Pacing().Rate != nil {
		return
	}
	pace := rule.Pacing()
	rate := fullRate
	pace.Rate = &rate
	if t.model.switches() != nil && !slices.ContainsFunc(pace.Rates, func(r optim.ParameterRate) bool { return r.Of == objectives.SwitchName }) {
		pace.Rates = append(pace.Rates, optim.ParameterRate{Of: objectives.SwitchName, Rate: 0.3})
	}
}
