package runner

import (
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/model"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Outputs returns the names of what can be predicted or sampled: the views, and then any label view.
func (s *Saved) Outputs() []string {
	if labelled, ok := s.fitted.(model.Labelled); ok {
		if name, _ := labelled.LabelView(); name != "" {
			return append(s.Names(), name)
		}
	}
	return s.Names()
}

// Output returns the index of a name in Outputs.
func (s *Saved) Output(name string) (int, error) {
	if i := slices.Index(s.Outputs(), name); i >= 0 {
		return i, nil
	}
	return 0, fault.Inputf("the model has no view %q; its views are %s", name, strings.Join(s.Outputs(), ", "))
}

// invert undoes the preprocessing of an output. A label view has none.
func (s *Saved) invert(output int, x *dense.Matrix) (out *dense.Matrix, whole bool) {
	if output == len(s.pipelines) {
		return x, true
	}
	out, _, whole = s.pipelines[output].Invert(x)
	return out, whole
}
