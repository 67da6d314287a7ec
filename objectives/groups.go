package objectives

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/registry"
)

func init() {
	Penalties.Register("groups", "the sum of the 2-norms of disjoint or nested groups of columns, which empties whole ones", func() Penalty { return &Groups{} })
}

// Groups is Σ_g w_g ‖x_g‖₂ for each row x, over groups of its columns. Disjoint groups give the group lasso of Yuan and
// Lin (2006), and nested ones the tree penalty of Jenatton, Mairal, Obozinski and Bach (2011).
type Groups struct {
	Members [][]int   `option:"members" help:"each group's columns, from 0; any two groups are disjoint or nested. By default all are one group, or for atoms each view is" min:"0"`
	Weights []float64 `option:"weights" help:"a factor for each group; by default 1" min:"0"`
}

var _ Proximal = (*Groups)(nil)

// Validate refuses groups that overlap in part, which have no exact proximal map.
func (p *Groups) Validate() error {
	if p.Weights != nil && len(p.Weights) != len(p.Members) {
		return fault.Atf("weights", "there are %d weights for %d groups; give one for each", len(p.Weights), len(p.Members))
	}
	// From the largest group down, each must lie within the smallest group so far that holds its first member.
	holder := map[int]int{}
	for _, g := range slices.Backward(p.bySize()) {
		members, key := p.Members[g], fmt.Sprint("members.", g)
		if len(members) == 0 || len(slices.Compact(slices.Sorted(slices.Values(members)))) < len(members) {
			return fault.Atf(key, "a group lists one or more columns, each once")
		}
		outer := holder[members[0]]
		for _, column := range members {
			if holder[column] != outer {
				return fault.Atf(key, "the group %v overlaps another in part; make any two groups disjoint, or one a part of the other", members)
			}
			holder[column] = g + 1
		}
	}
	return nil
}

// bySize returns the groups' indices, with each before any that contains it.
func (p *Groups) bySize() []int {
	order := make([]int, len(p.Members))
	for g := range order {
		order[g] = g
	}
	slices.SortStableFunc(order, func(g, h int) int { return cmp.Compare(len(p.Members[g]), len(p.Members[h])) })
	return order
}

func (p *Groups) weight(g int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[g]
}

// over returns p with its default group, for rows of the given length.
func (p *Groups) over(columns int) *Groups {
	if len(p.Members) > 0 {
		return p
	}
	return consecutiveGroups([]int{columns})
}

// consecutiveGroups returns groups of the given sizes that lie side by side.
func consecutiveGroups(sizes []int) *Groups {
	p, column := &Groups{Members: make([][]int, len(sizes))}, 0
	for g, size := range sizes {
		for ; size > 0; size, column = size-1, column+1 {
			p.Members[g] = append(p.Members[g], column)
		}
	}
	return p
}

// Build implements Penalty.
func (p *Groups) Build(b *graph.Builder, of Operand) (*gorgonia.Node, error) {
	if err := registry.Validate(p); err != nil {
		return nil, err
	}
	_, columns := graph.Shape(of.Node)
	p = p.over(columns)
	membership := dense.New(dense.Float64, columns, len(p.Members))
	for g, members := range p.Members {
		for _, column := range members {
			if column >= columns {
				return nil, fault.Atf(fmt.Sprint("members.", g), "%s has no column %d; its %d are counted from 0", of.Name, column, columns)
			}
			membership.Set(column, g, p.weight(g)*p.weight(g))
		}
	}
	// As in Norm2, the root must never see 0.
	squares := b.MatMul(b.Square(of.Node), b.Constant("members", membership.Tensor()))
	zero := b.Equal(squares, b.Scalar(0))
	return b.Sum(b.Mul(b.Sqrt(b.Add(squares, zero)), b.Sub(b.Scalar(1), zero)), of.Axis()), nil
}

// ProximalMap implements Proximal. Shrinking each group once, from the smallest up, is exact.
func (p *Groups) ProximalMap() ProximalMap {
	var groups *Groups
	var order []int
	return func(x []float64, step float64) (value float64) {
		if groups == nil {
			groups = p.over(len(x))
			order = groups.bySize()
		}
		for i := 0; step > 0 && i < len(order); i++ {
			members, kept := groups.Members[order[i]], 0.0
			if length, by := groupNorm(x, members), step*groups.weight(order[i]); length > by {
				kept = 1 - by/length
			}
			for _, column := range members {
				x[column] = x[column]*kept + 0 // Adding 0 turns −0 into 0.
			}
		}
		for g, members := range groups.Members {
			value += groups.weight(g) * groupNorm(x, members)
		}
		return value
	}
}

func groupNorm(x []float64, members []int) float64 {
	sum := 0.0
	for _, column := range members {
		sum += x[column] * x[column]
	}
	return math.Sqrt(sum)
}
