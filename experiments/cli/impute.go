package cli

import (
	"context"
	"flag"
)

var imputeCommand = command{
	name:     "impute",
	usage:    "-model RUN -view NAME=FILE... [-target NAME] -o OUT.csv",
	summary:  "fill in the missing cells of one view, from all that each row has",
	examples: []string{"harmonium impute -model runs/mine -view gene=gene.csv -view lipid=lipid.csv -target lipid -o filled.csv"},
	flags: func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		f.output.allowPictures(flags)
		target := targetFlag(flags)
		return func(ctx context.Context, out streams, _ []string) error {
			in, err := f.read(out)
			if err != nil {
				return err
			}
			x, err := in.saved.Impute(ctx, in.given, *target)
			if err != nil {
				return err
			}
			return f.output.writeView(out.stdout, x, in)
		}
	},
}
