package tenx

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/sparse"
	"github.com/harmonium/harmonium/internal/memory"
)

// Archives such as GEO put a sample's name before each file's own.
var (
	matrixName   = regexp.MustCompile(`^([^.].*)?matrix\.mtx(\.gz)?$`)
	barcodesName = regexp.MustCompile(`^([^.].*)?barcodes\.tsv(\.gz)?$`)
	featuresName = regexp.MustCompile(`^([^.].*)?(features|genes)\.tsv(\.gz)?$`)
)

// IsFolder reports whether a path is a folder with a matrix.mtx in it.
func IsFolder(path string) bool { return matching(path, matrixName) != nil }

// matching lists the files of a folder that a pattern matches, less any gzipped twin of another.
func matching(folder string, pattern *regexp.Regexp) (names []string) {
	entries, _ := os.ReadDir(folder) // What is not a folder has no files.
	for _, entry := range entries {
		if name := entry.Name(); pattern.MatchString(name) && !slices.Contains(names, strings.TrimSuffix(name, ".gz")) {
			names = append(names, name)
		}
	}
	return names
}

// FromFolder reads a folder's lists of cells and features. open opens one of its files by name.
func FromFolder(folder string, open func(name string) (*sheet.File, error)) (*Output, error) {
	var counts *sheet.Sheet
	var barcodes, features, types []string
	for _, part := range []struct {
		usual   string
		pattern *regexp.Regexp
		read    func(*sheet.File) error
	}{
		{"matrix.mtx", matrixName, func(f *sheet.File) (err error) {
			counts, err = sparse.MatrixMarket(f, true)
			return err
		}},
		{"barcodes.tsv", barcodesName, eachLine(func(cells []string) { barcodes = append(barcodes, cells[0]) })},
		{"features.tsv", featuresName, eachLine(func(cells []string) {
			// A line has an id, a symbol and, from version 3 on, a type.
			features = append(features, cells[min(1, len(cells)-1)])
			types = append(types, geneExpression)
			if len(cells) > 2 {
				types[len(types)-1] = cells[2]
			}
		})},
	} {
		names := matching(folder, part.pattern)
		if len(names) == 0 {
			return nil, fmt.Errorf("it lacks the %s of 10x Genomics output; add it, or name the matrix's own file", part.usual)
		}
		if len(names) > 1 {
			return nil, fmt.Errorf("it holds %s; give each sample a folder of its own", sheet.List(names))
		}
		f, err := open(names[0])
		if err == nil {
			err = part.read(f)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", names[0], err)
		}
	}
	o := new(Output)
	return o, o.add(counts, barcodes, features, types)
}

// eachLine returns a function that visits the cells of each line of a tab-separated file.
func eachLine(visit func(cells []string)) func(*sheet.File) error {
	const perLine = 64 // bytes of memory, beside the text
	return func(f *sheet.File) error {
		lines, err := f.Lines("")
		if err != nil {
			return err
		}
		for lines.Next() {
			if err := memory.Need(int64(perLine+len(lines.Bytes())), "its names"); err != nil {
				return err
			}
			if line := strings.TrimSpace(string(lines.Bytes())); line != "" {
				visit(strings.Split(line, "\t"))
			}
		}
		return lines.Err()
	}
}
