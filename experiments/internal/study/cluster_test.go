//go:build unix

package study_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

// useSlurm points Slurm's commands at the cluster of .ci/slurm. Tests never submit to any other.
func useSlurm(t *testing.T) {
	conf := os.Getenv("HARMONIUM_TEST_SLURM")
	if conf == "" {
		testenv.Lacks(t, `a Slurm cluster of its own: eval "$(.ci/slurm start)"`)
	}
	t.Setenv("SLURM_CONF", conf)
}

func slurm(name string, args ...string) string {
	return strings.TrimSpace(string(must(exec.Command(name, args...).Output())))
}

func TestSlurmGivesTheLocalSummary(t *testing.T) {
	useSlurm(t)
	w := newWorkspace(t, labelledRows+`
variants: [{name: pca}, {name: "it's raw", set: ["model.type=raw"]}, {name: wide, set: ["model.hidden=9"]}]
sweep: [{key: seed, values: [1, 2]}]
launcher: {type: slurm, partition: test, time: "10:00", memory: 500M, concurrency: 2, poll: 200ms}
`)
	w.start("local", "-set", "launcher.type=local").exits(1, "2 of 6 runs failed")
	w.start("cluster", "-set", "launcher.partition=none").exits(2, "study.yaml:", "partition")
	w.start("cluster", "-resume").exits(1, "submitted 4 runs", "submitted 2 runs", "2 of 6 runs failed", "model.hidden")
	for _, name := range []string{"summary.csv", "summary.md", "summary.tex"} {
		if got, want := w.read("cluster/"+name), w.read("local/"+name); got != want || !strings.Contains(got, "knn.3") {
			t.Errorf("%s through Slurm:\n%s\nand locally:\n%s", name, got, want)
		}
	}
}

// Under proctrack/cgroup, Slurm's own TERM reaches no more than the batch shell either.
func TestSlurmSavesOnATermToTheShellAlone(t *testing.T) {
	useSlurm(t)
	w := newWorkspace(t, endless)
	p := w.start("out", "-set", "launcher.type=slurm", "-set", "variants=[{name: slow}]")
	w.await("the run", w.slowIs("running"))
	job := strings.TrimSuffix(strings.Fields(w.read("out/jobs/slow.log"))[2], ",")
	t.Cleanup(func() { _ = exec.Command("scancel", job).Run() })
	slurm("scancel", "--batch", "--signal=TERM", job)
	w.await("the run to save itself", w.slowIs("interrupted"))
	if p.exits(1, "stopped from outside"); !w.has("out/runs/slow/checkpoint.npz") {
		t.Error("there is no checkpoint")
	}
}

func TestSlurmSaysWhyAJobCannotStart(t *testing.T) {
	useSlurm(t)
	w := newWorkspace(t, sixRuns)
	p := w.start("out", "-quiet", "-set", "launcher.partition=short", "-set", "launcher.time=1:00:00")
	w.await("the reason", func() bool { return strings.Contains(p.output.String(), "PartitionTimeLimit") })
	must(0, p.Process.Signal(os.Interrupt))
	p.exits(1, "lower launcher.time")
	w.start("out", "-resume", "-set", "launcher.partition=short", "-set", "launcher.time=5:00", "-set", "launcher.queued=3").exits(0, "still to submit")
}

func TestSlurmRequeuesReattachesAndCancels(t *testing.T) {
	useSlurm(t)
	w := newWorkspace(t, endless)
	args := []string{"-resume", "-set", "launcher.type=slurm", "-set", "variants.2=null"}
	p := w.start("out", args...)
	w.await("the second run", w.slowIs("running"))
	job := strings.TrimSuffix(strings.Fields(w.read("out/jobs/slow.log"))[2], ",")
	t.Cleanup(func() { _ = exec.Command("scancel", job).Run() })

	// The warning that time is nearly up, and then a requeueing from outside, as on preemption.
	for _, command := range [][]string{{"scancel", "--batch", "--signal=USR1", job}, {"scontrol", "requeue", job}} {
		slurm(command[0], command[1:]...)
		w.await("the run to save itself", w.slowIs("interrupted"))
		saved := w.read("out/runs/slow/history.csv")
		w.await("the next attempt", w.slowIs("running"))
		if !w.has("out/runs/slow/checkpoint.npz") || !strings.HasPrefix(w.read("out/runs/slow/history.csv"), saved) {
			t.Fatalf("after %v, the run did not go on from a checkpoint", command)
		}
	}
	if log := w.read("out/jobs/slow.log"); !strings.Contains(log, "attempt 3") {
		t.Errorf("the log has:\n%s", log)
	}

	must(0, p.Process.Kill())
	p.exits(-1)
	must(0, os.Remove(w.path("out/.lock")))
	p = w.start("out", args...)
	w.await("the study to be taken up", func() bool { return w.has("out/.lock") })
	must(0, p.Process.Signal(os.Interrupt))
	p.exits(1, "cancelling", "interrupted")
	if state := slurm("squeue", "--noheader", "--states=all", "--format=%T", "--jobs="+job); !strings.Contains(state, "CANCELLED") || !w.slowIs("interrupted")() {
		t.Errorf("the job is %s, or its run did not save itself", state)
	}
}
