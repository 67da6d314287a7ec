package harmonium

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/learn"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

// newModel returns the model that a config describes, with every parameter at 0. classes is nil without a label view.
func newModel(cfg *config.Config, views []learn.View, classes []string) (*Model, error) {
	m := &Model{cfg: cfg, views: views, classes: classes}
	var blocks []layers.Block
	for k, view := range views {
		block := layers.Block{Name: view.Name, Family: cfg.Data.Views[k].Unit.Part, Size: view.Columns}
		if err := block.Validate(); err != nil {
			return nil, fault.At(viewKey(k)+".unit", err)
		}
		if cfg.Model.Type != "energy" && block.Conditional() == nil {
			return nil, fault.Atf(viewKey(k)+".unit", "%s units have no tails of their own, and a preset gives them none; use gaussian, or model.type: energy",
				cfg.Data.Views[k].Unit.Name)
		}
		blocks = append(blocks, block)
	}
	if classes != nil {
		m.views = append(slices.Clip(views), learn.View{Name: cfg.Model.LabelView, Columns: len(classes)})
		blocks = append(blocks, layers.Block{Name: cfg.Model.LabelView, Family: &layers.Categorical{}, Size: len(classes)})
	}
	write := presetSpec
	if cfg.Model.Type == "energy" {
		write = formulaSpec
	}
	spec, err := write(&cfg.Model, blocks)
	if err == nil {
		m.energy, err = objectives.NewEnergy(spec, cfg.Elements().Dtype())
	}
	if err != nil {
		return nil, fault.At("model", err)
	}
	for k, view := range cfg.Data.Views {
		if view.Sampler.Part != nil {
			if err := view.Sampler.Part.Accepts(m.energy, k); err != nil {
				return nil, fault.At(viewKey(k)+".sampler", fmt.Errorf("the sampler %s does not suit %s: %w", view.Sampler.Name, view.Name, err))
			}
		}
		m.samplers = append(m.samplers, view.Sampler.Part)
	}
	return m, m.checkFeatures()
}

func presetSpec(options *config.Model, views []layers.Block) (objectives.Spec, error) {
	hidden := layers.Block{Family: options.HiddenUnit.Part, Size: options.HiddenOr(defaultHidden)}
	if hidden.Size == 0 {
		return objectives.Spec{}, fault.Atf("hidden", "%s needs at least one hidden unit", options.Type)
	}
	preset := objectives.Preset{
		Switches: options.Type == "sa-mvh", SwitchStart: options.SwitchStart,
		StartSD: options.StartSD, ZeroBiases: options.Biases == "zeros",
	}
	if options.Type == "mvh" && options.Specific > 0 {
		preset.Specific = max(1, int(math.Round(options.Specific*float64(hidden.Size))))
		if preset.Specific*len(views) > hidden.Size {
			return objectives.Spec{}, fault.Atf("specific", "%d views with %d hidden units each need more than the %d there are; lower model.specific or raise model.hidden",
				len(views), preset.Specific, hidden.Size)
		}
	}
	return preset.Spec(views, hidden), nil
}

// formulaSpec gives the model hidden units if a formula names h. If none does, model.hidden is just a size for shapes.
func formulaSpec(options *config.Model, views []layers.Block) (objectives.Spec, error) {
	spec := objectives.Spec{Views: views, Parameters: options.Parameters, Definitions: options.Define, Formula: options.Energy}
	if spec.Formula == "" {
		return spec, fault.Atf("type", "model.type energy needs model.energy, a formula such as -sum((%s @ W) * h, 1), and model.parameters", views[0].Name)
	}
	size := options.HiddenOr(defaultHidden)
	spec.Sizes = map[string]int{"hidden": size}
	namesHidden := func(text string) bool {
		f, err := formula.Parse(text) // NewEnergy reports the error.
		return err == nil && slices.Contains(f.Names(), objectives.HiddenName)
	}
	if namesHidden(spec.Formula) || slices.ContainsFunc(spec.Definitions, func(d objectives.Definition) bool { return namesHidden(d.Formula) }) {
		if size == 0 {
			return spec, fault.Atf("hidden", "the energy uses h, so it needs at least one hidden unit")
		}
		spec.Hidden = &layers.Block{Family: options.HiddenUnit.Part, Size: size}
	}
	return spec, nil
}

// switches returns s, or nil unless the model has such a parameter with a row for each view and a column for each hidden unit.
func (m *Model) switches() *dense.Matrix {
	e := m.energy
	if s := e.Parameter(objectives.SwitchName); s != nil && e.Hidden() >= 0 {
		if s := matrix(s); s.Rows == len(m.views) && s.Cols == e.Blocks()[e.Hidden()].Size {
			return s
		}
	}
	return nil
}

// mask returns the fixed gates of a view of a multi-view harmonium, or nil.
func (m *Model) mask(k int) *dense.Matrix {
	if mask := m.energy.Parameter("m_" + m.views[k].Name); mask != nil && m.cfg.Model.Type == "mvh" {
		return matrix(mask)
	}
	return nil
}

// objective writes out what training minimises.
func (m *Model) objective() string {
	var text strings.Builder
	spec := m.energy.Spec()
	for _, d := range spec.Definitions {
		fmt.Fprintf(&text, "%s = %s\n", d.Name, strings.TrimSpace(d.Formula))
	}
	fmt.Fprintf(&text, "E = %s\n", strings.TrimSpace(spec.Formula))
	if spec.Hidden != nil {
		text.WriteString("p(views) = Σ_h base × exp(-E) / Z\n")
	} else {
		text.WriteString("p(views) = base × exp(-E) / Z\n")
	}
	fmt.Fprintf(&text, "loss = mean(-log p(views)), by way of the solver %s", m.cfg.Train.Solver.Name)
	for _, term := range m.cfg.Model.Penalties {
		sign := "+"
		if term.Weight < 0 {
			sign = "-"
		}
		fmt.Fprintf(&text, "\n  %s %g * (%s)", sign, math.Abs(term.Weight), term.Formula(objectives.Scope{PerRow: []string{objectives.HiddenName}}))
		if term.Start > 0 {
			fmt.Fprintf(&text, ", from %.4g%% of training", 100*term.Start)
		}
	}
	return text.String()
}
