package cli

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

var classifyCommand = command{
	name:    "classify",
	usage:   "-model RUN -view NAME=FILE... [-using EVALUATOR] -o OUT.csv",
	summary: "label new rows or pictures with a classifier that a run has kept",
	examples: []string{
		"harmonium classify -model runs/mine -view image=new-pictures -o labels.csv",
		"harmonium classify -model runs/mine -view gene=gene.csv -view lipid=lipid.csv -using knn.10 -o labels.npz",
	},
	flags: func(flags *flag.FlagSet) action {
		f := newRowFlags(flags)
		flags.Lookup("o").Usage = "write the labels and each class's score to `FILE`: .csv or .npz"
		using := flags.String("using", "", "the `NAME` of one of the run's evaluators, or one of its k as in knn.10; by default the first on the model's features")
		return func(ctx context.Context, out streams, _ []string) error {
			path, kind := *f.output.path, f.output.kind()
			if path != "" && kind != ".csv" && kind != ".npz" {
				return fault.Inputf("-o %s: labels with their scores need a table or several arrays; end the name with .csv or .npz", path)
			}
			in, err := f.read(out)
			if err != nil {
				return err
			}
			classifier, err := in.saved.Classifier(*using)
			if err != nil {
				return err
			}
			labeled, err := classifier.Classify(ctx, in.given)
			if err != nil {
				return err
			}
			warn(in.log, in.saved.Warnings())
			if labeled.IDs = runner.RowNames(in.ids, in.files); kind == ".npz" {
				err = runner.WriteLabeled(path, labeled)
			} else {
				err = store.WriteFile(path, func(w io.Writer) error { return data.WriteCSV(w, labeled) })
			}
			if err == nil {
				fmt.Fprintf(out.stdout, "%s: %d rows, labelled by %s\n", path, len(labeled.Labels), console.Printable(classifier.String()))
			}
			return err
		}
	},
}
