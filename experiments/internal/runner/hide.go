package runner

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

// hide turns some views and cells into NaN, to measure what missing data cost.
func hide(set *splits.Set, share config.Hide, stream *random.Stream) error {
	if share == (config.Hide{}) {
		return nil
	}
	if views := float64(len(set.Names)); share.Views > (views-1)/views {
		return fault.Atf("views", "every row keeps a view, so with %g of them at most %.3g can be hidden; lower this, or hide cells", views, (views-1)/views)
	}
	for _, s := range append(encodedSplits(set), namedSplit{"unlabeled", set.Unlabeled}) {
		if s.Split == nil {
			continue
		}
		pick := stream.Fork(s.name)
		hidden := hiddenPairs(s.Len(), len(s.Views), share.Views, pick)
		chance := pick.Rand()
		for k, view := range s.Views {
			if view.Matrix == nil {
				return fault.Inputf("the images of %s differ in size, so they have no cells to hide; give them one size", set.Names[k])
			}
			x := view.Matrix.Clone() // Two splits may have been read from one file.
			for i := range x.Rows {
				for j := range x.Cols {
					if hidden[i*len(s.Views)+k] || share.Cells > 0 && chance.Float64() < share.Cells {
						x.Set(i, j, math.NaN())
					}
				}
			}
			s.Views[k].Matrix = x
		}
	}
	return nil
}

// hiddenPairs picks a share of the (row, view) pairs, row by row, and never a row's last view.
func hiddenPairs(rows, views int, share float64, stream *random.Stream) []bool {
	hidden, lost := make([]bool, rows*views), make([]int, rows)
	wanted := int(math.Round(share * float64(len(hidden))))
	for _, pair := range stream.Rand().Perm(len(hidden)) {
		if row := pair / views; wanted > 0 && lost[row] < views-1 {
			hidden[pair] = true
			lost[row]++
			wanted--
		}
	}
	return hidden
}
