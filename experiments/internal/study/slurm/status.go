package slurm

import (
	"regexp"
	"slices"
	"strings"
)

// The states that callers tell apart.
const (
	Pending   = "PENDING"
	Running   = "RUNNING"
	Completed = "COMPLETED"
)

// Status is what squeue says of a task. It is the zero value once Slurm has forgotten the task.
type Status struct {
	State  string
	Reason string // why it waits, such as Priority
}

// statusLine does not match the heading "CLUSTER: name", which some versions print even under --noheader.
var statusLine = regexp.MustCompile(`(?m)^\s*(\d\S*) +(\S+)(.*)$`)

func parseStatus(line string) (task string, status Status, ok bool) {
	match := statusLine.FindStringSubmatch(line)
	if match == nil {
		return "", Status{}, false
	}
	status.State = match[2]
	if reason := strings.TrimSpace(match[3]); status.State == Pending && reason != "None" {
		status.Reason = reason
	}
	return match[1], status, true
}

// Over reports whether the task will not run again.
func (s Status) Over() bool {
	return slices.Contains([]string{"", Completed, "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED"}, s.State)
}

// Ending reports whether the task is over, or has already been told to stop.
func (s Status) Ending() bool { return s.Over() || s.State == "COMPLETING" }

// obstacles lists the reasons for waiting that other jobs' ending does not remove (squeue(1), "Job reason codes").
var obstacles = []struct {
	reason  *regexp.Regexp
	meaning string
}{
	{regexp.MustCompile(`^PartitionTimeLimit|MaxWallDurationPerJob`), "they ask for more time than is allowed; lower launcher.time, since a run that nears its limit saves itself and queues again"},
	{regexp.MustCompile(`^(QOS|Assoc)(Max\w+Per(Job|Node)|Min)|^MaxMemPerLimit`), "they ask for more or less than the account or QOS allows one job; change launcher.cpus, launcher.memory or launcher.options"},
	{regexp.MustCompile(`^Partition(Config|NodeLimit)|^BadConstraints`), "no node of the partition can give what they ask for; change launcher.partition, launcher.cpus, launcher.memory or launcher.options"},
	{regexp.MustCompile(`^Partition(Down|Inactive)`), "the partition starts no jobs at present; wait for it, or change launcher.partition"},
	{regexp.MustCompile(`^ReqNodeNotAvail`), "the nodes are down, or reserved before the time limit would end; wait for them, or lower launcher.time"},
	{regexp.MustCompile(`^(Invalid(Account|QOS)|(Account|QOS)NotAllowed)`), "the account or QOS may not be used here; change launcher.account or launcher.options"},
	{regexp.MustCompile(`^(QOS|Assoc)Grp\w*(?:[^n]Minutes|Wall)`), "the allocation is used up; change launcher.account, or ask for more"},
	{regexp.MustCompile(`^DependencyNeverSatisfied`), "they depend on a job that has not ended as required; change launcher.options"},
	{regexp.MustCompile(`^JobHeld|^JobHoldMaxRequeue|held`), "they are held; release them with scontrol release, or ask the administrators"},
}

// Obstacle explains why a task will not start unless somebody acts, or returns "" if it only awaits its turn.
func (s Status) Obstacle() string {
	for _, o := range obstacles {
		if o.reason.MatchString(s.Reason) {
			return o.meaning
		}
	}
	return ""
}
