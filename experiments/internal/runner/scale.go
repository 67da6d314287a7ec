package runner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
)

// scaleSensitive is a kind of model whose defaults learn nothing from values on some scales.
type scaleSensitive interface {
	NeedsStandardizing(view dataset.View) bool
}

// standardizeIfNeeded gives that step to each view that the model could not learn from as it is, unless the config has
// said how to preprocess it.
func (r *run) standardizeIfNeeded() {
	kind, ok := r.file.Model.Part.(scaleSensitive)
	if !ok || r.file.Data.Generate.Part != nil { // A generator names its views' units.
		return
	}
	learning := r.dataOf(cmp.Or(r.data.Unlabeled, r.data.Train))
	for i := range learning.Views {
		v := &r.file.Data.Views[i]
		isOpen := v.Preprocess == nil && len(slices.Concat(v.Train.Steps(), v.Unlabeled.Steps())) == 0
		if r.earlier != nil && i < len(r.earlier[0].Data.Views) { // A run goes on as it began.
			isOpen = isOpen && len(r.earlier[0].Data.Views[i].Preprocess) > 0
		}
		if isOpen && kind.NeedsStandardizing(learning.Views[i]) {
			v.Preprocess = features.Chain{features.Steps.Default("standardize")}
			r.add(&models.Findings{Summary: []string{fmt.Sprintf("The view %s was standardised, since the model's defaults do not suit its scale; "+
				"`preprocess: []` leaves it as it is.", v.Name)}})
		}
	}
}
