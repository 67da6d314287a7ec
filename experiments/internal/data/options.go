package data

import (
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/internal/fault"
)

// Source names the files behind a view, the labels or the covariates, and says how to read them.
type Source struct {
	Path    []string `option:"path,shorthand,required" help:"a file, a folder of pictures, a pattern such as batch_*.bin, or a list of these; their rows are stacked"`
	Format  string   `option:"format" help:"the kind of file; by default, told from its contents" choices:"table,npy,npz,mat,hdf5,excel,svmlight,matrix-market,idx,cifar,pictures"`
	Columns []string `option:"columns" help:"the columns to keep: Python indices and slices such as 0:-1, or names; all by default"`
	ID      string   `option:"id" help:"the column (in .npz, .mat and HDF5, the array) that rows are joined by"`
	Key     string   `option:"key" help:"the array in an .npz, .mat or HDF5 file, such as X, X{2}, data.train or layers/counts; or a workbook's sheet"`

	Sequence string `option:"sequence" help:"the column (in .npz, .mat and HDF5, the array) in which a run of one value is a sequence"`

	Transpose   bool     `option:"transpose" help:"the file has a column for each sample"`
	Annotations []string `option:"annotations" help:"with transpose, the table's columns that describe the features and are not samples, or none; the first names the features"`
	Shape       []int    `option:"shape" help:"the size of this source's images, if it is not the view's" min:"1"`

	Header     *bool    `option:"header" help:"whether a table's first row names its columns; by default, told from the row"`
	HeaderRows int      `option:"header_rows" help:"the rows that a table's header takes up, with units or further levels of names; by default 1" min:"0"`
	Footer     int      `option:"footer" help:"lines below a table to pass over, not counting empty ones" min:"0"`
	Skip       *int     `option:"skip" help:"lines above a table to pass over; by default, titles and comments" min:"0"`
	Separator  string   `option:"separator" help:"what stands between a table's cells: one character, tab, space or none; by default, told from the text"`
	Decimal    string   `option:"decimal" help:"a table's decimal mark, point or comma; the other one then groups thousands" choices:"point,comma"`
	Encoding   string   `option:"encoding" help:"a table's encoding, such as shift_jis; by default UTF-8, UTF-16 or Windows-1252"`
	Missing    []string `option:"missing" help:"what marks a missing cell in a table, beside nothing; by default NA, NaN and the like"`

	Width      int  `option:"width" help:"the number of columns of an SVMlight file; by default, up to its largest index" min:"0"`
	FirstIndex *int `option:"first_index" help:"an SVMlight file's first index; by default 1, or 0 if that occurs" min:"0" max:"1"`

	Unreadable string `option:"unreadable" help:"what a picture that cannot be read does: stop the run, as by default, or have its sample skipped in every view" choices:"stop,skip"`
	Mask       string `option:"mask,path" help:"a picture or array that is bright where this source's pixels are missing; or a folder or stack with one for each picture"`

	MatchRows    string `option:"match_rows" help:"loose lets ids differ in case, leading zeros and punctuation; position disregards the names of this source's rows" choices:"exact,loose,position"`
	MatchColumns string `option:"match_columns" help:"how columns are paired with those of the view's training file; by default by name, if both have names" choices:"name,position"`

	Classes  []string `option:"classes" help:"keep only the rows of these classes, in every view"`
	PerClass int      `option:"per_class" help:"keep only the first so many rows of each class, in every view" min:"0"`
	Limit    int      `option:"limit" help:"keep only the first so many rows, in every view" min:"0"`
}

// File returns the Source that reads path with no options.
func File(path string) *Source { return &Source{Path: []string{path}} }

// Labels names the sources of the rows' classes.
type Labels struct {
	Train      *Source `option:"train" help:"the class of each training row"`
	Validation *Source `option:"validation" help:"the class of each validation row"`
	Test       *Source `option:"test" help:"the class of each test row"`
}

// sources lists l's sources in the order of splits.Names, with nil for those that it lacks.
func (l Labels) sources() []*Source { return []*Source{l.Train, l.Validation, l.Test} }

// Covariates names the sources of what else is known of the rows.
type Covariates struct {
	Train      *Source  `option:"train,required" help:"a table with a row for each training row; all its columns by default"`
	Validation *Source  `option:"validation" help:"the same columns for the validation rows"`
	Test       *Source  `option:"test" help:"the same columns for the test rows"`
	Categories []string `option:"categories" help:"the columns whose numbers stand for categories, such as a batch"`
}

// sources is as that of Labels. It is nil if c is.
func (c *Covariates) sources() []*Source {
	if c == nil {
		return nil
	}
	return []*Source{c.Train, c.Validation, c.Test}
}

// Bundle names a file that holds several views, and perhaps their labels.
type Bundle struct {
	Path      string `option:"path,shorthand,required" help:"a .mat file with a cell array of views, an .h5mu file, or the output of 10x Genomics"`
	Key       string `option:"key" help:"the cell array of views; by default, the only one"`
	Labels    string `option:"labels" help:"the variable or key that holds the labels, or none; by default, a .mat file's one vector with a value for each row"`
	Transpose *bool  `option:"transpose" help:"whether the views have a column for each sample; by default, told from their sizes"`
}

// SplitOptions says how many rows to set apart. Every class gives its share.
type SplitOptions struct {
	Test       float64 `option:"test" help:"the share of the rows to test on" min:"0" below:"1"`
	Validation float64 `option:"validation" help:"the share of the remaining rows to validate on" min:"0" below:"1"`
}

// Validate checks what the option tags cannot.
func (s *Source) Validate() error {
	for _, path := range s.Path {
		if path == "" {
			return fault.Atf("path", "the path is empty; name a file")
		}
	}
	if len(s.Path) == 0 {
		return fault.Atf("path", "the list of paths is empty; name a file")
	}
	if _, known := separators[s.Separator]; !known && (len(s.Separator) != 1 || strings.ContainsAny(s.Separator, "\"\r\n")) {
		return fault.Atf("separator", "%q is not a separator; give one character, tab, space or none", s.Separator)
	}
	switch {
	case s.Annotations != nil && !s.Transpose:
		return fault.Atf("annotations", "annotations goes with transpose: true; in any other table, choose the features with columns")
	case s.HeaderRows > 0 && s.Header != nil && !*s.Header:
		return fault.Atf("header_rows", "header is false, so the header has no rows; use skip")
	case s.MatchRows == byPosition && s.ID != "":
		return fault.Atf("match_rows", "rows are paired either by id or by position; remove one of the two")
	}
	if s.Shape != nil && len(s.Shape) != 2 && len(s.Shape) != 3 {
		return fault.Atf("shape", "give [height, width] or [height, width, channels]")
	}
	return nil
}

// Values of the options.
const (
	byPosition = "position"
	loosely    = "loose"
)

var separators = map[string]byte{"": 0, "tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';', "none": '\n'}

// tableOptions returns how to read s as a table.
func (s *Source) tableOptions(r role, usual *Reading) table.Options {
	o := table.Options{
		Header: s.Header, HeaderRows: s.HeaderRows, Skip: s.Skip, Footer: s.Footer, Encoding: s.Encoding, Missing: s.Missing, Transpose: s.Transpose,
		Decimal:   map[string]byte{"point": '.', "comma": ','}[s.Decimal],
		Named:     !s.Transpose && (isName(s.ID) || isName(s.Sequence) || slices.ContainsFunc(s.Columns, isName)),
		OneColumn: r != asView && s.ID == "" && s.Sequence == "" && s.Columns == nil,
	}
	if usual != nil {
		o.UsualStyle, o.UsualMissing = usual.Style, usual.Source.Missing
	}
	if s.Annotations != nil {
		o.Annotations = s.annotationsOf
	}
	var named bool
	if o.Separator, named = separators[s.Separator]; !named {
		o.Separator = s.Separator[0]
	}
	return o
}

// annotationsOf finds s.Annotations in a table that has not yet been transposed.
func (s *Source) annotationsOf(table *sheet.Sheet) ([]int, error) {
	if slices.Equal(s.Annotations, []string{"none"}) {
		return nil, nil
	}
	p := &part{Sheet: table, idColumn: none}
	columns, err := p.choose(s.Annotations)
	return columns, fault.At("annotations", err)
}

// checkApplies refuses an option that a format would silently ignore.
func (s *Source) checkApplies(f format) error {
	text, keyed, indexed := f == formatTable || f == formatExcel, f == formatNPZ || f == formatMAT || f == formatHDF5, f == formatSVMlight
	for _, option := range []struct {
		key            string
		given, applies bool
	}{
		{"header", s.Header != nil && *s.Header, text},
		{"skip", s.Skip != nil, text},
		{"header_rows", s.HeaderRows > 0, text},
		{"footer", s.Footer > 0, text},
		{"annotations", s.Annotations != nil, text},
		{"unreadable", s.Unreadable != "", f == formatPictures},
		{"separator", s.Separator != "", f == formatTable},
		{"decimal", s.Decimal != "", text},
		{"encoding", s.Encoding != "", f == formatTable},
		{"missing", s.Missing != nil, text},
		{"key", s.Key != "", keyed || f == formatExcel},
		{"width", s.Width != 0, indexed},
		{"first_index", s.FirstIndex != nil, indexed},
		{"transpose", s.Transpose, text || keyed || f == formatNPY || f == formatMatrixMarket},
		{"columns", s.Columns != nil, f != formatPictures},
		{"sequence", s.Sequence != "", f != formatPictures},
		{"shape", s.Shape != nil, f != formatPictures},
	} {
		if option.given && !option.applies {
			return fault.Atf(option.key, "%s does not apply to the format %s; remove it", option.key, f)
		}
	}
	return nil
}
