package data

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/matfile"
	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/sparse"
	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/experiments/internal/data/tenx"
	"github.com/harmonium/harmonium/experiments/internal/data/workbook"
	"github.com/harmonium/harmonium/internal/fault"
)

// A role is what a source is read for.
type role int

const (
	asView role = iota
	asLabels
	asCovariates
)

// An input is a source whose files have been measured.
type input struct {
	key   string // in the config
	role  role
	src   *Source
	paths []string // absolute
	parts []*part  // stacked

	reading  *Reading // of the view; nil for labels and covariates
	training bool     // the reading is taken from this input
	ownSteps bool     // its preprocessing is not the training rows', and may make up for another scale

	holes bool  // transparent pixels are missing
	shape []int // of a row, if it is an image
	place []int // where each row goes in its split, or sheet.Dropped

	badJoin error // what is amiss with the ids of labels or covariates, should some row be left without any
}

// A part is one file of an input, or all of its pictures.
type part struct {
	*sheet.Sheet
	name               string
	path               string // absolute
	format             format
	header, transposed bool // of a table
	ids                []string
	idColumn           int   // or none
	columns            []int // those kept, in order

	sequences      []string // of each row; may be nil
	sequenceColumn *int     // if they were read from one

	labelColumns []int // left out, because the labels or covariates are read from them
	holdsLabels  bool  // a column of labels is kept

	find     finder   // in a file of several arrays
	textKeys []string // of its arrays of text
	svmlight *sparse.SVMlight
	pictures []pictures.Picture
	skipped  []string // those that could not be read
}

func (p *part) warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

const none = -1

// blame names the key and the file of an error.
func (in *input) blame(p *part, err error) error {
	if err == nil {
		return nil
	}
	return fault.At(in.key, fmt.Errorf("%s: %w", p.name, err))
}

func (in *input) name() string {
	if len(in.parts) == 1 {
		return in.parts[0].name
	}
	return in.parts[0].name + " to " + in.parts[len(in.parts)-1].name
}

func (in *input) rows() (n int) {
	for _, p := range in.parts {
		n += p.Rows
	}
	return n
}

// stacked joins a list that each part has for its rows. It is nil if any part's is.
func (in *input) stacked(list func(*part) []string) (all []string) {
	for _, p := range in.parts {
		if list(p) == nil {
			return nil
		}
		all = append(all, list(p)...)
	}
	return all
}

func (in *input) hasSVMlight() bool {
	return slices.ContainsFunc(in.parts, func(p *part) bool { return p.svmlight != nil })
}

func (in *input) ids() []string { return in.stacked(func(p *part) []string { return p.ids }) }

// open measures the files of a source. It returns nil if src is. usual is nil except for a view's later sources.
func (l *loader) open(key string, src *Source, r role, usual *Reading) (*input, error) {
	if src == nil {
		return nil, nil
	}
	key = cmp.Or(l.bundled[src], key)
	if err := src.Validate(); err != nil {
		return nil, fault.At(key, err)
	}
	if src.Mask != "" && r != asView {
		return nil, fault.Atf(key+".mask", "a mask is for the pictures of a view; remove it")
	}
	files, err := l.env.expand(src.Path)
	if err != nil {
		return nil, fault.At(key, err)
	}
	in := &input{key: key, role: r, src: src, paths: pathsOf(files), holes: l.pictures.Transparent == "missing"}
	if src.Format == string(formatPictures) || slices.ContainsFunc(in.paths, isPictures) {
		p := &part{name: sheet.List(src.Path), format: formatPictures, idColumn: none}
		in.parts = []*part{p}
		return in, in.blame(p, l.listPictures(p, files, src))
	}
	for _, file := range files {
		p := &part{name: file.name, path: file.path, idColumn: none}
		if err := l.measure(p, file, src, r, usual); err != nil {
			return nil, in.blame(p, err)
		}
		if l.pictures.OnePicture && r == asView {
			if err := p.asOnePicture(src); err != nil {
				return nil, in.blame(p, err)
			}
		}
		if err := p.readSequences(src); err != nil {
			return nil, in.blame(p, err)
		}
		in.parts = append(in.parts, p)
		if usual == nil {
			usual = readingOf(in)
		}
	}
	in.adoptIDs()
	return in, nil
}

func isPictures(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && !tenx.IsFolder(path) || pictures.HasExtension(path)
}

// openFile keeps a file open until loading ends, and records its hash.
func (l *loader) openFile(file located) (*sheet.File, error) {
	info, err := os.Stat(file.path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file, and inputs are read more than once; save it to a file")
	}
	f, err := os.Open(file.path)
	if err != nil {
		return nil, err
	}
	l.files, l.unhashed = append(l.files, f), append(l.unhashed, file)
	return sheet.NewFile(f, info.Size()), nil
}

func (l *loader) measure(p *part, file located, src *Source, r role, usual *Reading) error {
	if tenx.IsFolder(file.path) {
		p.format = formatHDF5
		return l.measureContained(p, file, src, r)
	}
	f, err := l.openFile(file)
	if err != nil {
		return err
	}
	kind := format(src.Format)
	if kind == "" {
		if kind, err = detect(f, file.path); err != nil {
			return err
		}
	}
	if err := src.checkApplies(kind); err != nil {
		return err
	}
	p.format = kind
	switch kind {
	case formatPictures:
		return errors.New("it is a picture without the usual extension; set format: pictures")
	case formatNPZ, formatMAT:
		return p.measureKeyed(f, kind, src, r)
	case formatHDF5:
		return l.measureContained(p, file, src, r)
	case formatExcel:
		p.Sheet, err = workbook.Open(f, src.Key, src.tableOptions(r, usual))
	case formatNPY:
		p.Sheet, err = packed.NPY(f, src.Transpose)
	case formatIDX:
		p.Sheet, err = packed.IDX(f)
	case formatCIFAR:
		p.Sheet, err = packed.CIFAR(f, l.cifarClasses(file))
	case formatMatrixMarket:
		p.Sheet, err = sparse.MatrixMarket(f, src.Transpose)
	case formatSVMlight:
		if p.svmlight, err = sparse.OpenSVMlight(f); err == nil {
			p.Sheet = p.svmlight.Sheet
		}
	default:
		p.Sheet, err = table.Open(f, src.tableOptions(r, usual))
	}
	if err == nil && (kind == formatTable || kind == formatExcel) {
		p.transposed = src.Transpose
		p.header = src.Transpose && p.RowNames || !src.Transpose && p.Names != nil
	}
	if err != nil || src.ID == "" {
		return err
	}
	if p.idColumn, err = findColumn(src.ID, p.Sheet); err != nil {
		return fault.At("id", err)
	}
	p.ids, err = p.Column(p.idColumn)
	return err
}

// A finder measures the array of a key or, with no key, the only list or the only matrix.
type finder func(key string, wantList, transposed bool) (*sheet.Sheet, error)

// measureKeyed measures one array of a file that has several, and reads its ids from another.
func (p *part) measureKeyed(f *sheet.File, kind format, src *Source, r role) error {
	find, err := p.openKeyed(f, kind)
	if err != nil {
		return err
	}
	return p.measureFound(find, src, r)
}

func (p *part) measureFound(find finder, src *Source, r role) (err error) {
	p.find = find
	if p.Sheet, err = find(src.Key, r == asLabels && src.Columns == nil, src.Transpose); err != nil || src.ID == "" {
		return err
	}
	if r != asView {
		err = p.standUp()
	}
	if err == nil {
		p.ids, err = p.readList(src.ID)
	}
	return fault.At("id", err)
}

// readList reads another array of p's file, which has an element for each row.
func (p *part) readList(key string) ([]string, error) {
	list, err := p.find(key, true, false)
	if err == nil {
		list, err = list.Oriented(list.Rows == 1 && list.Cols > 1)
	}
	if err != nil {
		return nil, err
	}
	if list.Cols != 1 || list.Rows != p.Rows {
		return nil, fmt.Errorf("%s is %d×%d, not one id for each of %d rows", key, list.Rows, list.Cols, p.Rows)
	}
	return list.Column(0)
}

// standUp turns a single row of labels into a column.
func (p *part) standUp() (err error) {
	if p.Rows == 1 && p.Cols > 1 && p.Text == nil && p.Labels == nil {
		p.Sheet, err = p.Oriented(true)
	}
	return err
}

func (p *part) openKeyed(f *sheet.File, kind format) (finder, error) {
	if kind == formatNPZ {
		archive, err := packed.OpenArchive(f)
		if err != nil {
			return nil, err
		}
		p.textKeys = archive.TextKeys()
		return archive.Sheet, nil
	}
	file, err := matfile.Open(f)
	if err != nil {
		return nil, err
	}
	for _, v := range file.Variables {
		if !v.IsMatrix() && v.ListLength() > 1 {
			p.textKeys = append(p.textKeys, v.Name)
		}
	}
	return func(key string, wantList, transposed bool) (*sheet.Sheet, error) {
		v, err := file.Choose(wantList)
		if key != "" {
			v, err = file.Find(key)
		}
		if err != nil {
			return nil, err
		}
		return v.Sheet(transposed)
	}, nil
}

// cifarClasses returns the names in the batches.meta.txt beside a batch, or nil.
func (l *loader) cifarClasses(batch located) (names []string) {
	const meta, mostClasses = "batches.meta.txt", 256
	f, err := l.openFile(located{path.Join(path.Dir(batch.name), meta), filepath.Join(filepath.Dir(batch.path), meta)})
	if err != nil {
		return nil
	}
	lines, err := f.Lines("")
	for err == nil && len(names) < mostClasses && lines.Next() {
		if name := strings.TrimSpace(string(lines.Bytes())); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// listPictures makes p of all the pictures in some files and folders.
func (l *loader) listPictures(p *part, files []located, src *Source) error {
	if err := src.checkApplies(formatPictures); err != nil {
		return err
	}
	if src.ID != "" && src.ID != "name" && src.ID != "path" {
		return fault.Atf("id", "a picture's id is its name (without folder and extension) or its path (under the source's folder), not %q", src.ID)
	}
	p.Sheet = &sheet.Sheet{Scaled: true}
	var others []string
	for _, file := range files {
		found, passedOver, err := l.picturesIn(file, src.Format != "")
		if err != nil {
			return err
		}
		others = append(others, passedOver...)
		for _, picture := range found {
			p.pictures, p.Labels = append(p.pictures, picture), append(p.Labels, picture.Class)
		}
	}
	if p.Rows = len(p.pictures); p.Rows == 0 {
		return fmt.Errorf("it is a folder with no pictures; name a file in it, or a pattern (it holds: %s)", sheet.List(others))
	}
	if others != nil {
		p.warnf("passed over %s not named as a picture: %s", count(len(others), "file"), sheet.List(others))
	}
	if src.ID != "" {
		p.ids = p.pictureIDs(src.ID)
	}
	return nil
}

// pictureIDs returns each picture's name or path.
func (p *part) pictureIDs(id string) []string {
	ids := make([]string, len(p.pictures))
	for i, picture := range p.pictures {
		if ids[i] = picture.Name; id == "name" {
			ids[i] = stem(picture.Name)
		}
	}
	return ids
}

// picturesIn lists a file or a folder. A folder's hash is that of the lines "SHA-256  name" of its pictures.
func (l *loader) picturesIn(file located, anyName bool) (found []pictures.Picture, others []string, err error) {
	info, err := os.Stat(file.path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.Mode().IsRegular() && (anyName || pictures.HasExtension(file.path)):
		l.unhashed = append(l.unhashed, file)
		return []pictures.Picture{pictures.Single(file.path)}, nil, nil
	case !info.IsDir():
		return nil, []string{file.name}, nil
	}
	if found, others, err = pictures.List(file.path); err != nil {
		return nil, nil, err
	}
	h := sha256.New()
	for _, picture := range found {
		sum, err := l.digests.of(picture.Path)
		if err != nil {
			return nil, nil, err
		}
		fmt.Fprintf(h, "%s  %s\n", sum, picture.Name)
	}
	l.digests[file.path], l.unhashed = fmt.Sprintf("%x", h.Sum(nil)), append(l.unhashed, file)
	return found, others, nil
}

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
