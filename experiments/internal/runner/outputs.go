package runner

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/folder"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/store"
)

// The files of a run's folder.
const (
	configFile     = folder.Config
	plannedFile    = "planned.yaml" // what configFile was, if training has changed it
	resultFile     = "result.json"
	historyFile    = "history.csv"
	modelFile      = store.ModelFile
	FeaturesFile   = "features.npz"
	StructureFile  = "structure.csv"
	checkpointFile = "checkpoint.npz"
	tablesFolder   = "tables"
)

// writeStart records what -resume compares, before any checkpoint exists.
func (r *run) writeStart() error {
	r.planned = config.Marshal(r.file.Config)
	if err := store.WriteBytes(r.folder.Path(configFile), r.planned); err != nil {
		return err
	}
	return r.result.write()
}

// writeChosen puts the options that held-out rows have chosen into the config, which then repeats the run without trials.
func (r *run) writeChosen() error {
	chosen := config.Marshal(r.file.Config)
	if bytes.Equal(chosen, r.planned) {
		return nil
	}
	if err := store.WriteBytes(r.folder.Path(plannedFile), r.planned); err != nil {
		return err
	}
	return store.WriteBytes(r.folder.Path(configFile), chosen)
}

// writeOutputs writes result.json last, so that the status done vouches for the whole folder.
func (r *run) writeOutputs() error {
	for _, name := range slices.Sorted(maps.Keys(r.findings.Metrics)) {
		if x := r.findings.Metrics[name]; math.IsNaN(x) || math.IsInf(x, 0) {
			r.warn(fmt.Sprintf("the metric %s came out as %v, and is left out", name, x))
		} else {
			r.result.Metrics[name] = x
		}
	}
	var err error
	for _, write := range []func() error{r.writeChosen, r.writeHistory, r.writeStructure, r.writeTables, r.writeReport} {
		if err == nil {
			err = write()
		}
	}
	if err != nil && r.result.Status == Done {
		r.result.Status, r.result.Error = Failed, err.Error()
	}
	if r.result.Status == Done {
		r.result.Files = listOutputs(r.folder.Dir)
	}
	r.result.Summary = append(r.result.Summary, r.findings.Summary...)
	r.result.Verdicts = append(r.result.Verdicts, r.findings.Verdicts...)
	r.result.Warnings = append(r.result.Warnings, slices.Concat(r.findings.Verdicts, r.findings.Warnings)...)
	r.result.Seconds["total"] = time.Since(r.started).Seconds()
	return firstOf(err, r.result.write())
}

// countColumns is how many columns of the history, epoch and step, are whole numbers.
const countColumns = 2

func (r *run) writeHistory() error {
	history := r.training.Progress().History
	header := history.Columns
	if header == nil {
		header = []string{"epoch", "step"}
	}
	var rows [][]any
	for _, figures := range history.Rows {
		row := make([]any, len(figures))
		for i, x := range figures {
			if row[i] = x; i < countColumns {
				row[i] = int(x)
			}
		}
		rows = append(rows, row)
	}
	return store.WriteTable(r.folder.Path(historyFile), header, rows)
}

func (r *run) writeStructure() error {
	s := r.findings.Structure
	if s == nil {
		return nil
	}
	var rows [][]any
	for unit, links := range s.Links {
		for view, link := range links {
			rows = append(rows, []any{unit, s.Views[view], link.Gate, link.Norm, link.Connected, link.Variance})
		}
	}
	return store.WriteTable(r.folder.Path(StructureFile), []string{"unit", "view", "gate", "norm", "connected", "variance"}, rows)
}

func (r *run) writeTables() error {
	for _, t := range r.findings.Tables {
		if err := os.MkdirAll(r.folder.Path(tablesFolder), 0o777); err != nil {
			return err
		}
		if err := store.WriteTable(r.folder.Path(tablesFolder, t.Name+".csv"), t.Header, t.Rows); err != nil {
			return err
		}
	}
	for _, a := range r.findings.Arrays {
		if err := store.WriteMatrix(r.folder.Path(a.Name+".npy"), dense.From(a.Matrix)); err != nil {
			return err
		}
	}
	return nil
}
