package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/fetch"
	"github.com/harmonium/harmonium/internal/fault"
)

var fetchCommand = command{
	name:     "fetch",
	usage:    "[NAME]... [-mirror URL] [-quiet]",
	summary:  "download public data sets into $HARMONIUM_DATA or your cache, or list them",
	examples: []string{"harmonium fetch", "harmonium fetch mfeat density/nips", "HARMONIUM_DATA=data harmonium fetch photos cifar10"},
	operands: -1,
	flags: func(flags *flag.FlagSet) action {
		mirror := flags.String("mirror", "", "take each file from `URL`/NAME/FILE; the checksums still apply")
		quiet := flags.Bool("quiet", false, "show only warnings and the folders")
		return func(ctx context.Context, out streams, names []string) error {
			if len(names) == 0 {
				return listDatasets(out.stdout)
			}
			if *mirror != "" && !strings.HasPrefix(*mirror, "http://") && !strings.HasPrefix(*mirror, "https://") {
				return fault.Inputf("-mirror %s: give an address that starts with http:// or https://", *mirror)
			}
			return fetchAll(ctx, out.stdout, console.New(out.stderr, *quiet), names, *mirror)
		}
	},
}

func listDatasets(w io.Writer) error {
	table := newTable(w)
	for _, d := range fetch.Datasets {
		fmt.Fprintf(table, "%s\t%s\n", d.Name, d.Summary)
	}
	return table.Flush()
}

// fetchAll checks every name before it downloads anything, and prints each folder.
func fetchAll(ctx context.Context, w io.Writer, log *console.Log, names []string, mirror string) error {
	var datasets []fetch.Dataset
	for _, name := range names {
		found, err := fetch.Find(name)
		if err != nil {
			return err
		}
		datasets = append(datasets, found...)
	}
	fetcher, err := fetch.New(mirror, log)
	if err != nil {
		return err
	}
	for _, d := range datasets {
		folder, err := fetcher.Fetch(ctx, d)
		if err != nil {
			return err
		}
		log.Notef("credit for %s: %s", d.Name, d.Credit)
		fmt.Fprintln(w, folder)
	}
	return nil
}
