//go:build !unix

package study

import "os/exec"

// supervise sends nothing on cancellation: a child shares the console, and so hears Ctrl-C itself.
func supervise(child *exec.Cmd) {
	child.Cancel = func() error { return nil }
}
