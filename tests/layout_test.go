package tests

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/harmonium/harmonium/"

// layers is the table of docs/architecture.md, from the top. A package belongs to the entry that is its path or, failing
// that, to the nearest one above it in the tree. It may import its own layer's packages and those of later layers.
var layers = []string{
	"tests", "examples", "cmd", "experiments/cli", "experiments",
	"experiments/internal/study", "experiments/internal/runner", "experiments/internal/report",
	"experiments/internal/config", "experiments/internal/eval", "experiments/evaluate", "experiments/preprocess",
	"experiments/internal/features", "experiments/internal/generate", "experiments/internal/data", "experiments/internal/fetch",
	"experiments/internal/folder", "experiments/internal/splits", "experiments/internal/console", "configs",
	"models/stack", "models/harmonium", "models/loss", "models/sparsecoding", "models/linear", "models/internal", "models", "models/dataset",
	"parttest", "internal/enumerate", "optim", "samplers", "objectives", "layers", "graph/formula", "graph", "random", "registry", "internal",
}

// layerOf returns the index of a package's layer, or −1. A new package of experiments or models needs a layer of its own.
func layerOf(importPath string) int {
	for dir := strings.TrimPrefix(importPath, module); dir != "."; dir = path.Dir(dir) {
		if i := slices.Index(layers, dir); i >= 0 && (module+dir == importPath || dir != "experiments" && dir != "models") {
			return i
		}
	}
	return -1
}

func TestImportsRunDownAndPackagesStateTheirJobs(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{.Doc}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
		name := fields[0]
		if layerOf(name) < 0 || fields[2] == "" {
			t.Errorf("%s needs a place in the layers, and a package comment", name)
		}
		for imported := range strings.FieldsSeq(fields[1]) {
			ours := strings.HasPrefix(imported, module)
			knowsYAML := strings.Contains(imported, "yaml") || strings.Contains(imported, "viper")
			readsConfigs := name == module+"experiments/internal/config" || name == module+"internal/options"
			if ours && layerOf(imported) < layerOf(name) || knowsYAML && !readsConfigs {
				t.Errorf("%s must not import %s", name, imported)
			}
		}
	}
}
