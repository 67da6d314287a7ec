package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/experiments/internal/study/slurm"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

const (
	visibleAfter = time.Minute // how long a network file system may take to show a node's files
	limitMemory  = 60          // how long a refusal keeps the queue short, in units of launcher.poll
	mostRefusals = 8           // of a single job, before a limit that nothing accounts for is taken to be zero
)

// feeder hands a study's runs to Slurm as fast as that will take them, and sees each to its end.
//
// Limits on submitted jobs are many, are shared with the user's other work, and are not readable
// everywhere. So the feeder learns them as TCP does: after a refusal, it offers half as much.
type feeder struct {
	*cluster
	program string
	queue   *slurm.Queue

	unsent []*run
	sent   []*submission // whose end has not been seen

	mostTasks   int       // in one array; 0 if the cluster has no arrays
	window      int       // the most runs to keep in the queue; 0 if no refusal has narrowed it
	narrowedAt  time.Time // when one last did
	scripts     int       // how many have been submitted, or may have been
	accepted    bool      // whether Slurm has taken any
	shutOut     bool      // whether other jobs have left no room at all
	refusals    int       // in a row, of a single job, while the user had no other
	silentSince time.Time // when sbatch began to go unanswered; zero if it answers
}

// submission is a run that has been handed to sbatch.
type submission struct {
	*run
	task   string    // its number; "" if sbatch did not answer, and no task has claimed the run since
	overAt time.Time // since when Slurm has shown it as over
}

// step takes one look at the queue: it records the runs that have ended, and fills their places.
func (f *feeder) step(ctx context.Context, statuses map[string]slurm.Status) (progress, error) {
	before := len(f.sent)
	strangers := f.hasStrangers(statuses)
	f.sent = slices.DeleteFunc(f.sent, func(s *submission) bool { return f.resolve(ctx, s, statuses, strangers) })
	if ctx.Err() != nil {
		f.unsent = nil
	}
	if len(f.sent)+len(f.unsent) == 0 {
		return finished, nil
	}
	f.show(statuses, len(f.unsent))
	deciding := slices.ContainsFunc(f.sent, func(s *submission) bool { return !s.overAt.IsZero() })
	remaining := len(f.sent)
	if err := f.fill(ctx); err != nil {
		return idle, err
	}
	// While sbatch goes unanswered, the controller is overloaded, and is best left alone.
	if f.silentSince.IsZero() && (deciding || remaining != before || remaining != len(f.sent)) {
		return busy, nil
	}
	return idle, nil
}

// hasStrangers reports whether the queue holds live tasks of this study whose numbers sbatch never told.
func (f *feeder) hasStrangers(statuses map[string]slurm.Status) bool {
	known := map[string]bool{}
	for _, s := range f.sent {
		known[s.task] = true
	}
	for task, status := range statuses {
		if !status.Over() && !known[task] {
			return true
		}
	}
	return false
}

// resolve reports whether a submission needs no more watching: its run has ended, or never reached the queue.
func (f *feeder) resolve(ctx context.Context, s *submission, statuses map[string]slurm.Status, strangers bool) bool {
	var claimant string
	if statuses[s.task].Over() {
		// The task that does the run need not be the one that sbatch told of.
		claimant = slurm.Claimant(f.runClaim(s.run))
		s.task = cmp.Or(claimant, s.task)
	}
	status := statuses[s.task]
	if !status.Over() || s.task == "" && strangers {
		s.overAt = time.Time{}
		return false
	}
	if s.overAt.IsZero() {
		s.overAt = time.Now()
	}
	if ctx.Err() == nil && time.Since(s.overAt) < f.benefitOfDoubt(s, status) {
		return false
	}
	if s.task == "" {
		f.unsent = append(f.unsent, s.run)
		return true
	}
	how := fmt.Sprintf("Slurm job %s: %s", s.task, cmp.Or(status.State, "gone from the queue"))
	if claimant == "" && status.State == "FAILED" {
		how += " before it began; check that the nodes can write to the study's folder"
	}
	f.silentSince = time.Time{}
	f.ended(ctx, s.run, how)
	return true
}

// benefitOfDoubt returns how long a task must have looked over before its run is judged. One that is about
// to be requeued may look over for a moment, and a node's files may be slow to appear here.
func (f *feeder) benefitOfDoubt(s *submission, status slurm.Status) time.Duration {
	if result, err := runner.ReadResult(f.runDir(s.run)); err == nil && result.Status == runner.Done {
		return 0
	}
	mayHaveSucceeded := status.State == slurm.Completed || status.State == "" && s.task != ""
	if mayHaveSucceeded && f.readOutcome(s.run).Error == "" {
		return visibleAfter
	}
	return f.options.Poll
}

// fill submits runs until the queue holds as many as it may.
func (f *feeder) fill(ctx context.Context) error {
	if time.Since(f.narrowedAt) > limitMemory*f.options.Poll { // The user's other jobs may have made room.
		f.window = 0
	}
	// Slurm limits concurrency within one array only. So arrays that go into an empty queue take turns,
	// and after those, runs are added only while the whole queue stays within the limit.
	unhindered, after := len(f.sent) == 0, ""
	for ctx.Err() == nil {
		room := cmp.Or(f.window, f.options.Queued) - len(f.sent)
		if f.options.Concurrency > 0 && !unhindered {
			room = min(room, f.options.Concurrency-len(f.sent))
		}
		size := min(room, len(f.unsent), max(f.mostTasks, 1))
		if size <= 0 {
			break
		}
		job, err := f.writeJob(f.unsent[:size], after)
		if err != nil {
			return err
		}
		receipt, err := f.queue.Submit(ctx, job)
		if err != nil {
			if again, err := f.recoverFrom(ctx, err, size); !again {
				return err
			}
			continue
		}
		f.markSent(size, receipt.Number)
		f.accepted, f.refusals, f.silentSince = true, 0, time.Time{}
		if f.shutOut {
			f.shutOut, f.window = false, 0
		}
		f.log.Notef("submitted %d runs as Slurm job %s, named %s", size, receipt.Number, f.queue.Name)
		if err := f.recordClusters(f.queue); err != nil {
			return err
		}
		// A job cannot wait for one on another cluster.
		unhindered, after = unhindered && receipt.Cluster == "", ""
		if unhindered && f.options.Concurrency > 0 {
			after = receipt.Number
		}
	}
	return nil
}

// markSent moves the first runs that are unsent to those that are watched. job is "" if its number is unknown.
func (f *feeder) markSent(size int, job string) {
	for i, r := range f.unsent[:size] {
		task := job
		if job != "" && f.mostTasks > 0 {
			task = fmt.Sprintf("%s_%d", job, i)
		}
		f.sent = append(f.sent, &submission{run: r, task: task})
	}
	f.unsent = f.unsent[size:]
	f.scripts++
}

// recoverFrom deals with sbatch's failure to take some runs, and reports whether to offer it fewer at once.
// It gives up only when none of the study's jobs is left in the queue.
func (f *feeder) recoverFrom(ctx context.Context, err error, size int) (again bool, fatal error) {
	failure := slurm.Diagnose(err)
	switch {
	case failure == slurm.Unanswered || ctx.Err() != nil:
		if f.silentSince.IsZero() && ctx.Err() == nil {
			f.silentSince = time.Now()
			f.log.Warn(err.Error() + "; whatever did not reach the queue will be submitted again")
		} else if len(f.sent) == 0 && ctx.Err() == nil && time.Since(f.silentSince) > silenceLimit {
			return false, fmt.Errorf("%w\nonce Slurm answers again, go on with: -out %q -resume", err, f.folder.Dir)
		}
		f.markSent(size, "")
		f.queue.Watch(f.destinations...)
		return false, f.recordClusters(f.queue)
	case failure == slurm.ArrayTooLarge && f.mostTasks > 0 && (size > 1 || !f.accepted):
		f.mostTasks = size / 2
		return true, nil
	}
	// A site's own rules can limit the queue in any words, so every refusal is first taken for a limit.
	f.window, f.narrowedAt = max(len(f.sent)+size/2, 1), time.Now()
	switch {
	case size > 1 || len(f.sent) > 0:
		return size > 1, nil
	case failure != slurm.QueueFull:
		return false, fault.At("launcher", err)
	case !f.accepted && !slurm.HasJobs(ctx, f.destinations):
		if f.refusals++; f.refusals == mostRefusals {
			return false, fault.Atf("launcher", "%w\nyou have no other job in the queue, so check that launcher.account and launcher.partition allow you any", err)
		}
	}
	f.shutOut = true
	if !f.explained[err.Error()] {
		f.explained[err.Error()] = true
		f.log.Warn(err.Error() + "; waiting for other jobs to make room")
	}
	return false, nil
}

// writeJob writes the script for some runs. Unless after is "", they wait for that job to end.
func (f *feeder) writeJob(runs []*run, after string) (slurm.Job, error) {
	o := f.options
	cpus := max(o.CPUs, 1)
	job := slurm.Job{
		Script:      filepath.Join(f.root, jobsFolder, fmt.Sprintf("array-%d.sh", f.scripts)),
		Tasks:       min(len(runs), f.mostTasks),
		Concurrency: o.Concurrency,
		Options:     []string{"--ntasks=1", fmt.Sprint("--cpus-per-task=", cpus)},
	}
	if o.Requeues > 0 {
		job.Options = append(job.Options, "--signal=B:USR1@60")
	}
	for _, option := range [][2]string{{"partition", o.Partition}, {"account", o.Account}, {"time", o.Time}, {"mem", o.Memory}} {
		if option[1] != "" {
			job.Options = append(job.Options, "--"+option[0]+"="+option[1])
		}
	}
	job.Options = append(job.Options, o.Options...)
	if after != "" {
		job.Options = append(job.Options, "--dependency=afterany:"+after)
	}
	var tasks []slurm.Task
	for _, r := range runs {
		command := append([]string{f.program}, f.arguments(r, cpus)...)
		tasks = append(tasks, slurm.Task{Command: command, Environment: f.environment(r), Log: f.runLog(r), Claim: f.runClaim(r)})
	}
	return job, store.WriteBytes(job.Script, []byte(slurm.Script(tasks, o.Requeues)))
}
