package features

import (
	"maps"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
)

func init() {
	Steps.Register("one-hot", "turn each column of class numbers into a column of 0 or 1 for each class", func() Step { return &oneHot{} })
}

type oneHot struct {
	Classes []int `option:"classes" json:"classes" help:"the class of each new column; by default those of the learning rows, in order"`
}

// Validate refuses a class that is listed twice.
func (o *oneHot) Validate() error {
	if len(slices.Compact(slices.Sorted(slices.Values(o.Classes)))) < len(o.Classes) {
		return fault.Atf("classes", "a class is listed twice in %v", o.Classes)
	}
	return nil
}

func (o *oneHot) fit(_ *job, learning splits.Block) (state, error) {
	if err := needMatrix(learning, 0); err != nil {
		return nil, err
	}
	var classes []float64
	for _, class := range o.Classes {
		classes = append(classes, float64(class))
	}
	if classes == nil {
		seen := map[float64]bool{}
		for at, x := range dense.Values[float64](learning.Matrix) {
			if x == math.Trunc(x) {
				seen[x] = true
			} else if !math.IsNaN(x) {
				return nil, fault.Inputf("row %d holds %g, which is no class number; choose another column", at/learning.Matrix.Cols+1, x)
			}
		}
		if classes = slices.Sorted(maps.Keys(seen)); len(classes) == 0 {
			return nil, fault.Inputf("every row is missing, so there are no classes; list them in the step's classes")
		}
	}
	return state{"classes": dense.Of(1, len(classes), classes)}, nil
}

func (*oneHot) apply(j *job, in splits.Block, s state) (splits.Block, error) {
	if s["classes"] == nil {
		return in, errIncomplete
	}
	classes, columns := s["classes"].F64, map[float64]int{}
	if err := needMatrix(in, 0); err != nil {
		return in, err
	}
	if err := memory.Need(memory.Bytes(j.Precision.Size(), in.Len(), in.Matrix.Cols, len(classes)), "a column for each class"); err != nil {
		return in, err
	}
	for column, class := range classes {
		columns[class] = column
	}
	out := dense.New(j.Precision, in.Len(), in.Matrix.Cols*len(classes))
	return splits.Block{Matrix: out}, j.each(in.Len(), func(_, i int) error {
		for variable := range in.Matrix.Cols {
			x, first := in.Matrix.At(i, variable), variable*len(classes)
			switch column, known := columns[x]; {
			case known:
				out.Set(i, first+column, 1)
			case math.IsNaN(x):
				for column := range classes {
					out.Set(i, first+column, x)
				}
			default:
				return fault.Inputf("row %d holds the class %g, which this step does not know; list every class in its classes", i+1, x)
			}
		}
		return nil
	})
}
