// Package cli is the harmonium command. A program of your own can register its parts and then call Main,
// after which they can be named in YAML, are listed, and are examined by harmonium check.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/console"
	"github.com/harmonium/harmonium/experiments/internal/study"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitBadInput
)

// command is one sub-command.
type command struct {
	name     string
	usage    string // what follows the name
	summary  string
	examples []string
	operands int // the most arguments that are not flags; -1 for any number
	// flags declares the flags, and returns what to do once they are parsed.
	flags func(*flag.FlagSet) action
}

type action func(ctx context.Context, out streams, operands []string) error

// streams is where a command writes: results to stdout, and all else to stderr.
type streams struct{ stdout, stderr io.Writer }

func commands() []command {
	return []command{
		runCommand, checkCommand, initCommand, encodeCommand, decodeCommand, reconstructCommand, predictCommand, imputeCommand, classifyCommand,
		scoreCommand, sampleCommand, listCommand, schemaCommand, fetchCommand, versionCommand,
	}
}

// Main runs the command line in os.Args, and exits: with 0 when done, 1 on failure, 2 on a bad config or input.
// The first Ctrl-C, SIGTERM or SIGHUP saves and stops; a later Ctrl-C or SIGTERM ends the process at once.
func Main() {
	memory.Confine()
	os.Exit(execute(interruptible(), os.Args[1:], streams{os.Stdout, os.Stderr}))
}

// profileVariable names the environment variable that asks for a profile, for go tool pprof.
const profileVariable = "HARMONIUM_PROFILE"

// profiled runs work, and writes a profile of it if the environment asks for one.
func profiled(work func() error) error {
	path := os.Getenv(profileVariable)
	if path == "" {
		return work()
	}
	f, err := os.Create(path)
	if err != nil {
		return fault.Inputf("%s: %w; name a file that can be written", profileVariable, err)
	}
	defer f.Close()
	if err := pprof.StartCPUProfile(f); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return work()
}

func execute(ctx context.Context, args []string, out streams) (status int) {
	defer func() {
		// Go's own status after a panic is 2, which would blame the input.
		if p := recover(); p != nil {
			status = conclude(ctx, fmt.Errorf("internal error: %v", p), out.stderr)
			fmt.Fprintf(out.stderr, "\n%s", debug.Stack())
		}
	}()
	results := &checkedWriter{Writer: out.stdout}
	err := profiled(func() error { return dispatch(ctx, args, streams{results, out.stderr}) })
	if err == nil && results.err != nil {
		err = fmt.Errorf("the output is incomplete: %w", results.err)
	}
	return conclude(ctx, err, out.stderr)
}

// conclude reports how a command ended, and returns its exit status.
func conclude(ctx context.Context, err error, stderr io.Writer) int {
	if err != nil && err.Error() == context.Canceled.Error() {
		err = errors.New("interrupted")
	}
	study.TellOutcome(ctx, err)
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(stderr, "harmonium:", console.Printable(err.Error()))
	if fault.IsInput(err) && ctx.Err() == nil {
		return exitBadInput
	}
	return exitFailed
}

// checkedWriter remembers its first error, so that no command has to check each line that it prints.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.Writer.Write(p)
	}
	return n, w.err
}

func dispatch(ctx context.Context, args []string, out streams) (err error) {
	defer memory.Recover(&err)
	if len(args) == 0 {
		printOverview(out.stderr)
		return fault.Inputf("name a command")
	}
	name, args := args[0], args[1:]
	switch name {
	case "help", "-h", "-help", "--help":
		if len(args) == 0 {
			printOverview(out.stdout)
			return nil
		}
		name, args = args[0], []string{"-help"}
	case "-version", "--version":
		name = "version"
	}
	c, err := find(name)
	if err != nil {
		return err
	}
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := c.flags(flags)
	operands, err := parse(flags, args)
	if err == nil && c.operands >= 0 && len(operands) > c.operands {
		err = fmt.Errorf("unexpected argument %q", operands[c.operands])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(out.stdout, flags)
		return nil
	case err != nil:
		return c.misuse(err)
	case kernel.Err() != nil:
		return fault.Inputf("%w", kernel.Err())
	}
	if err = act(ctx, out, operands); errors.As(err, new(missingFlag)) {
		return c.misuse(err)
	}
	return err
}

func find(name string) (command, error) {
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], nil
	}
	var names []string
	for _, c := range all {
		names = append(names, c.name)
	}
	if near := fault.Nearest(name, names); near != "" {
		return command{}, fault.Inputf("unknown command %q; did you mean %q?", name, near)
	}
	return command{}, fault.Inputf("unknown command %q; the commands are %s", name, strings.Join(names, ", "))
}
