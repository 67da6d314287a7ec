package cli

import (
	"context"
	"flag"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/splits"
)

var encodeCommand = command{
	name:    "encode",
	usage:   "-model RUN -view NAME=FILE... -o OUT.npy",
	summary: "compute the features of new rows with a saved model",
	examples: []string{
		"harmonium encode -model runs/mine -view gene=gene.csv -view lipid=lipid.csv -o features.npy",
		"harmonium encode -model runs/mine -view 'gene={path: gene.csv, id: sample}' -o features.csv",
		"harmonium encode -model runs/mine -view gene=gene.csv -set model.missing.sweeps=1000 -o features.npy",
	},
	flags: func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		return func(ctx context.Context, out streams, _ []string) error {
			in, err := f.read(out)
			if err != nil {
				return err
			}
			x, err := in.saved.Encode(ctx, in.given)
			if err != nil {
				return err
			}
			warn(in.log, in.saved.Warnings())
			return f.output.write(out.stdout, "features", x, nil, in.ids)
		}
	},
}

// modelFlags are the flags of every command that uses a saved model.
type modelFlags struct {
	path   *string
	sets   *[]string
	output output
	quiet  *bool
}

func newModelFlags(flags *flag.FlagSet) modelFlags {
	threadsFlag(flags)
	return modelFlags{
		path:   flags.String("model", "", "a `RUN`'s folder, or its model.npz"),
		sets:   listFlag(flags, "set", "change an option of inference with `key=value`, such as model.missing.sweeps=1000"),
		output: outputFlags(flags),
		quiet:  quietFlag(flags),
	}
}

func (f modelFlags) open() (*runner.Saved, error) {
	if *f.path == "" {
		return nil, missingFlag("-model")
	}
	if err := f.output.check(); err != nil {
		return nil, err
	}
	return runner.Open(*f.path, *f.sets...)
}

func warn(log *console.Log, warnings ...[]string) {
	for _, warning := range slices.Concat(warnings...) {
		log.Warn(warning)
	}
}

// rowFlags are the flags of a command that gives a saved model new rows.
type rowFlags struct {
	modelFlags
	views *[]string
}

func newRowFlags(flags *flag.FlagSet) rowFlags {
	const usage = "a view's rows, as `NAME=FILE`, read as its training file was; or NAME={path: FILE, ...} with a source's options"
	return rowFlags{newModelFlags(flags), listFlag(flags, "view", usage)}
}

type newRows struct {
	saved *runner.Saved
	given map[string]splits.Block
	ids   []string
	files []string // if the rows are pictures
	log   *console.Log
}

func (f rowFlags) read(out streams) (in newRows, err error) {
	if in.saved, err = f.open(); err != nil {
		return in, err
	}
	if len(*f.views) == 0 {
		return in, missingFlag("-view")
	}
	in.log = console.New(out.stderr, *f.quiet)
	in.given, in.ids, in.files, err = in.saved.Read(*f.views, in.log)
	return in, err
}
