package study_test

import (
	"encoding/csv"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/harmonium/harmonium/experiments/cli"
	"github.com/harmonium/harmonium/random"
)

// The test binary stands in for the command, since a study starts its own executable.
func TestMain(m *testing.M) {
	if command := filepath.Base(os.Args[0]); slices.Contains(slurmCommands, command) {
		playSlurm(command, os.Args[1:])
	}
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		cli.Main()
	}
	if signal.Ignored(syscall.SIGHUP) {
		// Children inherit an ignored signal, as under nohup, but not a handled one.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const labelledRows = `
data:
  views: [{name: x, train: {path: rows.csv, columns: "0:-1"}}]
  labels: {train: {path: rows.csv, columns: "-1"}}
  split: {test: 0.4, validation: 0.2}
model: {type: pca, hidden: 2}
evaluate: [{type: knn, k: 3}]
output: {report: false}
`

// workspace is a folder with an awkward name that holds study.yaml and rows.csv.
type workspace struct {
	*testing.T
	dir string
	env []string // for the command, beside the test's own
}

func newWorkspace(t *testing.T, config string) workspace {
	w := workspace{T: t, dir: filepath.Join(t.TempDir(), `it's a "study" $HOME %j`)}
	if filepath.Separator != '/' {
		w.dir = strings.ReplaceAll(w.dir, `"`, "")
	}
	must(0, os.Mkdir(w.dir, 0o777))
	// The class shows in the last of four columns, which has the least variance.
	r, rows := random.New(1).Rand(), ""
	for i := range 150 {
		for _, x := range []float64{3 * r.NormFloat64(), 2 * r.NormFloat64(), 1.5 * r.NormFloat64(), float64(2*(i%2)) + 0.3*r.NormFloat64()} {
			rows += strconv.FormatFloat(x, 'f', 3, 64) + ","
		}
		rows += strconv.Itoa(i%2) + "\n"
	}
	w.write("rows.csv", rows)
	w.write("study.yaml", config)
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }
func (w workspace) write(name, text string) { must(0, os.WriteFile(w.path(name), []byte(text), 0o666)) }
func (w workspace) read(name string) string { return string(must(os.ReadFile(w.path(name)))) }

func (w workspace) has(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

// table returns the rows of a CSV file whose cells match the given pairs of column and value.
func (w workspace) table(name string, pairs ...string) (rows []map[string]string) {
	records := must(csv.NewReader(strings.NewReader(w.read(name))).ReadAll())
	for _, record := range records[1:] {
		row, wanted := map[string]string{}, true
		for i, column := range records[0] {
			row[column] = record[i]
		}
		for i := 0; i < len(pairs); i += 2 {
			wanted = wanted && row[pairs[i]] == pairs[i+1]
		}
		if wanted {
			rows = append(rows, row)
		}
	}
	return rows
}

func number(text string) float64 { return must(strconv.ParseFloat(text, 64)) }

// process is the command, running.
type process struct {
	*exec.Cmd
	t      *testing.T
	output transcript
}

// transcript can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	return len(p), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// start runs study.yaml into the folder out; later arguments win.
func (w workspace) start(out string, args ...string) *process {
	args = append([]string{"run", "-config", w.path("study.yaml"), "-out", w.path(out), "-threads", "2"}, args...)
	p := &process{Cmd: exec.CommandContext(w.Context(), must(os.Executable()), args...), t: w.T}
	p.Stdout, p.Stderr = &p.output, &p.output
	p.Env = append(os.Environ(), w.env...)
	must(0, p.Start())
	return p
}

// exits waits for the status, and for each of the phrases in the output.
func (p *process) exits(status int, phrases ...string) {
	p.t.Helper()
	err := p.Wait()
	if p.ProcessState.ExitCode() != status {
		p.t.Fatalf("want exit status %d, got %v:\n%s", status, err, &p.output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(p.output.String(), phrase) {
			p.t.Errorf("want %q in:\n%s", phrase, &p.output)
		}
	}
}

func (w workspace) await(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting for %s", what)
		}
	}
}
