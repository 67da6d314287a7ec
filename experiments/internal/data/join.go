package data

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
)

// A group is the inputs of one split, whose rows are to be lined up.
type group struct {
	views  []*input
	labels *input // may be nil

	rows    int
	ids     []string
	classes []string // of each row; "" if it has none
}

func (g *group) inputs() []*input {
	if g.labels == nil {
		return g.views
	}
	return append(slices.Clone(g.views), g.labels)
}

// align gives every row of every input its place.
func (g *group) align(env Env) error {
	inputs := g.inputs()
	ids := make([][]string, len(inputs))
	var keyed []int
	for k, in := range inputs {
		if ids[k] = in.ids(); ids[k] != nil {
			keyed = append(keyed, k)
		}
	}
	if keyed == nil {
		return g.alignByPosition()
	}
	oneOrder := !slices.ContainsFunc(keyed, func(k int) bool { return !slices.Equal(ids[k], ids[keyed[0]]) })
	for k, in := range inputs {
		if ids[k] != nil {
			continue
		}
		// Without ids of its own, an input follows one from the same files, or the order that all the others share.
		twin := slices.IndexFunc(keyed, func(other int) bool { return slices.Equal(inputs[other].paths, in.paths) })
		if twin < 0 && oneOrder {
			twin = 0
		}
		if twin < 0 || len(ids[keyed[twin]]) != in.rows() {
			other := inputs[keyed[max(twin, 0)]]
			return fault.Atf(in.key, "%s (%s) is joined by id, but %s (%s) has none; set id for it too",
				other.name(), count(other.rows(), "row"), in.name(), count(in.rows(), "row"))
		}
		ids[k] = ids[keyed[twin]]
	}
	return g.alignByID(ids, env)
}

// blank returns whether each row is only separators.
func (in *input) blank() []bool {
	blank, start := make([]bool, in.rows()), 0
	for _, p := range in.parts {
		for _, i := range p.Blank {
			blank[start+i] = true
		}
		start += p.Rows
	}
	return blank
}

// alignByPosition takes a row of bare separators as a sample that lacks its view if the inputs then
// have equally many rows, and otherwise as spacing.
func (g *group) alignByPosition() error {
	inputs := g.inputs()
	first := inputs[0]
	equal := !slices.ContainsFunc(inputs, func(in *input) bool { return in.rows() != first.rows() })
	spacing := first.blank()
	for _, in := range inputs[1:] {
		for i, blank := range in.blank() {
			if equal && !blank {
				spacing[i] = false
			}
		}
	}
	for _, in := range inputs {
		if !equal {
			spacing = in.blank()
		}
		var n int
		if in.place, n = numberRows(len(spacing), func(i int) bool { return !spacing[i] }); in == first {
			g.rows = n
		} else if n != g.rows {
			return fault.Atf(in.key, "%s has %s but %s has %s; give both an id to join them by, or check header",
				first.name(), first.describeRows(), in.name(), in.describeRows())
		}
	}
	return checkRowNames(inputs)
}

func (in *input) describeRows() string {
	text := count(kept(in.place), "row")
	if notes := in.parts[0].Notes; notes != nil {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return text
}

// numberRows gives consecutive places to the rows that are to be kept.
func numberRows(rows int, keep func(i int) bool) (place []int, n int) {
	place = sheet.Places(nil, rows)
	for i := range place {
		if keep(i) {
			place[i] = n
			n++
		}
	}
	return place, n
}

// checkRowNames refuses to pair rows by position when their names show them to be in different orders.
func checkRowNames(inputs []*input) error {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in *input) bool { return len(in.parts) > 1 || !in.parts[0].RowNames })
	if len(inputs) < 2 {
		return nil
	}
	var first []string
	for _, in := range inputs {
		names, err := in.parts[0].Column(0)
		if err != nil {
			return in.blame(in.parts[0], err)
		}
		if first == nil {
			first = names
		}
		if !slices.Equal(names, first) && slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(first))) {
			return fault.Atf(in.key, "%s and %s have the same row names in different orders; set id: 0 for both to join them by name", inputs[0].name(), in.name())
		}
	}
	return nil
}

// A column of whole numbers that went through floating point is written 12.0.
var wholeWithPoint = regexp.MustCompile(`^-?\d+\.0$`)

// alignByID puts rows in the order in which their ids first come in the views.
func (g *group) alignByID(ids [][]string, env Env) error {
	rowOf := map[string]int{}
	for k, in := range g.inputs() {
		in.place = sheet.Places(nil, in.rows())
		blank, seen, shared := in.blank(), map[string]int{}, 0
		for i, id := range ids[k] {
			if wholeWithPoint.MatchString(id) {
				id = strings.TrimSuffix(id, ".0")
			}
			earlier, repeated := seen[id]
			switch {
			case id == "" && blank[i]:
				continue
			case id == "":
				return fault.Atf(in.key, "%s: row %d (from 0) has no id; give it one, or remove it", in.name(), i)
			case repeated:
				return fault.Atf(in.key, "%s: rows %d and %d (from 0) both have the id %q; ids must differ", in.name(), earlier, i, id)
			}
			seen[id] = i
			if row, known := rowOf[id]; known {
				in.place[i] = row
				shared++
			} else if in != g.labels {
				in.place[i], rowOf[id], g.ids = len(g.ids), len(g.ids), append(g.ids, id)
			}
		}
		if k > 0 && shared == 0 {
			return fault.Atf(in.key, "%s has none of the ids of %s: %s against %s; check that id names the right column",
				in.name(), g.views[0].name(), firstFew(ids[k]), firstFew(g.ids))
		}
		if unused := len(seen) - shared; in == g.labels && unused > 0 {
			env.warnf("%s: left out %s whose id is in no view", in.name(), count(unused, "label"))
		}
	}
	g.rows = len(g.ids)
	for _, in := range g.views {
		if lacking := g.rows - kept(in.place); lacking > 0 {
			env.logf("joined by id: %s lacks %d of %s", in.name(), lacking, count(g.rows, "row"))
		}
	}
	return nil
}

func firstFew(ids []string) string { return fmt.Sprintf("%.30q", ids[:min(len(ids), 3)]) }

// keep drops the rows that keep rejects. It is called on the rows in order.
func (g *group) keep(keep func(row int) bool) {
	moved, n := numberRows(g.rows, keep)
	for _, in := range g.inputs() {
		for i, row := range in.place {
			if row != sheet.Dropped {
				in.place[i] = moved[row]
			}
		}
	}
	rows := slices.DeleteFunc(sheet.Count(g.rows), func(row int) bool { return moved[row] == sheet.Dropped })
	g.rows, g.ids, g.classes = n, pick(g.ids, rows), pick(g.classes, rows)
}
