package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/study/slurm"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

const (
	silenceLimit = 30 * time.Minute // how long the scheduler may fail to answer
	visibleAfter = time.Minute      // how long a network file system may take to show a node's files
)

// cluster runs a study as Slurm job arrays. The study's folder and the data must be visible on the nodes.
type cluster struct {
	*study
	options config.Launcher
}

func newCluster(s *study, options config.Launcher) (launcher, error) {
	if err := slurm.Available(); err != nil {
		return nil, fault.Atf("launcher", "Slurm is not installed here (%w); run this on the cluster's login node, or add -set launcher.type=local", err)
	}
	return &cluster{s, options}, nil
}

// queue names the jobs after the study's folder, however the path to that is spelt.
func (c *cluster) queue() slurm.Queue {
	path, err := filepath.EvalSymlinks(c.root)
	if err != nil {
		path = c.root
	}
	hash := sha256.Sum256([]byte(path))
	return slurm.Queue{Name: fmt.Sprintf("harmonium-%x", hash[:6])}
}

func (c *cluster) settle(ctx context.Context) error {
	if !c.folder.Has(jobsFolder) {
		return nil
	}
	told := false
	return cmp.Or(c.follow(ctx, func(states map[string]slurm.State) bool {
		if !allOver(states) && !told {
			told = true
			c.log.Note("this study's earlier jobs are still in the queue; following those first")
		}
		return true
	}), ctx.Err())
}

func (c *cluster) launch(ctx context.Context, runs []*run) error {
	tasks, err := c.submit(ctx, runs)
	if err != nil && ctx.Err() == nil {
		return errors.Join(err, c.cancelSome(ctx, len(tasks)))
	}
	overAt, shown := map[string]time.Time{}, ""
	return c.follow(ctx, func(states map[string]slurm.State) bool {
		running := 0
		for _, id := range slices.Sorted(maps.Keys(tasks)) {
			state := states[id]
			if state == "RUNNING" {
				running++
			}
			if !state.Over() {
				delete(overAt, id)
				continue
			}
			if overAt[id].IsZero() {
				overAt[id] = time.Now()
			}
			if ctx.Err() != nil || c.hasEnded(tasks[id], state, time.Since(overAt[id])) {
				c.ended(ctx, tasks[id], fmt.Sprintf("Slurm job %s: %s", id, cmp.Or(state, "gone from the queue")))
				delete(tasks, id)
			}
		}
		if line := fmt.Sprintf("Slurm: %d running, %d waiting", running, len(tasks)-running); line != shown && len(tasks) > 0 {
			shown = line
			c.log.Note(line)
		}
		return len(tasks) == 0
	})
}

// hasEnded reports whether a task that Slurm has shown as over for some time can be judged. One that is
// about to be requeued may look over for a moment, and a node's files may be slow to appear here.
func (c *cluster) hasEnded(r *run, state slurm.State, since time.Duration) bool {
	if result, err := runner.ReadResult(c.runDir(r)); err == nil && result.Status == runner.Done {
		return true
	}
	if state == "COMPLETED" {
		return since >= visibleAfter
	}
	return since >= c.options.Poll
}

func (c *cluster) cancelSome(ctx context.Context, submitted int) error {
	if submitted == 0 {
		return nil
	}
	return c.queue().Cancel(ctx)
}

// submit queues the runs in as few arrays as the cluster allows, and returns those queued, by task.
func (c *cluster) submit(ctx context.Context, runs []*run) (map[string]*run, error) {
	// Under `go run` the executable is a temporary file, which the nodes cannot see.
	program := filepath.Join(c.root, jobsFolder, "harmonium")
	if err := copyProgram(program, c.program); err != nil {
		return nil, err
	}
	submitted, previous := map[string]*run{}, ""
	for part := range slices.Chunk(runs, slurm.MostTasks(ctx)) {
		var tasks []slurm.Task
		for _, r := range part {
			tasks = append(tasks, slurm.Task{Command: append([]string{program}, c.arguments(r, c.cpus())...), Log: c.runLog(r)})
		}
		script := filepath.Join(c.root, jobsFolder, fmt.Sprintf("array-%d.sh", len(submitted)))
		if err := store.WriteBytes(script, []byte(slurm.Script(tasks, c.environment(), c.options.Requeues))); err != nil {
			return submitted, err
		}
		options := c.sbatchOptions()
		if previous != "" && c.options.Concurrency > 0 { // The limit holds for each array, so they take turns.
			options = append(options, "--dependency=afterany:"+previous)
		}
		id, err := c.queue().Submit(ctx, script, len(part), c.options.Concurrency, options)
		if err != nil {
			return submitted, fault.At("launcher", err)
		}
		for i, r := range part {
			submitted[fmt.Sprintf("%s_%d", id, i)] = r
		}
		c.log.Notef("submitted %d runs as Slurm job %s, named %s", len(part), id, c.queue().Name)
		previous = id
	}
	return submitted, nil
}

func (c *cluster) cpus() int { return max(c.options.CPUs, 1) }

func (c *cluster) sbatchOptions() []string {
	o := c.options
	options := []string{"--ntasks=1", fmt.Sprint("--cpus-per-task=", c.cpus())}
	if o.Requeues > 0 {
		options = append(options, "--signal=B:USR1@60")
	}
	for _, option := range [][2]string{{"partition", o.Partition}, {"account", o.Account}, {"time", o.Time}, {"mem", o.Memory}} {
		if option[1] != "" {
			options = append(options, "--"+option[0]+"="+option[1])
		}
	}
	return append(options, o.Options...)
}

// follow shows the queue to look until that is content and every job is over. If ctx ends, it cancels
// the jobs, and goes on while they save themselves.
func (c *cluster) follow(ctx context.Context, look func(map[string]slurm.State) (content bool)) error {
	interrupted, poll, limit, heard, warned := ctx.Done(), c.options.Poll, silenceLimit, time.Now(), false
	for {
		if interrupted != nil && ctx.Err() != nil {
			c.log.Note("cancelling the Slurm jobs")
			if err := c.queue().Cancel(ctx); err != nil {
				return fmt.Errorf("%w\nthe jobs may still be running; stop them with: scancel --name=%s", err, c.queue().Name)
			}
			interrupted, poll, limit = nil, min(poll, time.Second), savingTime
		}
		states, err := c.queue().States(context.WithoutCancel(ctx))
		switch {
		case err == nil:
			if heard, warned = time.Now(), false; look(states) && allOver(states) {
				return nil
			}
		case time.Since(heard) > limit:
			return fmt.Errorf("%w\nany jobs are left as they are; take them up again with: -out %q -resume", err, c.folder.Dir)
		case !warned:
			warned = true
			c.log.Warn(err.Error() + "; trying again")
		}
		select {
		case <-interrupted:
		case <-time.After(poll):
		}
	}
}

func allOver(states map[string]slurm.State) bool {
	for _, state := range states {
		if !state.Over() {
			return false
		}
	}
	return true
}

func copyProgram(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	err = store.WriteFile(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
	if err != nil {
		return err
	}
	return os.Chmod(to, 0o755)
}
