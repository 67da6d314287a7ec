// Command bench times Harmonium on the workloads of peers.py, runs the other libraries in turn on the same
// inputs, and prints the ratios beside each contender's quality.
//
//	go run ./tests/bench -python ENV/bin/python
//
// All but gemm go through the built command in a fresh process, as a user's run does. Quality is computed here, from
// the files that the command saved. Use an idle machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/harmonium/harmonium/experiments"
	"github.com/harmonium/harmonium/internal/kernel"
)

// A workload measures one or more variants of a job.
type workload struct {
	name    string
	measure func(*trial) []measurement
	against string  // What the names of the peers that set the target contain.
	target  float64 // The least ratio of the fastest such peer's time to ours.
}

var workloads = []workload{
	{"gemm", gemm, "numpy", 0.95},
	{"cd-large", contrastiveDivergence, "", 1.3},
	{"cd-digits", contrastiveDivergence, "", 2},
	{"rbm", rbm, "sklearn", 5},
	{"gibbs", gibbs, "", 2.5},
	{"ais", ais, "", 2},
	{"pcd-10", persistent, "", 2},
	{"autoencoder", autoencoder, "torch", 1},
	{"encode", encode, "lasso_cd", 28},
	{"dictionary", dictionary, "sklearn/DictionaryLearning", 12},
	{"knn", nearestNeighbours, "numpy", 1.1},
}

type settings struct {
	peers     peers
	workloads []workload
	threads   []int
	launch
	rounds int
	alone  bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parse(args []string) (settings, error) {
	var s settings
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&s.peers.python, "python", "python3", "the Python that has the peers' libraries")
	flags.StringVar(&s.peers.script, "peers", filepath.Join("tests", "bench", "peers", "peers.py"), "the peers' script")
	flags.StringVar(&s.peers.inputs, "inputs", filepath.Join(os.TempDir(), "bench-inputs"), "the folder of dumped inputs; missing ones are dumped")
	only := flags.String("only", "", "run only the peers whose names contain this")
	flags.DurationVar(&s.peers.patience, "patience", 100*time.Second, "how long each peer may learn a dictionary")
	flags.BoolVar(&s.alone, "no-peers", false, "time Harmonium alone")
	flags.StringVar(&s.profile, "cpuprofile", "", "write a profile of the command's last run to this file")
	flags.StringVar(&s.command, "command", "", "the harmonium command to time; by default it is built from this checkout")
	flags.IntVar(&s.runs, "runs", 3, "how many times each config is run in a round")
	flags.IntVar(&s.rounds, "rounds", 1, "how many times Harmonium and the peers take turns; after the first, only the peers that set the target do")
	chosen := flags.String("workloads", strings.Join(names, ","), "the workloads to run")
	threads := flags.String("threads", "1,2", "the numbers of threads")
	if err := flags.Parse(args); err != nil {
		return s, err
	}
	if flags.NArg() > 0 || s.runs < 1 || s.rounds < 1 {
		return s, errors.New("only flags are taken, and -runs and -rounds are at least 1; see -help")
	}
	s.peers.only = []string{*only}
	for name := range strings.SplitSeq(*chosen, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return s, fmt.Errorf("there is no workload %q; there are %s", name, strings.Join(names, ", "))
		}
		s.workloads = append(s.workloads, workloads[i])
	}
	for text := range strings.SplitSeq(*threads, ",") {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return s, fmt.Errorf("-threads holds %q, which is no whole number from 1", text)
		}
		s.threads = append(s.threads, n)
	}
	return s, nil
}

func run(ctx context.Context, args []string, out io.Writer) error {
	s, err := parse(args)
	if err = errors.Join(err, kernel.Err()); err != nil {
		return err
	}
	if s.command == "" {
		folder, err := os.MkdirTemp("", "harmonium-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		if s.command, err = buildCommand(ctx, folder); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "kernel %s; a ratio is a peer's median time over Harmonium's, and the median of the rounds\n", kernel.Name())
	var verdicts []verdict
	for _, w := range s.workloads {
		if err := s.peers.dump(ctx, w.name); err != nil {
			return err
		}
		for _, threads := range s.threads {
			found, err := s.contest(ctx, out, w, threads)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			verdicts = append(verdicts, found...)
		}
	}
	return summarise(out, verdicts)
}

// contest lets both sides take turns, since a shared machine's speed drifts between one measurement and the next.
func (s settings) contest(ctx context.Context, out io.Writer, w workload, threads int) ([]verdict, error) {
	if err := useFirstCores(threads); err != nil {
		return nil, err
	}
	runtime.GOMAXPROCS(threads)
	experiments.SetThreads(threads)
	var ours, theirs []measurement
	for rivals := s.peers; s.rounds > 0; s.rounds-- {
		turn, err := measure(ctx, w, filepath.Join(s.peers.inputs, w.name), s.launch)
		if err != nil {
			return nil, err
		}
		if ours = addRound(ours, turn); s.alone {
			continue
		}
		if turn, err = rivals.measure(ctx, w.name, threads); err != nil {
			return nil, err
		}
		theirs = addRound(theirs, turn)
		rivals.only = closeRivals(w, ours, theirs)
	}
	return compare(out, w, threads, ours, theirs), nil
}
