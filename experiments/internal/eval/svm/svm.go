// Package svm is the soft-margin support vector classifier, with one machine for each pair of classes
// and a vote between them, as in LIBSVM and scikit-learn's SVC.
package svm

import (
	"context"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/eval/resample"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/kernel"
)

const (
	wholeRows    = 8192 // up to this many rows, the kernel matrix is computed whole: 512 MB
	predictBlock = 512  // rows whose kernel values are held at once

	// Steps for each row. Most problems need under ten, but a large C on overlapping classes needs
	// thousands, for a gain that cross-validation cannot see.
	tuningSteps = 20
	finalSteps  = 5000
)

// gram is the kernel between training rows.
type gram struct {
	kernel Kernel
	points Points
	whole  *dense.Matrix // nil if values are computed as they are needed
	cache  int           // values that each solver may keep
}

func (g gram) at(i, j int) float64 {
	if g.whole != nil {
		return g.whole.F64[i*g.whole.Cols+j]
	}
	return g.kernel.Of(g.points.dot(i, j), g.points.norms[i], g.points.norms[j])
}

// check refuses a kernel that overflows. No value is larger than the largest on the diagonal.
func (g gram) check() error {
	for i := range g.points.Len() {
		if x := 4 * g.at(i, i); math.IsNaN(x) || math.IsInf(x, 0) {
			return fault.Inputf("the kernel overflows; standardize the features, or lower gamma or degree")
		}
	}
	return nil
}

// machine separates two classes: Σ beta[i] K(support[i], x) + offset is positive for the first.
type machine struct {
	first, second int
	support       []int
	beta          []float64
	offset        float64
	converged     bool
}

// train returns the machines of the listed rows for each of the costs, which ascend.
func train(ctx context.Context, g gram, rows, labels []int, costs []float64, stepsPerRow int) [][]machine {
	members := make([][]int, slices.Max(labels)+1)
	for _, row := range rows {
		members[labels[row]] = append(members[labels[row]], row)
	}
	var pairs []machine
	for second := range members {
		for first := range second {
			if len(members[first]) > 0 && len(members[second]) > 0 {
				pairs = append(pairs, machine{first: first, second: second})
			}
		}
	}
	machines := make([][]machine, len(costs))
	for c := range machines {
		machines[c] = slices.Clone(pairs)
	}
	kernel.For(len(pairs), func(_, p int) {
		positive := members[pairs[p].first]
		both := slices.Concat(positive, members[pairs[p].second])
		solver := pairSolver(g, both, len(positive))
		for c, cost := range costs {
			m := &machines[c][p]
			m.converged = solver.solve(ctx, cost, stepsPerRow)
			m.offset = solver.offset()
			for i, beta := range solver.beta {
				if beta != 0 {
					m.support, m.beta = append(m.support, both[i]), append(m.beta, beta)
				}
			}
		}
	})
	return machines
}

// pairSolver sets the first positives of rows against the rest.
func pairSolver(g gram, rows []int, positives int) *smo {
	y, diagonal := make([]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		y[i], diagonal[i] = 1, g.at(row, row)
		if i >= positives {
			y[i] = -1
		}
	}
	return newSMO(y, diagonal, newRowCache(len(rows), g.cache, func(i int, dst []float64) {
		for j, row := range rows {
			dst[j] = g.at(rows[i], row)
		}
	}))
}

// decision is positive for the first class, given a row's kernel values.
func (m *machine) decision(similarity []float64) float64 {
	sum := m.offset
	for s, row := range m.support {
		sum += m.beta[s] * similarity[row]
	}
	return sum
}

// vote returns the class that wins most pairs, given a row's kernel values. The first class wins a tie.
//
// It also writes each class's score: its votes, and a share from −⅓ to ⅓ that grows with the sum of its decision values, as
// in scikit-learn's decision_function. A class that loses a tie is held to the winner's score.
func vote(machines []machine, similarity, scores []float64) (winner int) {
	votes := make([]int, len(scores))
	clear(scores)
	for i := range machines {
		m := &machines[i]
		decision := m.decision(similarity)
		if decision > 0 {
			votes[m.first]++
		} else {
			votes[m.second]++
		}
		scores[m.first] += decision
		scores[m.second] -= decision
	}
	winner = slices.Index(votes, slices.Max(votes))
	for class, sum := range scores {
		if scores[class] = float64(votes[class]) + sum/(3*(math.Abs(sum)+1)); class > winner {
			scores[class] = min(scores[class], scores[winner])
		}
	}
	return winner
}

// Setting is what cross-validation chooses.
type Setting struct {
	Kernel Kernel
	C      float64
}

// Model is a trained classifier.
type Model struct {
	kernel   Kernel
	support  Points
	machines []machine
	classes  int
}

// Fit trains on points whose labels are of at least two classes.
func Fit(ctx context.Context, points Points, labels []int, s Setting) (*Model, error) {
	g := gram{kernel: s.Kernel, points: points, cache: cacheValues}
	if points.Len() <= wholeRows {
		g.whole = Matrix(s.Kernel, points, points)
	}
	return fit(ctx, g, labels, s.C)
}

func fit(ctx context.Context, g gram, labels []int, c float64) (*Model, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	rows := make([]int, len(labels))
	for i := range rows {
		rows[i] = i
	}
	m := &Model{kernel: g.kernel, machines: train(ctx, g, rows, labels, []float64{c}, finalSteps)[0], classes: slices.Max(labels) + 1}

	// Keep the support vectors alone, and renumber the machines' rows to match.
	var support []int
	place := slices.Repeat([]int{-1}, len(rows))
	for i, pair := range m.machines {
		for _, row := range pair.support {
			if place[row] < 0 {
				place[row], support = len(support), append(support, row)
			}
		}
		m.machines[i].support = resample.Take(place, pair.support)
	}
	m.support = g.points.Take(support)
	return m, ctx.Err()
}

// Converged reports whether every machine reached its optimum within the budget of steps.
func (m *Model) Converged() bool {
	return !slices.ContainsFunc(m.machines, func(pair machine) bool { return !pair.converged })
}

// Widths returns the number of columns in each factor of a point.
func (m *Model) Widths() (widths []int) {
	for _, factor := range m.support.factors {
		widths = append(widths, factor.Cols)
	}
	return widths
}

// Scores returns each point's score for each of some classes, which include those that m has seen. The first largest wins.
func (m *Model) Scores(points Points, classes int) *dense.Matrix {
	scores := dense.New(dense.Float64, points.Len(), max(classes, m.classes))
	for from := 0; from < scores.Rows; from += predictBlock {
		K := Matrix(m.kernel, points.slice(from, min(from+predictBlock, scores.Rows)), m.support)
		kernel.For(K.Rows, func(_, i int) { vote(m.machines, K.F64[i*K.Cols:], scores.F64[(from+i)*scores.Cols:][:scores.Cols]) })
	}
	return scores
}
