package runner

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/eval"
	"github.com/harmonium/harmonium/experiments/internal/features"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/models"
)

// readsPast reports whether what a model makes of a row depends on the rows before it.
func readsPast(c *config.Config) bool {
	return eval.HasStates(c.Model.Part) || slices.ContainsFunc(c.Data.Views, func(v config.View) bool { return v.Lags != nil })
}

// markSequences makes one sequence of each split that has none, if the order of the rows matters. A split then keeps it whole.
func (r *run) markSequences() error {
	if !readsPast(r.file.Config) {
		return nil
	}
	if r.file.Data.Generate.Part != nil {
		return fault.Atf("generate", "generated rows are in no order, so lags and states have no past to read; give files of sequences")
	}
	for k, slot := range r.data.Slots() {
		if s := *slot; s != nil && s.Sequences == nil {
			s.Sequences = make([]int, s.Len())
			r.log.Notef("the %s rows are taken as one sequence, since no source of theirs has the key sequence", splits.Names[k])
		}
	}
	return nil
}

// addLags makes the views that hold earlier rows of others. They follow the views that were read, and have no preprocessing.
func (r *run) addLags() error {
	for k, v := range r.file.Data.Views {
		if v.Lags == nil {
			continue
		}
		var block splits.Block
		for _, slot := range r.data.Slots() {
			if *slot == nil {
				continue
			}
			data := r.dataOf(*slot).WithLags(v.Name, *v.Lags)
			if err := data.Validate(); err != nil {
				return fault.At(fmt.Sprintf("data.views.%d.lags", k), err)
			}
			block = splits.Block{Matrix: dense.From(data.Views[k].Rows), Columns: data.Views[k].Columns}
			(*slot).Views = append((*slot).Views, block)
		}
		layout := features.Layout{Columns: block.Matrix.Cols}
		r.data.Names, r.data.Readings = append(slices.Clip(r.data.Names), v.Name), append(slices.Clip(r.data.Readings), []byte("{}"))
		r.columns, r.pipelines = append(r.columns, block.Columns), append(r.pipelines, &features.Pipeline{In: layout, Out: layout})
		r.views = append(r.views, models.View{Name: v.Name, Width: layout.Columns})
	}
	return nil
}
