package study_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// standInVariable names the file that holds a standIn between its commands.
const standInVariable = "HARMONIUM_TEST_STAND_IN"

var slurmCommands = []string{"sbatch", "squeue", "scancel", "scontrol"}

// standIn plays Slurm's commands, for what a cluster without a database cannot show. Time passes only
// when squeue is called, which runs the first task that waits to its end.
type standIn struct {
	Config      string   // what scontrol shows
	ArrayLimit  int      // the most tasks in an array, if not 0; -1 for no arrays
	SubmitLimit int      // the most tasks that may wait, if not 0; -1 for none
	Refusal     string   // what sbatch says beyond that
	Crowded     int      // for this many calls of squeue, the user's other jobs fill the limit
	Cluster     string   // where the jobs go; commands that do not name it find nothing
	Timeouts    []string // of the next calls of sbatch: the job is "queued", "lost", or arrives "late", with the next one
	Deaf        int      // this many calls of squeue and scancel time out
	Obstacle    string   // the reason why no task starts

	Jobs        int
	Tasks, Late []task
	MostWaiting int
	Looks       []time.Time
}

type task struct{ Job, Index, Script, State string }

func (t task) number() string { return strings.TrimSuffix(t.Job+"_"+t.Index, "_") }

func loadStandIn(path string) (s standIn) {
	must(0, json.Unmarshal(must(os.ReadFile(path)), &s))
	return s
}

func (s *standIn) save(path string) {
	must(0, os.WriteFile(path+".new", must(json.Marshal(s)), 0o666))
	must(0, os.Rename(path+".new", path))
}

// playSlurm is the main function of one of slurmCommands.
func playSlurm(command string, args []string) {
	path := os.Getenv(standInVariable)
	s := loadStandIn(path)
	option := func(name string) (value string) {
		for _, arg := range args {
			if rest, ok := strings.CutPrefix(arg, name); ok {
				value = rest
			}
		}
		return value
	}
	var complaint string
	switch {
	case command == "scontrol":
		fmt.Println(s.Config)
	case command == "sbatch":
		complaint = s.submit(option("--array="), string(must(os.ReadFile(args[len(args)-1]))))
	case s.Deaf > 0:
		s.Deaf--
		complaint = "Socket timed out on send/recv operation"
	case option("--clusters=") != s.Cluster:
	case command == "squeue":
		s.list(option("--name=") == "")
	case command == "scancel":
		for i := range s.Tasks {
			s.Tasks[i].State = strings.Replace(s.Tasks[i].State, "PENDING", "CANCELLED", 1)
		}
	}
	s.save(path)
	if complaint != "" {
		fmt.Fprintf(os.Stderr, "%s: error: %s\n", command, complaint)
		os.Exit(1)
	}
	os.Exit(0)
}

func (s *standIn) waiting() int {
	return len(slices.DeleteFunc(slices.Clone(s.Tasks), func(t task) bool { return t.State != "PENDING" }))
}

func (s *standIn) submit(array, script string) (complaint string) {
	s.Jobs++
	tasks := []task{{strconv.Itoa(s.Jobs), "", script, "PENDING"}}
	if array != "" {
		var last int
		must(fmt.Sscanf(array, "0-%d", &last))
		tasks = slices.Repeat(tasks, last+1)
		for i := range tasks {
			tasks[i].Index = strconv.Itoa(i)
		}
	}
	switch {
	case array != "" && s.ArrayLimit != 0 && len(tasks) > s.ArrayLimit:
		return "Batch job submission failed: Invalid job array specification"
	case s.Crowded > 0 || s.SubmitLimit != 0 && s.waiting()+len(tasks) > s.SubmitLimit:
		return cmp.Or(s.Refusal, "AssocMaxSubmitJobLimit\nsbatch: error: Batch job submission failed: "+
			"Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)")
	}
	fate := "told"
	if len(s.Timeouts) > 0 {
		fate, s.Timeouts = s.Timeouts[0], s.Timeouts[1:]
	}
	switch fate {
	case "late":
		s.Late = tasks
	case "queued", "told":
		s.Tasks, s.Late = slices.Concat(s.Tasks, s.Late, tasks), nil
	}
	s.MostWaiting = max(s.MostWaiting, s.waiting())
	if fate != "told" {
		return "Batch job submission failed: Socket timed out on send/recv operation"
	}
	fmt.Println(strings.TrimSuffix(fmt.Sprint(s.Jobs, ";", s.Cluster), ";"))
	return ""
}

func (s *standIn) list(everyName bool) {
	s.Looks = append(s.Looks, time.Now())
	if s.Cluster != "" {
		fmt.Println("CLUSTER:", s.Cluster)
	}
	if s.Crowded = max(s.Crowded-1, 0); everyName && s.Crowded > 0 {
		fmt.Println("999 RUNNING None")
	}
	for _, t := range s.Tasks {
		fmt.Println(t.number(), t.State, cmp.Or(s.Obstacle, "Priority"))
	}
	next := slices.IndexFunc(s.Tasks, func(t task) bool { return t.State == "PENDING" })
	if next < 0 || s.Obstacle != "" {
		return
	}
	t := &s.Tasks[next]
	script := exec.Command("sh", "-c", t.Script)
	script.Env = append(os.Environ(), "SLURM_JOB_ID="+t.Job)
	if t.Index != "" {
		script.Env = append(script.Env, "SLURM_ARRAY_JOB_ID="+t.Job, "SLURM_ARRAY_TASK_ID="+t.Index)
	}
	if t.State = "COMPLETED"; script.Run() != nil {
		t.State = "FAILED"
	}
}
