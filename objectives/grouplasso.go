package objectives

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
)

func init() {
	Penalties.Register("group-lasso", "the sum of the 2-norms of columns or rows, which empties whole ones", func() Penalty { return &GroupLasso{Groups: "columns"} })
}

// GroupLasso is the sum of the groups' 2-norms. On the columns of W, it cuts hidden units off from
// single views; on its rows, it drops input columns.
type GroupLasso struct {
	Groups string `option:"groups" help:"what is emptied as a whole" choices:"columns,rows"`
}

// Build implements Penalty.
func (p *GroupLasso) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	if of.PerRow {
		return nil, fault.Inputf("it is taken of a parameter, such as W; on %s, use l1 or a formula", of.Name)
	}
	return of.build(b, p)
}

// Reads returns the usual operand.
func (*GroupLasso) Reads() []string { return []string{"W"} }

// Formula returns the penalty as text.
func (p *GroupLasso) Formula(of Operand) string {
	return fmt.Sprintf("sum(norm2(%s, %d))", of.Name, p.axis())
}

func (p *GroupLasso) axis() int {
	if p.Groups == "rows" {
		return 1
	}
	return 0
}
