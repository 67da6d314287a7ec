package anndata

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/hdf5"
)

// isFrame recognises a data frame: a group with a member for each column, or a data set of records.
func (n *node) isFrame() bool {
	return n.object.Attributes["_index"] != nil || n.array != nil && n.array.Type.Kind == hdf5.Records
}

// indexName returns the column that names a frame's rows, or "".
func (n *node) indexName() (string, error) {
	if n.array != nil && n.has("index") {
		return "index", nil
	}
	return n.object.Text("_index")
}

// index returns the names of a frame's rows, or nil.
func (n *node) index() ([]string, error) {
	name, err := n.indexName()
	if name == "" || err != nil {
		return nil, err
	}
	column, err := n.column(name)
	if err != nil {
		return nil, err
	}
	return column.Column(0)
}

// column measures one column of a frame. A slash in its name made it a member of a member.
func (n *node) column(name string) (s *sheet.Sheet, err error) {
	for step := range strings.SplitSeq(name, "/") {
		if n, err = n.member(step); err != nil {
			return nil, err
		}
	}
	if n.isFrame() || !n.isVector() {
		return nil, fmt.Errorf("%s is not a single column; name it with key, or leave it out with columns", n.path)
	}
	return n.sheet(false)
}

// columnNames lists a frame's columns in their order, without its index.
func (n *node) columnNames() ([]string, error) {
	if order := n.object.Attributes["column-order"]; order != nil && order.Len() > 0 {
		return order.Strings()
	}
	index, err := n.indexName()
	return slices.DeleteFunc(n.names(), func(name string) bool { return name == index }), err
}

// frame measures a data frame. A column is read only if it is kept, so the others may hold anything.
func (n *node) frame() (*sheet.Sheet, error) {
	names, err := n.columnNames()
	if err != nil {
		return nil, err
	}
	ids, err := n.index()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s is a data frame with no columns; choose another key", n.path)
	}
	s := &sheet.Sheet{Rows: len(ids), Cols: len(names), Names: names, IDs: ids}
	if n.array != nil {
		s.Rows = n.array.Len()
	}
	column := func(j int) (*sheet.Sheet, error) {
		c, err := n.column(names[j])
		if err == nil && c.Rows != s.Rows {
			err = fmt.Errorf("%s/%s has %d rows where its frame has %d; save the file again", n.path, names[j], c.Rows, s.Rows)
		}
		return c, err
	}
	s.Text = func(j int) ([]string, error) {
		c, err := column(j)
		if err != nil {
			return nil, err
		}
		return c.Column(0)
	}
	s.Scan = func(sink *sheet.Sink) error {
		for j, place := range sink.Cols {
			if place == sheet.Dropped {
				continue
			}
			c, err := column(j)
			if err != nil {
				return err
			}
			m, err := c.Matrix([]int{0})
			if err != nil {
				return fmt.Errorf("the column %s of %s: %w; choose the features with columns", names[j], cmp.Or(n.path, "the file"), err)
			}
			for i, x := range m.F64 {
				sink.Set(i, j, x)
			}
		}
		return nil
	}
	return s, sheet.CheckSize(s.Rows, s.Cols)
}
