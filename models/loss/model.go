package loss

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/internal/labelview"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/objectives"
)

// Model is a loss with its trained parameters. Its methods need only the views that their formula reads.
type Model struct {
	*models.Info
	options *Options
	views   []models.View // those of Info, and then any label view
	loss    *objectives.Loss
}

var _ interface {
	models.Model
	models.Describer
	models.LossScorer
} = (*Model)(nil)

// newModel returns a model with every parameter at 0. classes is nil without a label view.
func (o *Options) newModel(info *models.Info, classes []string) (_ *Model, err error) {
	if o.Loss == "" {
		return nil, fault.Atf("model.type", "model.type loss needs model.loss, a formula such as sum((%s - %[1]s @ W @ T(W))^2, 1), and model.parameters", info.Views[0].Name)
	}
	m := &Model{Info: info, options: o, views: slices.Clone(info.Views)}
	if classes != nil {
		m.views = append(m.views, models.View{Name: o.LabelView, Width: len(classes), Columns: classes})
	}
	spec := objectives.Spec{Parameters: o.Parameters, Definitions: o.Define, Formula: o.Loss, Sizes: map[string]int{"hidden": o.Hidden}}
	for _, view := range m.views {
		spec.Views = append(spec.Views, layers.Block{Name: view.Name, Size: view.Width})
	}
	if m.loss, err = objectives.NewLoss(spec, o.precision().Dtype()); err != nil {
		return nil, fault.At("model", err)
	}
	return m, fault.At("model.features", m.checkFeatures())
}

// Parameters returns a copy of each parameter, under its name in the formula.
func (m *Model) Parameters() map[string]*mat.Dense {
	copies := map[string]*mat.Dense{}
	for _, p := range m.loss.Parameters() {
		copies[p.Name()] = mat.DenseCopyOf(matrix(p))
	}
	return copies
}

func matrix(p *graph.Parameter) *dense.Matrix { return dense.FromTensor(p.Tensor()) }

// Describe implements models.Describer. A view's filters are the columns of the first parameter that has its rows.
func (m *Model) Describe() (*models.Findings, error) {
	var text strings.Builder
	var perRow []string
	for _, d := range m.options.Define {
		fmt.Fprintf(&text, "%s = %s\n", d.Name, strings.TrimSpace(d.Formula))
		perRow = append(perRow, d.Name)
	}
	fmt.Fprintf(&text, "loss = mean(%s)%s", strings.TrimSpace(m.options.Loss), setting.DescribePenalties(m.options.Penalties, perRow))
	f := &models.Findings{Objective: text.String()}
	for _, view := range m.Views {
		if i := slices.IndexFunc(m.options.Parameters, func(d layers.Declaration) bool { return d.Shape[0] == view.Name }); i >= 0 {
			f.Filters = append(f.Filters, models.Filters{View: view.Name, Shape: view.Shape, Weights: dense.From(matrix(m.loss.Parameters()[i]).T())})
		}
	}
	return f, nil
}

// Load is models.Load for this kind.
func Load(path string) (*Model, error) { return models.LoadAs[*Model](path) }

// Save is models.Save.
func (m *Model) Save(path string) error { return models.Save(path, m) }

// Store implements models.Model.
func (m *Model) Store(archive *models.Archive) error {
	a := (*store.Archive)(archive)
	for _, p := range m.loss.Parameters() {
		a.Put(p.Name(), matrix(p))
	}
	for _, labels := range m.views[len(m.Views):] {
		a.PutStrings(labelview.ClassesKey, labels.Columns)
	}
	return nil
}

// Load implements models.Kind.
func (o *Options) Load(info *models.Info, archive *models.Archive) (_ models.Model, err error) {
	a := (*store.Archive)(archive)
	var classes []string
	if o.LabelView != "" {
		if classes, err = a.Strings(labelview.ClassesKey); err != nil {
			return nil, err
		}
	}
	m, err := o.newModel(info, classes)
	if err != nil {
		return nil, err
	}
	for _, p := range m.loss.Parameters() {
		if err := a.FillFinite(matrix(p), p.Name()); err != nil {
			return nil, err
		}
	}
	return m, nil
}
