package data

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/data/table"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/names"
)

// Rows without ids are paired by position. This file holds that pairing against any names that the
// files give their rows nonetheless, and refuses it if they disagree.

// A naming is one list of names that an input offers for its rows.
type naming struct {
	in      *input
	id      string // the value of the option id that gives them
	heading string // of their column, loosely spelt; "" if it has none
	stated  bool   // the config or the file says that these name the rows
	read    func(*part) ([]string, error)

	names   []string // by the row's place in its split
	numbers bool     // they are all numbers, and so may be measurements or come from different counts
	counter bool     // they are 0, 1, 2, ... or 1, 2, 3, ... in each file
}

// automatic reports whether the names are only the row numbers that R and pandas write.
func (n *naming) automatic() bool { return n.counter && n.heading == "" }

// looksLikeNames reports whether the names are said to be such, or are text in a first column.
func (n *naming) looksLikeNames() bool {
	return n.stated && !n.automatic() || n.id == "0" && !n.numbers
}

// usualIDKeys are what the list of names is often called in a file of several arrays.
var usualIDKeys = []string{"id", "ids", "names", "samples", "sample_id", "sample_ids"}

// namings lists what could name an input's rows. headings are those of the other inputs' ids.
func (in *input) namings(headings []string) (all []*naming) {
	const mostColumns = 4
	p := in.parts[0]
	switch {
	case in.src.MatchRows == byPosition:
		return nil
	case in.ids() != nil:
		ids := func(p *part) ([]string, error) { return p.ids, nil }
		return []*naming{{in: in, id: in.src.ID, heading: in.idHeading(), stated: true, read: ids}}
	case p.pictures != nil:
		for _, id := range []string{"path", "name"} {
			all = append(all, &naming{in: in, id: id, heading: id, read: func(p *part) ([]string, error) { return p.pictureIDs(id), nil }})
		}
		return all
	case p.find != nil:
		for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(headings, usualIDKeys, p.textKeys)))) {
			if key == "" || key == in.src.Key {
				continue
			}
			all = append(all, &naming{in: in, id: key, heading: names.Loose(key), read: func(p *part) ([]string, error) {
				if p.find == nil {
					return nil, nil
				}
				list, _ := p.readList(key) // Most files have no such array.
				return list, nil
			}})
		}
	}
	if p.columns == nil || p.svmlight != nil || p.Scaled {
		return all
	}
	most := len(all) + mostColumns
	place := sheet.Places(p.columns, p.Cols)
	for j := 0; j < p.Cols && len(all) < most; j++ {
		// A column of ids that was left among the features, or among the covariates, still names the rows.
		leftIn := j == 0 && in.src.Columns == nil && in.reading != nil && p.Names != nil && table.IsIDHeading(p.Names[0])
		if place[j] != sheet.Dropped && !leftIn && in.role != asCovariates {
			continue
		}
		heading := p.heading(j)
		if j > 0 && !slices.Contains(p.Unique, j) && (heading == "" || !slices.Contains(headings, heading)) {
			continue
		}
		all = append(all, in.columnNaming(j))
	}
	return all
}

func (p *part) heading(j int) string {
	if p.Names == nil || j == 0 && p.RowNames {
		return ""
	}
	return names.Loose(p.Names[j])
}

func (in *input) idHeading() string {
	if p := in.parts[0]; p.idColumn != none {
		return p.heading(p.idColumn)
	}
	return names.Loose(in.src.ID)
}

// load reads the names. It leaves them nil if they cannot tell rows apart, and nothing says that they should.
func (n *naming) load(rows int) error {
	var placed []string
	n.counter = true
	for k, p := range n.in.parts {
		place := n.in.placesOf(k)
		list, err := n.read(p)
		if err != nil || list == nil {
			return n.in.blame(p, err)
		}
		if k == 0 {
			if err := n.in.needRoom(nameBytes); err != nil {
				return err
			}
			placed = make([]string, rows)
		}
		for i, name := range list {
			if place[i] != sheet.Dropped {
				placed[place[i]] = name
			}
		}
		n.counter = n.counter && isCounter(list)
	}
	n.counter = n.counter || isCounter(placed)
	n.numbers = !slices.ContainsFunc(placed, func(name string) bool { return strings.Trim(name, "0123456789.+-e") != "" })
	if n.stated || n.counter || len(indexOf(placed)) == len(placed) {
		n.names = placed
	}
	return nil
}

// isCounter reports whether names count from 0 or from 1. Empty ones, of blank rows, are passed over.
func isCounter(list []string) bool {
	list = slices.DeleteFunc(slices.Clone(list), func(name string) bool { return name == "" })
	first, consecutive := runOfNumbers(list)
	return consecutive && first <= 1
}

// runOfNumbers reports whether names are consecutive whole numbers, and returns the first.
func runOfNumbers(list []string) (first int, consecutive bool) {
	for i, name := range list {
		k, err := strconv.Atoi(name)
		if i == 0 {
			first = k
		}
		if err != nil || k != first+i {
			return 0, false
		}
	}
	return first, true
}

// checkPairing compares the names of every two inputs that were not joined by id.
func (g *group) checkPairing(env Env) error {
	inputs := g.inputs()
	var headings []string
	for _, in := range inputs {
		if in.ids() != nil {
			headings = append(headings, in.idHeading(), in.src.ID)
		} else if p := in.parts[0]; p.Cols > 0 {
			headings = append(headings, p.heading(0))
		}
	}
	offered := make([][]*naming, len(inputs))
	for k, in := range inputs {
		offered[k] = in.namings(headings)
	}
	for k, b := range inputs {
		for m, a := range inputs[:k] {
			if a.ids() != nil && b.ids() != nil || slices.Equal(a.paths, b.paths) {
				continue
			}
			agree, err := g.compareNamings(offered[m], offered[k], env)
			if err == nil && !agree {
				err = g.compareSharedColumns(a, b, env)
			}
			if err != nil {
				if fault.Key(err) == "" {
					err = fault.At(b.key, err)
				}
				return err
			}
			if !agree {
				warnOfPictureOrder(a, b, env)
				warnOfPictureOrder(b, a, env)
				g.warnOfLabelOrder(a, b, env)
			}
		}
	}
	return nil
}

// compareNamings reports whether two inputs have names that confirm their pairing. If none do, names
// that contradict it are an error, and doubtful ones a warning.
func (g *group) compareNamings(as, bs []*naming, env Env) (agree bool, err error) {
	if as == nil || bs == nil {
		return false, nil
	}
	for _, n := range slices.Concat(as, bs) {
		if n.read == nil {
			continue
		}
		if err := n.load(g.rows); err != nil {
			return false, err
		}
		n.read = nil
	}
	var doubt, refusal error
	for _, a := range as {
		for _, b := range bs {
			if a.names == nil || b.names == nil {
				continue
			}
			switch v, err := judge(a, b); v {
			case confirmed:
				return true, nil
			case contradicted:
				refusal = cmp.Or(refusal, err)
			case doubted:
				doubt = cmp.Or(doubt, err)
			}
		}
	}
	if refusal == nil && doubt != nil {
		env.warnf("%v", doubt)
	}
	return false, refusal
}

// A verdict is what two lists of names say about pairing their rows by position.
type verdict int

const (
	silent verdict = iota
	confirmed
	doubted
	contradicted
)

func judge(a, b *naming) (verdict, error) {
	equal := slices.Equal(a.names, b.names)
	switch {
	// Any two files may number their rows alike, so that counts only if the numbers are said to be ids.
	case equal && !a.automatic() && !b.automatic() && (!a.counter || a.stated || b.stated):
		return confirmed, nil
	case equal || a.counter && b.counter:
		return silent, nil
	}
	order := matchIDs(a.names, b.names)
	row := names.Moved(order)
	allShared := !slices.Contains(order, names.Absent)
	if row == names.Absent && haveSameElements(a.names, b.names) {
		return contradicted, fmt.Errorf("%s and %s have the same row names in different orders, and the names repeat; "+
			"sort the files alike, or set match_rows: position", a.in.name(), b.in.name())
	}
	if row == names.Absent {
		switch {
		case allShared && !a.automatic() && !b.automatic():
			return confirmed, nil
		case a.looksLikeNames() && b.looksLikeNames() && !allShared && !slices.EqualFunc(a.names, b.names, oneHoldsOther):
			i := slices.Index(order, names.Absent)
			return doubted, fmt.Errorf("%s and %s are paired by position, so that %.40q goes with %.40q; give both an id, or confirm it with match_rows: position",
				a.in.name(), b.in.name(), a.names[i], b.names[i])
		}
		return silent, nil
	}
	err := fmt.Errorf("%s and %s name their rows in different orders: %.40q is row %d (from 0) of one and row %d of the other; %s",
		a.in.name(), b.in.name(), a.names[row], row, order[row], adviseJoin(a, b, order))
	// Numbers may coincide by chance, unless they are all shared or stand under the same heading.
	oneKind := !a.numbers && !b.numbers || a.heading == b.heading && (a.heading != "" || a.stated && b.stated)
	switch {
	case oneKind && !a.automatic() && !b.automatic():
		return contradicted, err
	case allShared && (oneKind || !a.automatic() && !b.automatic()):
		return contradicted, err
	case allShared || a.stated && b.stated && !a.automatic() && !b.automatic():
		return doubted, err
	}
	return silent, nil
}

// oneHoldsOther recognises a name with something added, as in s1 and s1.bam.
func oneHoldsOther(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) }

func adviseJoin(a, b *naming, order []int) string {
	var options []string
	for _, n := range []*naming{a, b} {
		if n.in.ids() == nil {
			options = append(options, fmt.Sprintf("id: %s for %s", n.id, n.in.name()))
		}
	}
	for i, j := range order {
		if j != names.Absent && a.names[i] != b.names[j] {
			options = append(options, "match_rows: loose")
			break
		}
	}
	unkeyed := b.in
	if b.in.ids() != nil {
		unkeyed = a.in
	}
	return fmt.Sprintf("to join them by name, set %s; to pair them as they stand, set match_rows: position for %s", strings.Join(options, " and "), unkeyed.name())
}

// matchIDs is names.Match for rows, where a picture may be listed with or without its folder and extension.
func matchIDs(want, have []string) []int {
	order, _ := names.Match(want, have)
	if !slices.ContainsFunc(order, func(j int) bool { return j != names.Absent }) &&
		(slices.ContainsFunc(want, pictures.HasExtension) || slices.ContainsFunc(have, pictures.HasExtension)) {
		order, _ = names.Match(stems(want), stems(have))
	}
	for i, name := range want {
		if name == "" {
			order[i] = names.Absent
		}
	}
	return order
}

func stems(files []string) []string {
	list := make([]string, len(files))
	for i, file := range files {
		if list[i] = file; pictures.HasExtension(file) {
			list[i] = stem(file)
		}
	}
	return list
}

func stem(file string) string {
	base := path.Base(strings.ReplaceAll(file, `\`, "/"))
	return strings.TrimSuffix(base, path.Ext(base))
}

// warnOfPictureOrder warns if a list is paired by position with pictures that other programs sort otherwise.
func warnOfPictureOrder(folder, list *input, env Env) {
	p := folder.parts[0]
	if p.pictures == nil || list.parts[0].pictures != nil || folder.src.MatchRows == byPosition || list.src.MatchRows == byPosition {
		return
	}
	for i := 1; i < len(p.pictures); i++ {
		if a, b := p.pictures[i-1], p.pictures[i]; a.Path > b.Path && names.Compare(a.Path, b.Path) < 0 {
			env.warnf("%s is paired by position with the pictures of %s, where %s comes before %s, though an alphabetical list has it after; "+
				"give both an id, or confirm it with match_rows: position", list.name(), folder.name(), a.Name, b.Name)
			return
		}
	}
}

// warnOfLabelOrder warns if two inputs both have labels, such as class folders, and have the same ones in different rows.
func (g *group) warnOfLabelOrder(a, b *input, env Env) {
	if !a.hasLabels() || !b.hasLabels() || a.src.MatchRows == byPosition || b.src.MatchRows == byPosition {
		return
	}
	x, y := a.placeLabels(g.rows), b.placeLabels(g.rows)
	if !slices.Equal(x, y) && haveSameElements(x, y) {
		env.warnf("%s and %s have the same labels in different rows, and so may be in different orders; give both an id, or confirm it with match_rows: position",
			a.name(), b.name())
	}
}

func haveSameElements(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
