// Package harmonium holds the energy-based models: the exponential family, dual-wing, multi-view and
// structure-adapting multi-view harmoniums, the restricted Boltzmann machine, and any energy that is written as a formula.
// A preset only writes a formula and sets defaults, and from there on all take one path.
package harmonium

import (
	"context"
	"fmt"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/registry"
	"github.com/harmonium/harmonium/samplers"
)

// The names of the kinds.
const (
	rbmName    = "rbm"
	efhName    = "efh"
	dwhName    = "dwh"
	mvhName    = "mvh"
	samvhName  = "sa-mvh"
	gfaName    = "gfa"
	energyName = "energy"
)

func init() {
	for name, summary := range map[string]string{
		efhName:    "exponential family harmonium: one hidden layer over the views side by side",
		dwhName:    "dual-wing harmonium: every hidden unit reaches every view",
		mvhName:    "multi-view harmonium: shared hidden units, and a fixed number for each view alone",
		samvhName:  "structure-adapting multi-view harmonium: switches learn which views each hidden unit reaches",
		gfaName:    "group factor analysis: Gaussian factors, with automatic relevance determination of each in each view",
		energyName: "any energy, written as a formula",
	} {
		models.Kinds.Register(name, summary, func() models.Kind { return newOptions(name, defaultHidden) })
	}
	models.Kinds.Register(rbmName, "restricted Boltzmann machine: the plain harmonium, trained for likelihood; held-out rows choose its penalty and when it stops",
		func() models.Kind { return RBM(0) })
}

// Options describes a model and its training. Start from SAMVH, MVH, DWH, EFH, RBM or Energy, which set every default.
// Each field's tags give its key in a config, its meaning and its bounds, and for lists the kinds that read it.
type Options struct {
	Precision string           `option:"precision" section:"." help:"the type of data and parameters" choices:"float32,float64"`
	Views     map[string]*View `option:"views" section:"data.views"` // by name; a view that is left out has the defaults

	Hidden      int                            `option:"hidden" help:"hidden units; an rbm takes 0 to mean a number that suits the data" min:"0" max:"1000000"`
	InitFrom    string                         `option:"init_from,path" help:"an .npz file or a run's folder with starting values, named as in model.npz"`
	Penalties   []objectives.Term              `option:"penalties" help:"added to the loss; they replace the model's own, so [] means none"`
	Constraints []optim.Constraint             `option:"constraints" help:"projections of the parameters, at the start and after each step"`
	HiddenUnit  registry.Choice[layers.Family] `option:"hidden_unit" help:"the family of the hidden units"`
	Latent      []Latent                       `option:"latent" help:"further hidden blocks; a preset couples each to the one before it, and the first to h" for:"rbm,efh,dwh,mvh,sa-mvh,energy"`
	Center      bool                           `option:"center" help:"train with views less their means, and hidden units less theirs at rest; on for the presets, off for an energy"`
	Features    string                         `option:"features" help:"means or pre-activations of the hidden units, or a formula with a row for each sample, such as the name of a latent block or a state"`
	SharedOnly  bool                           `option:"shared_only" help:"keep only the features of units that are connected to two or more views"`
	LabelView   string                         `option:"label_view" help:"adds the training labels as a categorical view of this name, which is never given when encoding or predicting"`
	Missing     Missing                        `option:"missing,inference" help:"how missing cells and views, and latent blocks, are inferred"`

	Biases      string  `option:"biases" help:"where the views' biases start" choices:"data,zeros" for:"rbm,efh,dwh,mvh,sa-mvh"`
	StartSD     float64 `option:"start_sd" help:"the standard deviation of the weights' and switches' starting values" min:"1e-12" max:"1000" for:"rbm,efh,dwh,mvh,sa-mvh"`
	Recurrent   bool    `option:"recurrent" help:"conditions each row on r, the hidden means of the row before it" for:"rbm,efh,dwh,mvh,sa-mvh"`
	Specific    float64 `option:"specific" help:"the share of the hidden units that each view has to itself" min:"0" max:"1" for:"mvh"`
	SwitchStart float64 `option:"switch_start" help:"where the switches s start" for:"sa-mvh"`
	Activity    float64 `option:"activity" help:"the chance that a Bernoulli hidden unit is on at the start, which is also its centre" above:"0" below:"1" for:"rbm"`

	Parameters []layers.Declaration    `option:"parameters" help:"the matrices that the energy learns" for:"energy"`
	Define     []objectives.Definition `option:"define" help:"named sub-expressions" for:"energy"`
	States     []objectives.Recurrence `option:"states" help:"given blocks that are 0 in a sequence's first row, and then follow from the row before" for:"energy"`
	Energy     string                  `option:"energy" help:"one value a row, in the views' names, h and the parameters" for:"energy"`

	Epochs      *int                             `option:"epochs" section:"train" help:"passes over the data; 0 keeps the starting values; by default chosen from the data's size" min:"0" max:"1000000000"`
	Batch       int                              `option:"batch" section:"train" help:"rows in a step" min:"1"`
	Window      int                              `option:"window" section:"train" help:"with states, the rows of a sequence through which a gradient flows back; a batch has several such windows" min:"1" max:"1000"`
	Engine      string                           `option:"engine" section:"train" help:"what runs the graph: our executor, or Gorgonia's TapeMachine" choices:"fast,tape"`
	Solver      registry.Choice[optim.Solver]    `option:"solver" section:"train" help:"where the gradient comes from; variational for gfa, and for sa-mvh with Gaussian hidden units and no other option of training"`
	Optimizer   registry.Choice[optim.Optimizer] `option:"optimizer" section:"train" help:"how the parameters follow it"`
	Average     float64                          `option:"average" section:"train" help:"the model is the mean of the parameters over about this share of the steps so far, which removes the noise of the last ones; 0 takes the last" min:"0" max:"1"`
	Shuffle     bool                             `option:"shuffle" section:"train" help:"take the rows in a new order in each epoch"`
	Convergence Convergence                      `option:"convergence" section:"train" help:"when to stop early"`

	name      string
	hasSolver bool // a config names one
	shortened bool // by a trial on held-out rows
}

// View holds the options of one view.
type View struct {
	Unit    registry.Choice[layers.Family]    `option:"unit" help:"the family of the view's units; by default bernoulli if all values lie from 0 to 1, and otherwise gaussian"`
	Sampler registry.Choice[samplers.Sampler] `option:"sampler,inference" help:"what draws the view; by default gibbs wherever that is exact"`
}

// Missing says how cells are inferred where they have too many states to sum over.
type Missing struct {
	Method   string `option:"method,shorthand" help:"gibbs averages over draws, and is right in the limit; mean-field has no noise, and is an approximation" choices:"gibbs,mean-field"`
	Sweeps   int    `option:"sweeps" help:"when encoding or predicting" min:"1" max:"10000000"`
	Training int    `option:"training" help:"sweeps in each step of training" min:"1" max:"100"`
}

// SetDefaults gives every option its default.
func (m *Missing) SetDefaults() { *m = Missing{Method: "gibbs", Sweeps: 100, Training: 3} }

// Convergence says when training may stop before its last epoch.
type Convergence struct {
	Tolerance float64 `option:"tolerance" help:"stop once the history's first figure varies by less than this share of itself; 0 never stops" min:"0"`
	Patience  int     `option:"patience" help:"the epochs over which it must do so" min:"1"`
}

// SetDefaults gives every option its default.
func (c *Convergence) SetDefaults() { *c = Convergence{Patience: 5} }

const (
	defaultHidden      = 100
	defaultBatch       = 100
	defaultWindow      = 10
	defaultStartSD     = 0.01
	defaultSpecific    = 0.1
	defaultSwitchStart = -2 // The gates σ(s) start nearly closed, and open where a view has use for a unit.

	// SA-MVH's penalty is eq. 24 of the paper. It holds each switch at its sign, so it waits until the switches have moved.
	switchPenaltyWeight = -0.01
	switchPenaltyStart  = 0.5
)

func newOptions(name string, hidden int) *Options {
	o := &Options{
		name: name, Precision: "float32", Hidden: hidden, HiddenUnit: layers.Families.Default("bernoulli"),
		Center: name != energyName, Features: meanFeatures,
		Biases: "data", StartSD: defaultStartSD, Specific: defaultSpecific, SwitchStart: defaultSwitchStart,
		Batch: defaultBatch, Window: defaultWindow, Engine: "fast", Shuffle: true,
		Solver: optim.Solvers.Default("cd"), Optimizer: optim.Optimizers.Default("momentum"),
	}
	o.Missing.SetDefaults()
	o.Convergence.SetDefaults()
	if name == samvhName {
		o.Penalties = []objectives.Term{{
			Penalty: objectives.Penalties.Default("l1-l2"), Of: objectives.SwitchName, Weight: switchPenaltyWeight, Start: switchPenaltyStart,
		}}
	}
	if name == gfaName {
		o.HiddenUnit, o.Solver = layers.Families.Default("gaussian"), optim.Solvers.Default(variationalName)
	}
	return o
}

// GFA returns the options of group factor analysis with at most the given number of factors: a dual-wing harmonium with
// Gaussian hidden units, under the solver Variational.
func GFA(factors int) *Options { return newOptions(gfaName, factors) }

// SAMVH returns the options of a structure-adapting multi-view harmonium (Kang, Jang and Choi), in which a switch for
// each hidden unit and view learns whether the two are connected. With Gaussian hidden units and no other change to its
// training, it is a factor model; see Variational.
func SAMVH(hidden int) *Options { return newOptions(samvhName, hidden) }

// MVH returns the options of a multi-view harmonium, in which each view has a fixed share of the hidden units to itself.
func MVH(hidden int) *Options { return newOptions(mvhName, hidden) }

// DWH returns the options of a dual-wing harmonium, in which every hidden unit reaches every view.
func DWH(hidden int) *Options { return newOptions(dwhName, hidden) }

// EFH returns the options of an exponential family harmonium. With one binary view it is a restricted Boltzmann machine.
func EFH(hidden int) *Options { return newOptions(efhName, hidden) }

// Energy returns the options of the model whose energy is a formula in the views' names, the parameters and, if it
// likes, the hidden units h.
func Energy(hidden int, formula string, parameters ...layers.Declaration) *Options {
	o := newOptions(energyName, hidden)
	o.Energy, o.Parameters = formula, parameters
	return o
}

// Fit is models.Fit for these options.
func (o *Options) Fit(ctx context.Context, data *dataset.Data, stream *random.Stream, options ...models.Option) (*Model, error) {
	fitted, err := models.Fit(ctx, registry.Choice[models.Kind]{Name: o.name, Part: o}, data, stream, options...)
	m, _ := fitted.(*Model)
	return m, err
}

// view returns the options of the named view, adding them if there are none.
func (o *Options) view(name string) *View {
	if o.Views[name] == nil {
		if o.Views == nil {
			o.Views = map[string]*View{}
		}
		o.Views[name] = &View{}
	}
	return o.Views[name]
}

func viewKey(k int) string { return fmt.Sprint("data.views.", k) }
