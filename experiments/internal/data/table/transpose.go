package table

import (
	"errors"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
)

// transpose turns a table that has a column for each sample. Its header becomes a column of row
// names, and its row names, or a first column of text, become the header.
func transpose(s *sheet.Sheet, textFirst bool) (*sheet.Sheet, error) {
	named, headed := 0, 0 // the columns of names in s, and in the result
	if (s.RowNames || textFirst) && s.Cols > 1 {
		named = 1
	}
	if s.Names != nil {
		headed = 1
	}
	features := slices.DeleteFunc(sheet.Count(s.Rows), func(i int) bool {
		_, blank := slices.BinarySearch(s.Blank, i)
		return blank
	})
	out := &sheet.Sheet{Rows: s.Cols - named, Cols: len(features) + headed, RowNames: headed == 1, Notes: s.Notes, Warnings: s.Warnings}
	if named == 1 {
		names, err := s.Text(0)
		if err != nil {
			return nil, err
		}
		out.Names = make([]string, headed, out.Cols)
		for _, i := range features {
			out.Names = append(out.Names, names[i])
		}
	}
	out.Scan = func(sink *sheet.Sink) error {
		if headed == 1 && sink.Cols[0] != sheet.Dropped {
			return errors.New("once transposed, its column 0 is the header, which is not a feature; leave it out of columns")
		}
		sink.Transpose()
		rows := sheet.Places(nil, s.Rows)
		for k, i := range features {
			rows[i] = sink.Rows[headed+k]
		}
		sink.Rows, sink.Cols = rows, append(sheet.Places(nil, named), sink.Cols...)
		return s.Scan(sink)
	}
	numbers := *out
	out.Text = func(col int) ([]string, error) {
		if col < headed {
			return s.Names[named:], nil
		}
		return numbers.Column(col)
	}
	return out, sheet.CheckSize(out.Rows, out.Cols)
}
