package sparsecoding

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/internal/setting"
	"github.com/harmonium/harmonium/models/internal/start"
)

// defaultBeta is the β saved with the starting atoms, or else follows the noise, or else the scale of the ordinary rows.
func defaultBeta(values *start.Values, noise float64, lengths rowLengths) float64 {
	if values != nil {
		if saved, err := values.Floats(betaKey); err == nil && len(saved) == 1 {
			return saved[0]
		}
	}
	if noise > 0 {
		return setting.TwoDigits(noiseBeta * noise)
	}
	sum, count := 0.0, 0
	for _, square := range lengths.squares {
		if square <= lengths.limit {
			sum, count = sum+square, count+1
		}
	}
	return setting.TwoDigits(betaShare * math.Sqrt(sum/float64(count)))
}

// A row is an outlier if it is more than outlierLength times as long as the row at ordinaryQuantile of the lengths.
const outlierLength, ordinaryQuantile = 10, 0.95

// rowLengths tells the ordinary rows from outliers, a single one of which would set the mean square of them all.
type rowLengths struct {
	squares []float64
	limit   float64 // for the square of an ordinary row
}

func lengthsOf(x *dense.Matrix) rowLengths {
	l, row := rowLengths{squares: make([]float64, x.Rows), limit: math.Inf(1)}, make([]float64, x.Cols)
	for i := range x.Rows {
		observed := slices.DeleteFunc(x.ReadRow(row, i), math.IsNaN)
		l.squares[i] = floats.Dot(observed, observed)
	}
	if nonZero := slices.DeleteFunc(slices.Sorted(slices.Values(l.squares)), func(s float64) bool { return s == 0 }); len(nonZero) > 0 {
		l.limit = outlierLength * outlierLength * nonZero[int(ordinaryQuantile*float64(len(nonZero)-1))]
	}
	return l
}

// warnings names the longest row, if that is an outlier.
func (l rowLengths) warnings() []string {
	longest := floats.MaxIdx(l.squares)
	if l.squares[longest] <= l.limit {
		return nil
	}
	return []string{fmt.Sprintf("learning row %d is %.0f times as long as nearly all the others, so it takes an atom to itself and sways the objective; "+
		"if it holds a slip or a code such as 9999, mend that", longest+1, outlierLength*math.Sqrt(l.squares[longest]/l.limit))}
}
