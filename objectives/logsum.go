package objectives

import (
	"cmp"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
)

const defaultEpsilon = 0.1

func init() {
	Penalties.Register("log-sum", "the sum of log(1 + |x|/epsilon), which comes near to counting non-zeros", func() Penalty { return &LogSum{Epsilon: defaultEpsilon} })
}

// LogSum is Σ log(1 + |x|/ε) (Candès, Wakin and Boyd, 2008). It is concave in |x|, with a slope of 1/ε at 0.
// A zero Epsilon stands for the default.
type LogSum struct {
	Epsilon float64 `option:"epsilon" help:"the size above which a coefficient costs little more" above:"0"`
}

// Build implements Penalty.
func (p *LogSum) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	return of.build(b, p)
}

// Formula returns the penalty as text.
func (p *LogSum) Formula(of Operand) string {
	return of.call("sum", fmt.Sprintf("log1p(abs(%s) / %g)", of.Name, cmp.Or(p.Epsilon, defaultEpsilon)))
}
