//go:build linux

package tests

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Run these once each: go test ./tests -run '^$' -bench . -benchtime 1x

// writeUniform writes an .npy file of float32 rows, without holding them.
func (d desk) writeUniform(name string, rows, cols int) {
	f, err := os.Create(d.path(name))
	if err != nil {
		d.Fatal(err)
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	fmt.Fprintf(w, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols))
	rng, row := rand.New(rand.NewPCG(1, 1)), make([]float32, cols)
	for range rows {
		for j := range row {
			row[j] = rng.Float32()
		}
		_ = binary.Write(w, binary.LittleEndian, row) // Flush reports it.
	}
	if err := w.Flush(); err != nil {
		d.Fatal(err)
	}
}

// BenchmarkTenTimesTheRows sets a run on 600,000 × 784 rows against one on 60,000.
func BenchmarkTenTimesTheRows(b *testing.B) {
	const cols = 784
	run := func(rows int) (seconds map[string]float64, peakOverData float64) {
		d := newDesk(b)
		d.writeUniform("x.npy", rows, cols)
		d.write("e.yaml", "data: {views: [{name: x, train: x.npy, preprocess: [standardize]}]}\nmodel: {hidden: 100}\ntrain: {epochs: 2}\n")
		peak := d.peak("", "run -config e.yaml -out a")
		return d.result("a").Seconds, peak / float64(4*rows*cols)
	}
	for b.Loop() {
		small, _ := run(60_000)
		large, peak := run(600_000)
		b.ReportMetric(large["train"]/small["train"], "×train")
		b.ReportMetric(large["total"]/small["total"], "×total")
		b.ReportMetric(peak, "peak/data")
	}
}

// peak runs the command under a limit of the shell's, which may be "", and returns the most bytes that were resident.
func (d desk) peak(limit, line string) float64 {
	cmd := d.command(line)
	if limit != "" {
		cmd.Args, cmd.Path = append([]string{"sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}, cmd.Args...), "/bin/sh"
	}
	if o := d.finish(cmd); o.status != 0 {
		d.Fatal(o.stderr)
	}
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10)
}

// BenchmarkLargerThanMemory sets the speed of training on a file of three times ulimit -d against that in memory, three times in turn.
func BenchmarkLargerThanMemory(b *testing.B) {
	const rows, cols = 400_000, 1000
	d := newDesk(b)
	d.writeUniform("x.npy", rows, cols)
	d.write("e.yaml", "data: {views: [{name: x, train: x.npy, preprocess: [standardize]}]}\nmodel: {hidden: 100}\ntrain: {epochs: 1}\n")
	for b.Loop() {
		seconds := func(out, limit string) float64 {
			d.peak(limit, "run -config e.yaml -out "+out)
			return d.result(out).Seconds["train"]
		}
		ratios := make([]float64, 3)
		for i := range ratios {
			ratios[i] = seconds(fmt.Sprint("held", i), "") / seconds(fmt.Sprint("mapped", i), fmt.Sprint("-d ", 4*rows*cols/3>>10))
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[0], "least")
		b.ReportMetric(ratios[1], "mapped/held")
		b.ReportMetric(ratios[2], "most")
	}
}

// BenchmarkSparse gives the peak memory of a whole run on 20,000 × 20,000 cells, of which 1% are 1.
func BenchmarkSparse(b *testing.B) {
	d := newDesk(b)
	d.writeSparse("x.svm", 20_000, 20_000, 0.01)
	d.write("e.yaml", "data: {views: [{name: x, train: x.svm}]}\ntrain: {epochs: 1}\n")
	for b.Loop() {
		b.ReportMetric(d.peak("", "run -config e.yaml -out a")/1e9, "GB")
	}
}

// BenchmarkSetUp gives the seconds before the first step, for a long chain and for many views.
func BenchmarkSetUp(b *testing.B) {
	d := newDesk(b)
	d.writeUniform("x.npy", 200, 10)
	config := func(views, sweeps int) string {
		var list []string
		for k := range views {
			list = append(list, fmt.Sprintf("{name: v%d, train: x.npy}", k))
		}
		return fmt.Sprintf("data: {views: [%s]}\nmodel: {hidden: 10}\ntrain: {epochs: 1, solver: {type: cd, k: %d}}\n", strings.Join(list, ", "), sweeps)
	}
	for b.Loop() {
		for name, text := range map[string]string{"CD-1000": config(2, 1000), "100-views": config(100, 1)} {
			d.write(name+".yaml", text)
			d.succeed("run -config " + name + ".yaml -out " + name)
			b.ReportMetric(d.result(name).Seconds["setup"], "s/"+name)
		}
	}
}

const typedOut = `model:
  type: energy
  hidden: 200
  center: true
  parameters:
    - {name: W_arabic, shape: [arabic, hidden], sd: 0.01}
    - {name: W_roman, shape: [roman, hidden], sd: 0.01}
    - {name: b_arabic, shape: [1, arabic], init: data}
    - {name: b_roman, shape: [1, roman], init: data}
    - {name: c, shape: [1, hidden], init: zeros}
    - {name: s, shape: [2, hidden], mean: -2, sd: 0.01}
  energy: >
    -sum((arabic @ W_arabic) * sigmoid(row(s, 0)) * h, 1) - sum((roman @ W_roman) * sigmoid(row(s, 1)) * h, 1)
    - sum(b_arabic * arabic, 1) - sum(b_roman * roman, 1) - sum(c * h, 1)
  penalties: [{formula: "sum(norm1(s, 0) - norm2(s, 0))", weight: -0.01, start: 0.5}]
`

// BenchmarkFormulaAgainstPreset trains SA-MVH on the digits, typed out and as the preset, five times in turn.
func BenchmarkFormulaAgainstPreset(b *testing.B) {
	const common = "data: {generate: digits}\ntrain: {epochs: 5, optimizer: {rate: 0.1}}\noutput: {report: false}\n"
	for b.Loop() {
		d := newDesk(b)
		d.write("formula.yaml", common+typedOut)
		d.write("preset.yaml", common+"model: {type: sa-mvh, hidden: 200}\n")
		seconds := func(name string, i int) float64 {
			out := fmt.Sprint(name, i)
			d.succeed("run -threads 1 -config " + name + ".yaml -out " + out)
			return d.result(out).Seconds["train"]
		}
		ratios := make([]float64, 5)
		for i := range ratios {
			ratios[i] = seconds("formula", i) / seconds("preset", i)
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[len(ratios)/2], "formula/preset")
	}
}
