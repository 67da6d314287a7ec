package runner

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

// hide turns some views and cells into NaN, and adds noise, to measure what such damage costs.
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
		noise, chance := stream.Fork(s.name+" noise").Rand(), pick.Rand()
		for k, view := range s.Views {
			s.Views[k] = view.Clone() // Two splits may have been read from one file.
			for i := range view.Len() {
				row := s.Views[k].Row(i)
				for j := range row.Cols {
					if hidden[i*len(s.Views)+k] || share.Cells > 0 && chance.Float64() < share.Cells {
						row.Set(0, j, math.NaN())
					} else if share.Noise > 0 {
						row.Set(0, j, row.At(0, j)+share.Noise*noise.NormFloat64())
					}
				}
			}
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
