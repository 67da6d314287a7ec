//go:build ci

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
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
	t.Parallel()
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

// Each target compiles every dependency anew. Windows on Arm shares least with the usual ones, so it stands for the others.
// Its command is never run, so the compiler is spared optimising it.
func TestReleaseForAnotherSystem(t *testing.T) {
	t.Parallel()
	dist := release(t, "windows/arm64", "GOFLAGS="+os.Getenv("GOFLAGS")+" '-gcflags=all=-N -l -dwarf=false'")
	shell(t, dist, `
		grep -qa harmonium-v1.2.3-windows-arm64/harmonium.exe harmonium-v1.2.3-windows-arm64.zip
		grep -qa harmonium-1.2.3.data/scripts/harmonium.exe harmonium-1.2.3-py3-none-win_arm64.whl`)
}

func release(t *testing.T, target string, env ...string) (dist string) {
	dist = t.TempDir()
	shell(t, testenv.Root(t), `go run ./internal/release -version v1.2.3 -out "$DIST" -targets `+target, append(env, "DIST="+dist)...)
	if checked := shell(t, dist, "sha256sum -c SHA256SUMS"); strings.Count(checked, ": OK") != 2 {
		t.Errorf("the archive and the wheel should each have a checksum:\n%s", checked)
	}
	return dist
}

func TestReleaseForThisSystem(t *testing.T) {
	t.Parallel()
	dist := release(t, runtime.GOOS+"/"+runtime.GOARCH)
	t.Run("archive", func(t *testing.T) {
		name := "harmonium-v1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
		shell(t, dist, `tar -xzf `+name+`.tar.gz; cd `+name+`; test -s LICENSE; test -s docs/config.md; ls licenses/gorgonia.org/gorgonia/*`)
		mainJob(t, filepath.Join(dist, name, "harmonium"), "v1.2.3")
	})

	// The new environment borrows NumPy and the like, so that nothing is downloaded.
	venv := t.TempDir()
	shell(t, dist, `"$PYTHON" -m venv --system-site-packages --without-pip "$VENV"; "$VENV/bin/python" -m pip install -q --no-index *.whl`,
		"PYTHON="+testenv.Python(t, "pip, pytest, nbclient"), "VENV="+venv)
	// python runs a program outside the checkout, where neither Go nor any other harmonium command can be found.
	python := func(t *testing.T, program string) string {
		return shell(t, t.TempDir(), `PATH= exec "$VENV/bin/python" -I -B -c "$PROGRAM"`, "VENV="+venv, "PROGRAM="+program, "HARMONIUM_BINARY=", "PYTHONPATH=")
	}
	t.Run("wheel", func(t *testing.T) {
		out := shell(t, venv, "bin/harmonium version") + python(t, `
import harmonium, numpy
x = numpy.random.default_rng(1).normal(size=(50, 4))
print(harmonium.__file__, harmonium.SparseCoding(3).fit_transform(x).shape)`)
		for _, want := range []string{"harmonium v1.2.3 ", venv, "(50, 3)"} {
			if !strings.Contains(out, want) {
				t.Errorf("no %q in:\n%s", want, out)
			}
		}
	})
	t.Run("pytest", func(t *testing.T) {
		t.Parallel()
		// With no pythonpath, the tests import the wheel's package, and not the checkout's.
		suite := strconv.Quote(filepath.Join(testenv.Root(t), "python"))
		t.Log(python(t, "import pytest; raise SystemExit(pytest.main(['-q', '-p', 'no:cacheprovider', '-o', 'pythonpath=', "+suite+"]))"))
	})
	notebooks, _ := filepath.Glob(filepath.Join(testenv.Root(t), "notebooks", "*.ipynb"))
	if len(notebooks) < 4 {
		t.Fatalf("found only %v", notebooks)
	}
	for _, notebook := range notebooks {
		t.Run(filepath.Base(notebook), func(t *testing.T) {
			t.Parallel()
			python(t, "import nbclient, nbformat; nbclient.execute(nbformat.read("+strconv.Quote(notebook)+", 4), timeout=600)")
		})
	}
}
