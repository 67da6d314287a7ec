package cli

import (
	"context"
	"flag"
	"fmt"
)

var scoreCommand = command{
	name:    "score",
	usage:   "-model RUN -view NAME=FILE... -o OUT.csv",
	summary: "compute each new row's log-likelihood under a saved harmonium, or its loss",
	examples: []string{
		"harmonium score -model runs/mine -view x=new.csv -o loglik.csv",
		"harmonium score -model runs/mine -view x=new.csv -set loglik.steps=100000 -set loglik.reverse=true -o loglik.npy",
	},
	flags: func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		seed := flags.Uint64("seed", 1, "seed the chains of AIS, or the noise of a loss, with `N`")
		return func(ctx context.Context, out streams, _ []string) error {
			in, err := f.read(out)
			if err != nil {
				return err
			}
			scores, err := in.saved.Score(ctx, in.given, in.ids, *seed)
			if err != nil {
				return err
			}
			warn(in.log, in.saved.Warnings(), scores.Warnings)
			for _, line := range scores.Summary {
				fmt.Fprintln(out.stdout, line)
			}
			return f.output.write(out.stdout, scores.Name, scores.Matrix, scores.Columns, in.ids)
		}
	},
}
