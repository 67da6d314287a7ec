package report

import (
	_ "embed" // for the page's template and style
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/harmonium/harmonium/internal/store"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		funcs := template.FuncMap{"style": func() template.CSS { return template.CSS(pageCSS) }}
		return template.Must(template.New("page").Funcs(funcs).Parse(pageHTML))
	})
)

// page is report.html. The template escapes every string in it.
type page struct {
	Title, Subtitle string
	Verdict         string
	Tone            string   // good, wary or bad
	Verdicts        []string // why the model is of no use; none is ever folded away
	Reason          string
	Summary         list
	Warnings        list
	Lead            []figure // beside the summary
	Beneath         []figure // under the summary
	Sections        []section
	Facts           []Fact
	Config          string
}

// list is some sentences, of which the later ones are folded away.
type list struct{ First, More []string }

func listOf(sentences []string, shown int) list {
	if len(sentences) <= shown+1 {
		return list{First: sentences}
	}
	return list{sentences[:shown], sentences[shown:]}
}

type section struct {
	Title   string
	Formula string
	Tables  []table
	Figures []figure
	Roomy   bool // whether two figures fill a row
}

type figure struct {
	Title, Note string
	Image       template.URL
	Files       []link
	Wide        bool // takes the page's whole width
}

type link struct{ Text, URL string }

type table struct {
	Title, Note string
	Header      []cell
	Rows        [][]cell
	Folded      bool
}

type cell struct {
	Text, Aside, URL string
	Numeric          bool
}

// tableOf spells the first rows of a table, and aligns the columns that start with a number.
func tableOf(title string, header []string, rows [][]any, most int) table {
	t := table{Title: title, Folded: len(rows) > 24}
	if len(rows) > most {
		t.Note = fmt.Sprintf("The first %d of %d rows.", most, len(rows))
	}
	for _, row := range rows[:min(len(rows), most)] {
		var cells []cell
		for _, value := range row {
			_, isText := value.(string)
			cells = append(cells, cell{Text: spell(value), Numeric: !isText})
		}
		t.Rows = append(t.Rows, cells)
	}
	for i, name := range header {
		t.Header = append(t.Header, cell{Text: name, Numeric: len(t.Rows) > 0 && i < len(t.Rows[0]) && t.Rows[0][i].Numeric})
	}
	return t
}

// judge answers "did it work?".
func (p *page) judge(status string, warnings []string) {
	p.Warnings = listOf(warnings, 3)
	switch {
	case status == "failed":
		p.Verdict, p.Tone = "Failed", "bad"
	case status == "interrupted":
		p.Verdict, p.Tone = "Interrupted; -resume goes on from here", "wary"
	case status != "done":
		p.Verdict, p.Tone = "Not finished", "wary"
	case len(warnings) > 0:
		p.Verdict, p.Tone = "Finished, with "+count(len(warnings), "warning"), "wary"
	default:
		p.Verdict, p.Tone = "Finished, with no warnings", "good"
	}
}

// condemn puts any verdicts before all else, and under the given heading if the work was finished.
func (p *page) condemn(status string, verdicts []string, heading string) {
	if p.Verdicts = verdicts; len(verdicts) > 0 {
		if p.Tone = "bad"; status == "done" {
			p.Verdict = heading
		}
	}
}

// lead moves the first figure of the first group that has any to the first screen.
func (p *page) lead(groups ...*[]figure) {
	for _, g := range groups {
		if len(*g) > 0 {
			p.Lead, *g = (*g)[:1], (*g)[1:]
			return
		}
	}
}

// write returns the first error of the page or its figures.
func (p *page) write(out *folder) error {
	p.Sections = slices.DeleteFunc(p.Sections, func(s section) bool { return s.Formula == "" && len(s.Tables)+len(s.Figures) == 0 })
	out.fail(store.WriteFile(filepath.Join(out.dir, "report.html"), func(w io.Writer) error { return pageTemplate().Execute(w, p) }))
	return out.err
}
