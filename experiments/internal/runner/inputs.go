package runner

import (
	"fmt"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Read loads new rows, each view given as NAME=FILE or NAME={path: FILE, options...}, and joins them by id if they have one.
func (s *Saved) Read(specs []string, log *console.Log) (given map[string]splits.Block, ids []string, err error) {
	request := data.Request{Env: data.Env{Folders: []string{"."}, Precision: s.Config.Elements(), Log: log.Note, Warn: log.Warn}}
	seen := map[string]bool{}
	for _, spec := range specs {
		name, source, err := config.ParseView(spec)
		if err != nil {
			return nil, nil, err
		}
		i, err := s.View(name)
		if err != nil {
			return nil, nil, fmt.Errorf("-view %s: %w", spec, err)
		}
		if seen[name] {
			return nil, nil, fault.Inputf("-view %s: the view %s is given twice", spec, name)
		}
		seen[name] = true
		request.Views = append(request.Views, data.View{Name: name, Train: source, Shape: s.Config.Data.Views[i].Shape, Saved: s.reading(i)})
	}
	set, err := data.Load(request)
	if err != nil {
		return nil, nil, err
	}
	given = map[string]splits.Block{}
	for i, name := range set.Names {
		given[name] = set.Train.Views[i]
	}
	return given, set.Train.IDs, nil
}

// reading returns how a view's training file was read.
func (s *Saved) reading(view int) *data.Reading {
	r := s.readings[view]
	r.Width, r.Columns = s.pipelines[view].In.Columns, s.columns[view]
	if trained := s.Config.Data.Views[view].Train.File(); trained != nil {
		r.Source = *trained
	}
	return &r
}

// Precision returns the precision in which a view's rows are to reach its preprocessing.
func (s *Saved) Precision(view string) dense.Precision {
	if i, err := s.View(view); err == nil && s.pipelines[i].Float64 {
		return dense.Float64
	}
	return s.Config.Elements()
}
