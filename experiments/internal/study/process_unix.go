//go:build unix

package study

import (
	"os/exec"
	"syscall"
)

// supervise makes the study the only source of a child's interruption. In the terminal's process group
// it would hear Ctrl-C twice, and the second would end it before it had saved.
func supervise(child *exec.Cmd) {
	child.SysProcAttr = childAttributes()
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
}
