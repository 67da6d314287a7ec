package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

func TestFetchCommand(t *testing.T) {
	mirror := httptest.NewServer(http.FileServer(http.Dir(testenv.Data(t, "nutrimouse"))))
	defer mirror.Close()
	home := t.TempDir()
	t.Setenv("HARMONIUM_DATA", home)
	for _, c := range []struct {
		names  []string
		status int
		want   string
	}{
		{nil, exitDone, "caltech256"},
		{[]string{"mfeat", "mnsit"}, exitBadInput, `did you mean "mnist"`},
		{[]string{"cifar10"}, exitFailed, "404"},
		{[]string{"nutrimouse"}, exitDone, filepath.Join(home, "nutrimouse")},
	} {
		var out strings.Builder
		status := execute(t.Context(), append([]string{"fetch", "-mirror", mirror.URL}, c.names...), streams{&out, &out})
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("fetch %v gave status %d and %q, want %d and %q", c.names, status, &out, c.status, c.want)
		}
	}
	if entries, _ := os.ReadDir(home); len(entries) != 1 {
		t.Errorf("the folder holds %v, want only nutrimouse", entries)
	}
}
