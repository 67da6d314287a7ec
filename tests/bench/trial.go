package main

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

// A trial gives a workload its inputs and a scratch folder. Any failure ends the workload at once, as in a test.
type trial struct {
	ctx             context.Context
	inputs, scratch string
	launch
}

// launch says how our side is run.
type launch struct {
	command, profile string
	runs             int
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func measure(ctx context.Context, w workload, inputs string, how launch) (_ []measurement, err error) {
	t := &trial{ctx: ctx, launch: how}
	if t.inputs, err = filepath.Abs(inputs); err != nil {
		return nil, err
	}
	if t.scratch, err = os.MkdirTemp("", "harmonium-bench"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.scratch)
	defer func() {
		r := recover()
		if f, ok := r.(failure); ok {
			err = f.error
		} else if r != nil {
			panic(r)
		}
	}()
	return w.measure(t), nil
}

func (t *trial) path(input string) string { return filepath.Join(t.inputs, input+".npy") }

func (t *trial) input(name string) *dense.Matrix { return readArray(os.DirFS(t.inputs), name) }

func (t *trial) setting(name string) float64 { return t.input(name).At(0, 0) }

// saved reads an array from one of the last run's archives.
func (t *trial) saved(archive, name string) *dense.Matrix {
	z, err := zip.OpenReader(filepath.Join(t.scratch, "run", archive))
	check(err)
	defer z.Close()
	return readArray(z, name)
}

// readArray takes a vector as one row, and integers as float64.
func readArray(files fs.FS, name string) *dense.Matrix {
	f, err := files.Open(name + ".npy")
	check(err)
	defer f.Close()
	r, err := npy.NewReader(bufio.NewReader(f)) // It reads one element at a time.
	check(err)
	header := r.Header.Descr
	if len(header.Shape) == 0 || len(header.Shape) > 2 || header.Fortran {
		check(fmt.Errorf("%s.npy is no vector or row-major matrix", name))
	}
	shape := append([]int{1}, header.Shape...)[len(header.Shape)-1:]
	element := npy.TypeFrom(header.Type)
	if element == reflect.TypeFor[float32]() {
		return dense.Of(shape[0], shape[1], readValues[float32](r)).Clone() // into memory like a run's
	}
	if element != reflect.TypeFor[int64]() {
		return dense.Of(shape[0], shape[1], readValues[float64](r))
	}
	m := dense.New(dense.Float64, shape[0], shape[1])
	for i, x := range readValues[int64](r) {
		m.F64[i] = float64(x)
	}
	return m
}

func readValues[T any](r *npy.Reader) (values []T) {
	check(r.Read(&values))
	return values
}

// create writes a file of the scratch folder, beside the config.
func (t *trial) create(name string, write func(io.Writer) error) {
	f, err := os.Create(filepath.Join(t.scratch, name))
	check(err)
	check(errors.Join(write(f), f.Close()))
}

// start writes start.npz, for model.init_from, from pairs of a parameter's name and an input's.
func (t *trial) start(pairs ...string) {
	t.create("start.npz", func(w io.Writer) error {
		z := zip.NewWriter(w)
		for i := 0; i < len(pairs); i += 2 {
			content, err := os.ReadFile(t.path(pairs[i+1]))
			check(err)
			entry, err := z.CreateHeader(&zip.FileHeader{Name: pairs[i] + ".npy"})
			check(err)
			_, err = entry.Write(content)
			check(err)
		}
		return z.Close()
	})
}

// run runs a config t.runs times. It returns the seconds that each run spent in a phase, and the last metrics.
func (t *trial) run(phase, config string, args ...any) (seconds []float64, metrics map[string]float64) {
	t.create("config.yaml", func(w io.Writer) error {
		_, err := fmt.Fprintf(w, strings.TrimSpace(config)+"\noutput: {report: false}\n", args...)
		return err
	})
	out := filepath.Join(t.scratch, "run")
	for range t.runs {
		check(os.RemoveAll(out))
		t.execute("run", "-config", filepath.Join(t.scratch, "config.yaml"), "-out", out)
		var result struct{ Seconds, Metrics map[string]float64 }
		text, err := os.ReadFile(filepath.Join(out, "result.json"))
		check(cmp.Or(err, json.Unmarshal(text, &result)))
		seconds, metrics = append(seconds, result.Seconds[phase]), result.Metrics
	}
	return seconds, metrics
}

// multiply returns op(a)·op(b) in float64, where form has N or T for each operand.
func multiply(form string, a, b *dense.Matrix) *dense.Matrix {
	c, run := prepareProduct[float64](form, a, b)
	run()
	return c
}

func prepareProduct[T dense.Float](form string, a, b *dense.Matrix) (c *dense.Matrix, run func()) {
	transA, transB := form[0] == 'T', form[1] == 'T'
	m, k, n := a.Rows, a.Cols, b.Cols
	if transA {
		m, k = k, m
	}
	if transB {
		n = b.Rows
	}
	x, y, z := dense.Values[T](a), dense.Values[T](b), memory.Make[T](m*n)
	return dense.Of(m, n, z), func() { kernel.Gemm(transA, transB, m, n, k, 1, x, a.Cols, y, b.Cols, 0, z, n) }
}
