// Package slurm submits, watches and cancels job arrays through Slurm's own commands.
//
// Jobs are found by their name and owner rather than by number. So a new process can take up the jobs
// of one that died, and a cancellation cannot miss a job whose number was never heard.
package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// patience bounds each command, so that a scheduler that hangs is noticed.
const patience = 2 * time.Minute

// Queue is this user's jobs of one name.
type Queue struct{ Name string }

// Available returns an error if Slurm's commands are not installed.
func Available() error {
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(name); err != nil {
			return err
		}
	}
	return nil
}

func call(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stderr = &complaints
	// These would hide some of our jobs, or have scancel ask questions.
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUEUE_") || strings.HasPrefix(v, "SCANCEL_") })
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(complaints.String()))
	}
	return string(out), nil
}

var arraySize = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`)

// MostTasks returns how many tasks one array may have.
func MostTasks(ctx context.Context) int {
	const usual = 1001
	settings, _ := call(ctx, "scontrol", "show", "config") // If this fails, sbatch will say why.
	if match := arraySize.FindStringSubmatch(settings); match != nil {
		if n, err := strconv.Atoi(match[1]); err == nil && n > 0 {
			return n
		}
	}
	return usual
}

// Submit queues a script as an array of tasks, of which at most concurrency run at once unless that
// is 0. options are further arguments for sbatch. It returns the array's number.
func (q Queue) Submit(ctx context.Context, script string, tasks, concurrency int, options []string) (string, error) {
	array := fmt.Sprintf("--array=0-%d", tasks-1)
	if concurrency > 0 {
		array += fmt.Sprintf("%%%d", concurrency)
	}
	// Of two arguments for one option, the later holds.
	args := slices.Concat(
		[]string{"--output=/dev/null", "--requeue", "--export=ALL"}, options,
		[]string{"--parsable", "--job-name=" + q.Name, array, script},
	)
	out, err := call(ctx, "sbatch", args...)
	if err != nil {
		return "", err
	}
	out = strings.TrimSpace(out) // A site's wrapper may print lines of its own first.
	id, _, _ := strings.Cut(out[strings.LastIndex(out, "\n")+1:], ";")
	if _, err := strconv.Atoi(id); err != nil {
		return "", fmt.Errorf("sbatch gave no job number, but %q", out)
	}
	return id, nil
}

// State is a task's state, such as RUNNING. It is empty once Slurm has forgotten the task.
type State string

// Over reports whether the task will not run again.
func (s State) Over() bool {
	return slices.Contains([]State{"", "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED"}, s)
}

// States returns the state of each task that Slurm remembers, by its ARRAY_TASK number.
func (q Queue) States(ctx context.Context) (map[string]State, error) {
	out, err := call(ctx, "squeue", append(q.filter(), "--all", "--noheader", "--array", "--states=all", "--format=%i %T")...)
	states := map[string]State{}
	for line := range strings.Lines(out) {
		if task, state, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			states[task] = State(state)
		}
	}
	return states, err
}

// Cancel stops every job of the queue, even if ctx is done.
func (q Queue) Cancel(ctx context.Context) error {
	_, err := call(context.WithoutCancel(ctx), "scancel", q.filter()...)
	return err
}

func (q Queue) filter() []string {
	return []string{"--name=" + q.Name, fmt.Sprint("--user=", os.Getuid())}
}
