package graph

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/graph/internal/machine"
	"github.com/harmonium/harmonium/graph/internal/schedule"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

// fast is the Fast engine. Its stages are the packages ir, schedule and machine.
type fast[T dense.Float] struct {
	*machine.Machine[T]
	schedule *schedule.Plan
}

func newFast[T dense.Float](precision dense.Precision, results []result, updates []Update, varying []*gorgonia.Node) (runner, error) {
	return recovered(func() (runner, error) {
		var (
			outputs []*gorgonia.Node
			storage [][]T
			lowered []ir.Update
		)
		for _, r := range results {
			outputs, storage = append(outputs, r.node), append(storage, dense.Values[T](r.into))
		}
		for _, u := range updates {
			lowered = append(lowered, ir.Update(u))
		}
		stores := ir.Lower(precision.Dtype(), outputs, lowered)
		var steady map[*ir.Node]bool
		if varying != nil {
			steady = ir.Steady(ir.Sorted(stores), func(input *gorgonia.Node) bool { return slices.Contains(varying, input) })
		}
		plan := schedule.New(stores, steady)
		elements := 0
		for _, size := range plan.Sizes {
			elements += size
		}
		if err := memory.Need(memory.Bytes(precision.Size(), elements), "a batch's way through the graph"); err != nil {
			return nil, err
		}
		return fast[T]{machine.New(plan, storage), plan}, nil
	})
}

func (f fast[T]) Plan() Plan {
	return Plan{MultiplyAdds: f.schedule.MultiplyAdds(), Listing: f.schedule.String()}
}
