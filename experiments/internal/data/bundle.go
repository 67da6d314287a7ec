package data

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/matfile"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
)

// The names that multi-view collections give their labels, which settle a choice among several vectors.
var labelNames = []string{"y", "gt", "gnd", "truth", "label", "labels", "truelabel", "truelabels"}

// labelLike matches the other names that leave little doubt.
var labelLike = regexp.MustCompile(`(?i)lab|class|categ|target|truth|gnd|^(y|gt)[\d_]`)

// openBundle makes an input of each view in a .mat file, and one of its labels.
func (l *loader) openBundle(r Request) error {
	files, err := l.env.locate(r.Bundle.Path, false)
	if err == nil {
		if err = l.unbundle(files[0], r); err != nil {
			err = fmt.Errorf("%s: %w", r.Bundle.Path, err)
		}
	}
	if err != nil {
		return fault.At("bundle", err)
	}
	for i, in := range l.train.views {
		v := View{Name: fmt.Sprint("view", i+1)}
		if r.Views != nil {
			v = r.Views[i]
		}
		in.reading, in.training = readingOf(in), true
		if err := in.settleColumns(v.Shape, nil); err != nil {
			return err
		}
		l.names = append(l.names, v.Name)
	}
	return nil
}

func (l *loader) unbundle(file located, r Request) error {
	f, err := l.openFile(file)
	if err != nil {
		return err
	}
	mat, err := matfile.Open(f)
	if err != nil {
		return err
	}
	cell, err := findViews(mat, r.Bundle.Key)
	if err != nil {
		return err
	}
	if len(r.Views) > 0 && len(r.Views) != len(cell.Items) {
		return fmt.Errorf("%s holds %s, but data.views has %d; list all of them in order, or none", cell.Name, count(len(cell.Items), "view"), len(r.Views))
	}
	counts := sampleCounts(cell.Items, r.Bundle.Transpose)
	if counts == nil {
		return fmt.Errorf("its views do not have equally many samples: %s", (&matfile.File{Variables: cell.Items}).Contents())
	}
	if r.Bundle.Labels != "none" && r.Labels.Train == nil {
		if l.train.labels, err = l.bundledLabels(file, mat, r.Bundle.Labels, counts); err != nil {
			return err
		}
		if l.train.labels != nil {
			counts = []int{l.train.labels.rows()}
		}
	}
	for _, view := range cell.Items {
		transposed, err := orientation(view, cell.Items, counts, r.Bundle.Transpose)
		if err != nil {
			return err
		}
		in, err := bundled(file, view, transposed)
		if err != nil {
			return err
		}
		l.train.views = append(l.train.views, in)
	}
	return nil
}

func bundled(file located, v *matfile.Value, transposed bool) (*input, error) {
	s, err := v.Sheet(transposed)
	if err != nil {
		return nil, err
	}
	if transposed {
		s.Notes = append(s.Notes, "a column for each sample")
	}
	return &input{key: "bundle", src: File(file.name), paths: []string{file.path}, parts: []*part{{Sheet: s, name: file.name, format: formatMAT, idColumn: none}}}, nil
}

func isCellOfMatrices(v *matfile.Value) bool {
	return v.Class == matfile.Cell && len(v.Items) > 0 && !slices.ContainsFunc(v.Items, func(item *matfile.Value) bool { return !item.IsMatrix() })
}

// isCellOfLists recognises labels that are repeated for each view.
func isCellOfLists(v *matfile.Value) bool {
	return isCellOfMatrices(v) && !slices.ContainsFunc(v.Items, func(item *matfile.Value) bool { return item.ListLength() == 0 })
}

func findViews(mat *matfile.File, key string) (*matfile.Value, error) {
	if key != "" {
		v, err := mat.Find(key)
		if err == nil && !isCellOfMatrices(v) {
			err = fmt.Errorf("%s is not a cell array of real matrices", v)
		}
		return v, fault.At("key", err)
	}
	cells := slices.DeleteFunc(slices.Clone(mat.Variables), func(v *matfile.Value) bool { return !isCellOfMatrices(v) || isCellOfLists(v) })
	switch len(cells) {
	case 0:
		return nil, fmt.Errorf("it has no cell array of views, only %s; list them under data.views, each with a key", mat.Contents())
	case 1:
		return cells[0], nil
	}
	return nil, fmt.Errorf("it holds %s; name the cell array of views with key", mat.Contents())
}

// sampleCounts returns the sizes that every view has along its first or its last axis.
func sampleCounts(views []*matfile.Value, transposed *bool) (counts []int) {
	candidates := func(v *matfile.Value) []int {
		ends := []int{v.Dims[0], v.Dims[len(v.Dims)-1]}
		switch {
		case transposed == nil:
			return slices.Compact(ends)
		case *transposed:
			return ends[1:]
		}
		return ends[:1]
	}
	for _, n := range candidates(views[0]) {
		if !slices.ContainsFunc(views, func(v *matfile.Value) bool { return !slices.Contains(candidates(v), n) }) {
			counts = append(counts, n)
		}
	}
	return counts
}

// bundledLabels reads the named variable or, failing that, the one that can be the labels. It returns nil if there is none.
func (l *loader) bundledLabels(file located, mat *matfile.File, key string, counts []int) (*input, error) {
	if key != "" {
		v, err := mat.Find(key)
		if err != nil {
			return nil, fault.At("labels", err)
		}
		in := asLabelsOf(file, v, counts)
		if in == nil {
			return nil, fault.Atf("labels", "%s is not a label for each of %d samples, nor a one-hot matrix", v, counts[0])
		}
		return in, nil
	}
	// A variable with a usual name goes before any other, and a list before a one-hot matrix.
	var lists, oneHots, others []*input
	var candidates, rejected []string
	for _, v := range mat.Variables {
		usual, isList := slices.Contains(labelNames, strings.ToLower(v.Name)), v.ListLength() > 0 || isCellOfLists(v)
		if !usual && !isList {
			continue
		}
		switch in := asLabelsOf(file, v, counts); {
		case in == nil && usual:
			rejected = append(rejected, v.String())
			continue
		case in == nil:
			continue
		case !usual:
			others = append(others, in)
		case isList:
			lists = append(lists, in)
		default:
			oneHots = append(oneHots, in)
		}
		candidates = append(candidates, v.Name)
	}
	switch {
	case len(lists) == 1:
		return lists[0], nil
	case len(lists) == 0 && len(oneHots) == 1:
		return oneHots[0], nil
	case len(candidates) > 1:
		return nil, fmt.Errorf("any of %s could be the labels; choose one with labels, or set labels: none", sheet.List(candidates))
	case rejected != nil:
		l.env.warnf("%s: no labels are read, since %s does not give each sample one class; name a variable with labels, or set labels: none", file.name, rejected[0])
		return nil, nil
	case others == nil:
		return nil, nil
	}
	if allDiffer(others[0].parts[0].Labels) {
		l.env.warnf("%s: no labels are read, since %s differs for every sample; set labels: %[2]s to take it all the same, or labels: none", file.name, candidates[0])
		return nil, nil
	}
	if !labelLike.MatchString(candidates[0]) {
		l.env.warnf("%s: %s is taken for the labels; confirm it with labels: %[2]s, or set labels: none", file.name, candidates[0])
	}
	return others[0], nil
}

// asLabelsOf reads a list or a one-hot matrix that has a label for each sample. It returns nil for any other value.
func asLabelsOf(file located, v *matfile.Value, counts []int) *input {
	if isCellOfLists(v) {
		v = v.Items[0]
	}
	var ways []bool // whether it is transposed
	switch {
	case v.ListLength() > 0:
		ways = []bool{false}
	case v.IsMatrix() && len(v.Dims) == 2:
		ways = []bool{false, true}
	}
	for _, transposed := range ways {
		in, err := bundled(file, v, transposed)
		if err == nil && slices.Contains(counts, cmp.Or(v.ListLength(), in.rows())) && in.parts[0].readLabels(new(Source)) == nil {
			return in
		}
	}
	return nil
}

var errOrientation = errors.New("its samples could be the rows or the columns; set transpose: false for rows, or transpose: true for columns")

// orientation reports whether a view has a column for each sample. A square view follows the others.
func orientation(view *matfile.Value, views []*matfile.Value, counts []int, given *bool) (transposed bool, err error) {
	if given != nil {
		return *given, nil
	}
	if len(counts) > 1 {
		return false, errOrientation
	}
	square := func(v *matfile.Value) bool { return v.Dims[0] == v.Dims[len(v.Dims)-1] }
	if !square(view) {
		return view.Dims[0] != counts[0], nil
	}
	ways := map[bool]bool{}
	for _, other := range views {
		if !square(other) {
			ways[other.Dims[0] != counts[0]] = true
		}
	}
	if len(ways) != 1 {
		return false, errOrientation
	}
	return ways[true], nil
}
