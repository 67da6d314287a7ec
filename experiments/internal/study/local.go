package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

const savingTime = time.Minute // what an interrupted run is given to save itself

// local runs a study in child processes, whose threads and memory together stay within this process's budget.
type local struct {
	*study
	options config.Launcher
}

func (*local) settle(context.Context) error { return nil }

// share divides a budget of threads. Runs side by side scale better than one run's threads, so it prefers them.
func share(budget, runs int, o config.Launcher) (parallel, threads int) {
	threads = min(o.CPUs, budget)
	parallel = min(runs, budget/max(threads, 1), cmp.Or(o.Concurrency, runs))
	return parallel, cmp.Or(threads, budget/parallel)
}

// launch tries the runs that were short of memory again, half as many at a time, and at last alone.
func (l *local) launch(ctx context.Context, runs []*run) error {
	options := l.options
	for len(runs) > 0 && ctx.Err() == nil {
		parallel, threads := share(kernel.Threads(), len(runs), options)
		runs = l.runSideBySide(ctx, runs, parallel, threads)
		options.Concurrency = parallel / 2
		if len(runs) > 0 {
			l.log.Notef("%d runs need more than their share of the memory; trying those again, %d at a time", len(runs), options.Concurrency)
		}
	}
	return nil
}

// runSideBySide gives each child an equal share of the memory, and returns the runs for which that was too little.
func (l *local) runSideBySide(ctx context.Context, runs []*run, parallel, threads int) (cramped []*run) {
	limit := fmt.Sprint(memory.Variable, "=", max(memory.Available()/int64(parallel), 1))
	queue := make(chan *run, len(runs))
	for _, r := range runs {
		queue <- r
	}
	close(queue)
	var (
		workers sync.WaitGroup
		ending  sync.Mutex
	)
	for range parallel {
		workers.Go(func() {
			// Linux ties a child's death signal to the thread that started it.
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for r := range queue {
				if ctx.Err() != nil {
					return
				}
				environment := l.environment(r)
				if parallel > 1 {
					environment = append(environment, limit)
				}
				err := l.execute(ctx, r, threads, environment)
				ending.Lock()
				// The system kills a process for its memory without letting it say a word.
				said := l.readOutcome(r)
				if parallel > 1 && ctx.Err() == nil && err != nil && (said.ShortOfMemory || said.Error == "") {
					cramped = append(cramped, r)
				} else {
					l.ended(ctx, r, fmt.Sprint(cmp.Or(err, errExited)))
				}
				ending.Unlock()
			}
		})
	}
	workers.Wait()
	return cramped
}

var errExited = errors.New("exit status 0")

// execute runs one child, with some more variables in its environment.
func (l *local) execute(ctx context.Context, r *run, threads int, environment []string) error {
	if err := os.RemoveAll(l.runOutcome(r)); err != nil {
		return err
	}
	log, err := os.Create(l.runLog(r))
	if err != nil {
		return err
	}
	defer log.Close()
	child := exec.CommandContext(ctx, l.program, l.arguments(r, threads)...)
	child.Stdout, child.Stderr, child.WaitDelay = log, log, savingTime
	child.Env = append(os.Environ(), environment...)
	supervise(child)
	return child.Run()
}
