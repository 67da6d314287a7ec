package cli

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/study"
	"github.com/harmonium/harmonium/internal/checkup"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

var checkCommand = command{
	name:    "check",
	usage:   "-config FILE [-set key=value]... [-dot FILE]",
	summary: "examine a config without training: shapes, gradients, samplers, normalisability",
	examples: []string{
		"harmonium check -config digits.yaml",
		"harmonium check -config digits.yaml -dot graph.dot",
	},
	flags: func(flags *flag.FlagSet) action {
		read := configFlags(flags)
		dot := flags.String("dot", "", "write the model's graph for Graphviz to `FILE`, or to standard output if that is -")
		force, quiet := forceFlag(flags), quietFlag(flags)
		threadsFlag(flags)
		return func(ctx context.Context, out streams, _ []string) error {
			file, err := read()
			if err != nil {
				return err
			}
			if file.IsStudy() {
				return checkStudy(ctx, file, *dot, out.stdout, console.New(out.stderr, *quiet))
			}
			items := out.stdout
			if *dot == "-" {
				items = out.stderr
			} else if *dot != "" {
				if err := mayWrite(*dot, *force); err != nil {
					return err
				}
			}
			report, err := check(ctx, file, items, console.New(out.stderr, *quiet))
			if report == nil || *dot == "" {
				return err
			}
			if dotErr := writeDOT(*dot, report.DOT, out.stdout); err == nil {
				return dotErr
			}
			return err
		}
	},
}

// checkStudy validates the config of every run, and examines one run for each row of the study's table.
func checkStudy(ctx context.Context, file *config.File, dot string, w io.Writer, log *console.Log) error {
	if dot != "" {
		return fault.Inputf("a study has many graphs; use -dot with the config of one run")
	}
	samples, err := study.Samples(file, log)
	if err != nil {
		return err
	}
	for _, sample := range samples {
		fmt.Fprintln(w, sample.Name)
		if _, err := check(ctx, sample.File, w, log); err != nil {
			return fmt.Errorf("in the run %s: %w", sample.Name, err)
		}
	}
	return nil
}

// check prints a config's checkup. It returns that even if some items failed.
func check(ctx context.Context, file *config.File, w io.Writer, log *console.Log) (*checkup.Report, error) {
	report, err := runner.Check(ctx, file, log)
	if err != nil {
		return nil, err
	}
	failed := 0
	table := newTable(w)
	for _, item := range report.Items {
		verdict := "ok"
		if item.Failed {
			verdict = "FAILED"
			failed++
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", verdict, item.Topic, console.Printable(item.Text))
	}
	table.Flush()
	if failed > 0 {
		return report, fmt.Errorf("%s: %d of %d checks failed", file.Path, failed, len(report.Items))
	}
	return report, nil
}

func writeDOT(path, dot string, stdout io.Writer) error {
	switch {
	case dot == "":
		return fault.Inputf("this type of model has no graph; leave out -dot")
	case path == "-":
		_, err := io.WriteString(stdout, dot)
		return err
	}
	return store.WriteBytes(path, []byte(dot))
}
