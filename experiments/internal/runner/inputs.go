package runner

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/internal/fault"
)

// Read loads new rows, each view given as NAME=FILE or NAME={path: FILE, options...}, and joins them by id if they have one.
func (s *Saved) Read(specs []string, log *console.Log) (given map[string]dataset.Block, ids []string, err error) {
	request := data.Request{Env: data.Env{Folders: []string{"."}, Precision: s.Config.Elements(), Log: log.Note, Warn: log.Warn}}
	seen := map[string]bool{}
	for _, spec := range specs {
		name, source, plain, err := config.ParseView(spec)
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
		view := data.View{Name: name, Train: source, Shape: s.Config.Data.Views[i].Shape, Width: s.pipelines[i].In.Columns, Columns: s.columns[i]}
		if plain {
			view.Train = s.likeTraining(i, source, request.Env)
		}
		request.Views = append(request.Views, view)
	}
	set, err := data.Load(request)
	if err != nil {
		return nil, nil, err
	}
	given = map[string]dataset.Block{}
	for i, name := range set.Names {
		given[name] = set.Train.Views[i]
	}
	return given, set.Train.IDs, nil
}

// likeTraining gives a bare path the reader options of the view's training file, if it is the same kind of file
// and they lead to the width that the model has. The options that drop rows are never carried over.
func (s *Saved) likeTraining(view int, source *data.Source, env data.Env) *data.Source {
	trained := s.Config.Data.Views[view].Train.File()
	if trained == nil || extension(trained.Path[0]) != extension(source.Path[0]) {
		return source
	}
	like := *trained
	like.Path, like.Classes, like.PerClass, like.Limit = source.Path, nil, 0, 0
	if reflect.DeepEqual(&like, source) {
		return source
	}
	env.Log, env.Warn = nil, nil
	if block, _, err := data.Read(&like, env); err == nil && (block.Matrix == nil || block.Matrix.Cols == s.pipelines[view].In.Columns) {
		return &like
	}
	return source
}

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}
