package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
	"github.com/harmonium/harmonium/models"
)

// The names in model.npz that a run writes.
const (
	configKey        = "meta.config"
	columnsKey       = "meta.columns"
	readingsKey      = "meta.readings"
	preprocessPrefix = "preprocess."
)

func (r *run) saveModel(fitted models.Model) error {
	// A model gets passed around, and should not tell where its owner keeps files.
	portable, err := r.file.WithoutFolders()
	if err != nil {
		return err
	}
	a := store.NewVersioned(store.Model, version.String())
	if err := (*models.Archive)(a).PutModel(fitted); err != nil {
		return err
	}
	// The run knows more than the model does: the whole config, and the columns as the files had them.
	a.PutText(configKey, string(config.Marshal(portable)))
	if err := a.PutJSON(columnsKey, r.columns); err != nil {
		return err
	}
	if r.data.Readings != nil {
		if err := a.PutJSON(readingsKey, r.data.Readings); err != nil {
			return err
		}
	}
	for i, p := range r.pipelines {
		if err := p.Save(a.Under(preprocessPrefix + r.views[i].Name)); err != nil {
			return err
		}
	}
	return a.Write(r.folder.Path(modelFile))
}

// Saved is a model that a run or a Go program has saved, with any preprocessing. Its methods take and return original units.
type Saved struct {
	Config    *config.Stored
	Model     models.Model
	path      string // of the model's file
	columns   [][]string
	readings  []data.Reading
	pipelines []*features.Pipeline
	warnings  []string // about the rows that it was given
}

// Open loads a run's folder, or a model.npz by itself. Each key=value of sets changes an option of inference.
func Open(path string, sets ...string) (*Saved, error) {
	path = store.ModelPath(path)
	a, err := store.ReadVersioned(path, store.Model)
	if err != nil {
		return nil, err
	}
	s := &Saved{path: path}
	if s.Model, err = (*models.Archive)(a).Model(); err != nil {
		return nil, err
	}
	text, _ := a.Text(configKey) // The model was made from it.
	if s.Config, err = config.ParseStored(path+" ("+configKey+")", []byte(text)); err != nil {
		return nil, fmt.Errorf("%w\nif the model uses a part from another program, open it with that program", err)
	}
	views := s.Model.About().Views
	if err := a.JSON(columnsKey, &s.columns); err != nil {
		return nil, err
	}
	s.readings = make([]data.Reading, len(views))
	if a.Has(readingsKey) {
		if err := a.JSON(readingsKey, &s.readings); err != nil {
			return nil, err
		}
	}
	if len(views) != len(s.columns) || len(views) != len(s.readings) {
		return nil, fault.Inputf("%s is damaged: its views do not match its config; copy it again from where it was written", path)
	}
	for _, v := range views {
		layout := features.Layout{Columns: v.Width, Shape: v.Shape}
		p := &features.Pipeline{In: layout, Out: layout}
		if steps := a.Under(preprocessPrefix + v.Name); steps.Names() != nil { // A Go program saves none.
			if p, err = features.Load(steps); err != nil {
				return nil, err
			}
		}
		s.pipelines = append(s.pipelines, p)
	}
	return s, s.adjust(a, sets)
}

// Names returns the names of the views.
func (s *Saved) Names() []string { return s.Model.About().Names() }

// Outputs returns the names of what can be predicted or sampled: the views, and then any label view.
func (s *Saved) Outputs() []string {
	if name, _ := eval.LabelView(s.Model); name != "" {
		return append(s.Names(), name)
	}
	return s.Names()
}

// View returns the index of the named view.
func (s *Saved) View(name string) (int, error) { return indexOf(name, s.Names()) }

// Output returns the index of a name in Outputs.
func (s *Saved) Output(name string) (int, error) { return indexOf(name, s.Outputs()) }

func indexOf(name string, views []string) (int, error) {
	if i := slices.Index(views, name); i >= 0 {
		return i, nil
	}
	return 0, fault.Inputf("the model has no view %q; its views are %s", name, strings.Join(views, ", "))
}
