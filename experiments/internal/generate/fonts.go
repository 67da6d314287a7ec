package generate

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/gomonobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"

	"github.com/harmonium/harmonium/internal/fault"
)

// goFaces returns the typefaces that are built in.
func goFaces() ([]*sfnt.Font, error) {
	var faces []*sfnt.Font
	for _, file := range [][]byte{goregular.TTF, gobold.TTF, gomono.TTF, goitalic.TTF, gomedium.TTF, gomonobold.TTF, gobolditalic.TTF} {
		face, err := sfnt.Parse(file)
		if err != nil {
			return nil, err
		}
		faces = append(faces, face)
	}
	return faces, nil
}

// folderFaces returns the typefaces under some folders that can set text, and a hash of each folder's.
// Others, such as fonts of symbols, are passed over.
func folderFaces(folders []string, text string, find func(string) (string, error)) ([]*sfnt.Font, map[string]string, error) {
	var faces []*sfnt.Font
	hashes := map[string]string{}
	for i, folder := range folders {
		key, root := "fonts."+strconv.Itoa(i), folder
		if find != nil {
			var err error
			if root, err = find(folder); err != nil {
				return nil, nil, fault.At(key, err)
			}
		}
		found, hash, err := readFaces(root, text)
		if err != nil {
			return nil, nil, fault.Atf(key, "cannot read the fonts in %s: %w", folder, err)
		}
		if len(found) == 0 {
			return nil, nil, fault.Atf(key, "%s holds no .ttf, .otf or .ttc font with the characters %s; name another folder, or none for the built-in fonts", folder, text)
		}
		faces, hashes[folder] = append(faces, found...), hash
	}
	return faces, hashes, nil
}

func readFaces(root, text string) (faces []*sfnt.Font, hash string, err error) {
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, "", err
	}
	sum := sha256.New()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".ttf", ".otf", ".ttc", ".otc"}, strings.ToLower(filepath.Ext(path))) {
			return err
		}
		file, err := os.ReadFile(path)
		if usable := facesIn(file, text); len(usable) > 0 {
			faces = append(faces, usable...)
			sum.Write(file)
		}
		return err
	})
	return faces, hex.EncodeToString(sum.Sum(nil)), err
}

func facesIn(file []byte, text string) (faces []*sfnt.Font) {
	collection, err := sfnt.ParseCollection(file)
	if err != nil {
		return nil
	}
	for i := range collection.NumFonts() {
		if face, err := collection.Font(i); err == nil {
			if _, err := trace(face, text); err == nil {
				faces = append(faces, face)
			}
		}
	}
	return faces
}

// stylesOf returns n styles: each face as it is, then the faces again under changes of slant, width and weight.
// The changes follow an additive low-discrepancy sequence, so they spread evenly and do not depend on a seed.
func stylesOf(faces []*sfnt.Font, n int) []style {
	styles := make([]style, n)
	for i := range styles {
		styles[i] = style{face: faces[i%len(faces)], width: 1}
		if i < len(faces) {
			continue
		}
		spread := func(step float64) float64 { return math.Mod(0.5+float64(i)*step, 1) }
		styles[i].slant = -0.15 + 0.35*spread(0.8191725134)
		styles[i].width = 0.75 + 0.5*spread(0.6710436067)
		styles[i].weight = int(3 * spread(0.5497004779))
	}
	return styles
}
