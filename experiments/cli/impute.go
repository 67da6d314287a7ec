package cli

import "github.com/harmonium/harmonium/experiments/internal/runner"

var imputeCommand = command{
	name:     "impute",
	usage:    "-model RUN -view NAME=FILE... [-target NAME] -o OUT.csv",
	summary:  "fill in the missing cells of one view, from all that each row has",
	examples: []string{"harmonium impute -model runs/mine -view gene=gene.csv -view lipid=lipid.csv -target lipid -o filled.csv"},
	flags:    viewAction((*runner.Saved).Impute),
}
