package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/harmonium/harmonium/"

// layers is the table of docs/architecture.md. A package belongs to the first entry that is, or is above, its path.
var layers = []string{
	"tests", "examples", "cmd", "experiments/cli", "experiments/internal/study", "experiments", "configs", "parttest", "internal/enumerate",
	"optim", "samplers", "objectives", "layers", "graph/formula", "graph", "random", "registry", "internal",
}

func TestImportsRunDownAndPackagesStateTheirJobs(t *testing.T) {
	layer := func(path string) int {
		return slices.IndexFunc(layers, func(top string) bool { return strings.HasPrefix(path+"/", module+top+"/") })
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{.Doc}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
		path := fields[0]
		if layer(path) < 0 || fields[2] == "" {
			t.Errorf("%s needs a place in the layers, and a package comment", path)
		}
		for imported := range strings.FieldsSeq(fields[1]) {
			ours := strings.HasPrefix(imported, module)
			knowsYAML := strings.Contains(imported, "yaml") || strings.Contains(imported, "viper")
			if ours && layer(imported) < layer(path) || knowsYAML && layer(path) > slices.Index(layers, "experiments") {
				t.Errorf("%s must not import %s", path, imported)
			}
		}
	}
}
