package data

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/anndata"
	"github.com/harmonium/harmonium/experiments/internal/data/matfile"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/tenx"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/hdf5"
)

// A container is an HDF5 file or a 10x Genomics folder. It may hold several views of the same rows.
type container interface {
	// Sheet measures what a key names. With no key, it chooses a list of labels if one is wanted, and otherwise a matrix.
	Sheet(key string, wantList, transposed bool) (*sheet.Sheet, error)
	// Views returns the key of each view, or an error if it is not made of views.
	Views() ([]string, error)
}

// isHDF5 reports whether f is an HDF5 file that does not start with MATLAB's header. Its head is that of the
// unpacked file if it is gzipped.
func isHDF5(f *sheet.File, head []byte) bool {
	return !matfile.HasHeader(head) && hdf5.Is(f.Raw()) || strings.HasPrefix(string(head), "\x89HDF")
}

func openHDF5(f *sheet.File) (container, error) {
	r, err := f.Random()
	if err != nil {
		return nil, err
	}
	root, err := hdf5.Open(r)
	if err != nil {
		return nil, err
	}
	if counts, err := tenx.FromHDF5(root); counts != nil || err != nil {
		return counts, err
	}
	return anndata.New(root), nil
}

// openContainer opens a 10x Genomics folder or an HDF5 file. It returns nil for a file of any other format.
func (l *loader) openContainer(file located) (container, error) {
	if tenx.IsFolder(file.path) {
		return tenx.FromFolder(file.path, func(name string) (*sheet.File, error) {
			return l.openFile(located{path.Join(file.name, name), filepath.Join(file.path, name)})
		})
	}
	if info, err := os.Stat(file.path); err == nil && info.IsDir() {
		return nil, errors.New("it is a folder with no matrix.mtx; name Cell Ranger's filtered_feature_bc_matrix folder, or a file")
	}
	f, err := l.openFile(file)
	if err != nil {
		return nil, err
	}
	if kind, err := detect(f, file.path); kind != formatHDF5 {
		return nil, err
	}
	return openHDF5(f)
}

// measureContained measures one array of a container. Without a key, a view takes the container's view of its own name.
func (l *loader) measureContained(p *part, file located, src *Source, r role) error {
	if err := src.checkApplies(formatHDF5); err != nil {
		return err
	}
	c, err := l.openContainer(file)
	if c == nil || err != nil {
		return cmp.Or(err, errors.New("it is not an HDF5 file; remove format"))
	}
	keyed := *src
	if keys, err := c.Views(); err == nil && src.Key == "" && r == asView {
		keyed.Key = keyOf(l.view, keys)
	}
	return p.measureFound(c.Sheet, &keyed, r)
}

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// viewName makes an identifier of a key: mod/rna gives rna, and Gene Expression gives gene_expression.
func viewName(key string) string {
	name := strings.TrimPrefix(key, "mod/")
	if strings.Contains(name, " ") {
		name = strings.ToLower(name)
	}
	name = notInIdentifier.ReplaceAllString(name, "_")
	if name == "" || strings.ContainsAny(name[:1], "0123456789_") {
		return "view" + name
	}
	return name
}

func viewNames(keys []string) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = viewName(key)
	}
	return names
}

// keyOf returns the key that a view is named after, or "".
func keyOf(view string, keys []string) string {
	if matches := named(view, viewNames(keys)); matches != nil {
		return keys[matches[0]]
	}
	return ""
}

// spellOut returns the request that lists, one by one, the views and labels of a bundle that is a container.
// It returns any other request as it is.
func (l *loader) spellOut(r Request) (Request, error) {
	if r.Bundle == nil {
		return r, nil
	}
	files, err := l.env.locate(r.Bundle.Path, false)
	if err != nil {
		return r, fault.At("bundle", err)
	}
	c, err := l.openContainer(files[0])
	if c == nil && err == nil {
		return r, nil
	}
	var views []View
	if err == nil {
		views, err = bundledViews(c, r)
	}
	if err != nil {
		return r, fault.At("bundle", fmt.Errorf("%s: %w", r.Bundle.Path, err))
	}
	l.bundled = map[*Source]string{}
	for _, v := range views {
		l.bundled[v.Train] = "bundle"
	}
	if key := r.Bundle.Labels; key != "" && key != "none" && r.Labels.Train == nil {
		r.Labels.Train = &Source{Path: []string{r.Bundle.Path}, Key: key}
		l.bundled[r.Labels.Train] = "bundle.labels"
	}
	r.Views, r.Bundle = views, nil
	return r, nil
}

// bundledViews returns all of a container's views, or those that r lists: by their own names, or all in order under new ones.
func bundledViews(c container, r Request) ([]View, error) {
	keys, err := c.Views()
	if err != nil {
		return nil, err
	}
	if r.Bundle.Key != "" || r.Bundle.Transpose != nil {
		return nil, errors.New("key and transpose apply only to a MAT bundle; choose the views by listing their names under data.views")
	}
	own := viewNames(keys)
	views := slices.Clone(r.Views)
	if len(views) == 0 {
		for _, name := range own {
			views = append(views, View{Name: name})
		}
	}
	for i, v := range views {
		key := keyOf(v.Name, keys)
		claims := func(other View) bool { return keyOf(other.Name, keys) == keys[i] }
		if key == "" && len(views) == len(keys) && !slices.ContainsFunc(views, claims) {
			key = keys[i]
		}
		if key == "" {
			return nil, fmt.Errorf("it has no view %s; list some of %s under data.views, or all of them in order under any names", v.Name, sheet.List(own))
		}
		views[i].Train = &Source{Path: []string{r.Bundle.Path}, Key: key}
	}
	return views, nil
}

// adoptIDs takes the names that a format gives the rows as their ids, unless the source has an id or they do not all differ.
func (in *input) adoptIDs() {
	names := in.stacked(func(p *part) []string { return p.IDs })
	if in.src.ID != "" || in.src.MatchRows == byPosition || names == nil {
		return
	}
	seen := map[string]bool{"": true}
	for _, name := range names {
		if seen[name] {
			p := in.parts[0]
			p.Warnings = append(p.Warnings, fmt.Sprintf("the row name %q is empty or comes twice, so rows are paired by position; set id to join them", name))
			return
		}
		seen[name] = true
	}
	for _, p := range in.parts {
		p.ids = p.IDs
	}
}
