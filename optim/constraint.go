package optim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/registry"
)

// Constraints holds the projections that model.constraints can name.
var Constraints = registry.New[Projection]("constraint")

// Projection keeps a parameter within a set.
type Projection interface {
	// Project returns the member of the set that is nearest to x, in x's shape. It reports a fault by b.Fail.
	Project(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node
}

// Constraint is a Projection of a parameter.
type Constraint struct {
	Projection registry.Choice[Projection] `option:",inline"`
	Of         string                      `option:"of,required" help:"a parameter; a bare W or b stands for every view's"`
}

// Projector applies some constraints.
type Projector struct {
	program graph.Program // nil if there are none
}

// NewProjector compiles the constraints on some parameters of one precision. Several on one parameter apply in turn, so
// only the last is sure to hold. An error is blamed on a key under constraints.
func NewProjector(constraints []Constraint, parameters []*graph.Parameter, engine graph.Engine) (_ *Projector, err error) {
	if len(constraints) == 0 {
		return &Projector{}, nil
	}
	if len(parameters) == 0 {
		return nil, fault.Atf("constraints", "the model learns no parameter, so there is nothing to constrain")
	}
	b := graph.NewBuilder(parameters[0].Tensor().Dtype())
	projected := make([]*gorgonia.Node, len(parameters))
	for i, c := range constraints {
		if err := c.build(b, parameters, projected); err != nil {
			return nil, fault.At(fmt.Sprint("constraints.", i), err)
		}
	}
	var updates []graph.Update
	for i, value := range projected {
		if value != nil {
			updates = append(updates, graph.Update{Input: b.Param(parameters[i]), Value: value})
		}
	}
	program, err := b.Compile(engine, nil, updates...)
	return &Projector{program}, err
}

// build projects each parameter that c names, going on from its node in projected if it has one.
func (c Constraint) build(b *graph.Builder, parameters []*graph.Parameter, projected []*gorgonia.Node) error {
	if err := registry.Validate(c); err != nil {
		return err
	}
	if c.Projection.Part == nil {
		return fault.Inputf("the constraint has no projection; give it one, such as Constraints.Default(%q)", "max-norm")
	}
	names := namesOf(parameters)
	if err := checkNamed(c.Of, names); err != nil {
		return err
	}
	for i, p := range parameters {
		if !covers(c.Of, names, p.Name()) {
			continue
		}
		projected[i] = c.Projection.Part.Project(b, cmp.Or(projected[i], b.Param(p)))
		if err := b.Err(); err != nil {
			return fault.Inputf("%s cannot be constrained so: %w", p.Name(), err)
		}
		if rows, cols := graph.Shape(projected[i]); !slices.Equal(p.Tensor().Shape(), []int{rows, cols}) {
			return fault.Inputf("the constraint %s makes %s %d×%d, and must keep its shape", c.Projection.Name, p.Name(), rows, cols)
		}
	}
	return nil
}

// Project overwrites the constrained parameters.
func (p *Projector) Project() error {
	if p.program == nil {
		return nil
	}
	return p.program.RunAll()
}

// covers reports whether the option of applies to one of the named parameters. As for penalties, the name of a parameter
// stands for it alone, so that W_img does not reach W_img_edges. Any other is bare, and stands for all that go on from it.
func covers(of string, names []string, name string) bool {
	bare := !slices.Contains(names, of)
	if names == nil {
		bare = !strings.Contains(of, "_")
	}
	return name == of || bare && strings.HasPrefix(name, of+"_")
}

// checkNamed refuses an option of that covers none of the named parameters.
func checkNamed(of string, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return covers(of, names, name) }) {
		return nil
	}
	return fault.Atf("of", "no parameter is named %q; there are %s", of, strings.Join(names, ", "))
}
