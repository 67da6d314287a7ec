package cli

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

var sampleCommand = command{
	name:    "sample",
	usage:   "-model RUN [-n ROWS] [-steps N] [-seed N] [-target NAME] -o OUT.npz",
	summary: "draw rows from a saved harmonium",
	examples: []string{
		"harmonium sample -model runs/mine -n 100 -o samples.npz",
		"harmonium sample -model runs/mine -n 100 -steps 5000 -target gene -o gene.csv",
	},
	flags: func(flags *flag.FlagSet) action {
		f := newModelFlags(flags)
		rows := flags.Int("n", 100, "draw this many `ROWS`, each from its own chain")
		steps := flags.Int("steps", 1000, "run each chain for `N` steps")
		seed := flags.Uint64("seed", 1, "seed the chains with `N`")
		target := flags.String("target", "", "write only the view of this `NAME`; by default an .npz file gets an array for each, and others get them side by side")
		return func(ctx context.Context, out streams, _ []string) error {
			if *rows < 1 || *steps < 1 {
				return fault.Inputf("-n and -steps must be at least 1")
			}
			saved, err := f.open()
			if err != nil {
				return err
			}
			names, only := saved.Outputs(), -1
			if *target != "" {
				if only, err = saved.Output(*target); err != nil {
					return err
				}
			}
			views, err := saved.Sample(ctx, *rows, *steps, *seed)
			if err != nil {
				return err
			}
			log := console.New(out.stderr, *f.quiet)
			warn(log, saved.Warnings())
			var matrices []*dense.Matrix
			for _, view := range views {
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
			fmt.Fprintf(out.stdout, "%s: %d rows of %s\n", *f.output.path, *rows, strings.Join(names, ", "))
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
