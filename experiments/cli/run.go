package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/study"
	"github.com/harmonium/harmonium/internal/names"
)

var runCommand = command{
	name:    "run",
	usage:   "-config FILE [-out DIR] [-set key=value]... [-threads N] [-resume] [-quiet]",
	summary: "train, encode and evaluate one experiment, or run a study of many",
	examples: []string{
		"harmonium run -config digits.yaml",
		"harmonium run -config digits.yaml -set model.hidden=64 -set model.penalties.0.weight=-0.02",
		"harmonium run -config digits.yaml -out runs/long -resume",
	},
	flags: func(flags *flag.FlagSet) action {
		read := configFlags(flags)
		dir := flags.String("out", "", "write to `DIR`, a new or empty folder; by default, a new one under runs/")
		resume := flags.Bool("resume", false, "go on from whatever -out holds, or start afresh if that is nothing")
		quiet := quietFlag(flags)
		threadsFlag(flags)
		return func(ctx context.Context, out streams, _ []string) error {
			file, err := read()
			if err != nil {
				return err
			}
			options := runner.Options{Out: *dir, Resume: *resume, Log: console.New(out.stderr, *quiet)}
			if file.IsStudy() {
				return study.Run(ctx, file, options, out.stdout)
			}
			result, err := runner.Run(ctx, file, options)
			if err != nil {
				return err
			}
			printResult(out.stdout, result)
			return nil
		}
	},
}

// configFlags declares -config and -set, and returns what reads them.
func configFlags(flags *flag.FlagSet) func() (*config.File, error) {
	path := flags.String("config", "", "the experiment's YAML `FILE`")
	sets := listFlag(flags, "set", "override a `key=value`; a list is reached by index, by name or by *, and null removes a key")
	return func() (*config.File, error) {
		if *path == "" {
			return nil, missingFlag("-config")
		}
		return config.Read(*path, *sets...)
	}
}

func printResult(w io.Writer, r *runner.Result) {
	for _, verdict := range r.Verdicts {
		fmt.Fprintln(w, "verdict:", console.Printable(verdict))
	}
	for _, line := range r.Summary {
		fmt.Fprintln(w, console.Printable(line))
	}
	table := newTable(w)
	fmt.Fprintln(table, "\nmetric\tvalue")
	for _, name := range slices.SortedFunc(maps.Keys(r.Metrics), names.Compare) {
		format := "%s\t%.5g\n"
		if x := r.Metrics[name]; x == math.Trunc(x) && math.Abs(x) < 1e12 {
			format = "%s\t%.0f\n"
		}
		fmt.Fprintf(table, format, console.Printable(name), r.Metrics[name])
	}
	table.Flush()
	fmt.Fprintf(w, "\ndone in %.1f s: %s\n", r.Seconds["total"], r.Dir)
	if report := filepath.Join(r.Dir, "report.html"); exists(report) {
		fmt.Fprintln(w, "report:", report)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
