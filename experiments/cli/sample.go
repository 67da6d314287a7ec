package cli

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/models"
)

var sampleCommand = command{
	name:    "sample",
	usage:   "-model RUN [-n ROWS] [-length ROWS] [-view NAME=FILE...] [-steps N] [-seed N] [-target NAME] -o OUT.npz",
	summary: "draw rows from a saved harmonium",
	examples: []string{
		"harmonium sample -model runs/mine -n 100 -o samples.npz",
		"harmonium sample -model runs/mine -n 100 -steps 5000 -target gene -o gene.csv",
		"harmonium sample -model runs/chorales -n 640 -length 64 -steps 100 -o pieces.csv",
		"harmonium sample -model runs/by-age -view age=ages.csv -o samples.npz",
	},
	flags: func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		rows := flags.Int("n", 100, "draw this many `ROWS`, each from its own chain")
		length := flags.Int("length", 0, "with lags or states, start a new sequence after each so many `ROWS`; by default all are one")
		steps := flags.Int("steps", 1000, "run each chain for `N` steps")
		seed := flags.Uint64("seed", 1, "seed the chains with `N`")
		target := flags.String("target", "", "write only the view of this `NAME`; by default an .npz file gets an array for each, and others get them side by side")
		return func(ctx context.Context, out streams, _ []string) error {
			if *rows < 1 || *steps < 1 || *length < 0 {
				return fault.Inputf("-n and -steps must be at least 1, and -length at least 0")
			}
			saved, err := f.open()
			if err != nil {
				return err
			}
			only := -1
			if *target != "" {
				if only, err = saved.Output(*target); err != nil {
					return err
				}
			}
			log, how := console.New(out.stderr, *f.quiet), runner.Sampling{Rows: *rows, Length: *length, Steps: *steps, Seed: *seed}
			if len(*f.views) > 0 {
				if how.Given, _, _, err = saved.Read(*f.views, log); err != nil {
					return err
				}
			}
			views, err := saved.Sample(ctx, how)
			if err != nil {
				return err
			}
			if only < 0 { // What was given is no part of the sample.
				views = slices.DeleteFunc(views, func(v runner.Values) bool {
					return slices.ContainsFunc(saved.Model.About().Views, func(own models.View) bool { return own.Name == v.Name && own.Given })
				})
			}
			warn(log, saved.Warnings())
			var matrices []*dense.Matrix
			var names []string
			for _, view := range views {
				names = append(names, view.Name)
				if matrices = append(matrices, view.Matrix); !view.Original {
					log.Warn(view.NoInverse())
				}
			}
			switch {
			case only >= 0:
				return f.output.write(out.stdout, *target, views[only].Matrix, views[only].Columns, nil)
			case f.output.kind() != ".npz":
				return f.output.write(out.stdout, "", dense.Join(matrices...), columnsSideBySide(views), nil)
			}
			a := store.New()
			for i, name := range names {
				a.Put(name, matrices[i])
			}
			if err := a.Write(*f.output.path); err != nil {
				return err
			}
			fmt.Fprintf(out.stdout, "%s: %d rows of %s\n", *f.output.path, matrices[0].Rows, strings.Join(names, ", "))
			return nil
		}
	},
}

// columnsSideBySide names the columns of all the views, or returns nil if some have no names.
// With several views, each name has its view's before it.
func columnsSideBySide(views []runner.Values) (columns []string) {
	for _, view := range views {
		if view.Columns == nil || len(views) == 1 {
			return view.Columns
		}
		for _, column := range view.Columns {
			columns = append(columns, view.Name+"."+column)
		}
	}
	return columns
}
