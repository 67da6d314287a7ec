// Package pictures reads PNG, JPEG, BMP, TIFF, WebP, PGM and PPM files, and folders of them.
package pictures

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/harmonium/harmonium/internal/names"
)

// Picture is one file.
type Picture struct {
	Path  string
	Name  string // its path under the folder that was listed, with forward slashes
	Class string // the folder that holds it; in a deeper tree, the one just under the folder that was listed
}

var extensions = []string{".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pnm"}

// HasExtension reports whether a file is named as a picture that can be read.
func HasExtension(name string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// IsPicture reports whether a file starts as PNG or JPEG does.
func IsPicture(head []byte) bool {
	return strings.HasPrefix(string(head), "\x89PNG") || strings.HasPrefix(string(head), "\xff\xd8\xff")
}

// Single returns the Picture of a file that was named by itself.
func Single(file string) Picture {
	return Picture{Path: file, Name: norm.NFC.String(filepath.Base(file)), Class: norm.NFC.String(filepath.Base(filepath.Dir(file)))}
}

// List returns the pictures under a folder in order of name, and the names of the other files there.
// Hidden files, and the folder that macOS adds to archives, are passed over.
func List(folder string) (found []Picture, others []string, err error) {
	var walk func(name string, above []fs.FileInfo) error
	walk = func(name string, above []fs.FileInfo) error {
		file := filepath.Join(folder, filepath.FromSlash(name))
		info, err := os.Stat(file)
		switch {
		case err != nil:
			return err
		case info.Mode().IsRegular() && HasExtension(name):
			p := Single(file)
			p.Name = norm.NFC.String(name)
			if class, _, nested := strings.Cut(p.Name, "/"); nested {
				p.Class = class
			}
			found = append(found, p)
			return nil
		case !info.IsDir():
			others = append(others, name)
			return nil
		case slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			return fmt.Errorf("%s is a link to a folder above it; remove the link", file)
		}
		entries, err := os.ReadDir(file)
		if err != nil {
			return err
		}
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return names.Compare(a.Name(), b.Name()) })
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX" {
				continue
			}
			if err := walk(path.Join(name, entry.Name()), append(above, info)); err != nil {
				return err
			}
		}
		return nil
	}
	err = walk(".", nil)
	return found, others, err
}
