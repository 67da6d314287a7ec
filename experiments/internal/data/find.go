package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/fetch"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/names"
)

// Env is what reading needs from its surroundings.
type Env struct {
	Folders   []string // where a relative path is looked up, before $HARMONIUM_DATA and the user's cache
	Precision dense.Precision
	Log       func(line string) // told what each file held; may be nil
	Warn      func(line string) // may be nil
}

func (e Env) logf(format string, args ...any) {
	if e.Log != nil {
		e.Log(fmt.Sprintf(format, args...))
	}
}

func (e Env) warnf(format string, args ...any) {
	if e.Warn != nil {
		e.Warn(fmt.Sprintf(format, args...))
	}
}

// A located file has a name, as the config wrote it or its pattern matched it, and an absolute path.
type located struct{ name, path string }

// Find returns the absolute path of a file or folder that a config names. x.bin finds x.bin.gz, and the reverse.
func (e Env) Find(path string) (string, error) {
	found, err := e.locate(path, false)
	if err != nil {
		return "", err
	}
	return found[0].path, nil
}

// expand finds every path and pattern of a source.
func (e Env) expand(paths []string) ([]located, error) {
	var all []located
	for _, path := range paths {
		found, err := e.locate(path, true)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// locate returns what the first folder that has anything for name has.
func (e Env) locate(name string, mayBePattern bool) ([]located, error) {
	folders, path := e.searchFolders(), filepath.FromSlash(name)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name, "~/") {
		path = filepath.Join(home, path[2:])
	}
	if filepath.IsAbs(path) {
		folders = []string{""}
	}
	twin, gzipped := strings.CutSuffix(path, ".gz")
	if !gzipped {
		twin = path + ".gz"
	}
	for _, folder := range folders {
		for _, candidate := range []string{path, twin} {
			full := filepath.Join(folder, candidate)
			if _, err := os.Stat(full); err == nil {
				return []located{{name, full}}, nil
			} else if os.IsPermission(err) {
				return nil, fault.Inputf("%s cannot be read: %w", name, err)
			}
			if matches := glob(folder, candidate, mayBePattern); matches != nil {
				return matches, nil
			}
		}
	}
	return nil, notFound(name, path, folders)
}

func (e Env) searchFolders() []string {
	own := e.Folders
	if len(own) == 0 {
		own = []string{"."}
	}
	var folders []string
	for _, folder := range slices.Concat(own, fetch.Homes()) {
		if abs, err := filepath.Abs(folder); err == nil && !slices.Contains(folders, abs) {
			folders = append(folders, abs)
		}
	}
	return folders
}

var literal = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// glob leaves out hidden files, as a shell does, and a gzipped twin of another match.
func glob(folder, pattern string, enabled bool) []located {
	if !enabled || !strings.ContainsAny(pattern, "*?[") {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(literal.Replace(folder), pattern)) // a malformed pattern matches nothing
	slices.SortFunc(paths, names.Compare)
	var matches []located
	for _, path := range paths {
		plain, gzipped := strings.CutSuffix(path, ".gz")
		if _, twinned := slices.BinarySearchFunc(paths, plain, names.Compare); gzipped && twinned || filepath.Base(path)[0] == '.' {
			continue
		}
		name, _ := filepath.Rel(folder, path) // fails only for an absolute pattern
		matches = append(matches, located{filepath.ToSlash(cmp.Or(name, path)), path})
	}
	return matches
}

func notFound(name, path string, folders []string) error {
	where := ""
	if folders[0] != "" {
		where = " in " + strings.Join(folders, " or ")
	}
	if set := fetch.Provider(name); set != "" {
		return fault.Inputf("%s was not found%s; get it with: harmonium fetch %s", name, where, set)
	}
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Dir(filepath.Join(folder, path))) // no folder, no suggestion
		var siblings []string
		for _, entry := range entries {
			siblings = append(siblings, entry.Name())
		}
		if near := fault.Nearest(filepath.Base(path), siblings); near != "" && near != filepath.Base(path) {
			return fault.Inputf("%s was not found%s; did you mean %s?", name, where, near)
		}
	}
	return fault.Inputf("%s was not found%s; mend the path, or set HARMONIUM_DATA to the folder that holds it", name, where)
}

// Resolve makes the paths of r's sources and bundle absolute, in place, and expands their patterns.
func (r Request) Resolve() error {
	sources := slices.Concat(r.Labels.sources(), r.Covariates.sources())
	for _, v := range r.Views {
		sources = append(sources, v.sources()...)
	}
	for _, src := range sources {
		if src == nil {
			continue
		}
		files, err := r.Env.expand(src.Path)
		if err != nil {
			return err
		}
		src.Path = pathsOf(files)
	}
	if r.Bundle == nil {
		return nil
	}
	path, err := r.Env.Find(r.Bundle.Path)
	if err == nil {
		r.Bundle.Path = path
	}
	return err
}

func pathsOf(files []located) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	return paths
}

// digests holds the SHA-256 of files by absolute path, so that none is hashed twice.
type digests map[string]string

func (d digests) of(path string) (string, error) {
	if sum, known := d[path]; known {
		return sum, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "", err
	}
	d[path] = hex.EncodeToString(h.Sum(nil))
	return d[path], nil
}
