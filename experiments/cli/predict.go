package cli

import (
	"context"
	"flag"
)

var predictCommand = command{
	name:     "predict",
	usage:    "-model RUN -view NAME=FILE... -target NAME -o OUT.npy",
	summary:  "fill in one view of new rows from the others",
	examples: []string{"harmonium predict -model runs/mine -view gene=gene.csv -target lipid -o lipid.npy"},
	flags: func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		f.output.allowPictures(flags)
		target := flags.String("target", "", "the `NAME` of the view to predict")
		return func(ctx context.Context, out streams, _ []string) error {
			if *target == "" {
				return missingFlag("-target")
			}
			in, err := f.read(out)
			if err != nil {
				return err
			}
			x, err := in.saved.Predict(ctx, in.given, *target)
			if err != nil {
				return err
			}
			return f.output.writeView(out.stdout, x, in)
		}
	},
}
