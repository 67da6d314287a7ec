package folder

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	for _, c := range []struct {
		holds   string
		resume  bool
		refusal string
	}{
		{"", false, ""},
		{"", true, ""},
		{"config.yaml.0123abcd.partial", false, ""},
		{".DS_Store", false, ""},
		{".gitkeep", true, ""},
		{"Thumbs.db", false, ""},
		{Config, true, ""},
		{Config, false, "add -resume"},
		{"thesis.tex", false, "holds other files, such as thesis.tex"},
		{"download.partial", true, "holds other files"},
	} {
		dir := t.TempDir()
		if c.holds != "" {
			if err := os.WriteFile(filepath.Join(dir, c.holds), nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		f, err := Claim(dir, "a.yaml", c.resume)
		if err == nil {
			f.Release()
		}
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAFolderHasOneWriter(t *testing.T) {
	dir := t.TempDir()
	first, err := Claim(dir, "a.yaml", true)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Claim(dir, "a.yaml", true); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("the second claim gave %v", err)
	}
	first.Release()
	second, err := Claim(dir, "a.yaml", true)
	if err != nil {
		t.Fatal(err)
	}
	second.Release()
}
