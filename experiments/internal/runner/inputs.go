package runner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Read loads new rows, each view given as NAME=FILE or NAME={path: FILE, options...}, and joins them by id if they have one.
// files are their names, if they are pictures.
func (s *Saved) Read(specs []string, log *console.Log) (given map[string]splits.Block, ids, files []string, err error) {
	request := data.Request{Env: s.env(log)}
	seen := map[string]bool{}
	for _, spec := range specs {
		name, source, err := config.ParseView(spec)
		if err != nil {
			return nil, nil, nil, err
		}
		i, err := s.View(name)
		if err != nil {
			return nil, nil, nil, fmt.Errorf("-view %s: %w", spec, err)
		}
		if seen[name] {
			return nil, nil, nil, fault.Inputf("-view %s: the view %s is given twice", spec, name)
		}
		if lags := s.Model.About().Views[i].Lags; lags != nil {
			return nil, nil, nil, fault.Inputf("-view %s: %s is made from the earlier rows of %s; give that view alone", spec, name, lags.Of)
		}
		seen[name] = true
		own := s.Config.Data.Views[i]
		request.Views = append(request.Views, data.View{Name: name, Train: source, Shape: own.Shape, Pictures: own.PictureOptions, Saved: s.reading(i)})
	}
	set, err := data.Load(request)
	if err != nil {
		return nil, nil, nil, err
	}
	given = map[string]splits.Block{}
	for i, name := range set.Names {
		set.Train.Views[i].Sequences = set.Train.Sequences
		given[name] = set.Train.Views[i]
	}
	return given, set.Train.IDs, set.Train.Files, nil
}

func (s *Saved) env(log *console.Log) data.Env {
	return data.Env{Folders: []string{"."}, Precision: s.Config.Elements(), Log: log.Note, Warn: log.Warn}
}

// encodedIDs says where encode puts the rows' ids, by the extension of its output.
var encodedIDs = map[string]string{".csv": "id", ".npz": "ids"}

// ReadFeatures loads features, given as FILE or {path: FILE, options...}, with any ids that encode wrote among them.
func (s *Saved) ReadFeatures(spec string, log *console.Log) (*dense.Matrix, []string, error) {
	source, err := config.ParseSource("-features", spec)
	if err != nil {
		return nil, nil, err
	}
	named := *source
	named.ID = cmp.Or(source.ID, encodedIDs[strings.ToLower(filepath.Ext(source.Path[0]))])
	block, ids, err := data.Read(&named, s.env(log))
	if err != nil && named.ID != source.ID {
		block, ids, err = data.Read(source, s.env(log))
	}
	if err == nil && block.Matrix == nil {
		err = fault.Inputf("-features %s: these are pictures; give them to reconstruct", spec)
	}
	return block.Matrix, ids, err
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
