package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/configs"
	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

const (
	yamlSuffix   = ".yaml"
	firstStarter = "digits"
)

var initCommand = command{
	name:     "init",
	usage:    "[NAME] [-o FILE]",
	summary:  "write out a starter config, or list the starters",
	examples: []string{"harmonium init", "harmonium init digits", "harmonium init mfeat -o mine.yaml"},
	operands: 1,
	flags: func(flags *flag.FlagSet) action {
		target := flags.String("o", "", "write to `FILE`; by default, NAME.yaml in this folder")
		force := forceFlag(flags)
		return func(_ context.Context, out streams, operands []string) error {
			if len(operands) == 0 {
				return listStarters(out.stdout)
			}
			name := strings.TrimSuffix(operands[0], yamlSuffix)
			if !slices.Contains(starters(), name) {
				return unknownStarter(name)
			}
			text, err := config.Standalone(configs.Files, name+yamlSuffix)
			if err != nil {
				return err
			}
			if *target == "" {
				*target = path.Base(name) + yamlSuffix
			}
			if err := mayWrite(*target, *force); err != nil {
				return err
			}
			if err := store.WriteBytes(*target, text); err != nil {
				return err
			}
			fmt.Fprintf(out.stdout, "wrote %s; run it with: harmonium run -config %s\n", *target, *target)
			return nil
		}
	},
}

// starters returns the shipped configs' names, those of the top folder first.
func starters() []string {
	top, _ := fs.Glob(configs.Files, "*"+yamlSuffix) // The patterns are well formed.
	below, _ := fs.Glob(configs.Files, "*/*"+yamlSuffix)
	names := slices.Concat(top, below)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, yamlSuffix)
	}
	return names
}

// listStarters gives each name with the first line of its opening comment.
func listStarters(w io.Writer) error {
	table := newTable(w)
	for _, name := range starters() {
		text, err := configs.Files.ReadFile(name + yamlSuffix)
		if err != nil {
			return err
		}
		first, _, _ := strings.Cut(string(text), "\n")
		comment, ok := strings.CutPrefix(first, "# ")
		if !ok {
			comment = ""
		}
		fmt.Fprintf(table, "%s\t%s\n", name, comment)
	}
	return table.Flush()
}

func unknownStarter(name string) error {
	near := fault.Nearest(name, starters())
	if near == "" {
		near = firstStarter
	}
	return fault.Inputf("there is no starter %q; \"harmonium init\" lists them. To start a config of that name: harmonium init %s -o %s", name, near, path.Base(name)+yamlSuffix)
}
