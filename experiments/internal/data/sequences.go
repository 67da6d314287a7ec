package data

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
)

// readSequences notes the sequence of each of p's rows, if the source names a column or an array that has them.
func (p *part) readSequences(src *Source) (err error) {
	switch {
	case src.Sequence == "":
		p.sequences = p.Sequences
	case p.find != nil:
		p.sequences, err = p.readList(src.Sequence)
	default:
		var j int
		if j, err = findColumn(src.Sequence, p.Sheet); err == nil {
			p.sequenceColumn = &j
			p.sequences, err = p.Column(j)
		}
	}
	return fault.At("sequence", err)
}

func (p *part) holdsSequences(column int) bool {
	return p.sequenceColumn != nil && *p.sequenceColumn == column
}

// starts tells, for each row of its split that an input has, whether a sequence starts there. One starts with each file,
// and after any row that was left out.
func (in *input) starts() (map[int]bool, error) {
	starts := map[int]bool{}
	for k, p := range in.parts {
		if p.sequences == nil {
			return nil, in.blame(p, fmt.Errorf("it has no sequences, unlike other files of this source"))
		}
		last, lastRow := "", sheet.Dropped
		for i, row := range in.placesOf(k) {
			name := canonical(p.sequences[i])
			_, isBlank := slices.BinarySearch(p.Blank, i)
			switch {
			case row == sheet.Dropped && isBlank:
				continue
			case row == sheet.Dropped:
				name = ""
			case name == "":
				return nil, in.blame(p, fmt.Errorf("row %d (from 0) has no value in %s; say which sequence each row is in", i, in.src.Sequence))
			case name == last && row != lastRow+1:
				return nil, in.blame(p, fmt.Errorf("joining by id has put the rows of its sequence %.40q in another order; list this view first, or give all files the same order", name))
			default:
				starts[row] = name != last
			}
			last, lastRow = name, row
		}
	}
	return starts, nil
}

// sequences numbers the sequence of each row, or returns nil if no view has any. Those that do must agree.
func (g *group) sequences() ([]int, error) {
	var told *input
	starts := map[int]bool{}
	for _, in := range g.views {
		if !slices.ContainsFunc(in.parts, func(p *part) bool { return p.sequences != nil }) {
			continue
		}
		own, err := in.starts()
		if err != nil {
			return nil, err
		}
		for row := range g.rows {
			isStart, has := own[row]
			if was, known := starts[row]; has && known && was != isStart {
				return nil, fault.Atf(in.key, "%s and %s do not agree on whether a sequence starts in row %d (from 0); give both the same sequences, or only one any", told.name(), in.name(), row)
			} else if has {
				starts[row] = isStart
			}
		}
		told = in
	}
	if told == nil {
		return nil, nil
	}
	sequences, sequence := make([]int, g.rows), -1
	for row := range sequences {
		isStart, known := starts[row]
		if !known {
			return nil, fault.Atf(told.key, "%s lacks row %d (from 0) of the joined views, which is therefore in no sequence; give another view's source a sequence too", told.name(), row)
		}
		if isStart {
			sequence++
		}
		sequences[row] = sequence
	}
	return sequences, nil
}
