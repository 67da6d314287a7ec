package cli

import (
	"flag"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/harmonium/harmonium/internal/fault"
)

func printOverview(w io.Writer) {
	fmt.Fprint(w, "Harmonium learns features without labels, from a YAML file.\n\nUsage: harmonium COMMAND [flags]\n\n")
	table := newTable(w)
	for _, c := range commands() {
		fmt.Fprintf(table, "  %s\t%s\n", c.name, c.summary)
	}
	table.Flush()
	fmt.Fprint(w, `
To start:
  harmonium init digits
  harmonium run -config digits.yaml

"harmonium help COMMAND" gives a command's flags and examples.
Exit status: 0 done, 1 failed, 2 bad config or input.
`)
}

func (c command) printHelp(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "Usage: %s\n\n%s.\n\n", c.line(), strings.ToUpper(c.summary[:1])+c.summary[1:])
	table := newTable(w)
	flags.VisitAll(func(f *flag.Flag) {
		operand, usage := flag.UnquoteUsage(f)
		if operand != "" && f.DefValue != "" {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(table, "  -%s %s\t%s\n", f.Name, operand, usage)
	})
	table.Flush()
	fmt.Fprintf(w, "\nExamples:\n  %s\n", strings.Join(c.examples, "\n  "))
}

func (c command) line() string { return strings.TrimSpace("harmonium " + c.name + " " + c.usage) }

func (c command) misuse(err error) error {
	return fault.Inputf("%w\nusage: %s\nsee: harmonium help %s", err, c.line(), c.name)
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
