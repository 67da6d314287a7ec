//go:build unix

package tests

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The runs are long enough to be caught, and save often enough that a kill can land inside a write.
var longRuns = map[string]string{
	"harmonium": `data: {generate: planted}
model: {type: sa-mvh, hidden: 24}
train: {epochs: 250, checkpoint: 2ms, solver: {type: cd, persistent: true}, optimizer: {type: adam, rate: 0.003}}
output: {report: false}
`,
	"monitored": `data: {generate: planted}
model: {type: sa-mvh, hidden: 24}
train: {epochs: 70, checkpoint: 2ms, solver: {type: trajectory-tempering, k: 1, reservoir: 50}, monitor: {patience: 0}, average: 0.1}
output: {report: false}
`,
	"recurrent": twoViews + `model: {type: dwh, hidden: 8, recurrent: true}
train: {epochs: 1000, checkpoint: 2ms, optimizer: adam}
output: {report: false}
`,
	"deep": `data: {generate: planted}
model: {type: dwh, hidden: 12, latent: [{name: g, size: 4}]}
train: {epochs: 200, checkpoint: 2ms, solver: {type: cd, persistent: true}}
output: {report: false}
`,
	"stack": `data: {generate: planted}
model:
  type: stack
  layers:
    - {name: a, model: {type: dwh, hidden: 12}, train: {epochs: 8}}
    - {name: b, model: {type: dwh, hidden: 24}, train: {epochs: 200}}
train: {checkpoint: 2ms}
output: {report: false}
`,
	"dictionary": `data: {generate: planted}
model: {type: sparse-coding, hidden: 48, beta: 1}
train: {epochs: 12, batch: 50, checkpoint: 2ms}
output: {report: false}
`,
}

// interrupt starts a run, waits for a new checkpoint and then for delay, and sends a signal.
// It reports false if the run ended first.
func (d desk) interrupt(line string, delay time.Duration, signal os.Signal) (outcome, bool) {
	d.Helper()
	checkpoint := func() string {
		contents, _ := os.ReadFile(d.path("cut/checkpoint.npz"))
		return string(contents)
	}
	before := checkpoint()
	var stderr strings.Builder
	cmd := d.command(line)
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		d.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for checkpoint() == before && len(ended) == 0 {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Signal(signal) // It may have ended.
	err := <-ended
	return outcome{stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}, err != nil
}

const resume = "run -config e.yaml -out cut -resume -threads 1"

func TestTwentyKillsChangeNoBits(t *testing.T) {
	for name, config := range longRuns {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write("e.yaml", config)
			d.writeViews(500)
			d.succeed("run -config e.yaml -out whole -set train.checkpoint=0")
			rng := rand.New(rand.NewPCG(4, 2))
			for kill := range 20 {
				o, caught := d.interrupt(resume, time.Duration(rng.IntN(5000))*time.Microsecond, os.Kill)
				if !caught || o.status != -1 {
					t.Fatalf("start %d ended by itself, with status %d\n%s", kill, o.status, o.stderr)
				}
			}
			d.mentions(d.succeed("run -config e.yaml -out cut -resume -set train.checkpoint=0").stderr, "going on from the checkpoint")
			d.sameBits("whole", "cut")
			whole, _ := os.ReadDir(d.path("whole"))
			if cut, _ := os.ReadDir(d.path("cut")); len(cut) != len(whole) {
				t.Errorf("the killed run left %v", cut)
			}
		})
	}
}

func TestSignalsSaveAndExit(t *testing.T) {
	d := newDesk(t)
	d.write("e.yaml", longRuns["harmonium"])
	d.succeed("run -config e.yaml -out whole -set train.checkpoint=0")
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		o, _ := d.interrupt(resume, 0, signal)
		if status := d.result("cut").Status; o.status != 1 || status != "interrupted" {
			t.Fatalf("after %v: exit status %d, and status %q", signal, o.status, status)
		}
		d.mentions(o.stderr, "-resume")
	}
	d.succeed("run -config cut/config.yaml -out cut -resume -set train.checkpoint=0")
	d.sameBits("whole", "cut")
	d.mentions(d.succeed(resume).stderr, "already complete")
}

func TestResumeRefusesChangesAndDamage(t *testing.T) {
	d := newDesk(t)
	d.writeViews(60)
	d.write("e.yaml", twoViews+"train: {epochs: 10000000, checkpoint: 5ms}\noutput: {report: false}\n")
	d.interrupt(resume, 0, os.Interrupt)
	saved := d.read("cut/checkpoint.npz")

	d.fail(resume+" -set seed=2", 2, "seed was 1, and is now 2")

	left := d.read("left.csv")
	d.write("left.csv", strings.Replace(left, ".", "1.", 1))
	d.fail(resume, 2, "data have changed", "left.csv")
	d.write("left.csv", left)

	// A limit on the size of files stands in for a full disk.
	limited := exec.Command("sh", "-c", `trap "" XFSZ; ulimit -f 8; exec "$0" `+resume, program)
	limited.Dir = d.dir
	if o := d.finish(limited); o.status != 1 || !strings.Contains(o.stderr, "cannot write cut/checkpoint.npz") {
		t.Errorf("with no room: exit status %d\n%s", o.status, o.stderr)
	}
	if d.read("cut/checkpoint.npz") != saved {
		t.Error("the last good checkpoint was lost")
	}

	d.write("cut/checkpoint.npz", saved[:len(saved)/2])
	d.fail(resume, 2, "checkpoint.npz is damaged", "afresh")
}
