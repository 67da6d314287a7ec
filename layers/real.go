package layers

import (
	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

func init() {
	Families.Register("real", "any number, with a flat base: for energies that set their own tails", func() Family { return &Real{} })
}

// Real units have a flat base measure on the whole line. They have no conditional of their own, so the
// energy must grow in every direction, and they are drawn by Langevin steps.
type Real struct{}

// Support implements Family.
func (*Real) Support() Support { return realLine() }

// LogBase implements Family.
func (*Real) LogBase(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return zerosLike(b, x) }
