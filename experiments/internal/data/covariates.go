package data

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// mostCovariates bounds the passes over a file, of which each covariate takes two.
const mostCovariates = 500

// openCovariates measures the sources of covariates, and pairs each file's columns with those of the first.
func (l *loader) openCovariates(c *Covariates) (err error) {
	var first *Reading
	for k, src := range c.sources() {
		g := l.groups()[k]
		if g.covariates, err = l.open("covariates."+g.name, src, asCovariates, nil); err != nil {
			return err
		}
		if g.covariates == nil {
			continue
		}
		for _, p := range g.covariates.parts {
			if err = p.selectCovariates(src, g.labels); err == nil && first != nil {
				err = p.matchColumns(first, src)
			}
			if err != nil {
				return g.covariates.blame(p, err)
			}
			first = cmp.Or(first, &Reading{Width: len(p.columns), Columns: p.keptNames(), file: p.name})
		}
	}
	if c == nil || len(c.Categories) == 0 {
		return nil
	}
	p := l.train.covariates.parts[0]
	if l.categories, err = p.choose(c.Categories); err != nil {
		return fault.Atf("covariates.categories", "%s: %w", p.name, err)
	}
	return nil
}

// selectCovariates sets p.columns. Unless the source chooses them, the labels are left out, as they count by themselves.
func (p *part) selectCovariates(src *Source, labels *input) error {
	if src.Columns == nil {
		if err := p.standUp(); err != nil {
			return err
		}
	}
	if err := p.selectColumns(src.Columns); err != nil {
		return err
	}
	if taken := labels.columnsIn(p, src); src.Columns == nil && len(taken) < len(p.columns) {
		p.columns = slices.DeleteFunc(p.columns, func(j int) bool { return slices.Contains(taken, j) })
	}
	if len(p.columns) > mostCovariates {
		return fmt.Errorf("it gives %d covariates, and the limit is %d; choose some with columns or, if they are samples, set transpose", len(p.columns), mostCovariates)
	}
	return nil
}

// readCovariates gives covariates to the splits of set that get features. A column is judged by all their rows together.
func (l *loader) readCovariates(set *splits.Set) error {
	in := l.train.covariates
	if in == nil {
		return nil
	}
	groups := slices.DeleteFunc(append([]*group{&l.train}, l.heldOut()...), func(g *group) bool { return g.views == nil })
	for _, g := range groups {
		if err := l.reportCovariates(g); err != nil {
			return err
		}
	}
	var columns []*dense.Matrix
	var kinds, reasons []string
	for k, j := range in.parts[0].columns {
		c, values, err := readCovariate(groups, k, slices.Contains(l.categories, j))
		if err != nil && in.src.Columns != nil {
			return err
		}
		if err != nil {
			l.env.warnf("passed over the covariate %.40q: %v", c.Name, err)
			continue
		}
		if reason := whyUseless(c, values); reason != "" {
			reasons = append(reasons, fmt.Sprintf("%.40q (%s)", c.Name, reason))
			continue
		}
		kind := "numbers"
		if c.Categories != nil {
			kind = fmt.Sprint(len(c.Categories), " categories")
			l.warnOfTwins(fmt.Sprintf("in the covariate %.40q,", c.Name), "categories", c.Categories)
		}
		set.Covariates, columns = append(set.Covariates, c), append(columns, dense.Of(len(values), 1, values))
		kinds = append(kinds, fmt.Sprintf("%.40q (%s)", c.Name, kind))
	}
	if reasons != nil {
		tell := l.env.logf
		if in.src.Columns != nil {
			tell = l.env.warnf
		}
		tell("%s: passed over %s", in.name(), sheet.List(reasons))
	}
	if columns == nil {
		return fault.Atf(in.key, "%s has no column that can be a covariate; check columns, id and header", in.name())
	}
	l.env.logf("covariates: %s", sheet.List(kinds))
	all, from := dense.Join(columns...), 0
	for k, g := range l.groups() {
		if slices.Contains(groups, g) {
			(*set.Slots()[k]).Covariates = all.Slice(from, from+g.rows)
			from += g.rows
		}
	}
	return nil
}

// reportCovariates says how many of a split's rows have covariates, and refuses a slip in the ids.
func (l *loader) reportCovariates(g *group) error {
	in := g.covariates
	if in == nil {
		l.env.logf("the covariates have no %s source, so those rows are not compared with them", g.name)
		return nil
	}
	if err := g.checkJoin(in, l.env); err != nil {
		return err
	}
	for k, p := range in.parts {
		l.report(p, in.placesOf(k), count(len(p.columns), "column"))
	}
	if lacking := g.rows - kept(in.place); lacking > 0 {
		l.env.logf("%s lacks %d of the %d %s rows", in.name(), lacking, g.rows, g.name)
	}
	return nil
}

// readCovariate reads the k-th kept column for the rows of all the groups, one after another. It has a name even after an error.
func readCovariate(groups []*group, k int, categorical bool) (c splits.Covariate, values []float64, err error) {
	first := groups[0].covariates.parts[0]
	c.Name = first.covariateName(k)
	var cells []string
	for _, g := range groups {
		own, err := g.covariateCells(k)
		if err != nil {
			return c, nil, err
		}
		cells = append(cells, own...)
	}
	// Two values give the same tests either way, and a better picture as categories.
	categories := distinct(cells)
	if !categorical && len(categories) > 2 {
		if values, err = covariateNumbers(groups, k); err == nil {
			return c, values, nil
		}
		// Other formats say what is text. In a table, one word among the ages must not make each age a category.
		if (first.format == formatTable || first.format == formatExcel) && mostlyNumbers(categories) {
			return c, nil, fmt.Errorf("%w (or, if its values are categories, list the column under covariates.categories)", err)
		}
	}
	c.Categories, values = categories, make([]float64, len(cells))
	index := indexOf(categories)
	for i, cell := range cells {
		if values[i] = float64(index[cell]); cell == "" {
			values[i] = math.NaN()
		}
	}
	return c, values, nil
}

// covariateName returns a name for the k-th kept column that no other has.
func (p *part) covariateName(k int) string {
	names, position := p.keptNames(), fmt.Sprint("column ", p.columns[k])
	switch {
	case names == nil || names[k] == "":
		return position
	case slices.Index(names, names[k]) < k:
		return names[k] + " (" + position + ")"
	}
	return names[k]
}

// covariateCells returns the text of the k-th covariate in each of g's rows, with "" for a gap.
func (g *group) covariateCells(k int) ([]string, error) {
	in := g.covariates
	if in == nil {
		return make([]string, g.rows), nil
	}
	var cells []string
	for _, p := range in.parts {
		own, err := p.Column(p.columns[k])
		if err != nil {
			return nil, in.blame(p, err)
		}
		cells = append(cells, own...)
	}
	return in.placeCells(cells, g.rows), nil
}

// covariateNumbers reads the k-th covariate as a view's column would be read.
func covariateNumbers(groups []*group, k int) (values []float64, _ error) {
	for _, g := range groups {
		in, m := g.covariates, dense.New(dense.Float64, g.rows, 1)
		if in == nil {
			values = append(values, slices.Repeat([]float64{math.NaN()}, g.rows)...)
			continue
		}
		for i, p := range in.parts {
			if err := p.Pour(sheet.NewSink(m, in.placesOf(i), sheet.Places(p.columns[k:k+1], p.Cols))); err != nil {
				return nil, in.blame(p, err)
			}
		}
		in.markAbsent(m)
		values = append(values, m.F64...)
	}
	return values, nil
}

// numberLike matches a number with either decimal mark, and no date.
var numberLike = regexp.MustCompile(`^[-+−]?\d*[.,]?\d+([.,]\d{3})*([eE][-+]?\d+)?$`)

// mostlyNumbers reports whether over two thirds of some different cells are numbers.
func mostlyNumbers(cells []string) bool {
	words := len(slices.DeleteFunc(slices.Clone(cells), numberLike.MatchString))
	return 3*words < len(cells)
}

// whyUseless says why a covariate cannot tell anything, or returns "".
func whyUseless(c splits.Covariate, values []float64) string {
	const nearlyAll = 0.8
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	switch {
	case len(known) == 0:
		return "empty"
	case slices.Min(known) == slices.Max(known):
		return "constant"
	case float64(len(c.Categories)) > nearlyAll*float64(len(known)):
		return "another text in nearly every row"
	}
	return ""
}
