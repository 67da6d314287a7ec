package objectives

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/registry"
)

// The names by which a penalty knows the two halves of sparse coding.
const (
	Codes = "a"
	Atoms = "B"
)

// SparseCoding is the objective of one row x with code a under the atoms B:
//
//	loss(x, aB) + β Σ_j w_j |a_j| + Σ weight × penalty(a or B)
//
// By default the loss is ‖x − aB‖². There is no ½, so scikit-learn's alpha and SPAMS's lambda1 are β/2. The solvers in
// package optim keep the constraints: atoms of length at most 1 and, if asked, codes that are not negative.
type SparseCoding struct {
	Beta        float64
	Weights     *gorgonia.Node // w ≥ 0, either 1 × atoms or rows × atoms; nil means 1
	NonNegative bool
	Penalties   []Term // each of the Codes or of the Atoms; all apply, whatever their Start

	Loss    string    // squared, poisson, bernoulli, huber, or a formula in x and y = aB
	Delta   float64   // where huber turns from a square to a line; 0 means 1
	Offset  []float64 // added to aB before the loss sees it, with a value for each column; may be nil
	Missing bool      // NaN in x is a missing cell, which the loss leaves out; otherwise it is an error
	Views   []int     // the widths of the views that lie side by side in x, which are an atom's default groups
}

var codeNames = []string{Codes}

// Build returns the objective of each row, as a column.
func (s SparseCoding) Build(b *graph.Builder, x, codes, atoms *gorgonia.Node) (*gorgonia.Node, error) {
	rows, err := s.rowLosses(b, x, b.MatMul(codes, atoms))
	if err != nil {
		return nil, cmp.Or(b.Err(), err)
	}
	sizes := b.Abs(codes)
	if s.Weights != nil {
		sizes = b.Mul(sizes, s.Weights)
	}
	rows = b.Add(rows, b.Scale(b.Sum(sizes, 1), s.Beta))
	for i, operand := range []*gorgonia.Node{codes, atoms} {
		penalty, err := s.penalty(b, []string{Codes, Atoms}[i], operand)
		if err != nil {
			return nil, err
		}
		if penalty != nil {
			rows = b.Add(rows, penalty)
		}
	}
	return rows, b.Err()
}

// Penalty returns the weighted sum of the penalties on the codes, for each row of them, or nil if there are none.
func (s SparseCoding) Penalty(b *graph.Builder, codes *gorgonia.Node) (*gorgonia.Node, error) {
	return s.penalty(b, Codes, codes)
}

// AtomPenalty returns the weighted sum of the penalties on the atoms, or nil if there are none.
func (s SparseCoding) AtomPenalty(b *graph.Builder, atoms *gorgonia.Node) (*gorgonia.Node, error) {
	return s.penalty(b, Atoms, atoms)
}

func (s SparseCoding) penalty(b *graph.Builder, name string, operand *gorgonia.Node) (total *gorgonia.Node, _ error) {
	for i, term := range s.Penalties {
		if halfOf(term) != name {
			continue
		}
		value, err := s.buildTerm(b, term, operand)
		if err != nil {
			return nil, fault.At(fmt.Sprint("penalties.", i), err)
		}
		value = b.Scale(value, term.Weight)
		if total != nil {
			value = b.Add(total, value)
		}
		total = value
	}
	return total, b.Err()
}

// halfOf returns Atoms if a term reads only those, and otherwise Codes.
func halfOf(term Term) string {
	if slices.Equal(term.Names(), []string{Atoms}) {
		return Atoms
	}
	return Codes
}

// Terms returns the penalties on the Codes, or those on the Atoms.
func (s SparseCoding) Terms(half string) []Term {
	return slices.DeleteFunc(slices.Clone(s.Penalties), func(term Term) bool { return halfOf(term) != half })
}

// Penalises reports whether there are any such terms.
func (s SparseCoding) Penalises(half string) bool { return len(s.Terms(half)) > 0 }

// resolve makes a the operand of a named penalty that was given none, and the views the groups of one on the atoms.
func (s SparseCoding) resolve(term Term) *Term {
	if _, isFormula := term.Penalty.Part.(*FormulaPenalty); !isFormula && term.Of == "" {
		term.Of = Codes
	}
	groups, isGroups := term.Penalty.Part.(*Groups)
	if _, isLasso := term.Penalty.Part.(*GroupLasso); term.Of == Atoms && (isLasso || isGroups && groups.Members == nil) {
		term.Penalty.Part = consecutiveGroups(s.Views)
	}
	return &term
}

func (s SparseCoding) buildTerm(b *graph.Builder, term Term, operand *gorgonia.Node) (*gorgonia.Node, error) {
	t, half := s.resolve(term), halfOf(term)
	if len(t.Names()) == 0 {
		return nil, fault.Inputf("the penalty does not read the codes or the atoms; write it in a or in B, as in sum(a^2, 1)")
	}
	for _, name := range t.Names() {
		if name != half {
			return nil, fault.Inputf("the penalty reads %s, but in sparse coding a penalty reads only the codes, a, or only the atoms, B", name)
		}
	}
	return t.Build(b, Scope{Nodes: map[string]*gorgonia.Node{half: operand}, PerRow: codeNames})
}

// proximalTerm returns the index of the first penalty from a given one that is on one half and has a proximal map, or −1.
func (s SparseCoding) proximalTerm(half string, from int) int {
	for i := from; i < len(s.Penalties); i++ {
		term := s.Penalties[i]
		if _, ok := s.resolve(term).Penalty.Part.(Proximal); ok && halfOf(term) == half && term.Weight > 0 {
			return i
		}
	}
	return -1
}

// SplitProximal takes out the penalty on the Codes, or on the Atoms, that has a proximal map. newMap returns that map with
// the penalty's weight in it, and is nil if there is no such penalty.
func (s SparseCoding) SplitProximal(half string) (rest SparseCoding, newMap func() ProximalMap) {
	i := s.proximalTerm(half, 0)
	if i < 0 {
		return s, nil
	}
	term := s.resolve(s.Penalties[i])
	s.Penalties = slices.Delete(slices.Clone(s.Penalties), i, i+1)
	return s, func() ProximalMap {
		unweighted := term.Penalty.Part.(Proximal).ProximalMap()
		return func(x []float64, step float64) float64 { return term.Weight * unweighted(x, term.Weight*step) }
	}
}

// Formula returns the objective of a row as text.
func (s SparseCoding) Formula() string {
	var text strings.Builder
	loss, sizes := "(x - a @ B)^2", "a"
	if !s.Squared() {
		loss = s.lossText()
	}
	if s.Weights != nil {
		sizes = "w * a"
	}
	fmt.Fprintf(&text, "sum(%s, 1) + %g * norm1(%s, 1)", loss, s.Beta, sizes)
	for _, term := range s.Penalties {
		sign := "+"
		if term.Weight < 0 {
			sign = "-"
		}
		fmt.Fprintf(&text, " %s %g * (%s)", sign, math.Abs(term.Weight), s.resolve(term).Formula(Scope{PerRow: codeNames}))
	}
	if !s.Squared() {
		text.WriteString(", with y = a @ B")
	}
	if s.Offset != nil {
		text.WriteString(" + c")
	}
	return text.String()
}

// Check reports what rules s out for codes of the given length. In particular it refuses a penalty
// that couples rows, since a row's code would then depend on which rows were encoded with it.
func (s SparseCoding) Check(atoms int) error {
	if !(s.Beta >= 0) || math.IsInf(s.Beta, 0) {
		return fault.Atf("beta", "beta is %v; it must be a number from 0 up", s.Beta)
	}
	for i, term := range s.Penalties {
		err := registry.Validate(term)
		if err == nil && halfOf(term) == Codes {
			err = s.checkRowByRow(term, atoms)
		}
		if first := s.proximalTerm(halfOf(term), 0); err == nil && first < i && s.proximalTerm(halfOf(term), i) == i {
			err = fault.Inputf("penalty %d has a proximal map too, and that of a sum is not known; list all the groups in one penalty, with their weights", first)
		}
		if err != nil {
			return fault.At(fmt.Sprint("penalties.", i), err)
		}
	}
	return nil
}

// checkRowByRow refuses a term that does not give each row a value from that row alone.
func (s SparseCoding) checkRowByRow(term Term, atoms int) error {
	b := graph.NewBuilder(tensor.Float64)
	codes := b.Input(Codes, rowsUnlike(atoms), atoms)
	value, err := s.buildTerm(b, term, codes)
	if err != nil {
		return err
	}
	if mixer := graph.MixesRows(value, codes); mixer != nil {
		return fault.Inputf("the penalty couples rows, but each row is coded by itself, so reduce along axis 1 only, as in sum(..., 1); "+
			"they are mixed by %s", b.Describe(mixer))
	}
	return nil
}
