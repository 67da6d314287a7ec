package objectives

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/registry"
)

// Term is a penalty applied to something, with its weight. A term that is written as a literal must give a Weight other
// than 0, since one that was forgotten would silently switch the penalty off. To have 0, call SetDefaults first.
type Term struct {
	Penalty  registry.Choice[Penalty] `option:",inline"`
	Of       string                   `option:"of" help:"a parameter, a view, h (hidden means) or a (codes); a bare W or b is summed over the views"`
	Weight   float64                  `option:"weight" help:"multiplies the penalty in the loss, which is minimised"`
	Start    float64                  `option:"start" help:"the share of training done before it applies" min:"0" max:"1"`
	Schedule string                   `option:"schedule" help:"a factor of the weight, as a formula in progress, which goes from 0 to 1"`

	defaulted bool // SetDefaults gave it a weight, so a Weight of 0 is meant
}

// SetDefaults makes t a formula of weight 1 that applies from the first step.
func (t *Term) SetDefaults() {
	*t = Term{Penalty: Penalties.Default("formula"), Weight: 1, defaulted: true}
}

var errNoPenalty = fault.Inputf("the term has no penalty; give it one, such as Penalties.Default(%q)", "l2")

// Validate reports a term without a penalty or a weight.
func (t *Term) Validate() error {
	switch {
	case t.Penalty.Part == nil:
		return errNoPenalty
	case t.Weight == 0 && !t.defaulted:
		return fault.Inputf("the term has no weight, and so no effect; give it one, or leave the term out")
	}
	return nil
}

// Factor returns what the Schedule makes of progress, which is 1 if t has none.
func (t *Term) Factor(b *graph.Builder, progress *gorgonia.Node) (*gorgonia.Node, error) {
	if t.Schedule == "" {
		return b.Scalar(1), nil
	}
	var factor *gorgonia.Node
	f, err := formula.Parse(t.Schedule)
	if err == nil {
		factor, err = f.Build(b, formula.Scope{Progress: progress})
	}
	if err != nil {
		return nil, fault.Atf("schedule", "a schedule is a formula in progress alone, such as minimum(1, 2 * progress); %w", err)
	}
	return factor, nil
}

// Scope is what a model offers to its penalties.
type Scope struct {
	Nodes  map[string]*gorgonia.Node
	PerRow []string       // the names with a row for each sample
	Views  []string       // a name N that Nodes lacks stands for each N_view in turn
	Sizes  map[string]int // as in formula.Scope

	// Circuit gives formulas their noise and progress. It is nil where a penalty must be the same at every step.
	Circuit *layers.Circuit
}

// Names returns the names that t reads.
func (t *Term) Names() []string {
	if t.Of != "" {
		return []string{t.Of}
	}
	if p, ok := t.Penalty.Part.(interface{ Reads() []string }); ok {
		return p.Reads()
	}
	return nil
}

// Build returns the penalty without its weight: 1×1, or one value a row if it reads a name in scope.PerRow.
func (t *Term) Build(b *graph.Builder, scope Scope) (*gorgonia.Node, error) {
	_, isFormula := t.Penalty.Part.(*FormulaPenalty)
	switch {
	case t.Penalty.Part == nil:
		return nil, errNoPenalty
	case t.Schedule != "" && scope.Circuit == nil:
		return nil, fault.Atf("schedule", "this penalty must be the same at every step; remove its schedule")
	case isFormula && t.Of != "":
		return nil, fault.Atf("of", "a formula names what it reads itself; remove `of`, or give a type such as l2")
	case !isFormula && len(t.Names()) == 0:
		return nil, fault.Inputf("the penalty %s needs `of`: one of %s", t.Penalty.Name, listNames(scope.Nodes))
	}
	var total *gorgonia.Node
	for _, nodes := range t.expand(scope) {
		of := t.operand(scope)
		of.Scope, of.Node, of.sizes, of.circuit = nodes, nodes[of.Name], scope.Sizes, scope.Circuit
		if of.Node == nil && !isFormula {
			return nil, fault.Atf("of", "the penalty %s is taken of %q, which this model lacks; it has %s",
				t.Penalty.Name, of.Name, listNames(scope.Nodes))
		}
		value, err := t.Penalty.Part.Build(b, of)
		if err == nil {
			err = b.Err()
		}
		if err != nil {
			return nil, t.blame(err)
		}
		if err := t.checkShape(value, scope); err != nil {
			return nil, err
		}
		if total != nil {
			value = b.Add(total, value)
		}
		total = value
	}
	return total, b.Err()
}

// Formula returns t without its weight, as text for a report. It needs only the PerRow of scope.
func (t *Term) Formula(scope Scope) string {
	of := t.operand(scope)
	if p, ok := t.Penalty.Part.(writtenPenalty); ok {
		return p.Formula(of)
	}
	return fmt.Sprintf("%s(%s)", t.Penalty.Name, of.Name)
}

func (t *Term) operand(scope Scope) Operand {
	names := t.Names()
	if len(names) == 0 {
		return Operand{}
	}
	return Operand{Name: names[0], PerRow: slices.Contains(scope.PerRow, names[0])}
}

// expand returns the scope itself or, if t reads bare names such as W, one for each view that has them all.
func (t *Term) expand(scope Scope) []map[string]*gorgonia.Node {
	bare := slices.DeleteFunc(slices.Clone(t.Names()), func(name string) bool {
		return scope.Nodes[name] != nil ||
			!slices.ContainsFunc(scope.Views, func(view string) bool { return scope.Nodes[name+"_"+view] != nil })
	})
	var scopes []map[string]*gorgonia.Node
	for _, view := range scope.Views {
		if len(bare) == 0 || slices.ContainsFunc(bare, func(name string) bool { return scope.Nodes[name+"_"+view] == nil }) {
			continue
		}
		nodes := maps.Clone(scope.Nodes)
		for _, name := range bare {
			nodes[name] = scope.Nodes[name+"_"+view]
		}
		scopes = append(scopes, nodes)
	}
	if scopes == nil {
		return append(scopes, scope.Nodes)
	}
	return scopes
}

func (t *Term) checkShape(value *gorgonia.Node, scope Scope) error {
	rows, cols := value.Shape()[0], value.Shape()[1]
	for _, name := range t.Names() {
		if node := scope.Nodes[name]; node != nil && slices.Contains(scope.PerRow, name) {
			if cols == 1 && (rows == 1 || rows == node.Shape()[0]) {
				return nil
			}
			return fault.Inputf("the penalty %s is %d×%d, but one on %s gives a value for each row; wrap it in sum(..., 1)",
				t.Formula(scope), rows, cols, name)
		}
	}
	if rows != 1 || cols != 1 {
		return fault.Inputf("the penalty %s is %d×%d, but one on parameters is a scalar; wrap it in sum(...)", t.Formula(scope), rows, cols)
	}
	return nil
}

func listNames(nodes map[string]*gorgonia.Node) string {
	return strings.Join(slices.Sorted(maps.Keys(nodes)), ", ")
}

// blame marks err as the user's to mend, keeping the key that it may already have.
func (t *Term) blame(err error) error {
	if fault.Key(err) != "" {
		return err
	}
	return fault.Inputf("the penalty %s: %w", t.Penalty.Name, err)
}
