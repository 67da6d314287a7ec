package data

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/internal/names"
)

// A group is the inputs of one split, whose rows are to be lined up.
type group struct {
	name  string   // one of splits.Names
	views []*input // of those that have this split

	labels, covariates *input // may be nil

	rows    int
	ids     []string
	classes []string // of each row; "" if it has none
}

// annotations lists the inputs that describe the views' rows, and add none.
func (g *group) annotations() []*input {
	return slices.DeleteFunc([]*input{g.labels, g.covariates}, func(in *input) bool { return in == nil })
}

func (g *group) inputs() []*input { return slices.Concat(g.views, g.annotations()) }

// align gives every row of every input its place.
func (g *group) align(env Env) error {
	for _, in := range g.inputs() {
		if err := in.needRoom(in.bytesPerRow()); err != nil {
			return err
		}
	}
	if err := g.placeRows(env); err != nil {
		return err
	}
	return g.checkPairing(env)
}

// The bytes that lining up a row takes: in lists of places, of classes, and in maps of names.
const (
	placeBytes = 24
	classBytes = 96
	nameBytes  = 320
)

func (in *input) bytesPerRow() int {
	bytes := placeBytes
	if in.parts[0].Labels != nil {
		bytes += classBytes
	}
	if in.parts[0].ids != nil {
		bytes += nameBytes
	}
	return bytes
}

func (in *input) needRoom(bytesPerRow int) error {
	err := memory.Need(memory.Bytes(bytesPerRow, in.rows()), "lining up its "+count(in.rows(), "row"))
	return in.blame(in.parts[0], err)
}

func (g *group) placeRows(env Env) error {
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
	oneOrder := !slices.ContainsFunc(keyed, func(k int) bool { return inputs[k] != g.covariates && !slices.Equal(ids[k], ids[keyed[0]]) })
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
			return fault.Atf(in.key, "%s (%s) is joined by id, but %s (%s) has none; set id for it too or, if it does not name its rows, add a column that does",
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
		} else if n != g.rows && !in.placeAroundEmptyLines(g.rows) {
			return fault.Atf(in.key, "%s has %s but %s has %s; give both an id to join them by, or check header",
				first.name(), first.describeRows(), in.name(), in.describeRows())
		}
	}
	return nil
}

// placeAroundEmptyLines takes each empty line in a single column of labels or covariates for a gap, which is how a spreadsheet
// saves one, if that makes up just so many rows. It reports whether it did.
func (in *input) placeAroundEmptyLines(rows int) bool {
	p := in.parts[0]
	if in.reading != nil || len(in.parts) > 1 || p.Rows+len(p.EmptyLines) != rows || p.Blank != nil {
		return false
	}
	for i := range in.place {
		above, _ := slices.BinarySearch(p.EmptyLines, i+1)
		in.place[i] = i + above
	}
	p.Notes = append(p.Notes, count(len(p.EmptyLines), "empty line")+" taken for gaps")
	return true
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

// A column of whole numbers that went through floating point is written 12.0.
var wholeWithPoint = regexp.MustCompile(`^-?\d+\.0$`)

// alignByID puts rows in the order in which their ids first come in the views.
func (g *group) alignByID(ids [][]string, env Env) error {
	loose := slices.ContainsFunc(g.inputs(), func(in *input) bool { return in.src.MatchRows == loosely })
	rowOf := map[string]int{}
	for k, in := range g.inputs() {
		own, err := in.checkIDs(ids[k])
		if err != nil {
			return fault.At(in.key, fmt.Errorf("%s: %w", in.name(), err))
		}
		in.place = sheet.Places(nil, len(own))
		for i, id := range own {
			if row, known := rowOf[id]; known {
				in.place[i] = row
			}
		}
		nearMiss := g.matchLoosely(in, own, loose)
		switch {
		case k > 0 && kept(in.place) == 0 && nearMiss != nil:
			return fault.At(in.key, nearMiss)
		case k > 0 && kept(in.place) == 0:
			return fault.Atf(in.key, "%s has none of the ids of %s: %s against %s; check that id names the right column",
				in.name(), g.views[0].name(), firstFew(own), firstFew(g.ids))
		case in.reading == nil:
			in.badJoin = cmp.Or(nearMiss, g.fewMatches(in, own))
		case nearMiss != nil:
			env.warnf("%v", nearMiss)
		}
		unused := 0
		for i, id := range own {
			switch {
			case id == "":
			case in.place[i] != sheet.Dropped:
				rowOf[id] = in.place[i]
			case in.reading == nil:
				unused++
			default:
				in.place[i], rowOf[id], g.ids = len(g.ids), len(g.ids), append(g.ids, id)
			}
		}
		if unused > 0 && in == g.labels { // A table of covariates often lists a whole cohort.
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

// fewMatches returns an error if most of an input's ids are in no view, and it lacks most of the views' ids.
func (g *group) fewMatches(in *input, ids []string) error {
	const smallShare = 0.1
	matches := kept(in.place)
	if float64(matches) >= smallShare*float64(min(len(ids), len(g.ids))) {
		return nil
	}
	return fmt.Errorf("only %d of the %d ids of %s are among the views' %d: %s against %s; check that id names the right column",
		matches, len(ids), in.name(), len(g.ids), firstFew(ids), firstFew(g.ids))
}

// checkJoin keeps a slip in the ids from passing for gaps. It only warns if the rows that it touches were all dropped.
func (g *group) checkJoin(in *input, env Env) error {
	if in.badJoin != nil && kept(in.place) == g.rows {
		env.warnf("%v", in.badJoin)
		return nil
	}
	return fault.At(in.key, in.badJoin)
}

// checkIDs returns an input's ids in their plain spelling, if they tell its rows apart. A blank row has "".
func (in *input) checkIDs(ids []string) ([]string, error) {
	plain, blank, seen := slices.Clone(ids), in.blank(), map[string]int{}
	for i, id := range ids {
		if wholeWithPoint.MatchString(id) {
			id = strings.TrimSuffix(id, ".0")
		}
		earlier, repeated := seen[id]
		switch {
		case id == "" && blank[i]:
			continue
		case id == "" && slices.Max(ids) == "":
			return nil, fmt.Errorf("its ids (%s) are all empty; name another column as id", in.src.ID)
		case id == "" && i == 0 && in.parts[0].header && !in.src.Transpose:
			return nil, fmt.Errorf("the row below the header has no id; if it holds units or further names, set header_rows: %d, and otherwise give it an id",
				max(in.src.HeaderRows, 1)+1)
		case id == "":
			return nil, fmt.Errorf("row %d (from 0) has no id; give it one, or remove it", i)
		case repeated:
			return nil, fmt.Errorf("rows %d and %d (from 0) both have the id %q; ids must differ", earlier, i, id)
		}
		plain[i], seen[id] = id, i
	}
	return plain, nil
}

// matchLoosely looks among the ids that found no partner for those that are only spelt otherwise. It
// joins them if it may, and otherwise returns what is to be said about them.
func (g *group) matchLoosely(in *input, ids []string, join bool) (nearMiss error) {
	taken := make([]bool, len(g.ids))
	var unplaced []int
	for i, row := range in.place {
		if row != sheet.Dropped {
			taken[row] = true
		} else if ids[i] != "" {
			unplaced = append(unplaced, i)
		}
	}
	free := slices.DeleteFunc(indices.UpTo(len(g.ids)), func(row int) bool { return taken[row] })
	if len(unplaced) == 0 || len(free) == 0 {
		return nil
	}
	var examples []string
	for k, partner := range matchIDs(pick(ids, unplaced), pick(g.ids, free)) {
		if partner == names.Absent {
			continue
		}
		if i, row := unplaced[k], free[partner]; join {
			in.place[i] = row
		} else {
			examples = append(examples, fmt.Sprintf("%.40q and %.40q", g.ids[row], ids[i]))
		}
	}
	if examples == nil {
		return nil
	}
	return fmt.Errorf("%s has %s spelt almost as in an earlier file, such as %s, which do not count as one sample; set match_rows: loose to join them",
		in.name(), count(len(examples), "id"), examples[0])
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
	rows := slices.DeleteFunc(indices.UpTo(g.rows), func(row int) bool { return moved[row] == sheet.Dropped })
	g.rows, g.ids, g.classes = n, pick(g.ids, rows), pick(g.classes, rows)
}

// unreadable returns a test of whether a row has a picture that cannot be read, and whose source says
// to skip it. The part keeps the names of those.
func (g *group) unreadable() func(row int) bool {
	type file struct {
		in *input
		i  int
	}
	files := map[int][]file{}
	for _, in := range g.views {
		if in.src.Unreadable != "skip" || in.parts[0].pictures == nil {
			continue
		}
		for i, row := range in.place {
			files[row] = append(files[row], file{in, i})
		}
	}
	return func(row int) bool {
		return slices.ContainsFunc(files[row], func(f file) bool {
			p := f.in.parts[0]
			if !pictures.IsUnreadable(p.pictures[f.i].Path) {
				return false
			}
			p.skipped = append(p.skipped, p.pictures[f.i].Name)
			return true
		})
	}
}
