// Package matfile reads MATLAB's files of versions 4, 5, 6, 7 and 7.3.
//
// Opening a file builds the tree of its variables but leaves their numbers on disk.
package matfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/npy"
)

// Class is a kind of value.
type Class string

// The classes. Logical arrays are Numeric or Sparse.
const (
	Numeric Class = "numbers"
	Sparse  Class = "sparse"
	Complex Class = "complex numbers"
	Char    Class = "text"
	Cell    Class = "cell"
	Struct  Class = "struct"
	Object  Class = "object"
)

// Value is a variable, or a part of one.
type Value struct {
	Name   string // as MATLAB would address it: X{2}, s.train
	Class  Class
	Dims   []int
	Text   []string // the rows of a Char array, without their padding
	Fields []string // of a Struct
	Items  []*Value // a Cell's elements, or the fields of each element of a Struct, in column order

	open func(transposed bool) (*sheet.Sheet, error) // of a Numeric or Sparse value
}

// File is the variables of a MAT file.
type File struct{ Variables []*Value }

const headerSize = 128

var errDamaged = errors.New("it is a damaged MAT file; copy it again, or save it again from MATLAB")

// HasHeader reports whether a file starts as those of version 5 and later do.
func HasHeader(head []byte) bool { return byteOrder(head) != nil }

func byteOrder(head []byte) binary.ByteOrder {
	if len(head) < headerSize {
		return nil
	}
	switch string(head[124:headerSize]) {
	case "\x00\x01IM", "\x00\x02IM":
		return binary.LittleEndian
	case "\x01\x00MI", "\x02\x00MI":
		return binary.BigEndian
	}
	return nil
}

// Open reads the tree of variables in f.
func Open(f *sheet.File) (*File, error) {
	r, err := f.Random()
	if err != nil {
		return nil, err
	}
	head := make([]byte, headerSize)
	n, err := r.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var variables []*Value
	switch order := byteOrder(head[:n]); {
	case order == nil:
		variables, err = readV4(r)
	case order.Uint16(head[124:]) == 0x0200:
		variables, err = readV73(r)
	default:
		variables, err = readV5(r, order)
	}
	if err != nil {
		return nil, err
	}
	return &File{variables}, nil
}

// Contents lists the variables, for a message.
func (f *File) Contents() string {
	if len(f.Variables) == 0 {
		return "no variables"
	}
	return list(f.Variables)
}

func list(values []*Value) string {
	var items []string
	for _, v := range values[:min(len(values), 20)] {
		items = append(items, v.String())
	}
	return sheet.List(items)
}

func (v *Value) String() string {
	return fmt.Sprintf("%s (%s %s)", v.Name, npy.FormatShape(v.Dims), v.Class)
}

// Len returns the number of elements.
func (v *Value) Len() int { return int(memory.Bytes(v.Dims...)) }

// IsMatrix reports whether v holds real numbers.
func (v *Value) IsMatrix() bool { return v.open != nil && v.Len() > 0 }

// ListLength returns how many labels or ids v holds, or 0 if it is not a list of them.
func (v *Value) ListLength() int {
	switch {
	case v.Class == Char:
		return len(v.Text)
	case !packed.IsVector(v.Dims):
		return 0
	case v.IsMatrix(), v.Class == Cell && !slices.ContainsFunc(v.Items, func(item *Value) bool { return item.Class != Char || len(item.Text) > 1 }):
		return v.Len()
	}
	return 0
}

// Sheet returns v's numbers or, for a char array or a cell array of strings, its text. A cell array of matrices of one
// width is a list of sequences.
func (v *Value) Sheet(transposed bool) (s *sheet.Sheet, err error) {
	switch {
	case v.IsMatrix():
		s, err = v.open(transposed)
	case v.ListLength() > 0:
		text := slices.Clone(v.Text)
		for _, item := range v.Items {
			text = append(text, strings.Join(item.Text, ""))
		}
		s = sheet.OfText(text)
	case v.Class == Cell && len(v.Items) > 0 && !slices.ContainsFunc(v.Items, func(item *Value) bool { return !item.IsMatrix() }):
		if s, err = v.sequences(transposed); err != nil {
			return nil, fmt.Errorf("%s holds %s; choose one with key (they are no list of sequences: %w)", v, list(v.Items), err)
		}
	case len(v.Items) > 0:
		return nil, fmt.Errorf("%s holds %s; choose one with key", v, list(v.Items))
	case v.Class == Complex:
		return nil, fmt.Errorf("%s is not real; save real(%s) or abs(%[2]s)", v, v.Name)
	case v.Class == Object:
		return nil, fmt.Errorf("%s is a table, string, categorical or other object; save table2array, cellstr or double of it", v)
	default:
		return nil, fmt.Errorf("%s is empty", v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v, err)
	}
	s.Notes = append(s.Notes, "variable "+v.Name)
	return s, nil
}

// sequences stacks a cell array of matrices.
func (v *Value) sequences(transposed bool) (*sheet.Sheet, error) {
	sheets := make([]*sheet.Sheet, len(v.Items))
	for i, item := range v.Items {
		var err error
		if sheets[i], err = item.open(transposed); err != nil {
			return nil, err
		}
	}
	s, err := sheet.Stack(sheets)
	if err == nil && len(sheets) > 1 && !slices.ContainsFunc(sheets, func(other *sheet.Sheet) bool { return other.Rows != sheets[0].Rows }) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the %d matrices of %s are read as sequences, one after another; if they are views of the same %d rows, use data.bundle, or a key such as %s",
			len(sheets), v.Name, sheets[0].Rows, v.Items[0].Name))
	}
	return s, err
}

// Choose returns the only variable, or else the only list, if one is wanted, or the only matrix.
func (f *File) Choose(wantList bool) (*Value, error) {
	fitting := f.Variables
	if len(fitting) > 1 {
		fitting = slices.DeleteFunc(slices.Clone(fitting), func(v *Value) bool {
			if wantList {
				return v.ListLength() < 2
			}
			return v.ListLength() > 0 || !v.IsMatrix() && len(v.Items) == 0
		})
	}
	if len(fitting) != 1 {
		return nil, fmt.Errorf("it holds %s; choose one with key", f.Contents())
	}
	return fitting[0], nil
}

// Find returns the value that MATLAB would address as key: X, X{2}, s.train or s(2).x.
func (f *File) Find(key string) (*Value, error) {
	key = firstElement.ReplaceAllString(strings.ReplaceAll(key, " ", ""), ".")
	level := f.Variables
	for {
		var names []string
		var inside *Value
		for _, v := range level {
			name := firstElement.ReplaceAllString(v.Name, ".")
			rest, within := strings.CutPrefix(key, name)
			if within && rest == "" {
				return v, nil
			}
			if within && strings.ContainsRune(".{(", rune(rest[0])) {
				inside = v
			}
			names = append(names, v.Name)
		}
		if inside != nil && len(inside.Items) > 0 {
			level = inside.Items
			continue
		}
		hint := ""
		if near := fault.Nearest(key, names); near != "" && !strings.HasSuffix(key, "}") {
			hint = fmt.Sprintf(" (did you mean %s?)", near)
		}
		return nil, fmt.Errorf("it has no %s%s; it holds %s", key, hint, (&File{level}).Contents())
	}
}

// s.x and s(1).x are the same.
var firstElement = regexp.MustCompile(`\(1\)\.`)

// itemName returns the name of item i of a cell array or struct.
func (v *Value) itemName(i int) string {
	switch {
	case v.Class == Cell:
		return v.Name + "{" + strconv.Itoa(i+1) + "}"
	case v.Len() == 1:
		return v.Name + "." + v.Fields[i]
	}
	return fmt.Sprintf("%s(%d).%s", v.Name, i/len(v.Fields)+1, v.Fields[i%len(v.Fields)])
}
