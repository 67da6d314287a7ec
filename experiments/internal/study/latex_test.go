package study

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

// typeset has pdfLaTeX set some tables in a plain article, and returns its log.
func typeset(t *testing.T, size string, tables ...table) string {
	var sources []string
	for _, table := range tables {
		sources = append(sources, string(table.latex()))
	}
	return Typeset(t, size, sources...)
}

// Typeset does the same for the sources of tables, such as a study's files.
func Typeset(t *testing.T, size string, sources ...string) string {
	pdflatex, dir := testenv.Program(t, "pdflatex"), t.TempDir()
	document := `\documentclass[` + size + "]{article}\\begin{document}\n" + strings.Join(sources, "\\clearpage\n")
	if err := os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(document+`\end{document}`), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), pdflatex, "-draftmode", "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
	command.Dir = dir
	command.Env = append(os.Environ(), "TEXMFVAR="+dir)
	log, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, log[max(len(log)-1500, 0):])
	}
	return string(log)
}

func TestAnyNameCanBeTypeset(t *testing.T) {
	names := table{header: []string{"variant", "n"}, labels: 1, legend: "* differs from λ₁ & ж"}
	for _, block := range [][2]rune{{0, 0x4ff}, {0x1e00, 0x22ff}, {0x4e00, 0x4e10}, {0xfb00, 0xfb06}, {0xfefe, 0xff10}, {0x1f600, 0x1f602}} {
		for first := block[0]; first <= block[1]; first += 4 {
			names.rows = append(names.rows, []any{string([]rune{first, first + 1, first + 2, first + 3}), 1})
		}
	}
	for _, name := range []string{"[a]", "*a", "\xff", `\end{tabular}`, "$^_^$", "_\u0301"} {
		names.rows = append(names.rows, []any{name, 1})
	}
	typeset(t, "10pt", names)
}

func TestNamesAreSpelt(t *testing.T) {
	for name, want := range map[string]string{
		"λ₁=0.1":      `$\lambda$$_1$=0.1`,
		"Cre\u0300me": "Cr\\`{e}me",
		"a---b":       "a-{}-{}-b",
		"中":           `\harmoniumchar{中}{4E2D}{\encodingdefault}`,
	} {
		if got := escapeLaTeX(name); got != want {
			t.Errorf("%s is set as %s, want %s", name, got, want)
		}
	}
}

func TestTablesFitThePage(t *testing.T) {
	var tables []table
	for _, names := range [][]string{
		{"pca"},
		{"SA-MVH with λ=0.1, MOMENTUM and a WARM start", "100"},
		{strings.Repeat("W", 60), "data/views/a_long_file_name_for_the_first_view.csv", "[0.1, 0.2]", "中文名字"},
	} {
		wide := table{labels: len(names), legend: "Mean ± sd over n seeds. * differs from " + names[0] + " at p < 0.05."}
		row := anys(names)
		for range names {
			wide.header = append(wide.header, "model.penalties.0.weight")
		}
		for i := range 9 {
			wide.header = append(wide.header, "validation."+strings.Repeat("metric_", i))
			row = append(row, spread{-1234.5 / float64(1+i*i*i*i*i*i), 0.00123, true})
		}
		wide.header, row = append(wide.header, "baseline"), append(row, names[0])
		for range 35 {
			wide.rows = append(wide.rows, row)
		}
		tables = append(tables, wide)

		text := string(wide.latex())
		if cells := strings.Count(text, `$\pm$ $0.0012$$^*$`); cells != 9*35 || !strings.Contains(text, `Mean $\pm$ sd`) {
			t.Errorf("%d of %d figures are there, or the legend is not", cells, 9*35)
		}
	}
	for _, size := range []int{10, 12} {
		if overfull := regexp.MustCompile(`Overfull .*`).FindAllString(typeset(t, fmt.Sprint(size, "pt"), tables...), 3); overfull != nil {
			t.Errorf("at %d pt: %q", size, overfull)
		}
	}
}
