package report

import (
	"encoding/base64"
	"html/template"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/report/chart"
	"github.com/harmonium/harmonium/internal/store"
)

// folder writes the files under figures. It keeps its first error and goes on, so that one bad figure costs no other.
type folder struct {
	dir   string
	err   error
	taken map[string]bool
}

func newFolder(dir string) *folder { return &folder{dir: dir, taken: map[string]bool{}} }

func (f *folder) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// place makes the folder, and returns the path of a file in it with a link to that from the report.
func (f *folder) place(name string) (string, link) {
	dir := filepath.Join(f.dir, "figures")
	f.fail(os.MkdirAll(dir, 0o777))
	return filepath.Join(dir, name), link{Text: strings.ToUpper(filepath.Ext(name)[1:]), URL: "figures/" + name}
}

func (f *folder) bytes(name string, contents []byte) link {
	path, l := f.place(name)
	f.fail(store.WriteBytes(path, contents))
	return l
}

func (f *folder) table(name string, header []string, rows [][]any) link {
	path, l := f.place(name)
	f.fail(store.WriteTable(path, header, rows))
	return l
}

// drawing is a chart with the numbers that it shows.
type drawing struct {
	name, title, note string
	chart             *chart.Chart
	header            []string
	rows              [][]any
}

// draw writes a drawing's three files, and returns it for the page, or nothing if it cannot be drawn.
func (f *folder) draw(d drawing) []figure {
	name := f.fileName(d.name)
	numbers := f.table(name+".csv", d.header, d.rows)
	svg, pdf, err := d.chart.Render()
	if err != nil {
		f.fail(err)
		return nil
	}
	files := []link{f.bytes(name+".svg", svg), f.bytes(name+".pdf", pdf), numbers}
	return []figure{{Title: d.title, Note: d.note, Image: dataURL("image/svg+xml", svg), Files: files}}
}

// fileName makes a name, which may hold users' text, safe on any system and unlike those before it.
func (f *folder) fileName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	base := strings.Join(words, "-")
	base = base[:min(len(base), 60)]
	name = base
	for n := 2; f.taken[name]; n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	f.taken[name] = true
	return name
}

func dataURL(mediaType string, contents []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(contents))
}
