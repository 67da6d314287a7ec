package data

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/internal/names"
)

// readLabels sets p.Labels, unless the format carries them.
func (p *part) readLabels(src *Source) (err error) {
	if p.Labels != nil && src.Columns == nil {
		return nil
	}
	if src.Columns == nil {
		if err := p.standUp(); err != nil {
			return err
		}
	}
	if err := p.selectColumns(src.Columns); err != nil {
		return err
	}
	if len(p.columns) == 1 {
		p.Labels, err = p.Column(p.columns[0])
		return err
	}
	if p.Labels, p.Classes, err = p.oneHot(); err != nil {
		var names string
		if p.Names != nil {
			names = " (" + sheet.List(p.keptNames()) + ")"
		}
		return fmt.Errorf("it gives %d columns%s where labels need one; choose it with columns, as in columns: \"-1\"", len(p.columns), names)
	}
	return nil
}

var errNotOneHot = errors.New("the rows are not one 1 among zeros")

// oneHot reads labels that have a column for each class. A row of missing cells has no label.
func (p *part) oneHot() (labels, classes []string, err error) {
	m, err := p.Matrix(p.columns)
	if err != nil {
		return nil, nil, err
	}
	if classes = p.keptNames(); classes == nil {
		for k := range p.columns {
			classes = append(classes, strconv.Itoa(k))
		}
	}
	for row := range slices.Chunk(m.F64, m.Cols) {
		if !slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) }) {
			labels = append(labels, "")
			continue
		}
		k := slices.Index(row, 1)
		if k >= 0 {
			row[k] = 0
		}
		if k < 0 || slices.ContainsFunc(row, func(x float64) bool { return x != 0 }) {
			return nil, nil, errNotOneHot
		}
		labels = append(labels, classes[k])
	}
	return labels, classes, nil
}

var numericLabel = regexp.MustCompile(`^[-+]?\d+([.,]0{1,2}|(\.\d*)?([eE][-+]?\d+)?)$`)

// labelValue returns the number that a label spells.
func labelValue(label string) (float64, bool) {
	const exact = 1 << 53
	if !numericLabel.MatchString(label) {
		return 0, false
	}
	x, err := strconv.ParseFloat(strings.Replace(label, ",", ".", 1), 64)
	return x + 0, err == nil && math.Abs(x) < exact
}

// canonical gives 1, +1, 1.0 and 1.000e+00 one spelling.
func canonical(label string) string {
	if x, ok := labelValue(label); ok && x == math.Trunc(x) {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return label
}

// looksContinuous reports whether labels are measurements, and returns one that is a fraction.
func looksContinuous(distinct []string, rows int) (string, bool) {
	const mostGrades = 20 // 0.5, 1, 1.5 and so on may well be classes
	i := slices.IndexFunc(distinct, func(label string) bool {
		x, ok := labelValue(label)
		return ok && x != math.Trunc(x)
	})
	if i < 0 || len(distinct) <= min(mostGrades, rows/2) {
		return "", false
	}
	return distinct[i], true
}

// placeLabels returns the class of each of n rows from an input that has labels.
func (in *input) placeLabels(n int) []string {
	return in.placeCells(in.stacked(func(p *part) []string { return p.Labels }), n)
}

// placeCells puts a cell for each of an input's rows in its place among n, with "" for those that the input lacks.
func (in *input) placeCells(cells []string, n int) []string {
	placed, spelling := make([]string, n), map[string]string{}
	for i, cell := range cells {
		if _, known := spelling[cell]; !known {
			spelling[cell] = canonical(cell)
		}
		if row := in.place[i]; row != sheet.Dropped {
			placed[row] = spelling[cell]
		}
	}
	return placed
}

// labelName returns the name of the column that an input's labels are in, or "".
func (in *input) labelName() string {
	if heading := in.parts[0].keptNames(); len(heading) == 1 && in.role == asLabels {
		return heading[0]
	}
	if _, column, inFrame := strings.Cut(in.src.Key, "obs/"); inFrame {
		return column
	}
	return ""
}

func (in *input) hasLabels() bool {
	return !slices.ContainsFunc(in.parts, func(p *part) bool { return p.Labels == nil })
}

// carrier returns the first view whose files have labels in them, or nil.
func (g *group) carrier() *input {
	for _, in := range g.views {
		if in.hasLabels() {
			return in
		}
	}
	return nil
}

// filter applies the options classes, per_class and limit of all of g's sources. inherited stands in
// for classes if none gives them; filter returns those that it used.
func (g *group) filter(inherited []string) (wanted []string, err error) {
	limit, perClass, key := math.MaxInt, math.MaxInt, g.views[0].key
	for _, in := range g.inputs() {
		limit, perClass = min(limit, cmp.Or(in.src.Limit, limit)), min(perClass, cmp.Or(in.src.PerClass, perClass))
		if in.src.Classes != nil && wanted != nil && !slices.Equal(in.src.Classes, wanted) {
			return nil, fault.Atf(in.key+".classes", "%s has other classes; give them once, as they apply to every view", key)
		}
		if in.src.Classes != nil || in.src.PerClass > 0 && wanted == nil {
			wanted, key = in.src.Classes, in.key
		}
	}
	if g.classes == nil && (wanted != nil || perClass < math.MaxInt) {
		return nil, fault.Atf(key, "classes and per_class need labels; add data.labels")
	}
	present := distinct(g.classes)
	for _, class := range wanted {
		if slices.Contains(present, canonical(class)) {
			continue
		}
		if near := fault.Nearest(class, present); near != "" {
			return nil, fault.Atf(key+".classes", "no row has the class %q; did you mean %q?", class, near)
		}
		return nil, fault.Atf(key+".classes", "no row has the class %q; the classes are %s", class, sheet.List(present))
	}
	if wanted == nil && g.classes != nil {
		wanted = inherited
	}
	allowed, taken, total := map[string]bool{}, map[string]int{}, 0
	for _, class := range wanted {
		allowed[canonical(class)] = true
	}
	unreadable := g.unreadable()
	g.keep(func(row int) bool {
		class := ""
		if g.classes != nil {
			class = g.classes[row]
		}
		if total == limit || taken[class] == perClass || wanted != nil && !allowed[class] || unreadable(row) {
			return false
		}
		total++
		taken[class]++
		return true
	})
	if g.rows == 0 && wanted == nil {
		return nil, fault.Atf(key, "none of the pictures can be read; remove unreadable to see why")
	}
	if g.rows == 0 {
		return nil, fault.Atf(key, "no row has one of the classes %s", sheet.List(wanted))
	}
	return wanted, nil
}

// withoutGaps returns the cells that are not empty.
func withoutGaps(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

// checkLabels refuses labels that are not classes, or whose gaps are likelier a slip than a wish.
func (l *loader) checkLabels(g *group, in *input) error {
	// A hundred labels among 60,000 rows are an ordinary experiment, and three among a hundred are not.
	const fewLabels, smallShare = 10, 0.1
	if err := g.checkJoin(in, l.env); err != nil {
		return err
	}
	known, classes := len(withoutGaps(g.classes)), distinct(g.classes)
	if known < fewLabels && float64(known) < smallShare*float64(g.rows) {
		return fault.Atf(in.key, "%s has a label for only %d of the %d %s rows; check columns, id and missing", in.name(), known, g.rows, g.name)
	}
	if g == &l.train && known < g.rows && len(classes) == 1 {
		return fault.Atf(in.key, "%s has only the class %.40q, and no label for %s; if those are a class too, write its name in them",
			in.name(), classes[0], count(g.rows-known, "row"))
	}
	if label, continuous := looksContinuous(classes, known); continuous {
		return fault.Atf(in.key, "%s has labels such as %s, which are measurements and not classes; choose another column, or bin them", in.name(), label)
	}
	return nil
}

// allDiffer reports whether labels are more likely ids or an index, since no two are alike.
func allDiffer(labels []string) bool {
	const enoughRows = 4
	return len(labels) >= enoughRows && len(indexOf(labels)) == len(labels)
}

func (l *loader) reportLabels(g *group, in *input) {
	if g == &l.train && allDiffer(withoutGaps(g.classes)) {
		l.env.warnf("%s gives every row a class of its own, as ids or an index would; choose the labels with key or columns", in.name())
	}
	for k, p := range in.parts {
		rows := slices.DeleteFunc(slices.Clone(in.placesOf(k)), func(row int) bool { return row == sheet.Dropped })
		classes := distinct(pick(g.classes, rows))
		l.report(p, rows, fmt.Sprintf("%s (%s)", count(len(classes), "class"), sheet.List(classes)))
	}
	if gaps := g.rows - len(withoutGaps(g.classes)); gaps > 0 {
		l.env.logf("%s has no label for %d of the %d %s rows", in.name(), gaps, g.rows, g.name)
	}
}

// distinct returns the labels that occur: numbers by value, and then names in order.
func distinct(labels []string) []string {
	value := map[string]float64{}
	for _, label := range labels {
		if _, known := value[label]; !known && label != "" {
			if x, ok := labelValue(label); ok {
				value[label] = x
			} else {
				value[label] = math.Inf(1)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(value), func(a, b string) int {
		return cmp.Or(cmp.Compare(value[a], value[b]), names.Compare(a, b))
	})
}

// listClasses returns the classes of the training and held-out rows, in a format's own order if it has one.
func (l *loader) listClasses() []string {
	classes := distinct(slices.Concat(l.train.classes, l.validation.classes, l.test.classes))
	if order := l.train.labeller().parts[0].Classes; order != nil {
		slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(slices.Index(order, a), slices.Index(order, b)) })
	}
	l.warnOfTwins("the labels", "classes", classes)
	trained := indexOf(distinct(l.train.classes))
	for _, g := range l.heldOut() {
		unseen := slices.DeleteFunc(distinct(g.classes), func(class string) bool {
			_, seen := trained[class]
			return seen
		})
		if len(unseen) > 0 {
			l.env.warnf("%s rows have classes that no training row has: %s", g.name, sheet.List(unseen))
		}
	}
	return classes
}

// warnOfTwins points out values that are probably one, typed in two ways.
func (l *loader) warnOfTwins(what, kinds string, values []string) {
	folded := map[string]string{}
	for _, value := range values {
		// Single letters of both cases are the classes of character recognition.
		plain := plainSpelling(value)
		if other, twinned := folded[plain]; twinned && len(value) > 1 {
			l.env.warnf("%s %q and %q differ only in how they are typed, and are taken as two %s", what, other, value, kinds)
		}
		folded[plain] = value
	}
}

// plainSpelling disregards letter case, full-width letters, a closing period, and the blanks or underscores between words.
func plainSpelling(label string) string {
	label = strings.TrimRight(strings.ToLower(norm.NFKC.String(label)), ".")
	return strings.Join(strings.Fields(strings.ReplaceAll(label, "_", " ")), " ")
}

func indexOf(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

// warnOfLeak looks for a feature that is a copy of the labels: it has their column's name, or their value wherever it is observed.
func (l *loader) warnOfLeak(g *group, in *input, m *dense.Matrix) {
	const enoughRows = 20 // that they cannot agree by chance
	p := in.parts[0]
	if m == nil || p.pictures != nil || p.holdsLabels || g.classes == nil {
		return
	}
	warn := func(k int, sign string) {
		l.env.warnf("%s: %s %s; if it is not a feature, leave it out with columns", p.name, p.describeColumn(p.columns[k]), sign)
	}
	suspects, observed := indices.UpTo(m.Cols), make([]int, m.Cols)
	for row := 0; row < g.rows && len(suspects) > 0; row++ {
		label, numeric := labelValue(g.classes[row])
		suspects = slices.DeleteFunc(suspects, func(k int) bool {
			x := m.At(row, k)
			if math.IsNaN(x) || g.classes[row] == "" {
				return false
			}
			observed[k]++
			return !numeric || x != label
		})
	}
	if i := slices.IndexFunc(suspects, func(k int) bool { return observed[k] >= enoughRows }); i >= 0 && len(distinct(g.classes)) > 1 {
		warn(suspects[i], "equals the label in every row")
		return
	}
	// R heads any single column x, and pandas 0, so a name that short says nothing.
	const shortestName = 3
	if heading := g.labeller().parts[0].keptNames(); len(heading) == 1 && len(heading[0]) >= shortestName {
		if k := slices.Index(p.keptNames(), heading[0]); k >= 0 {
			warn(k, "has the name of the labels")
		}
	}
}
