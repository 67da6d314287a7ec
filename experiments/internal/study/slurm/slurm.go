// Package slurm submits, watches and cancels job arrays through Slurm's own commands.
//
// Jobs are found by their name and owner rather than by number. So a new process can take up the jobs
// of one that died, and a cancellation cannot miss a job whose number was never heard.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// patience bounds each command, so that a scheduler that hangs is noticed.
const patience = 2 * time.Minute

// Queue is this user's jobs of one name.
type Queue struct {
	Name     string
	clusters []string // that may hold some of them; "" is the one that the commands ask by default
}

// Available returns an error if Slurm's commands are not installed.
func Available() error {
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(name); err != nil {
			return err
		}
	}
	return nil
}

// call runs one of Slurm's commands. Its output is returned even if it fails.
func call(ctx context.Context, cluster, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if cluster != "" {
		args = slices.Insert(args, 0, "--clusters="+cluster)
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stderr = &complaints
	command.WaitDelay = time.Second // A site's wrapper may be killed while its child holds the output open.
	// These would hide some of our jobs, have scancel ask questions, or have sbatch wait for the jobs to end.
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") || strings.HasPrefix(v, "SBATCH_WAIT=")
	})
	out, err := command.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return string(out), fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(complaints.String()))
	}
	return string(out), nil
}

// Watch adds to the clusters on which the jobs are looked for.
func (q *Queue) Watch(clusters ...string) {
	q.clusters = slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.clusters, clusters))))
}

// Clusters returns the clusters on which the jobs are looked for. The default one is "".
func (q *Queue) Clusters() []string { return q.clusters }

// Statuses returns the status of each task that Slurm remembers, by its number: ARRAY_INDEX.
func (q *Queue) Statuses(ctx context.Context) (map[string]Status, error) {
	statuses := map[string]Status{}
	for _, cluster := range q.clusters {
		out, err := call(ctx, cluster, "squeue", append(q.filter(), "--all", "--noheader", "--array", "--states=all", "--format=%i %T %r")...)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(out) {
			// Two clusters may use one number, and then a task that is over must not hide one that is not.
			if task, status, ok := parseStatus(line); ok && statuses[task].Over() {
				statuses[task] = status
			}
		}
	}
	return statuses, nil
}

// Cancel stops every job of the queue.
func (q *Queue) Cancel(ctx context.Context) error {
	var failures []error
	for _, cluster := range q.clusters {
		_, err := call(ctx, cluster, "scancel", q.filter()...)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// CancelCommand returns what a person would type to do what Cancel does.
func (q *Queue) CancelCommand() string {
	command := "scancel --name=" + q.Name
	if named := strings.Trim(strings.Join(q.clusters, ","), ","); named != "" {
		command += " --clusters=" + named
	}
	return command
}

func (q *Queue) filter() []string { return []string{"--name=" + q.Name, ownJobs()} }

func ownJobs() string { return fmt.Sprint("--user=", os.Getuid()) }

// HasJobs reports whether this user may have a job of any name waiting or running on one of the clusters.
func HasJobs(ctx context.Context, clusters []string) bool {
	return slices.ContainsFunc(clusters, func(cluster string) bool {
		out, err := call(ctx, cluster, "squeue", ownJobs(), "--all", "--noheader", "--format=%i %T %r")
		return err != nil || statusLine.MatchString(out)
	})
}
