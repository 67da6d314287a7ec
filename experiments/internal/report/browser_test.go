package report

import (
	"context"
	"encoding/json"
	"html"
	"html/template"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/harmonium/harmonium/internal/testenv"
)

// inspection is what testdata/inspect.html finds in one page at one width.
type inspection struct {
	Name                string
	Width               int
	Overflow            int      // pixels beyond the window's right edge
	Images, Broken      int      // a broken one has no size
	Requests, Strangers []string // what the page refers to outside itself; elements that the template does not make
	VerdictTop          int
	Title               string
}

// checkInBrowser shows each page in Chromium, as wide as a laptop and as narrow as a telephone.
func checkInBrowser(t *testing.T, pages map[string]string) {
	chromium, dir := testenv.Program(t, "chromium"), t.TempDir()
	var harness strings.Builder
	if err := template.Must(template.ParseFiles("testdata/inspect.html")).Execute(&harness, pages); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "inspect.html")
	if err := os.WriteFile(path, []byte(harness.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root without it.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String())...).Output()
	match := regexp.MustCompile(`(?s)<output>(.*)</output>`).FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("Chromium gave no result: %v", err)
	}
	var found []inspection
	if err := json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), &found); err != nil || len(found) != 2*len(pages) {
		t.Fatalf("%d results for %d pages: %v", len(found), len(pages), err)
	}
	for _, f := range found {
		if f.Overflow > 0 || f.Broken > 0 || len(f.Requests)+len(f.Strangers) > 0 || f.VerdictTop > 600 || f.Images != strings.Count(pages[f.Name], "<img ") {
			t.Errorf("%+v", f)
		}
		if f.Name == "named" && !strings.HasPrefix(f.Title, strings.TrimSuffix(awkward, "\xff")) {
			t.Errorf("the name came out as %q", f.Title)
		}
	}
}
