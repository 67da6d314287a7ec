package report

import (
	"encoding/base64"
	"html/template"
	"os"
	"path/filepath"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/store"
)

// folder writes the files under figures. It keeps its first error and goes on, so that one bad figure costs no other.
type folder struct {
	dir string
	err error
}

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

// figure is one picture on the page.
type figure struct {
	Title, Note string
	Image       template.URL
	Files       []link
	Wide        bool // takes the page's whole width
	Pixels      bool // is not smoothed when enlarged
}

type link struct{ Text, URL string }

func dataURL(mediaType string, contents []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(contents))
}
