package objectives

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/formula"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/registry"
)

// Penalties holds the penalties that model.penalties can name.
var Penalties = registry.New[Penalty]("penalty")

// Penalty is an addition to the loss, before its weight. Its gradient is derived from the nodes it builds.
//
// A Penalty may also have these methods:
//
//	Reads() []string            the names it uses if it is given no `of`; Operand.Node is then the first
//	Formula(of Operand) string  itself in the formula language, for reports; of.Node is nil
//
// It may be a Proximal too.
type Penalty interface {
	// Build returns a 1×1 node, or for an operand with a row for each sample, one value a row.
	Build(b *graph.Builder, of Operand) (*gorgonia.Node, error)
}

// Proximal is a Penalty on codes or atoms that sparse coding can take exact steps on, whatever kinks it has. It must
// be a sum over the rows of its operand, ignore signs, and never fall as an element grows in size.
type Proximal interface {
	// ProximalMap is called once for each thread, so the map may keep memory of its own.
	ProximalMap() ProximalMap
}

// ProximalMap overwrites one row x with the u that minimises ½‖u − x‖² + step × penalty(u), and returns penalty(u).
// A step of 0 leaves x as it is.
type ProximalMap func(x []float64, step float64) float64

// Operand is what a penalty is taken of.
type Operand struct {
	Name   string
	Node   *gorgonia.Node
	PerRow bool                      // it has a row for each sample, as hidden means and codes do
	Scope  map[string]*gorgonia.Node // everything that the model names

	sizes   map[string]int
	circuit *layers.Circuit
}

// Axis returns the axis that a penalty sums over: 1 if it is to give a value for each row, and otherwise graph.All.
func (o Operand) Axis() int {
	if o.PerRow {
		return 1
	}
	return graph.All
}

// call writes a reduction over Axis as a formula.
func (o Operand) call(reduction, argument string) string {
	if o.PerRow {
		argument += ", 1"
	}
	return reduction + "(" + argument + ")"
}

// writtenPenalty is a penalty that is defined by its text.
type writtenPenalty interface{ Formula(of Operand) string }

// build returns the nodes of p's text, so that what a report shows is what was minimised.
func (o Operand) build(b *graph.Builder, p writtenPenalty) (*gorgonia.Node, error) {
	if err := registry.Validate(p); err != nil {
		return nil, err
	}
	if !isName(o.Name) {
		o.Name = "x"
	}
	f, err := formula.Parse(p.Formula(o))
	if err != nil {
		return nil, err
	}
	return f.Build(b, formula.Scope{Values: map[string]*gorgonia.Node{o.Name: o.Node}})
}
