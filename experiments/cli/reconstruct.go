package cli

import (
	"context"
	"flag"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/splits"
)

var decodeCommand = command{
	name:    "decode",
	usage:   "-model RUN -features FILE [-target NAME] -o OUT",
	summary: "turn features back into the rows of a view",
	examples: []string{
		"harmonium decode -model runs/mine -features features.npy -target gene -o gene.csv",
		"harmonium decode -model runs/digits -features '{path: runs/digits/features.npz, key: test}' -target roman -o pictures",
	},
	flags: func(flags *flag.FlagSet) action {
		f := newModelFlags(flags)
		f.output.allowPictures(flags)
		file := flags.String("features", "", "a `FILE` with a row of features for each row, as encode writes it; or {path: FILE, ...} with a source's options")
		target := targetFlag(flags)
		return func(ctx context.Context, out streams, _ []string) error {
			if *file == "" {
				return missingFlag("-features")
			}
			saved, err := f.open()
			if err != nil {
				return err
			}
			in := newRows{saved: saved, log: console.New(out.stderr, *f.quiet)}
			features, ids, err := saved.ReadFeatures(*file, in.log)
			if err != nil {
				return err
			}
			x, err := saved.Decode(ctx, features, *target)
			if err != nil {
				return err
			}
			in.ids = ids
			return f.output.writeView(out.stdout, x, in)
		}
	},
}

var reconstructCommand = command{
	name:    "reconstruct",
	usage:   "-model RUN -view NAME=FILE... [-target NAME] -o OUT",
	summary: "take new rows or pictures to a saved model's features, and back",
	examples: []string{
		"harmonium reconstruct -model runs/mine -view gene=gene.csv -view lipid=lipid.csv -target gene -o gene-rebuilt.csv",
		"harmonium reconstruct -model runs/photos -view image=photo.jpg -o rebuilt.png",
	},
	flags: viewAction((*runner.Saved).Reconstruct),
}

// viewAction returns the flags of a command that makes one view from the given ones.
func viewAction(produce func(*runner.Saved, context.Context, map[string]splits.Block, string) (runner.Values, error)) func(*flag.FlagSet) action {
	return func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		f.output.allowPictures(flags)
		target := targetFlag(flags)
		return func(ctx context.Context, out streams, _ []string) error {
			in, err := f.read(out)
			if err != nil {
				return err
			}
			x, err := produce(in.saved, ctx, in.given, *target)
			if err != nil {
				return err
			}
			return f.output.writeView(out.stdout, x, in)
		}
	}
}

func targetFlag(flags *flag.FlagSet) *string {
	return flags.String("target", "", "the `NAME` of the view to write, if the model has several")
}
