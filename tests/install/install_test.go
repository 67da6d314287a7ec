//go:build ci

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

const module = "github.com/harmonium/harmonium"

// shell runs a script in dir, and returns what it printed.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "bash"), "-euc", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%s\n%v", script, out, err)
	}
	return string(out)
}

// publish puts the working tree in a local git repository, and returns an environment in which the module's URL
// leads there. The version is named after the contents, since the module cache never forgets a version.
func publish(t *testing.T) (version string, env []string) {
	repo := t.TempDir()
	tree := shell(t, testenv.Root(t), `
		git ls-files -z --cached --others --exclude-standard | tar --null -T - -cf - | tar -C "$REPO" -xf -
		cd "$REPO"; git init -q; git add -A; git write-tree`, "REPO="+repo)
	version = "v0.0.1-test.t" + tree[:12]
	shell(t, repo, `git -c user.name=test -c user.email=test@example.invalid commit -qm test; git tag `+version,
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
	return version, []string{
		"GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
}

// mainJob runs the digits, for a few epochs, from an empty folder.
func mainJob(t *testing.T, command, version string) {
	out := shell(t, t.TempDir(), `
		"$H" version; "$H" init digits
		"$H" run -config digits.yaml -out run -set train.epochs=4
		test -s run/report.html; test -s run/model.npz; ls run/figures/*.png`, "H="+command)
	for _, want := range []string{"harmonium " + version + " ", "shared"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestFromAGitURL(t *testing.T) {
	version, env := publish(t)
	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		shell(t, t.TempDir(), "go install "+module+"/cmd/harmonium@"+version, append(env, "GOBIN="+bin)...)
		mainJob(t, filepath.Join(bin, "harmonium"), version)
	})
	t.Run("import", func(t *testing.T) {
		dir := t.TempDir()
		program := "package main\n\nimport \"" + module + "/experiments/cli\"\n\nfunc main() { cli.Main() }\n"
		if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		goMod := shell(t, dir, "go mod init example.invalid/mine; go get "+module+"/experiments/cli@"+version+"; go build -mod=mod -o mine .; cat go.mod", env...)
		if strings.Contains(goMod, "replace") {
			t.Errorf("the importing module needs a replace:\n%s", goMod)
		}
		mainJob(t, filepath.Join(dir, "mine"), version)
	})
}

// Each target compiles every dependency anew. Windows on Arm shares least with this one, so it stands for the others.
func TestReleaseArchives(t *testing.T) {
	dist, here := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	shell(t, testenv.Root(t), `go run ./internal/release -version v1.2.3 -out "$DIST" -targets `+here+",windows/arm64", "DIST="+dist)
	name := "harmonium-v1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	shell(t, dist, `sha256sum -c SHA256SUMS
		grep -qa harmonium-v1.2.3-windows-arm64/harmonium.exe harmonium-v1.2.3-windows-arm64.zip
		tar -xzf `+name+`.tar.gz; cd `+name+`; test -s LICENSE; test -s docs/config.md; ls licenses/gorgonia.org/gorgonia/*`)
	mainJob(t, filepath.Join(dist, name, "harmonium"), "v1.2.3")
}

func TestNotebooksRun(t *testing.T) {
	python, work := testenv.Python(t, "nbclient"), t.TempDir()
	shell(t, testenv.Root(t), `go build -o "$WORK/" ./cmd/harmonium; cp notebooks/*.ipynb notebooks/*.py "$WORK"`, "WORK="+work)
	notebooks, _ := filepath.Glob(filepath.Join(work, "*.ipynb"))
	if len(notebooks) < 4 {
		t.Fatalf("found only %v", notebooks)
	}
	for _, notebook := range notebooks {
		t.Run(filepath.Base(notebook), func(t *testing.T) {
			shell(t, work, `"$PYTHON" -c 'import sys, nbclient, nbformat; nbclient.execute(nbformat.read(sys.argv[1], 4), timeout=600)' "$NOTEBOOK"`,
				"PYTHON="+python, "NOTEBOOK="+notebook, "PATH="+strings.Join([]string{work, filepath.Dir(python), os.Getenv("PATH")}, string(os.PathListSeparator)))
		})
	}
}
