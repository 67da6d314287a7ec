package sparsecoding

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models/internal/start"
)

// startingAtoms returns the B of init_from, or nil. Its height is the default number of atoms.
func (m *Model) startingAtoms(values *start.Values) (*dense.Matrix, error) {
	if values == nil {
		return nil, nil
	}
	atoms, err := values.Matrix(atomsKey)
	if err != nil {
		return nil, err
	}
	o, columns := m.options, m.design.Width()
	if o.Hidden = cmp.Or(o.Hidden, atoms.Rows); o.Hidden != atoms.Rows || columns != atoms.Cols {
		return nil, fault.Inputf("B in %s is %d×%d, but the model has %d atoms (model.hidden) of %d columns; B needs one atom in each row",
			values.Path(), atoms.Rows, atoms.Cols, o.Hidden, columns)
	}
	for j := range atoms.Rows {
		if size := atoms.Slice(j, j+1).Largest(); math.IsNaN(size) || math.IsInf(size, 0) {
			return nil, fault.Inputf("atom %d of B in %s holds NaN or Inf; replace it, with zeros if it is to be drawn afresh", j+1, values.Path())
		}
	}
	return m.inOwnOrder(atoms, values)
}

// inOwnOrder matches the columns of some starting values to the model's, by name.
func (m *Model) inOwnOrder(given *dense.Matrix, values *start.Values) (*dense.Matrix, error) {
	if m.options.Patches != nil {
		return given, nil
	}
	order, err := values.SideBySide(m.Views)
	if len(order) != given.Cols {
		return given, err
	}
	return given.TakeColumns(order), nil
}

// settleOffset takes the offset that starting atoms were learned with, or else the one that fits the means of x.
func (m *Model) settleOffset(x *dense.Matrix, values *start.Values) error {
	const key = "model.offset"
	switch inherited := values != nil && values.Has(offsetKey); {
	case !m.options.Offset && inherited && values.Has(betaKey):
		return fault.Atf(key, "the atoms of %s were learned with an offset; set offset: true", values.Path())
	case !m.options.Offset:
	case m.objective().Squared():
		return fault.Atf(key, "under squared error, an offset is the columns' means; remove it, and add standardize to the preprocess")
	case inherited:
		offset := dense.New(dense.Float64, 1, x.Cols)
		if err := values.FillFinite(offset, offsetKey); err != nil {
			return fault.At(start.Key, err)
		}
		offset, err := m.inOwnOrder(offset, values)
		m.offset = offset.F64
		return fault.At(start.Key, err)
	default:
		m.offset = m.meanFit(x)
	}
	return nil
}

// meanFit returns the y under which each column of x has its mean.
func (m *Model) meanFit(x *dense.Matrix) []float64 {
	s := x.Statistics()
	if _, link := m.objective().Mean(); link != nil {
		for c, mean := range s.Means {
			rows := float64(s.Counts[c])
			s.Means[c] = link((rows*mean + 0.5) / (rows + 1)) // Half a count keeps an empty column finite.
		}
	}
	return s.Means
}

// drawAll gives every atom its first value. Under a loss with a link and no offset, a code of zeros stands for a row that
// is unlike any of the data, so the first atom is the one that makes up their mean.
func (t *trainer) drawAll() error {
	all := make([]int, t.options.Hidden)
	for j := range all {
		all[j] = j
	}
	var source *tensor.Dense
	if t.options.StartAtoms == "data" {
		source = t.seeds.Tensor()
	}
	t.dictionary.Draw(all, source, t.stream.Fork("atoms"))
	if _, link := t.objective.Mean(); link != nil && source != nil && !t.options.Offset {
		atom := t.model.meanFit(t.x)
		if length := floats.Norm(atom, 2); length > 0 {
			floats.Scale(1/length, atom)
			t.model.atoms.SetRow(0, atom)
		}
	}
	return t.constrain()
}

// seedsOf returns the rows that atoms are drawn from. Their missing cells are guessed from a patch's other pixels, or are 0.
// Under a link or with an offset they are centred.
func (t *trainer) seedsOf(x *dense.Matrix) *dense.Matrix {
	const seedCells = 1 << 24 // Mini-batches spare a pass over all the rows, and so does this.
	if count := max(seedCells/x.Cols, t.options.Hidden); t.options.Batch < x.Rows && count < x.Rows {
		x = x.Take(indices.Spaced(x.Rows, count))
	}
	x = x.Held()
	if patches := t.model.design.Patches; patches != nil && x.HasMissing() {
		x = patches.Interpolate(x)
	}
	if mean, _ := t.objective.Mean(); mean != nil || t.options.Offset {
		return x.Centered(x.Statistics().Means).As(x.Precision())
	}
	return x.Filled(make([]float64, x.Cols))
}

// constrain brings the atoms within their constraints and the unit ball.
func (t *trainer) constrain() error {
	if len(t.options.Constraints) == 0 {
		return nil
	}
	err := t.projector.Project()
	t.dictionary.Project()
	return err
}
