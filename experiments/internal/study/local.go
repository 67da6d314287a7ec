package study

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/kernel"
)

const savingTime = time.Minute // what an interrupted run is given to save itself

// local runs a study in child processes, whose threads together stay within this process's budget.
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

func (l *local) launch(ctx context.Context, runs []*run) error {
	parallel, threads := share(kernel.Threads(), len(runs), l.options)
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
				how := l.execute(ctx, r, threads)
				ending.Lock()
				l.ended(ctx, r, how)
				ending.Unlock()
			}
		})
	}
	workers.Wait()
	return nil
}

// execute runs one child, and returns how that ended.
func (l *local) execute(ctx context.Context, r *run, threads int) (how string) {
	log, err := os.Create(l.runLog(r))
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	child := exec.CommandContext(ctx, l.program, l.arguments(r, threads)...)
	child.Stdout, child.Stderr, child.WaitDelay = log, log, savingTime
	child.Env = append(os.Environ(), l.environment(r)...)
	supervise(child)
	if err = child.Run(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}
