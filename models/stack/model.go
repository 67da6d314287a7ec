package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// Model is a trained stack. A view may be left out of its input wherever the layers that meet the gap can infer it.
type Model struct {
	*models.Info
	layers []*layer
}

var _ interface {
	models.Model
	models.Describer
	models.Decoder
	models.Reconstructor
} = (*Model)(nil)

// Layer returns the model of the named layer, or nil.
func (m *Model) Layer(name string) models.Model {
	for _, l := range m.layers {
		if l.Name == name {
			return l.model
		}
	}
	return nil
}

func (m *Model) top() *layer { return m.layers[len(m.layers)-1] }

// align is like Info.Align, but lets views be absent, and passes pictures of other sizes on to the layers that read them.
func align(info *models.Info, data *dataset.Data) (*dataset.Data, error) {
	data, err := info.Derive(data)
	if err != nil {
		return nil, err
	}
	aligned := new(*data)
	aligned.Views = slices.Clone(data.Views)
	for k, view := range aligned.Views {
		at := slices.Index(info.Names(), view.Name)
		if at < 0 {
			return nil, fault.Inputf("the model has no view %q; its views are %s", view.Name, strings.Join(info.Names(), ", "))
		}
		if view.Rows != nil && view.Shape == nil && info.Views[at].Width > 0 {
			own, err := (&models.Info{Views: info.Views[at : at+1]}).Align(dataset.Of(view))
			if err != nil {
				return nil, fault.Inputf("%w", err)
			}
			aligned.Views[k] = own[0]
		}
	}
	return aligned, nil
}

func (l *layer) blame(err error) error {
	if fault.IsInput(err) {
		return fault.Inputf("in the layer %s, %w", l.Name, err)
	}
	return fmt.Errorf("in the layer %s, %w", l.Name, err)
}

// Accepts implements models.Model. It asks the layers that read only the data.
func (m *Model) Accepts(data *dataset.Data) error {
	all, err := align(m.Info, data)
	if err != nil {
		return err
	}
	for _, l := range m.layers {
		readsFeatures := slices.ContainsFunc(l.Views, func(v View) bool { return !slices.Contains(m.Names(), v.Name) })
		if own := l.input(all); !readsFeatures && own.Views != nil {
			if err := l.model.Accepts(own); err != nil {
				return l.blame(err)
			}
		}
	}
	return nil
}

// Encode implements models.Model.
func (m *Model) Encode(ctx context.Context, data *dataset.Data) (_ mat.Matrix, err error) {
	defer memory.Recover(&err)
	all, err := align(m.Info, data)
	if err != nil {
		return nil, err
	}
	for _, l := range m.layers[:len(m.layers)-1] {
		if all, err = l.extend(ctx, all); err != nil {
			return nil, l.blame(err)
		}
	}
	features, err := m.top().model.Encode(ctx, m.top().input(all))
	if err != nil {
		return nil, m.top().blame(err)
	}
	return features, nil
}

// Decode implements models.Decoder. Each layer on the way down to the view must be one too. Of the layers that read the
// same thing, it goes through the last.
func (m *Model) Decode(ctx context.Context, features mat.Matrix, view string) (_ dataset.View, err error) {
	defer memory.Recover(&err)
	if !slices.Contains(m.Names(), view) {
		return dataset.View{}, fault.Inputf("there is no view %q; the views are %s", view, strings.Join(m.Names(), ", "))
	}
	return m.decode(ctx, features, view)
}

// decode returns a view, or the features of a layer, given those of the top one.
func (m *Model) decode(ctx context.Context, features mat.Matrix, name string) (dataset.View, error) {
	if name == m.top().Name {
		return dataset.View{Rows: features}, nil
	}
	for _, l := range slices.Backward(m.layers) {
		if !l.reads(name) {
			continue
		}
		decoder, ok := l.model.(models.Decoder)
		if !ok {
			return dataset.View{}, fault.Inputf("the layer %s, of type %s, has no way from its features back to %s", l.Name, l.Model.Name, name)
		}
		above, err := m.decode(ctx, features, l.Name)
		if err != nil {
			return dataset.View{}, err
		}
		view, err := decoder.Decode(ctx, above.Rows, name)
		if err != nil {
			return dataset.View{}, l.blame(err)
		}
		if s, ok := l.scales[name]; ok {
			view.Rows = s.undo(view.Rows)
		}
		return view, nil
	}
	return dataset.View{}, fault.Inputf("no layer reads the view %s, so the features say nothing of it", name)
}

// Reconstruct implements models.Reconstructor, by Encode and then Decode.
func (m *Model) Reconstruct(ctx context.Context, data *dataset.Data, view string) (dataset.View, error) {
	features, err := m.Encode(ctx, data)
	if err != nil {
		return dataset.View{}, err
	}
	return m.Decode(ctx, features, view)
}

// Describe implements models.Describer. A view's filters are those of the first layer that has some for it.
func (m *Model) Describe() (*models.Findings, error) {
	all := &models.Findings{}
	var objectives []string
	for _, l := range m.layers {
		describer, ok := l.model.(models.Describer)
		if !ok {
			continue
		}
		found, err := describer.Describe()
		if err != nil {
			return nil, l.blame(err)
		}
		if all.Add(l.labeled(found)); found == nil {
			continue
		}
		if found.Objective != "" {
			objectives = append(objectives, fmt.Sprintf("Layer %s:\n%s", l.Name, found.Objective))
		}
		for _, f := range found.Filters {
			if slices.Contains(m.Names(), f.View) && !slices.ContainsFunc(all.Filters, func(known models.Filters) bool { return known.View == f.View }) {
				all.Filters = append(all.Filters, f)
			}
		}
	}
	all.Objective = strings.Join(objectives, "\n\n")
	return all, nil
}

// labeled returns the metrics, sentences, tables and arrays of the layer's findings, each under the layer's name.
func (l *layer) labeled(found *models.Findings) *models.Findings {
	if found == nil {
		return nil
	}
	prefix := layerPrefix + l.Name + "."
	sentences := func(own []string) (labeled []string) {
		for _, sentence := range own {
			labeled = append(labeled, fmt.Sprintf("Layer %s: %s", l.Name, sentence))
		}
		return labeled
	}
	out := &models.Findings{Metrics: map[string]float64{}, Summary: sentences(found.Summary), Verdicts: sentences(found.Verdicts), Warnings: sentences(found.Warnings)}
	for name, value := range found.Metrics {
		out.Metrics[prefix+name] = value
	}
	for _, table := range found.Tables {
		table.Name, table.Kind = prefix+table.Name, models.PlainTable
		out.Tables = append(out.Tables, table)
	}
	for _, array := range found.Arrays {
		out.Arrays = append(out.Arrays, models.Array{Name: prefix + array.Name, Matrix: array.Matrix})
	}
	return out
}

// Audit passes on what the layers have to tell of the rows that they were given so far.
func (m *Model) Audit() *models.Findings {
	all := &models.Findings{}
	for _, l := range m.layers {
		if auditor, ok := l.model.(interface{ Audit() *models.Findings }); ok {
			all.Add(l.labeled(auditor.Audit()))
		}
	}
	return all
}

// All that belongs to a layer, in a file or among the metrics, is named layer.NAME and then as it would be alone.
const (
	layerPrefix = "layer."
	viewsKey    = "meta.views"
	meansPrefix = "standardize.mean."
	sdsPrefix   = "standardize.sd."
)

// Load is models.Load for a stack.
func Load(path string) (*Model, error) { return models.LoadAs[*Model](path) }

// Save is models.Save.
func (m *Model) Save(path string) error { return models.Save(path, m) }

// Store implements models.Model.
func (m *Model) Store(archive *models.Archive) error {
	for _, l := range m.layers {
		a := archive.Under(layerPrefix + l.Name)
		if err := cmp.Or(a.PutJSON(viewsKey, l.model.About().Views), l.model.Store(a)); err != nil {
			return err
		}
		for _, v := range l.Views {
			if s, ok := l.scales[v.Name]; ok {
				(*store.Archive)(a).PutFloats(meansPrefix+v.Name, s.means)
				(*store.Archive)(a).PutFloats(sdsPrefix+v.Name, s.sds)
			}
		}
	}
	return nil
}

// Load implements models.Kind.
func (o *Options) Load(info *models.Info, archive *models.Archive) (models.Model, error) {
	if err := o.connect(info.Names()); err != nil {
		return nil, err
	}
	m := &Model{Info: info}
	for i, stored := range o.Layers {
		l, err := loadLayer(stored, archive.Under(layerPrefix+stored.Name))
		if err != nil {
			return nil, inLayer(i, err)
		}
		m.layers = append(m.layers, l)
	}
	return m, nil
}

func loadLayer(stored Layer, archive *models.Archive) (_ *layer, err error) {
	l, info, a := &layer{Layer: stored, scales: map[string]scale{}}, &models.Info{Kind: stored.Model}, (*store.Archive)(archive)
	if err := a.JSON(viewsKey, &info.Views); err != nil {
		return nil, err
	}
	if !slices.EqualFunc(info.Views, l.Views, func(a models.View, b View) bool { return a.Name == b.Name }) {
		return nil, fault.Inputf("%s is damaged: the views of the layer %s do not match its config; copy it again from where it was written", a.Path(), l.Name)
	}
	for k, v := range l.Views {
		if v.Standardize == nil || !*v.Standardize {
			continue
		}
		means, sds := dense.New(dense.Float64, 1, info.Views[k].Width), dense.New(dense.Float64, 1, info.Views[k].Width)
		if err := cmp.Or(a.FillFinite(means, meansPrefix+v.Name), a.FillFinite(sds, sdsPrefix+v.Name)); err != nil {
			return nil, err
		}
		l.scales[v.Name] = scale{means.F64, sds.F64}
	}
	l.model, err = stored.Model.Part.Load(info, archive)
	return l, err
}
