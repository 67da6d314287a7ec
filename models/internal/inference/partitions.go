package inference

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

const (
	// Unless it is asked for, an exact sum for each row has at most this many states. More would cost more than AIS.
	cheapStates = 1 << 14
	// Each row gets at most this many chains, unless there are too few rows to fill a batch. The rows' errors average out,
	// and for the same work longer chains leave less bias than more would.
	rowChains = 4
	// The chains' steps start at firstSteps, and double until the bias that they leave in trialRows rows is under biasShare of
	// the error that is allowed.
	firstSteps, trialRows, biasShare = 25, 64, 0.2
)

// RowPartitions finds log Z for each row of an energy's given blocks: exactly if that is cheap, and otherwise by AIS.
type RowPartitions struct {
	joint Joint
	how   *models.Estimation
	exact *objectives.ConditionalPartition // nil for AIS
}

// RowSums is the outcome of RowPartitions.
type RowSums struct {
	LogZ   []float64
	Exact  bool
	Method string

	// By AIS, the mean of LogZ has this standard error, and is too low by about Bias.
	Error, Bias float64
	Effective   float64 // what a row's chains are worth in independent draws, on average
}

// NewRowPartitions refuses an exact method that cannot be had, and does no long work.
func (j Joint) NewRowPartitions(how *models.Estimation) (*RowPartitions, error) {
	exact, inexact := objectives.NewConditionalPartition(j.Energy)
	switch {
	case how.Method == "exact" && inexact != nil:
		return nil, fault.Atf("method", "there is no exact likelihood, as %w; use auto", inexact)
	case how.Method == "ais" || inexact != nil || how.Method != "exact" && exact.States() > cheapStates:
		exact = nil
	}
	return &RowPartitions{j, how, exact}, nil
}

// IsExact reports whether Sum will be.
func (p *RowPartitions) IsExact() bool { return p.exact != nil }

// Sum reads only the given views of data. Rows in which those are the same share one sum. like has rows of the same kind, on
// which the length of any chains is chosen.
func (p *RowPartitions) Sum(ctx context.Context, data, like []*dense.Matrix, stream *random.Stream) (*RowSums, error) {
	distinct, place := p.distinct(data)
	var sums *RowSums
	var err error
	if p.exact != nil {
		sums = &RowSums{Exact: true, Method: "exact, " + p.exact.String()}
		sums.LogZ, err = p.exact.Log(ctx, p.joint.Origins(data, distinct))
	} else {
		weights := make([]float64, len(distinct))
		for _, at := range place {
			weights[at] += 1 / float64(len(place))
		}
		sums, err = p.anneal(ctx, data, like, distinct, weights, stream)
	}
	if err != nil {
		return nil, err
	}
	each := make([]float64, len(place))
	for i, at := range place {
		each[i] = sums.LogZ[at]
	}
	sums.LogZ = each
	return sums, nil
}

// distinct returns the first row of each value of the given views, and the place among those of every row's value.
func (p *RowPartitions) distinct(data []*dense.Matrix) (rows, place []int) {
	var given []*dense.Matrix
	for _, k := range p.joint.Energy.Having(layers.Given) {
		given = append(given, data[k])
	}
	known := map[string]int{}
	var row []float64
	var key []byte
	for i := range data[0].Rows {
		row, key = joinRow(row, given, i), key[:0]
		for _, x := range row {
			key = binary.AppendUvarint(key, bits.ReverseBytes64(math.Float64bits(x))) // Round numbers take few bytes so.
		}
		at, ok := known[string(key)]
		if !ok {
			at, known[string(key)], rows = len(rows), len(rows), append(rows, i)
		}
		place = append(place, at)
	}
	return rows, place
}

// Origins returns some rows of the given views, and beside them the means of the others, which chains start around.
func (j Joint) Origins(data []*dense.Matrix, rows []int) (origins []*tensor.Dense) {
	for k, view := range j.Energy.Views() {
		x := data[k].Take(rows)
		if view.Role != layers.Given {
			x.Tile(dense.Of(1, view.Size, j.Means[k]).As(x.Precision()))
		}
		origins = append(origins, x.Tensor())
	}
	return origins
}

// anneal estimates the log Z of some rows, which have the given weights in the mean.
func (p *RowPartitions) anneal(ctx context.Context, data, like []*dense.Matrix, rows []int, weights []float64, stream *random.Stream) (*RowSums, error) {
	ais, err := samplers.NewConditionalAIS(p.joint.Energy, p.joint.Samplers, PassRows)
	if err != nil {
		return nil, err
	}
	chains := min(p.how.Chains, max(rowChains, PassRows/len(rows)))
	run := func(data []*dense.Matrix, rows []int, weights []float64, steps int) (*RowSums, error) {
		sums, variance := &RowSums{}, 0.0
		for part := range slices.Chunk(rows, PassRows) { // Only so many copies are held at once.
			logWeights, _, err := ais.Run(ctx, p.joint.Origins(data, slices.Repeat(part, chains)), steps, 0, stream)
			if err != nil {
				return nil, err
			}
			own := make([]float64, chains)
			for i := range part {
				for chain := range own {
					own[chain] = logWeights[chain*len(part)+i]
				}
				// To second order, the log of a mean of n weights has the variance v/n and the bias −v/2n, if their logs have the variance v.
				weight, v := weights[len(sums.LogZ)], stat.Variance(own, nil)/float64(chains)
				logSum := floats.LogSumExp(own)
				floats.Scale(2, own)
				sums.LogZ = append(sums.LogZ, logSum-math.Log(float64(chains)))
				sums.Bias, variance = sums.Bias+weight*v/2, variance+weight*weight*v
				sums.Effective += weight * math.Exp(2*logSum-floats.LogSumExp(own))
			}
		}
		sums.Error = math.Sqrt(variance)
		return sums, nil
	}
	few := indices.Spaced(like[0].Rows, trialRows)
	steps := min(firstSteps, p.how.Steps)
	for ; steps < p.how.Steps; steps = min(2*steps, p.how.Steps) {
		trial, err := run(like, few, slices.Repeat([]float64{1 / float64(len(few))}, len(few)), steps)
		if err != nil {
			return nil, err
		}
		// Few rows get more chains, which must not make up for too few steps.
		if trial.Bias*float64(max(chains, rowChains))/rowChains <= biasShare*p.how.Within {
			break
		}
	}
	sums, err := run(data, rows, weights, steps)
	if err == nil {
		sums.Method = fmt.Sprintf("estimated by AIS with %d chains of %d steps", chains, steps)
	}
	return sums, err
}
