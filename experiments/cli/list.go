package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/fault"
)

var listCommand = command{
	name:     "list",
	usage:    "[KIND or NAME] [-markdown]",
	summary:  "show every registered part, with its options and defaults",
	examples: []string{"harmonium list", "harmonium list penalty", "harmonium list svm"},
	operands: -1,
	flags: func(flags *flag.FlagSet) action {
		markdown := flags.Bool("markdown", false, "print the whole config reference as Markdown")
		return func(_ context.Context, out streams, operands []string) error {
			if *markdown {
				_, err := io.WriteString(out.stdout, config.Reference())
				return err
			}
			return list(out.stdout, strings.Join(operands, " "))
		}
	},
}

var schemaCommand = command{
	name:     "schema",
	summary:  "print the JSON Schema of configs, for editors to complete and check them",
	examples: []string{"harmonium schema > harmonium.schema.json"},
	flags: func(*flag.FlagSet) action {
		return func(_ context.Context, out streams, _ []string) error {
			_, err := out.stdout.Write(config.Schema())
			return err
		}
	},
}

func list(w io.Writer, only string) error {
	var kinds []string
	found := false
	for _, kind := range config.Parts() {
		kinds = append(kinds, kind.Name)
		headed := false
		for _, part := range kind.Parts {
			if only != "" && only != kind.Name && only != part.Name {
				continue
			}
			if !headed {
				fmt.Fprintf(w, "\n%s\n", strings.ToUpper(kind.Name))
			}
			headed, found = true, true
			fmt.Fprintf(w, "  %s: %s\n", part.Name, part.Summary)
			table := newTable(w)
			for _, o := range part.Options {
				fmt.Fprintf(table, "      %s\t%s\t%s\n", o.Key, o.Default, o.Help)
			}
			table.Flush()
		}
	}
	if !found {
		return fault.Inputf("no kind or part is named %q; the kinds are %s", only, strings.Join(kinds, ", "))
	}
	return nil
}
