package cli

import (
	"context"
	"flag"
	"fmt"
	"runtime"

	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/store"
	"github.com/harmonium/harmonium/internal/version"
)

var versionCommand = command{
	name:     "version",
	summary:  "print the release, the stored format and the kernels in use",
	examples: []string{"harmonium version", "HARMONIUM_KERNEL=portable harmonium version"},
	flags: func(*flag.FlagSet) action {
		return func(_ context.Context, out streams, _ []string) error {
			_, err := fmt.Fprintf(out.stdout, "harmonium %s (format %d, %s, %s/%s, kernel %s)\n",
				version.String(), store.Format, runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Name())
			return err
		}
	},
}
