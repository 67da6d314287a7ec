package data

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/names"
	"github.com/harmonium/harmonium/internal/npy"
)

// sets reports whether p is the file that its view's Reading is taken from.
func (in *input) sets(p *part) bool { return in.training && p == in.parts[0] }

// settleColumns decides which columns an input gives, and pairs them with the training file's.
func (in *input) settleColumns(viewShape []int, annotations []*input) error {
	if in.parts[0].pictures != nil {
		in.reading.images = in.reading.images || in.training
		return nil
	}
	r := in.reading
	like := r // what the next part's columns are paired with
	for k, p := range in.parts {
		if err := p.selectFeatures(in.src, r, annotations); err != nil {
			return in.blame(p, err)
		}
		shape := in.declaredShape(p, viewShape)
		fits := shape != nil && memory.Bytes(shape...) == int64(len(p.columns))
		if isPlanar(shape) && r.Format != "" {
			if fits && (p.Shape == nil || in.src.Columns != nil) {
				p.columns = interleave(p.columns, shape[0])
				p.Notes = append(p.Notes, "channels first")
			}
			shape = []int{shape[1], shape[2], shape[0]}
		}
		// Preprocessing may bring images of another size to the training rows' own.
		images := fits || p.Shape != nil || r.images
		switch {
		case in.sets(p):
			r.Width, r.Columns, r.FileColumns, r.LabelColumns, r.images = len(p.columns), p.keptNames(), p.Cols, p.labelColumns, images
		case k == 0 && len(p.columns) != r.Width && (images || r.saved) && (r.Columns == nil || p.Names == nil || fits):
			like = &Reading{Width: len(p.columns), Columns: p.keptNames(), file: p.name}
		default:
			if err := p.matchColumns(like, in.src); err != nil {
				return in.blame(p, err)
			}
		}
		if err := in.settleShape(p, shape); err != nil {
			return in.blame(p, err)
		}
		p.warnOfFeatures(in.src)
	}
	return nil
}

// selectFeatures sets p.columns. Unless the source chooses them, the columns that labels or covariates are read from are left out.
func (p *part) selectFeatures(src *Source, r *Reading, annotations []*input) error {
	if r.saved && r.Format == "" {
		p.Indices = nil // A model that old was trained on them too.
	}
	if err := p.selectColumns(src.Columns); err != nil {
		return err
	}
	claimed := 0
	for _, in := range annotations {
		columns := in.columnsIn(p, src)
		claimed += len(columns)
		p.leaveOut(columns, in.role, src)
	}
	if claimed < len(r.LabelColumns) && src.Columns == nil && p.Names == nil && p.Cols == r.FileColumns {
		p.leaveOut(r.LabelColumns, asView, src)
	}
	return nil
}

// leaveOut takes some columns that have another role from the features, or else warns of them. The role asView stands
// for whatever they were in the view's training file.
func (p *part) leaveOut(columns []int, r role, src *Source) {
	shared := slices.DeleteFunc(slices.Clone(columns), func(j int) bool { return !slices.Contains(p.columns, j) })
	if len(shared) == 0 {
		return
	}
	which := p.describeColumn(shared[0])
	if len(shared) > 1 {
		which += fmt.Sprintf(" (and %d more)", len(shared)-1)
	}
	switch {
	case src.Columns == nil && len(shared) < len(p.columns):
		p.columns = slices.DeleteFunc(p.columns, func(j int) bool { return slices.Contains(shared, j) })
		p.labelColumns = append(p.labelColumns, shared...)
		p.Notes = append(p.Notes, which+" left out as "+[...]string{asView: "in training", asLabels: "the labels", asCovariates: "a covariate"}[r])
	case r == asCovariates:
		p.warnf("%s is both a covariate and a feature, so the model is bound to follow it; choose them apart with columns", which)
	default:
		p.warnf("%s is both the labels and a feature, so no score of classification means anything", which)
		p.holdsLabels = true
	}
}

// columnsIn returns the columns of another input's part that in is read from.
func (in *input) columnsIn(p *part, src *Source) []int {
	if in == nil || in.src.Key != src.Key || in.src.Transpose != src.Transpose {
		return nil
	}
	for _, own := range in.parts {
		// In a file of several arrays, no key means the matrix to a view and the vector to labels.
		if own.path != "" && own.path == p.path && own.Cols == p.Cols && own.Rows == p.Rows {
			return own.columns
		}
	}
	return nil
}

func (p *part) describeColumn(j int) string {
	if p.Names != nil && p.Names[j] != "" {
		return fmt.Sprintf("the column %.40q", p.Names[j])
	}
	return fmt.Sprintf("column %d", j)
}

// matchColumns puts p's columns in the order of another file's, by name if both have names.
func (p *part) matchColumns(other *Reading, src *Source) error {
	own := p.keptNames()
	detail := ""
	if own != nil && other.Columns != nil && src.MatchColumns != byPosition {
		order, err := names.Match(other.Columns, own)
		moved := names.Moved(order) != names.Absent
		switch {
		case err == nil:
			if extra := len(own) - len(order); extra > len(other.LabelColumns) {
				p.warnf("left out %s that %s lacks", count(extra, "column"), other.file)
			} else if moved {
				p.Notes = append(p.Notes, "columns reordered by name")
			}
			p.columns = pick(p.columns, order)
			for k, name := range p.keptNames() {
				if !strings.EqualFold(name, other.Columns[k]) {
					p.warnf("its column %.40q is taken for %.40q of %s", name, other.Columns[k], other.file)
					break
				}
			}
		case len(own) != other.Width:
			detail = fmt.Sprintf(" (%v)", err)
		case moved && (!areNumbered(own) || !areNumbered(other.Columns)):
			return fmt.Errorf("its columns are not those of %s: %w; rename them, or set match_columns: position to take them as they stand", other.file, err)
		default:
			p.warnf("its columns are matched with those of %s by position, since %v; rename them, or confirm it with match_columns: position", other.file, err)
		}
	}
	if len(p.columns) == other.Width {
		return nil
	}
	return fmt.Errorf("it gives %s but %s gives %d%s; choose the same ones with columns", count(len(p.columns), "column"), other.file, other.Width, detail)
}

// areNumbered reports whether names are only positions, such as 0, 1, 2 or V2, V3, V4.
func areNumbered(columns []string) bool {
	prefix := strings.TrimRight(columns[0], "0123456789")
	numbers := make([]string, len(columns))
	for j, name := range columns {
		numbers[j] = strings.TrimPrefix(name, prefix)
	}
	first, consecutive := runOfNumbers(numbers)
	const lastStart = 2 // after a column of ids or labels that counts from 1
	return consecutive && first <= lastStart
}

// warnOfFeatures says what was left out, and what may not be a feature, if the source does not choose its columns.
func (p *part) warnOfFeatures(src *Source) {
	if src.Columns != nil {
		return
	}
	var indices []string
	for _, j := range p.Indices {
		if j != p.idColumn {
			indices = append(indices, strconv.Itoa(j))
		}
	}
	if indices != nil {
		p.warnf("left out as a data frame's index: column %s; choose the features with columns if that is wrong", sheet.List(indices))
	}
	// Between the ends, a plain word such as class or patient may well be a feature: a word that is counted.
	kept := p.keptNames()
	for k, name := range kept {
		atEnd := k == 0 || k == len(kept)-1
		if len(kept) > 1 && (table.HasIDSuffix(name) || atEnd && table.IsIDHeading(name) || k == len(kept)-1 && strings.EqualFold(name, "total")) {
			p.warnf("the column %.40q is read as a feature; if it is not one, set id or columns", name)
		}
	}
}

// frameSVMlight gives all of a view's SVMlight files the same first index and width.
func frameSVMlight(v View, inputs []*input) error {
	r := inputs[0].reading
	first, largest := 1, 0
	for _, in := range inputs {
		for _, p := range in.parts {
			if p.svmlight != nil {
				largest = max(largest, p.svmlight.Largest)
				if p.svmlight.HasZero {
					first = 0
				}
			}
		}
	}
	known := cmp.Or(r.FirstIndex, r.Source.FirstIndex)
	for _, in := range inputs {
		first := *cmp.Or(in.src.FirstIndex, known, &first)
		for _, p := range in.parts {
			if p.svmlight == nil {
				continue
			}
			if first > 0 && p.svmlight.HasZero && in.src.FirstIndex == nil {
				return in.blame(p, fmt.Errorf("it has the index 0, but %s counts from 1; if only this file counts from 0, set first_index: 0 for it, "+
					"and otherwise train with first_index: 0", r.file))
			}
			if r.saved && known == nil && in.src.FirstIndex == nil && first > 0 {
				p.warnf("its indices are taken to count from 1, which the model does not record; confirm or change it with first_index")
			}
			if err := p.svmlight.Frame(first, cmp.Or(in.svmlightWidth(v.Shape), largest-first+1)); err != nil {
				return in.blame(p, err)
			}
			if in.sets(p) {
				r.FirstIndex, r.FileColumns = &first, p.Cols
			}
		}
	}
	return nil
}

// svmlightWidth returns the number of columns that is known for an input's SVMlight files, or 0.
func (in *input) svmlightWidth(viewShape []int) int {
	r, shape := in.reading, in.src.Shape
	if shape == nil {
		shape = viewShape
	}
	switch {
	case in.src.Width > 0:
		return in.src.Width
	case in.src.Columns == nil && shape != nil:
		return int(memory.Bytes(shape...))
	case in.training:
		return 0
	case in.src.Columns == nil && r.Width > 0:
		return r.Width
	}
	return cmp.Or(r.FileColumns, r.Source.Width)
}

// declaredShape returns the source's shape, or else the view's, or else the training source's if only that fits.
func (in *input) declaredShape(p *part, viewShape []int) []int {
	fits := func(shape []int) bool { return shape != nil && memory.Bytes(shape...) == int64(len(p.columns)) }
	switch trained := in.reading.Source.Shape; {
	case in.src.Shape != nil:
		return in.src.Shape
	case !fits(viewShape) && fits(trained) && p.Shape == nil:
		return trained
	}
	return viewShape
}

// settleShape takes the declared shape if it fits, and otherwise the file's own.
func (in *input) settleShape(p *part, declared []int) error {
	if first := in.parts[0]; p != first {
		if p.Shape != nil && first.Shape != nil && !slices.Equal(p.Shape, first.Shape) {
			return fmt.Errorf("its images are %s but those of %s are %s", npy.FormatShape(p.Shape), first.name, npy.FormatShape(first.Shape))
		}
		return nil
	}
	if in.src.Columns == nil {
		in.shape = p.Shape
	}
	switch {
	case declared == nil:
	case memory.Bytes(declared...) == int64(len(p.columns)):
		if in.shape = declared; len(declared) == 3 && declared[2] == 1 {
			in.shape = declared[:2]
		}
	case in.shape == nil || in.src.Shape != nil:
		return fmt.Errorf("it gives %s, but images of shape %s have %d values; mend shape, or choose the pixels with columns",
			count(len(p.columns), "column"), npy.FormatShape(declared), memory.Bytes(declared...))
	}
	return nil
}
