package data

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/names"
)

// Reading is the record of how a view's training file was read: what its source stated, and what was
// worked out from the file. It holds for the view's other sources and, once saved with a model, for new rows.
type Reading struct {
	Source  Source   `json:"-"` // the training file's options, which the model's config keeps
	Width   int      `json:"-"` // of the view; 0 for pictures of several sizes
	Columns []string `json:"-"` // their names, if they have any

	// Format is "" if a model has no such record: it is from an earlier release, or was not trained on files.
	Format       string      `json:"format"`
	Style        sheet.Style `json:"style,omitzero"`
	Header       bool        `json:"header,omitempty"`
	FirstIndex   *int        `json:"first_index,omitempty"`
	FileColumns  int         `json:"file_columns,omitempty"`  // before any were chosen
	LabelColumns []int       `json:"label_columns,omitempty"` // left out, because they hold the labels
	Pixels       pixelRange  `json:"pixels,omitempty"`
	Float64      bool        `json:"float64,omitempty"` // a column varies too little for float32

	file   string // the training file's name
	saved  bool   // it comes from a saved model, and not from a file of this run
	images bool
}

// readingOf starts the record of a training input that has been measured.
func readingOf(in *input) *Reading {
	p := in.parts[0]
	return &Reading{Source: *in.src, Format: string(p.format), Style: p.Style, Header: p.header, file: p.name}
}

// statesLayout reports whether s says anything for itself about where a file's data lie.
func (s *Source) statesLayout() bool {
	return s.Columns != nil || s.Transpose || s.Header != nil || s.HeaderRows > 0 ||
		s.Skip != nil || s.Footer > 0 || s.Separator != "" || s.Encoding != ""
}

// layOver returns src with the training file's layout wherever it states none. The options that drop rows are never carried over.
func (r *Reading) layOver(src *Source) *Source {
	like := r.Source
	like.Path, like.Classes, like.PerClass, like.Limit = src.Path, src.Classes, src.PerClass, src.Limit
	like.Shape, like.Missing, like.Unreadable, like.Mask = src.Shape, src.Missing, src.Unreadable, src.Mask
	like.MatchRows, like.MatchColumns = src.MatchRows, src.MatchColumns
	like.Width, like.FirstIndex = src.Width, src.FirstIndex
	like.ID, like.Decimal = cmp.Or(src.ID, like.ID), cmp.Or(src.Decimal, like.Decimal)
	like.Sequence = cmp.Or(src.Sequence, like.Sequence)
	like.Header, like.HeaderRows = cmp.Or(src.Header, like.Header), cmp.Or(src.HeaderRows, like.HeaderRows)
	like.Skip, like.Footer = cmp.Or(src.Skip, like.Skip), cmp.Or(src.Footer, like.Footer)
	like.Separator, like.Encoding = cmp.Or(src.Separator, like.Separator), cmp.Or(src.Encoding, like.Encoding)
	like.Transpose = src.Transpose || like.Transpose
	if src.Columns != nil {
		like.Columns = src.Columns
	}
	if src.Annotations != nil {
		like.Annotations = src.Annotations
	}
	// In the training file itself, the same key would give the training rows again.
	if src.Key != "" || src.statesLayout() || !r.saved && slices.Equal(src.Path, r.Source.Path) {
		like.Key = src.Key
	}
	if r.Format == string(formatSVMlight) {
		like.Format = r.Format
	}
	return &like
}

// openLike measures a source of a view whose training file has been read. It is tried both by itself and
// with the training file's layout, and the reading that gives the view's columns is taken.
func (l *loader) openLike(key string, src *Source, r *Reading) (*input, error) {
	own, ownErr := l.open(key, src, asView, r)
	if src.Format != "" || !r.sameKind(src, own, ownErr) {
		return own, ownErr
	}
	like := r.layOver(src)
	if r.Header && src.Header == nil && (ownErr != nil || !own.parts[0].header) {
		like.Header = new(true)
	}
	if reflect.DeepEqual(like, src) {
		return own, ownErr
	}
	alike, err := l.open(key, like, asView, r)
	if err != nil {
		return own, ownErr
	}
	if alike.parts[0].svmlight != nil {
		return alike, nil // Such a file has no layout that could contradict the training file's.
	}
	alikeFit, ownFit := r.fit(alike), misfit
	if ownErr == nil {
		ownFit = r.fit(own)
	}
	// A first row that is taken for the header has to prove it by its names.
	if alikeFit == fitsByCount && alike.parts[0].header && (ownErr != nil || !own.parts[0].header) && r.Columns != nil {
		alikeFit = misfit
	}
	switch {
	case alikeFit == misfit || alikeFit < ownFit:
		return own, ownErr
	case alikeFit > ownFit || like.Key != src.Key:
	case like.Transpose == src.Transpose && slices.EqualFunc(own.parts, alike.parts, (*part).sameCells):
		for k, p := range own.parts {
			if p.sequences = alike.parts[k].sequences; r.saved {
				p.ids, p.idColumn = alike.parts[k].ids, alike.parts[k].idColumn
			}
		}
		return own, nil
	case src.statesLayout():
		l.env.warnf("%s is read with its own options, and has %s; those of %s would give %d, so state them too, or confirm it with format: %s",
			own.name(), count(own.rows(), "row"), r.file, alike.rows(), own.parts[0].format)
		return own, nil
	default:
		l.env.warnf("%s is read with the options of %s, and has %s; to read it by itself, which gives %d, set format: %s for it",
			alike.name(), r.file, count(alike.rows(), "row"), own.rows(), own.parts[0].format)
	}
	for _, p := range alike.parts {
		p.Notes = append(p.Notes, fmt.Sprintf("with the options of %s", r.file))
	}
	return alike, nil
}

// sameKind reports whether a source may be the same kind of file as the training file. own is its reading by itself.
func (r *Reading) sameKind(src *Source, own *input, ownErr error) bool {
	if r.Format == "" {
		return r.Source.Path != nil && src.Path != nil && extension(r.Source.Path[0]) == extension(src.Path[0])
	}
	return ownErr != nil || string(own.parts[0].format) == r.Format
}

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func (p *part) sameCells(other *part) bool {
	return p.Rows == other.Rows && slices.Equal(p.columns, other.columns)
}

// A fit is how well a way of reading a file gives a view's columns.
type fit int

const (
	misfit fit = iota
	fitsByCount
	fitsWithExtras // by name, once further columns are left out
	fitsByName
)

func (r *Reading) fit(in *input) fit {
	least := fitsByName
	for _, p := range in.parts {
		if p.pictures != nil {
			continue
		}
		if p.selectFeatures(in.src, r, nil) != nil {
			return misfit
		}
		order, err := names.Match(r.Columns, p.keptNames())
		switch {
		case r.Columns != nil && err == nil:
			if len(order) < len(p.columns) {
				least = min(least, fitsWithExtras)
			}
			p.columns = pick(p.columns, order)
		case len(p.columns) == r.Width || r.Width == 0:
			least = fitsByCount
		default:
			return misfit
		}
		if p.checkFirstRow() != nil {
			return misfit
		}
	}
	return least
}

// checkFirstRow returns the error, if any, of reading the kept cells of a table's first row.
func (p *part) checkFirstRow() error {
	if p.Text == nil || p.columns == nil {
		return nil
	}
	m, err := sheet.NewMatrix(dense.Float64, 1, len(p.columns))
	if err != nil {
		return err
	}
	return p.Pour(sheet.NewSink(m, sheet.Places([]int{0}, p.Rows), sheet.Places(p.columns, p.Cols)))
}

// inherit gives a source the options that say what its contents mean, which hold whatever the layout.
func (r *Reading) inherit(in *input) {
	src := *in.src
	src.MatchRows = cmp.Or(src.MatchRows, r.Source.MatchRows)
	src.MatchColumns = cmp.Or(src.MatchColumns, r.Source.MatchColumns)
	src.Unreadable = cmp.Or(src.Unreadable, r.Source.Unreadable)
	in.src, in.reading = &src, r
}
