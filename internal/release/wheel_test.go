package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPythonVersions(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3": "1.2.3", "v1.2.3-rc.1": "1.2.3rc1", "v2.0.0-beta2": "2.0.0b2", "v0.1.0-Test.1+x": "0.1.0.dev0+test.1.x", "v1.": "1",
	} {
		if got := pythonVersion(version); got != want {
			t.Errorf("%s became %s, want %s", version, got, want)
		}
	}
}

// tests/install has pip install a wheel for this machine. This one is for another.
func TestAWheelHoldsThePackageAndTheBinary(t *testing.T) {
	built := fstest.MapFS{"harmonium.exe": {Data: []byte("abc")}, "LICENSE": {}, "licenses/a/b/NOTICE": {}, "docs/usage.md": {}}
	name, contents, err := wheel(os.DirFS("../../python"), built, "v1.2.3", platforms["windows/amd64"])
	if err != nil || name != "harmonium-1.2.3-py3-none-win_amd64.whl" {
		t.Fatal(name, err)
	}
	files, err := zip.NewReader(bytes.NewReader(contents), int64(len(contents)))
	if err != nil {
		t.Fatal(err)
	}
	for file, lines := range map[string][]string{
		"WHEEL":    {"Tag: py3-none-win_amd64\n"},
		"METADATA": {"Name: harmonium\nVersion: 1.2.3\n", "Requires-Python: >=3.", "Requires-Dist: scikit-learn"},
		"RECORD": {
			"harmonium-1.2.3.data/scripts/harmonium.exe,sha256=ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0,3\n",
			"harmonium/__init__.py,", "harmonium/py.typed,", "licenses/a/b/NOTICE,", "licenses/LICENSE,", "RECORD,,\n",
		},
	} {
		text, _ := fs.ReadFile(files, "harmonium-1.2.3.dist-info/"+file)
		for _, line := range lines {
			if !bytes.Contains(text, []byte(line)) || strings.Contains(string(text), "tests/") {
				t.Errorf("%s lacks %q, or lists a test:\n%s", file, line, text)
			}
		}
	}
	delete(built, "harmonium.exe")
	if _, _, err := wheel(os.DirFS("../../python"), built, "v1.2.3", nil); err == nil {
		t.Error("a wheel was made without the binary")
	}
}
