package features

import (
	"math"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
)

func init() {
	Steps.Register("fill", "put a value in each missing cell; after standardize, 0 is the column's mean", func() Step { return &fill{} })
}

// fill is for models that cannot infer missing cells, and for comparison with those that can.
type fill struct {
	Value float64 `option:"value" json:"value" help:"what a missing cell becomes" min:"-1e30" max:"1e30"`
}

func (o *fill) apply(j *job, in splits.Block, _ state) (splits.Block, error) {
	return j.mapRows(in, func(row []float64) error {
		for i, x := range row {
			if math.IsNaN(x) {
				row[i] = o.Value
			}
		}
		return nil
	})
}

func (*fill) invert(m *dense.Matrix, _ state, _ bool) *dense.Matrix { return m }
