package tests

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// program is the command, built once for all the tests.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "harmonium-tests")
	if err == nil {
		program = filepath.Join(dir, "harmonium.exe")
		build := exec.Command("go", "build", "-o", program, "../cmd/harmonium")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build the command:", err)
		os.Exit(1)
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// desk is an empty folder that a user works in.
type desk struct {
	testing.TB
	dir string
	env []string
}

func newDesk(t testing.TB) desk {
	return desk{t, t.TempDir(), []string{"HARMONIUM_CACHE=" + t.TempDir(), "HARMONIUM_DATA=" + t.TempDir()}}
}

func (d desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d desk) write(name, text string) {
	d.Helper()
	if err := os.WriteFile(d.path(name), []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(name string) string {
	d.Helper()
	text, err := os.ReadFile(d.path(name))
	if err != nil {
		d.Fatal(err)
	}
	return string(text)
}

func (d desk) has(name string) bool {
	_, err := os.Stat(d.path(name))
	return err == nil
}

// command prepares harmonium with the words of line, and then any that hold spaces.
func (d desk) command(line string, more ...string) *exec.Cmd {
	cmd := exec.Command(program, append(strings.Fields(line), more...)...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), d.env...)
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (d desk) finish(cmd *exec.Cmd) outcome {
	d.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		d.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (d desk) succeed(line string, more ...string) outcome {
	d.Helper()
	o := d.finish(d.command(line, more...))
	if o.status != 0 {
		d.Fatalf("harmonium %s %q: exit status %d\n%s%s", line, more, o.status, o.stdout, o.stderr)
	}
	return o
}

// fail expects an exit status, and each of mentions in the message.
func (d desk) fail(line string, status int, mentions ...string) {
	d.Helper()
	o := d.finish(d.command(line))
	if o.status != status || strings.Contains(o.stderr, "goroutine ") {
		d.Errorf("harmonium %s: exit status %d, want %d\n%s", line, o.status, status, o.stderr)
	}
	d.mentions(o.stderr, mentions...)
}

func (d desk) mentions(text string, wanted ...string) {
	d.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			d.Errorf("no %q in:\n%s", want, text)
		}
	}
}

type result struct {
	Format             int
	Status, Error      string
	Version, Kernel    string
	Metrics, Seconds   map[string]float64
	Warnings, Verdicts []string
	Inputs             map[string]string
}

func (d desk) result(run string) (r result) {
	d.Helper()
	if err := json.Unmarshal([]byte(d.read(run+"/result.json")), &r); err != nil {
		d.Fatal(err)
	}
	return r
}

// arrays returns the bytes of each .npy file in an .npz file.
func (d desk) arrays(name string) map[string]string {
	d.Helper()
	z, err := zip.OpenReader(d.path(name))
	if err != nil {
		d.Fatal(err)
	}
	defer z.Close()
	arrays := map[string]string{}
	for _, f := range z.File {
		r, err := f.Open()
		if err != nil {
			d.Fatal(err)
		}
		contents, err := io.ReadAll(r)
		if err != nil {
			d.Fatal(err)
		}
		arrays[strings.TrimSuffix(f.Name, ".npy")] = string(contents)
	}
	return arrays
}

// sameBits compares all that two runs computed.
func (d desk) sameBits(a, b string) {
	d.Helper()
	for _, file := range []string{"/model.npz", "/features.npz"} {
		theirs := d.arrays(b + file)
		for name, contents := range d.arrays(a + file) {
			if name != "meta.config" && theirs[name] != contents {
				d.Errorf("%s in %s differs between %s and %s", name, file, a, b)
			}
		}
	}
	if d.read(a+"/history.csv") != d.read(b+"/history.csv") {
		d.Errorf("history.csv differs between %s and %s", a, b)
	}
	if x, y := fmt.Sprint(d.result(a).Metrics), fmt.Sprint(d.result(b).Metrics); x != y {
		d.Errorf("the metrics differ:\n%s: %s\n%s: %s", a, x, b, y)
	}
}

// writeViews writes left.csv (6 real columns), right.csv (4 binary ones) and labels.csv, for two plain classes.
func (d desk) writeViews(rows int) {
	rng := rand.New(rand.NewPCG(1, 2))
	left, right, labels := "a,b,c,d,e,f\n", "p,q,r,s\n", "kind\n"
	for i := range rows {
		class := i % 2
		var reals, bits []string
		for j := range 6 {
			reals = append(reals, fmt.Sprintf("%.3f", 100+3*float64(class)*math.Cos(float64(j))+rng.NormFloat64()))
		}
		for j := range 4 {
			bits = append(bits, fmt.Sprint((class+j+rng.IntN(10)/9)%2))
		}
		left += strings.Join(reals, ",") + "\n"
		right += strings.Join(bits, ",") + "\n"
		labels += []string{"cat", "dog"}[class] + "\n"
	}
	d.write("left.csv", left)
	d.write("right.csv", right)
	d.write("labels.csv", labels)
}

const twoViews = `data:
  views:
    - {name: left, unit: gaussian, train: left.csv, preprocess: [standardize]}
    - {name: right, unit: bernoulli, train: right.csv}
  labels: {train: {path: labels.csv, header: true}}
`

const twoViewExperiment = twoViews + `  split: {test: 0.25}
model: {type: sa-mvh, hidden: 5}
train: {epochs: 40, batch: 16}
evaluate: [{type: knn, k: [3]}]
`
