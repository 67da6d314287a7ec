package harmonium

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// newModel returns a model with every parameter at 0. classes is nil without a label view.
func (o *Options) newModel(info *models.Info, classes []string, specOf func(views []layers.Block) (objectives.Spec, error)) (*Model, error) {
	m := &Model{Info: info, options: o, views: slices.Clone(info.Views)}
	var blocks []layers.Block
	for k, view := range info.Views {
		unit := o.view(view.Name).Unit
		block := layers.Block{Name: view.Name, Family: unit.Part, Size: view.Width}
		if view.Given {
			blocks = append(blocks, layers.Block{Name: view.Name, Family: &layers.Real{}, Size: view.Width, Role: layers.Given})
			continue
		}
		if err := block.Validate(); err != nil {
			return nil, fault.At(viewKey(k)+".unit", err)
		}
		if o.name != energyName && block.Conditional() == nil {
			return nil, fault.Atf(viewKey(k)+".unit", "%s units have no tails of their own, and a preset gives them none; use gaussian, or model.type: energy", unit.Name)
		}
		blocks = append(blocks, block)
	}
	if classes != nil {
		m.views = append(m.views, models.View{Name: o.LabelView, Width: len(classes), Columns: classes})
		blocks = append(blocks, layers.Block{Name: o.LabelView, Family: &layers.Categorical{}, Size: len(classes)})
	}
	latent, err := o.latentBlocks()
	if err != nil {
		return nil, err
	}
	spec, err := specOf(append(blocks, latent...))
	if err == nil {
		m.energy, err = objectives.NewEnergy(spec, o.precision().Dtype())
	}
	if err != nil {
		return nil, fault.At("model", err)
	}
	for k, view := range info.Views {
		sampler := o.view(view.Name).Sampler
		if sampler.Part != nil {
			if err := sampler.Part.Accepts(m.energy, k); err != nil {
				return nil, fault.Atf(viewKey(k)+".sampler", "the sampler %s does not suit %s: %w", sampler.Name, view.Name, err)
			}
		}
		m.samplers = append(m.samplers, sampler.Part)
	}
	return m, m.checkFeatures()
}

// spec returns the energy that the options describe.
func (o *Options) spec(views []layers.Block) (objectives.Spec, error) {
	if o.name == energyName {
		return o.formulaSpec(views)
	}
	if o.Hidden == 0 {
		return objectives.Spec{}, fault.Atf("hidden", "%s needs at least one hidden unit", o.name)
	}
	preset := objectives.Preset{Switches: o.name == samvhName, SwitchStart: o.SwitchStart, StartSD: o.StartSD, ZeroBiases: o.Biases == "zeros", Recurrent: o.Recurrent}
	if o.name == mvhName && o.Specific > 0 {
		preset.Specific = max(1, int(math.Round(o.Specific*float64(o.Hidden))))
		if gated := len(views) - len(o.Latent); preset.Specific*gated > o.Hidden {
			return objectives.Spec{}, fault.Atf("specific", "%d views with %d hidden units each need more than the %d there are; lower model.specific or raise model.hidden",
				gated, preset.Specific, o.Hidden)
		}
	}
	return preset.Spec(views, layers.Block{Family: o.HiddenUnit.Part, Size: o.Hidden}), nil
}

// formulaSpec gives the model hidden units if a formula names h. If none does, model.hidden is just a size for shapes.
func (o *Options) formulaSpec(views []layers.Block) (objectives.Spec, error) {
	spec := objectives.Spec{Views: views, Parameters: o.Parameters, Definitions: o.Define, Formula: o.Energy, States: o.States}
	if spec.Formula == "" {
		return spec, fault.Atf("type", "model.type energy needs model.energy, a formula such as -sum((%s @ W) * h, 1), and model.parameters", views[0].Name)
	}
	spec.Sizes = map[string]int{"hidden": o.Hidden}
	namesHidden := func(text string) bool {
		f, err := formula.Parse(text) // NewEnergy reports the error.
		return err == nil && slices.Contains(f.Names(), objectives.HiddenName)
	}
	if namesHidden(spec.Formula) || slices.ContainsFunc(spec.Definitions, func(d objectives.Definition) bool { return namesHidden(d.Formula) }) {
		if o.Hidden == 0 {
			return spec, fault.Atf("hidden", "the energy uses h, so it needs at least one hidden unit")
		}
		spec.Hidden = &layers.Block{Family: o.HiddenUnit.Part, Size: o.Hidden}
	}
	return spec, nil
}

// objective writes out what training minimises.
func (m *Model) objective() string {
	var text strings.Builder
	spec := m.energy.Spec()
	for _, d := range spec.Definitions {
		fmt.Fprintf(&text, "%s = %s\n", d.Name, strings.TrimSpace(d.Formula))
	}
	for _, r := range spec.States {
		fmt.Fprintf(&text, "%s = 0 at first, and then %s of the row before\n", r.Name, strings.TrimSpace(r.Next))
	}
	fmt.Fprintf(&text, "E = %s\n", strings.TrimSpace(spec.Formula))
	if m.options.isFactorModel() {
		return text.String() + "p(views | h) ∝ base × exp(-E), and h is standard normal\nloss = -(a bound on the log evidence), by variational Bayes"
	}
	p, summed := "p(views)", m.names(layers.Latent)
	if m.energy.IsConditional() {
		p = fmt.Sprintf("p(views | %s)", m.names(layers.Given))
	}
	switch {
	case spec.Hidden != nil && summed != "":
		summed = "Σ_(h, " + summed + ") "
	case spec.Hidden != nil:
		summed = "Σ_h "
	case summed != "":
		summed = "Σ_(" + summed + ") "
	}
	loss := "-log " + p
	switch solver := m.options.Solver.Part.(type) {
	case *optim.Discriminative:
		loss = fmt.Sprintf("-log p(%s | the other views) - %g * log %s", solver.Target, solver.Generative, p)
	case *optim.PseudoLikelihood:
		loss = "-Σ log p(cell | the row's other cells)"
	}
	fmt.Fprintf(&text, "%s = %sbase × exp(-E) / Z\nloss = mean(%s), by way of the solver %s", p, summed, loss, m.options.Solver.Name)
	return text.String() + setting.DescribePenalties(m.options.Penalties, []string{objectives.HiddenName})
}
