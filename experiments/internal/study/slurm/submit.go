package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// Like any program that uses getopt, sbatch takes a long option by its first letters.
	clustersOption = regexp.MustCompile(`^(?:--clusters?=|-M)\s*(.+)`)
	arrayLimits    = regexp.MustCompile(`(?im)(?:^MaxArraySize\s*|\bmax_array_tasks)=\s*(\d+)`)
	jobNumber      = regexp.MustCompile(`(?m)^(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )(\S+))?\s*$`)
)

// Destinations returns the clusters to which sbatch may send a job, given these arguments. The default one is "".
func Destinations(options []string) []string {
	list := cmp.Or(os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"))
	for _, option := range options {
		if match := clustersOption.FindStringSubmatch(option); match != nil {
			list = match[1]
		}
	}
	return strings.Split(list, ",")
}

// MostTasks returns how many tasks one array may have on all of the clusters; 0 if arrays are turned off.
func MostTasks(ctx context.Context, clusters []string) int {
	const usual = 1001
	var limits []int
	for _, cluster := range clusters {
		settings, _ := call(ctx, cluster, "scontrol", "show", "config") // If this fails, sbatch will say why.
		for _, match := range arrayLimits.FindAllStringSubmatch(settings, -1) {
			if n, err := strconv.Atoi(match[1]); err == nil {
				limits = append(limits, n)
			}
		}
	}
	if limits == nil {
		return usual
	}
	return slices.Min(limits)
}

// Job is a request to sbatch.
type Job struct {
	Script      string
	Tasks       int      // the size of its array; 0 for a job that is none, and runs the script's first task
	Concurrency int      // the most tasks that run at once; 0 for no limit
	Options     []string // further arguments
}

// Receipt is sbatch's answer.
type Receipt struct {
	Number  string
	Cluster string // "" for the default one
}

// Submit queues a job. After an error, Diagnose says what became of it.
func (q *Queue) Submit(ctx context.Context, job Job) (Receipt, error) {
	// Of two arguments for one option, the later holds.
	args := slices.Concat([]string{"--output=/dev/null", "--requeue", "--export=ALL"}, job.Options, []string{"--parsable", "--job-name=" + q.Name})
	if job.Tasks > 0 {
		array := fmt.Sprintf("--array=0-%d", job.Tasks-1)
		if job.Concurrency > 0 {
			array += fmt.Sprintf("%%%d", job.Concurrency)
		}
		args = append(args, array)
	}
	out, err := call(ctx, "", "sbatch", append(args, job.Script)...)
	// A site's wrapper may print lines of its own, and may fail after sbatch has succeeded.
	if matches := jobNumber.FindAllStringSubmatch(out, -1); matches != nil {
		last := matches[len(matches)-1]
		q.Watch(last[2])
		return Receipt{Number: last[1], Cluster: last[2]}, nil
	}
	if err == nil {
		err = fmt.Errorf("sbatch gave no job number, but %q", out)
	}
	return Receipt{}, err
}

// Failure is a way for a submission to fail.
type Failure int

// The failures.
const (
	Refused       Failure = iota // for a reason not listed here
	Unanswered                   // the job may or may not have been queued
	QueueFull                    // this many more jobs are not allowed until some have ended
	ArrayTooLarge                // a smaller array may be taken
)

// Slurm's commands exit with 1 whatever went wrong, so only their words tell the failures apart. These are from slurm_errno.c.
var (
	lostContact = regexp.MustCompile(`(?i)timed out|unable to contact|zero bytes were|communication \w+ failure|message (send|receive) failure|` +
		`standby mode|connection (refused|reset)|transport endpoint|talking to the database|unexpected message|rate limit`)
	submitLimit = regexp.MustCompile(`(Max|Grp)Submit|temporarily una|queue full|Unable to create job record`)
	otherLimit  = regexp.MustCompile(`\b(QOS|Assoc)[A-Z]\w+`)
)

// Diagnose interprets an error of Submit.
func Diagnose(err error) Failure {
	var exit *exec.ExitError
	killed := errors.As(err, &exit) && !exit.Exited()
	switch said := err.Error(); {
	case killed || lostContact.MatchString(said):
		return Unanswered
	case strings.Contains(said, "Invalid job array specification"):
		return ArrayTooLarge
	// Every limit of the accounting gives the same sentence, which the limit's own name may precede.
	case submitLimit.MatchString(said), strings.Contains(said, "job submit limit") && !otherLimit.MatchString(said):
		return QueueFull
	}
	return Refused
}
