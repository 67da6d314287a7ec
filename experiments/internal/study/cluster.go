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
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/study/slurm"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

const (
	silenceLimit = 30 * time.Minute // how long the scheduler may fail to answer
	slowestPoll  = 12               // the longest time between looks at a queue that stands still, in units of launcher.poll
	clustersFile = "clusters.txt"   // in jobs: the clusters that the study has sent jobs to
)

// ErrHangUp is the cause to cancel a study's context with when its terminal has closed. Runs on this
// machine then save and stop as on Ctrl-C, but jobs on a cluster are left to go on.
var ErrHangUp = errors.New("the terminal was closed")

// cluster runs a study as Slurm job arrays. The study's folder and the data must be visible on the nodes.
type cluster struct {
	*study
	options      config.Launcher
	destinations []string        // the clusters that sbatch may choose
	explained    map[string]bool // the reasons for waiting that have been warned of
	shown        string          // the last line of progress
}

func newCluster(s *study, options config.Launcher) (launcher, error) {
	if err := slurm.Available(); err != nil {
		return nil, fault.Atf("launcher", "Slurm is not installed here (%w); run this on the cluster's login node, or add -set launcher.type=local", err)
	}
	return &cluster{study: s, options: options, destinations: slurm.Destinations(options.Options), explained: map[string]bool{}}, nil
}

// newQueue names the jobs after the study's folder, however the path to that is spelt.
func (c *cluster) newQueue() *slurm.Queue {
	path, err := filepath.EvalSymlinks(c.root)
	if err != nil {
		path = c.root
	}
	hash := sha256.Sum256([]byte(path))
	return &slurm.Queue{Name: fmt.Sprintf("harmonium-%x", hash[:6])}
}

// recordClusters lets a later start find the jobs, even if it is given another launcher.
func (c *cluster) recordClusters(queue *slurm.Queue) error {
	return store.WriteBytes(c.folder.Path(jobsFolder, clustersFile), []byte(strings.Join(queue.Clusters(), "\n")+"\n"))
}

func (c *cluster) settle(ctx context.Context) error {
	if !c.folder.Has(jobsFolder) {
		return nil
	}
	queue := c.newQueue()
	queue.Watch(c.destinations...)
	if text, err := os.ReadFile(c.folder.Path(jobsFolder, clustersFile)); err == nil {
		queue.Watch(strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
	}
	told := false
	return cmp.Or(c.follow(ctx, queue, func(statuses map[string]slurm.Status) (progress, error) {
		if allAre(statuses, slurm.Status.Over) {
			return finished, nil
		}
		if !told {
			told = true
			c.log.Note("this study's earlier jobs are still in the queue; following those first")
		}
		c.show(statuses, 0)
		return idle, nil
	}), ctx.Err())
}

func (c *cluster) launch(ctx context.Context, runs []*run) error {
	// Under `go run` the executable is a temporary file, which the nodes cannot see.
	program := filepath.Join(c.root, jobsFolder, "harmonium")
	if err := copyProgram(program, c.program); err != nil {
		return err
	}
	f := &feeder{cluster: c, program: program, queue: c.newQueue(), unsent: runs, mostTasks: slurm.MostTasks(ctx, c.destinations)}
	return c.follow(ctx, f.queue, func(statuses map[string]slurm.Status) (progress, error) { return f.step(ctx, statuses) })
}

// progress is what the caller of follow makes of one look at the queue.
type progress int

const (
	idle     progress = iota // it waits for the queue to change
	busy                     // it wants to look again soon
	finished                 // it needs no job any more
)

// follow shows the queue to look, ever more rarely while nothing changes, until that has finished and
// every job is over. If ctx ends, it cancels the jobs, and goes on while they save themselves.
func (c *cluster) follow(ctx context.Context, queue *slurm.Queue, look func(map[string]slurm.Status) (progress, error)) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval, waits.RandomizationFactor = c.options.Poll, slowestPoll*c.options.Poll, 0
	lasting := context.WithoutCancel(ctx)
	interrupted, limit, heard, warned := ctx.Done(), silenceLimit, time.Now(), false
	var previous map[string]slurm.Status
	for asking := ctx; ; {
		if errors.Is(context.Cause(ctx), ErrHangUp) {
			return fmt.Errorf("%w, and the Slurm jobs are left to go on; take the study up again with: -out %q -resume", ErrHangUp, c.folder.Dir)
		}
		if interrupted != nil && ctx.Err() != nil {
			c.log.Note("cancelling the Slurm jobs")
			_ = queue.Cancel(lasting) // Whatever outlives this is cancelled again below.
			interrupted, asking, limit, heard = nil, lasting, savingTime, time.Now()
			waits.InitialInterval = min(c.options.Poll, time.Second)
			waits.Reset()
		}
		statuses, err := queue.Statuses(asking)
		if err == nil {
			state, lookErr := look(statuses)
			if lookErr != nil || state == finished && allAre(statuses, slurm.Status.Over) {
				return lookErr
			}
			// A job may reach the queue after its run is over or was cancelled, if the controller was slow to take it.
			if (interrupted == nil || state == finished && anyPending(statuses)) && !allAre(statuses, slurm.Status.Ending) {
				err = queue.Cancel(lasting)
			}
			if state == busy || !maps.Equal(statuses, previous) {
				waits.Reset()
			}
			previous = statuses
		}
		switch {
		case err == nil:
			heard, warned = time.Now(), false
		case asking.Err() != nil:
			continue
		case time.Since(heard) > limit:
			return fmt.Errorf("%w\nany jobs are left as they are; take them up again with: -out %q -resume, or stop them with: %s", err, c.folder.Dir, queue.CancelCommand())
		case !warned:
			warned = true
			c.log.Warn(err.Error() + "; trying again")
		}
		select {
		case <-interrupted:
		case <-time.After(waits.NextBackOff()):
		}
	}
}

// show says how many tasks run and wait, if that has changed, and warns of any that may wait for ever.
// They are not cancelled, since an administrator may yet let them start.
func (c *cluster) show(statuses map[string]slurm.Status, unsent int) {
	running, waiting, reasons := 0, 0, map[string]bool{}
	for _, status := range statuses {
		switch {
		case status.State == slurm.Running:
			running++
		case !status.Ending():
			waiting++
		}
		if status.Reason != "" {
			reasons[status.Reason] = true
		}
		if obstacle := status.Obstacle(); obstacle != "" && !c.explained[status.Reason] {
			c.explained[status.Reason] = true
			c.log.Warn(fmt.Sprintf("Slurm will not start some runs as things stand (%s): %s. To change the launcher, press Ctrl-C and add -resume", status.Reason, obstacle))
		}
	}
	line := fmt.Sprintf("Slurm: %d running, %d waiting", running, waiting)
	if len(reasons) > 0 {
		line += " (" + strings.Join(slices.Sorted(maps.Keys(reasons)), ", ") + ")"
	}
	if unsent > 0 {
		line += fmt.Sprintf(", %d still to submit", unsent)
	}
	if line != c.shown && running+waiting > 0 {
		c.shown = line
		c.log.Note(line)
	}
}

func allAre(statuses map[string]slurm.Status, holds func(slurm.Status) bool) bool {
	for _, status := range statuses {
		if !holds(status) {
			return false
		}
	}
	return true
}

func anyPending(statuses map[string]slurm.Status) bool {
	return !allAre(statuses, func(s slurm.Status) bool { return s.State != slurm.Pending })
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
