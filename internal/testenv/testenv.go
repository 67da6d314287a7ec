// Package testenv finds what tests need from outside the module. A test that lacks it is skipped,
// except in CI, where it fails.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod above %s", startDir)
		}
	}
}

// startDir is read before any test changes folder.
var startDir, _ = os.Getwd()

// publicData is read before any test changes the environment.
var publicData = os.Getenv("HARMONIUM_DATA")

// Data returns $HARMONIUM_DATA, the folder of public data sets, which must hold those named.
func Data(t testing.TB, sets ...string) string {
	t.Helper()
	if publicData == "" {
		Lacks(t, "public data, in the folder that HARMONIUM_DATA names")
	}
	for _, set := range sets {
		if _, err := os.Stat(filepath.Join(publicData, set)); err != nil {
			Lacks(t, "the data set "+set+" in "+publicData)
		}
	}
	return publicData
}

// Program returns the path of an outside program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(t, "the program "+name)
	}
	return path
}

// Python returns the path of a Python that can import module: $HARMONIUM_PYTHON, or else python3.
func Python(t testing.TB, module string) string {
	t.Helper()
	python := Program(t, cmp.Or(os.Getenv("HARMONIUM_PYTHON"), "python3"))
	if exec.Command(python, "-c", "import "+module).Run() != nil {
		Lacks(t, "a Python with "+module+", named by HARMONIUM_PYTHON")
	}
	return python
}

// Lacks ends a test that cannot run without what.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("HARMONIUM_NO_SKIP") != "" {
		t.Fatalf("this test needs %s, and may not be skipped in CI", what)
	}
	t.Skipf("skipped: this test needs %s", what)
}
