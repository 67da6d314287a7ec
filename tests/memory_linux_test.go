package tests

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

// With few rows, what is kept about each column outweighs the matrix. Unlike HARMONIUM_MEMORY, ulimit ends a process
// that takes more than it asked about.
func TestAViewTooWideForUlimitIsRefusedInOneLine(t *testing.T) {
	d := newDesk(t)
	d.write("x.svm", "1 1:1\n2 2:1\n")
	d.write("c.yaml", "data: {views: [{name: x, train: {path: x.svm, width: 16000000}}]}\nmodel: {type: pca, hidden: 1}")
	cmd := d.command("run -config c.yaml -out run -quiet -threads 1")
	limited := exec.Command(testenv.Program(t, "sh"), append([]string{"-c", `ulimit -v 3000000 && exec "$@"`, "sh"}, cmd.Args...)...)
	limited.Dir, limited.Env = cmd.Dir, cmd.Env
	if o := d.finish(limited); o.status != 2 || strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, "ulimit -v leaves") {
		t.Errorf("exit status %d\n%.500s", o.status, o.stderr)
	}
}
