//go:build unix

package study_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// endless trains until it is stopped.
const endless = `
data: {generate: {type: planted, views: 2, rows: 100, test: 0}}
model: {type: dwh, hidden: 3}
train: {epochs: 100000000, checkpoint: 0s, convergence: {tolerance: 0}}
output: {report: false}
variants: [{name: quick, set: ["train.epochs=1"]}, {name: slow}, {name: waiting}]
launcher: {concurrency: 1, poll: 200ms}
`

// slowIs reports whether the endless study's second run has this status.
func (w workspace) slowIs(status string) func() bool {
	return func() bool {
		return w.has("out/runs/slow/result.json") && strings.Contains(w.read("out/runs/slow/result.json"), `"status": "`+status+`"`)
	}
}

func (w workspace) wantInterrupted() {
	w.Helper()
	var statuses []string
	for _, run := range w.table("out/runs.csv") {
		statuses = append(statuses, run["status"])
	}
	if strings.Join(statuses, " ") != "done interrupted pending" || !w.has("out/runs/slow/checkpoint.npz") {
		w.Errorf("the runs are %v, or the second saved nothing", statuses)
	}
}

func TestInterruptionSavesTheRuns(t *testing.T) {
	w := newWorkspace(t, endless)
	for range 2 {
		p := w.start("out", "-resume")
		w.await("the second run", w.slowIs("running"))
		must(0, p.Process.Signal(os.Interrupt))
		p.exits(1, "interrupted, with 1 of 3 runs done", "-resume")
		w.wantInterrupted()
	}
}

// alone makes one run of the endless study, with a model large enough to take a moment to save.
var alone = []string{"-set", "variants=null", "-set", "launcher=null", "-set", "model.hidden=2000"}

func TestEveryRequestToStopSaves(t *testing.T) {
	w := newWorkspace(t, endless)
	for name, signals := range map[string][]os.Signal{
		"hang-up": {syscall.SIGHUP},
		"echoed":  slices.Repeat([]os.Signal{syscall.SIGTERM}, 20),
	} {
		p := w.start(name, alone...)
		w.await("the run", func() bool { return w.has(name + "/result.json") })
		for _, signal := range signals {
			_ = p.Process.Signal(signal) // It may have ended.
			time.Sleep(100 * time.Microsecond)
		}
		if p.exits(1, "the work so far is saved"); !w.has(name + "/checkpoint.npz") {
			t.Errorf("%s: there is no checkpoint", name)
		}
	}
}

func TestNohupIsHeeded(t *testing.T) {
	w := newWorkspace(t, endless)
	args := []string{must(os.Executable()), "run", "-config", w.path("study.yaml"), "-out", w.path("out"), "-set", "train.epochs=30"}
	command := exec.CommandContext(t.Context(), "nohup", append(args, alone...)...)
	must(0, command.Start())
	w.await("the run", func() bool { return w.has("out/result.json") })
	_ = command.Process.Signal(syscall.SIGHUP) // It may have ended.
	if err := command.Wait(); err != nil {
		t.Error(err)
	}
}
