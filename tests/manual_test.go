//go:build unix

package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/testenv"
)

// pages returns the text of the README and of each page in docs/, by its path from the root.
func pages(t *testing.T) map[string]string {
	root := desk{TB: t, dir: testenv.Root(t)}
	paths, _ := filepath.Glob(root.path("docs/*.md"))
	texts := map[string]string{"README.md": root.read("README.md")}
	for _, path := range paths {
		name := "docs/" + filepath.Base(path)
		texts[name] = root.read(name)
	}
	return texts
}

func TestTheReferenceIsCurrent(t *testing.T) {
	if newDesk(t).succeed("list -markdown").stdout != pages(t)["docs/config.md"] {
		t.Error("docs/config.md is out of date; run: go run ./cmd/harmonium list -markdown > docs/config.md")
	}
}

func TestThePagesLinkToWhatExists(t *testing.T) {
	root, all := desk{TB: t, dir: testenv.Root(t)}, pages(t)
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for name, text := range all {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			if !root.has(filepath.Join(filepath.Dir(name), m[1])) {
				t.Errorf("%s links to %s", name, m[1])
			}
		}
		for _, path := range shippedConfig.FindAllString(text, -1) {
			if !root.has(path) {
				t.Errorf("%s names %s", name, path)
			}
		}
		if name != "README.md" && !strings.Contains(all["README.md"], "]("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestOnlyTheReferenceTabulatesDefaults(t *testing.T) {
	for name, text := range pages(t) {
		if name != "docs/config.md" && strings.Contains(text, "| Default |") {
			t.Errorf("%s has a column of defaults, which would go stale", name)
		}
	}
}

func TestEveryShippedConfigPassesCheckOrNamesItsData(t *testing.T) {
	for line := range strings.Lines(newDesk(t).succeed("init").stdout) {
		name, summary, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			d.env = append(d.env, "HOME="+d.dir, "XDG_CACHE_HOME="+d.dir) // No data have been fetched there.
			d.succeed("init -o e.yaml " + name)
			o := d.finish(d.command("check -threads 1 -config e.yaml"))
			if o.status != 0 && (o.status != 2 || !strings.Contains(o.stderr, "harmonium fetch ")) {
				t.Errorf("exit status %d\n%s%s", o.status, o.stdout, o.stderr)
			}
			if summary == "" {
				t.Error("the config has no opening comment")
			}
		})
	}
}

// standIns make a page's commands quick and keep them off the network. A shipped config is checked rather than run,
// since some take minutes; nothing is fetched; and the go command builds and tests nothing but the examples.
const standIns = `
harmonium() {
	case "$1 $*" in
	fetch*) ;;
	run*" configs/"*)
		shift
		local kept=()
		while [ $# -gt 0 ]; do
			case $1 in -out) shift ;; -resume) ;; *) kept+=("$1") ;; esac
			shift
		done
		"$BINARY" check "${kept[@]}" ;;
	*) "$BINARY" "$@" ;;
	esac
}
go() {
	case "$1 $2" in
	"run ./cmd/run") harmonium run "${@:3}" ;;
	"run ./cmd/harmonium") harmonium "${@:3}" ;;
	"run ./examples/"*) command go -C "$ROOT" build -o "$PWD/example" "$2" && ./example "${@:3}" ;;
	esac
}
ln -s "$ROOT/configs" "$ROOT/examples" .
`

var fenced = regexp.MustCompile("(?ms)^```(yaml|sh)\n(.*?)^```$")

var shippedConfig = regexp.MustCompile(`\bconfigs/[a-z0-9/-]+\.yaml`)

// A page's blocks run in order in one folder. A YAML block is a whole config: one whose first line is a comment
// with a file's name is saved under that name for the commands that follow, and any other is run.
func TestTheManualRuns(t *testing.T) {
	named := regexp.MustCompile(`^# ([\w-]+\.yaml)`)
	for name, text := range pages(t) {
		script := ""
		for i, block := range fenced.FindAllStringSubmatch(text, -1) {
			file := named.FindStringSubmatch(block[2])
			switch {
			case block[1] == "sh":
				script += block[2]
			case file != nil:
				script += fmt.Sprintf("cat > %s <<'END'\n%sEND\n", file[1], block[2])
			default:
				script += fmt.Sprintf("cat > %d.yaml <<'END'\n%sEND\nharmonium run -quiet -config %[1]d.yaml -set output.report=false\n", i, block[2])
			}
		}
		if script == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			if public := os.Getenv("HARMONIUM_DATA"); public != "" {
				d.env = append(d.env, "HARMONIUM_DATA="+public)
			}
			cmd := exec.Command(testenv.Program(t, "bash"), "-ec", standIns+script)
			cmd.Dir = d.dir
			cmd.Env = append(append(os.Environ(), d.env...), "BINARY="+program, "ROOT="+testenv.Root(t))
			o := d.finish(cmd)
			if o.status != 0 && strings.Contains(o.stderr, " was not found") {
				testenv.Lacks(t, "public data: "+o.stderr)
			}
			if o.status != 0 {
				t.Errorf("exit status %d\n%s", o.status, o.stderr)
			}
		})
	}
}
