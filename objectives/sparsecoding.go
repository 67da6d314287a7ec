package objectives

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/registry"
)

// SparseCoding is the objective of one row x with code a under the atoms B:
//
//	‖x − aB‖² + β Σ_j w_j |a_j| + Σ weight × penalty(a)
//
// There is no ½, so scikit-learn's alpha and SPAMS's lambda1 are β/2. The solvers in package optim
// keep the constraints: atoms of length at most 1 and, if asked, codes that are not negative.
type SparseCoding struct {
	Beta        float64
	Weights     *gorgonia.Node // w ≥ 0, either 1 × atoms or rows × atoms; nil means 1
	NonNegative bool
	Penalties   []Term // of the codes, which are named a; all apply, whatever their Start
}

var codeNames = []string{"a"}

// Build returns the objective of each row, as a column.
func (s SparseCoding) Build(b *graph.Builder, x, codes, atoms *gorgonia.Node) (*gorgonia.Node, error) {
	residual := b.Sub(x, b.MatMul(codes, atoms))
	sizes := b.Abs(codes)
	if s.Weights != nil {
		sizes = b.Mul(sizes, s.Weights)
	}
	rows := b.Add(b.Sum(b.Square(residual), 1), b.Scale(b.Sum(sizes, 1), s.Beta))
	if b.Err() != nil || len(s.Penalties) == 0 {
		return rows, b.Err()
	}
	penalty, err := s.Penalty(b, codes)
	if err != nil {
		return nil, err
	}
	return b.Add(rows, penalty), b.Err()
}

// Penalty returns the weighted sum of the Penalties for each row of codes, or nil if there are none.
func (s SparseCoding) Penalty(b *graph.Builder, codes *gorgonia.Node) (*gorgonia.Node, error) {
	var total *gorgonia.Node
	for i, term := range s.Penalties {
		value, err := codeTerm(b, term, codes)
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

// onCodes makes a the operand of a named penalty that was given none.
func onCodes(term Term) *Term {
	if _, isFormula := term.Penalty.Part.(*FormulaPenalty); !isFormula && term.Of == "" {
		term.Of = "a"
	}
	return &term
}

func codeTerm(b *graph.Builder, term Term, codes *gorgonia.Node) (*gorgonia.Node, error) {
	t := onCodes(term)
	if len(t.Names()) == 0 {
		return nil, fault.Inputf("the penalty does not read the codes; write it in a, as in sum(a^2, 1)")
	}
	for _, name := range t.Names() {
		if name != "a" {
			return nil, fault.Inputf("the penalty reads %s, but in sparse coding a penalty reads only the codes, a", name)
		}
	}
	return t.Build(b, Scope{Nodes: map[string]*gorgonia.Node{"a": codes}, PerRow: codeNames})
}

// Formula returns the objective of a row as text.
func (s SparseCoding) Formula() string {
	var text strings.Builder
	sizes := "a"
	if s.Weights != nil {
		sizes = "w * a"
	}
	fmt.Fprintf(&text, "sum((x - a @ B)^2, 1) + %g * norm1(%s, 1)", s.Beta, sizes)
	for _, term := range s.Penalties {
		sign := "+"
		if term.Weight < 0 {
			sign = "-"
		}
		fmt.Fprintf(&text, " %s %g * (%s)", sign, math.Abs(term.Weight), onCodes(term).Formula(Scope{PerRow: codeNames}))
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
		if err := cmp.Or(registry.Validate(term), checkRowByRow(term, atoms)); err != nil {
			return fault.At(fmt.Sprint("penalties.", i), err)
		}
	}
	return nil
}

// checkRowByRow refuses a term that does not give each row a value from that row alone.
func checkRowByRow(term Term, atoms int) error {
	rows := 3
	if atoms == rows {
		rows++ // so that a sum over the wrong axis has the wrong shape
	}
	b := graph.NewBuilder(tensor.Float64)
	codes := b.Input("a", rows, atoms)
	value, err := codeTerm(b, term, codes)
	if err != nil {
		return err
	}
	if mixer := graph.MixesRows(value, codes); mixer != nil {
		return fault.Inputf("the penalty couples rows, but each row is coded by itself, so reduce along axis 1 only, as in sum(..., 1); "+
			"they are mixed by %s", b.Describe(mixer))
	}
	return nil
}
