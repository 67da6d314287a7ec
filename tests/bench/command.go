package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/harmonium/harmonium/internal/kernel"
)

// buildCommand builds cmd/harmonium into a folder, and returns its path.
func buildCommand(ctx context.Context, folder string) (string, error) {
	path := filepath.Join(folder, "harmonium.exe") // Windows needs the suffix, and nothing else minds it.
	output, err := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/harmonium/harmonium/cmd/harmonium").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building the command: %w; run this from the repository, or give -command\n%s", err, output)
	}
	return path, nil
}

// execute runs the command in a fresh process, which inherits the cores that this one is held to.
func (t *trial) execute(name string, args ...string) {
	cmd := exec.CommandContext(t.ctx, t.command, append([]string{name, "-quiet", "-threads", strconv.Itoa(kernel.Threads())}, args...)...)
	if t.profile != "" {
		cmd.Env = append(os.Environ(), "HARMONIUM_PROFILE="+t.profile)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("harmonium %s: %w\n%s", name, err, output))
	}
}
