package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/harmonium/harmonium/internal/kernel"
)

// peers runs peers.py.
type peers struct {
	python, script, inputs string
	only                   []string      // A peer runs if its name contains one of these.
	patience               time.Duration // How long a dictionary learner may try to reach the objective.
}

// dump writes a workload's inputs, unless they are there.
func (p peers) dump(ctx context.Context, workload string) error {
	if entries, _ := os.ReadDir(filepath.Join(p.inputs, workload)); len(entries) > 0 {
		return nil
	}
	_, err := p.run(ctx, workload, "--dump", p.inputs, "--only", "nothing")
	return err
}

func (p peers) measure(ctx context.Context, workload string, threads int) ([]measurement, error) {
	var output []byte
	for _, only := range p.only {
		lines, err := p.run(ctx, workload, "--load", p.inputs, "--threads", strconv.Itoa(threads), "--only", only)
		if err != nil {
			return nil, err
		}
		output = append(output, lines...)
	}
	var measurements []measurement
	for line := range bytes.Lines(output) {
		var m measurement
		if err := json.Unmarshal(line, &m); err != nil {
			return nil, fmt.Errorf("%s printed %q: %w", p.script, line, err)
		}
		measurements = append(measurements, m)
	}
	return measurements, nil
}

func (p peers) run(ctx context.Context, workload string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, p.python, append([]string{"-B", p.script, workload}, args...)...)
	cmd.Stderr = os.Stderr
	// The first two would hold OpenBLAS to a slower kernel, and the last would count another clock than ours.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "OPENBLAS_CORETYPE" || name == "OPENBLAS_L2_SIZE" || name == "PEERS_CLOCK"
	})
	cmd.Env = append(cmd.Env, fmt.Sprint("PEERS_PATIENCE=", p.patience.Seconds()))
	if kernel.Name() == "avx2" && kernel.Paths()[0] == "avx512" { // HARMONIUM_KERNEL holds us to AVX2, so the BLAS is held too.
		cmd.Env = append(cmd.Env, "OPENBLAS_CORETYPE=Haswell")
	}
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s %s: %w. The setup.sh beside that script makes a Python for -python", p.python, p.script, workload, err)
	}
	return output, nil
}
