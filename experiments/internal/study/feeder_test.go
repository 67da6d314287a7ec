//go:build unix

package study_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const sixRuns = labelledRows + `
sweep: [{key: seed, range: [1, 6]}]
launcher: {type: slurm, poll: 100ms}
`

// withStandIn returns a workspace of sixRuns in which s comes before any real Slurm, and a way to see its state.
func withStandIn(t *testing.T, s standIn) (w workspace, state func() standIn) {
	t.Parallel() // These tests mostly wait.
	w, dir := newWorkspace(t, sixRuns), t.TempDir()
	for _, command := range slurmCommands {
		must(0, os.Symlink(must(os.Executable()), filepath.Join(dir, command)))
	}
	path := filepath.Join(dir, "state.json")
	w.env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), standInVariable + "=" + path}
	s.save(path)
	return w, func() standIn { return loadStandIn(path) }
}

func TestEveryRunIsDoneOnceWhateverSlurmDoes(t *testing.T) {
	for name, c := range map[string]struct {
		slurm       standIn
		set         string
		says        string
		mostWaiting int
	}{
		"a submit limit":           {slurm: standIn{SubmitLimit: 4}, says: "still to submit"},
		"a site's own limit":       {slurm: standIn{SubmitLimit: 2, Refusal: "please be kinder to the queue"}},
		"a limit that others fill": {slurm: standIn{Crowded: 3}, says: "waiting for other jobs to make room"},
		"our own bound":            {set: "queued=2", mostWaiting: 2},
		"concurrency":              {slurm: standIn{Cluster: "far", Config: "MaxArraySize = 2"}, set: "concurrency=3", mostWaiting: 3},
		"max_array_tasks": {
			slurm: standIn{ArrayLimit: 4, Config: "MaxArraySize = 1001\nSchedulerParameters = bf_continue,max_array_tasks=4"},
			says:  "submitted 4 runs as Slurm job 1,",
		},
		"a hidden array limit": {slurm: standIn{ArrayLimit: 2}},
		"no arrays":            {slurm: standIn{ArrayLimit: -1}},
		"a timeout that queued the jobs on another cluster": {
			slurm: standIn{Cluster: "far", Timeouts: []string{"queued"}, Deaf: 2}, set: `options=["--clusters=near,far"]`, mostWaiting: 6,
		},
		"timeouts that did not, or did so late": {slurm: standIn{Timeouts: []string{"lost", "late"}}, says: "submitted again"},
	} {
		t.Run(name, func(t *testing.T) {
			w, state := withStandIn(t, c.slurm)
			var args []string
			if c.set != "" {
				args = []string{"-set", "launcher." + c.set}
			}
			w.start("out", args...).exits(0, c.says)
			done := w.table("out/runs.csv", "status", "done")
			for _, run := range done {
				if log := w.read("out/jobs/" + run["run"] + ".log"); strings.Count(log, "Slurm job") != 1 {
					t.Errorf("%s did not start exactly once:\n%s", run["run"], log)
				}
			}
			if s := state(); len(done) != 6 || s.waiting() > 0 || c.mostWaiting > 0 && s.MostWaiting != c.mostWaiting {
				t.Errorf("%d runs are done; %d tasks wait, and at one time %d did", len(done), s.waiting(), s.MostWaiting)
			}
		})
	}
}

func TestHalvingSubmitsRoundAfterRound(t *testing.T) {
	w, state := withStandIn(t, standIn{})
	w.write("study.yaml", narrowing+"launcher: {type: slurm, poll: 100ms}")
	w.start("local", "-set", "launcher.type=local").exits(0)
	w.start("out").exits(0, "submitted 2 runs", "submitted 1 runs")
	if state().Jobs != 2 || w.read("out/summary.csv") != w.read("local/summary.csv") {
		t.Errorf("there were %d jobs, or the summary is not the local one", state().Jobs)
	}
	if trial := w.table("out/runs.csv", "budget", "2")[0]; trial["svm"] != "" || trial["validation.svm"] == "" {
		t.Errorf("a trial should score just the validation rows: %v", trial)
	}
}

func TestALimitOfNoJobsIsAnError(t *testing.T) {
	w, _ := withStandIn(t, standIn{SubmitLimit: -1})
	w.start("out").exits(2, "AssocMaxSubmitJobLimit", "launcher.account")
}

func TestJobsThatCannotStartAreExplainedLeftAndCancelled(t *testing.T) {
	w, state := withStandIn(t, standIn{Cluster: "far", Obstacle: "PartitionTimeLimit"})
	p := w.start("out", "-quiet")
	w.await("seven looks at the queue", func() bool { return len(state().Looks) >= 7 })
	must(0, p.Process.Signal(syscall.SIGHUP))
	p.exits(1, "PartitionTimeLimit", "lower launcher.time", "left to go on")
	s := state()
	// A busy machine can only lengthen a wait.
	if wait := s.Looks[6].Sub(s.Looks[5]).Seconds(); wait < 0.5 || s.waiting() != 6 {
		t.Errorf("the sixth wait took %.2f s, and %d jobs outlived the terminal", wait, s.waiting())
	}

	// Only sbatch's answer ever named the cluster.
	p = w.start("out", "-resume")
	w.await("the jobs to be found", func() bool { return len(state().Looks) > len(s.Looks) })
	must(0, p.Process.Signal(os.Interrupt))
	p.exits(1, "cancelling")
	if s := state(); s.waiting() != 0 || s.Jobs != 1 {
		t.Errorf("%d tasks of %d jobs still wait", s.waiting(), s.Jobs)
	}
}
