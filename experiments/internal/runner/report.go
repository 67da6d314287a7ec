package runner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/report"
)

// writeReport only warns if it fails, since the run's results do not depend on it.
func (r *run) writeReport() error {
	if !r.file.Output.Report {
		return nil
	}
	result := r.result
	err := report.WriteRun(r.folder.Dir, &report.Run{
		Name: filepath.Base(r.file.Path), Model: r.file.Model.Name, Status: result.Status,
		Reason: cmp.Or(result.Error, result.Stopped), Config: string(config.Marshal(r.file.Config)),
		Facts: []report.Fact{
			{Name: "seed", Value: fmt.Sprint(r.file.Seed)},
			{Name: "version", Value: result.Version},
			{Name: "platform", Value: result.Platform + ", " + result.Go},
			{Name: "kernel", Value: result.Kernel},
			{Name: "threads", Value: strconv.Itoa(result.Threads)},
		},
		Seconds: result.Seconds, Data: r.data, Train: r.encoded[r.data.Train], Test: r.encoded[r.data.Test],
		History: new(r.training.Progress().History), Findings: &r.findings, Galleries: r.galleries, Covariates: r.comparison,
	})
	if err != nil {
		r.warn("the report is incomplete: " + err.Error())
	}
	return nil
}
