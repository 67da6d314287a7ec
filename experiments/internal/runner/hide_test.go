package runner

import (
	"math"
	"slices"
	"testing"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

func TestHideTakesItsShareAndLeavesEachRowAView(t *testing.T) {
	const rows = 1000
	shared := splits.Block{Matrix: dense.New(dense.Float64, rows, 4)}
	hidden := func(share config.Hide) (*splits.Set, error) {
		set := &splits.Set{Names: []string{"a", "b"}, Train: &splits.Split{Views: []splits.Block{shared, shared}}}
		return set, hide(set, share, random.New(1))
	}
	for _, c := range []struct {
		share           config.Hide
		want, tolerance float64
	}{{config.Hide{Views: 0.45}, 0.45, 0}, {config.Hide{Cells: 0.1}, 0.1, 0.015}} {
		set, err := hidden(c.share)
		if err != nil {
			t.Fatal(err)
		}
		joined := dense.Join(set.Train.Views[0].Matrix, set.Train.Views[1].Matrix)
		observed := 0
		for row := range slices.Chunk(joined.F64, joined.Cols) {
			kept := len(slices.DeleteFunc(row, math.IsNaN))
			if observed += kept; kept == 0 {
				t.Fatalf("%+v left a row with nothing", c.share)
			}
		}
		if got := float64(8*rows-observed) / (8 * rows); math.Abs(got-c.want) > c.tolerance {
			t.Errorf("%+v hid %v", c.share, got)
		}
	}
	if _, err := hidden(config.Hide{Views: 0.6}); !fault.IsInput(err) {
		t.Errorf("more than half of two views gave %v", err)
	}
}
