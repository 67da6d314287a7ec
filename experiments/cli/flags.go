package cli

import (
	"errors"
	"flag"
	"strconv"

	"github.com/harmonium/harmonium/internal/kernel"
)

// missingFlag is the error for a flag that a command cannot do without.
type missingFlag string

func (m missingFlag) Error() string { return string(m) + " is missing" }

// parse lets flags follow operands too, which package flag does not.
func parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return operands, err
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

func listFlag(flags *flag.FlagSet, name, usage string) *[]string {
	var values []string
	flags.Func(name, usage, func(value string) error {
		values = append(values, value)
		return nil
	})
	return &values
}

// threadsFlag declares -threads, which takes effect as it is parsed.
func threadsFlag(flags *flag.FlagSet) {
	flags.Func("threads", "use at most `N` threads; by default, every core. Results do not depend on it", func(value string) error {
		const most = 4096
		n, err := strconv.Atoi(value)
		if err != nil || n < 0 || n > most {
			return errors.New("give a whole number up to 4096, or 0 for every core")
		}
		kernel.SetThreads(n)
		return nil
	})
}

func quietFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("quiet", false, "show no progress, only warnings and results")
}
