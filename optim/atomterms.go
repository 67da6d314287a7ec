package optim

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim/internal/cellloss"
	"github.com/harmonium/harmonium/optim/internal/codepenalty"
)

// windowCells is about how many cells of the data are taken through the loss at a time.
const windowCells = 1 << 15

// atomTerms is whatever makes the atoms' problem more than a quadratic on the unit ball. Any part may be nil.
type atomTerms struct {
	loss      *atomLoss // in place of the moments
	penalty   *codepenalty.Evaluator
	stiffness float64 // the sum of its weights, which stands for its curvature
	proximal  objectives.ProximalMap

	projector   *Projector
	constrained *dense.Matrix // what that projects

	rows float64 // the data term is a sum over this many, so the penalties count as many times
}

// newAtomTerms returns nil if the problem has none.
func newAtomTerms(p SparseProblem, rows, atoms, columns int) (_ *atomTerms, err error) {
	if p.PlainAtoms() {
		return nil, nil
	}
	t := new(atomTerms)
	objective, newMap := p.Objective.SplitProximal(objectives.Atoms)
	if newMap != nil {
		t.proximal = newMap()
	}
	if terms := objective.Terms(objectives.Atoms); len(terms) > 0 {
		for _, term := range terms {
			t.stiffness += math.Abs(term.Weight)
		}
		if t.penalty, err = codepenalty.NewEvaluator(objective.AtomPenalty, atoms, columns, false); err != nil {
			return nil, err
		}
	}
	if len(p.Constraints) > 0 {
		t.constrained = dense.New(dense.Float64, atoms, columns)
		parameter := graph.NewParameter(objectives.Atoms, t.constrained.Tensor())
		if t.projector, err = NewProjector(p.Constraints, []*graph.Parameter{parameter}, graph.Fast); err != nil {
			return nil, err
		}
	}
	if objective.Missing || !objective.Squared() {
		t.loss, err = newAtomLoss(objective, rows, columns)
	}
	return t, err
}

func (t *atomTerms) constrain(b []float64) error {
	if t.projector == nil {
		return nil
	}
	copy(t.constrained.F64, b)
	err := t.projector.Project()
	copy(b, t.constrained.F64)
	return err
}

// penalise finds the penalties at p, whose atoms have the given length.
func (t *atomTerms) penalise(p *atomPoint, columns int) (err error) {
	if p.penalty = 0; t.penalty != nil {
		p.up, p.down = resized(p.up, len(p.b)), resized(p.down, len(p.b))
		p.penalty, err = t.penalty.Evaluate(p.b, p.up, p.down)
	}
	if t.proximal != nil {
		for atom := range slices.Chunk(p.b, columns) {
			p.penalty += t.proximal(atom, 0)
		}
	}
	p.penalty *= t.rows
	return err
}

// descend returns element i of p after a step down the data term and the penalties' slopes. Those may have a kink at 0,
// so a step ends there.
func (t *atomTerms) descend(p *atomPoint, i int, step float64) float64 {
	b, share := p.b[i], t.rows/2
	if rising := p.slope[i] + share*p.up[i]; b > 0 || b == 0 && rising < 0 {
		return max(0, b-step*rising)
	}
	return min(0, b+step*(share*p.down[i]-p.slope[i]))
}

// atomLoss is a data term that moments cannot sum up, since each cell has a weight or a curve of its own.
type atomLoss struct {
	*cellloss.Evaluator
	x, codes         *dense.Matrix // the batch in hand
	window           int
	y, cell, bend    []float64
	curvatures       []float64 // each column's, summed over the rows
	wideX, wideCodes []float64
}

func newAtomLoss(objective objectives.SparseCoding, rows, columns int) (l *atomLoss, err error) {
	const leastRows = 48 // for efficient products
	window := min(rows, max(windowCells/columns, leastRows))
	cells := func() []float64 { return make([]float64, window*columns) }
	l = &atomLoss{window: window, y: cells(), cell: cells(), bend: cells(), curvatures: make([]float64, columns)}
	l.Evaluator, err = cellloss.New(objective, window, columns)
	return l, err
}

// measure finds the loss at p, and half its gradient.
func (l *atomLoss) measure(p *atomPoint) error {
	k, d := l.codes.Cols, l.x.Cols
	p.loss = 0
	clear(p.slope)
	clear(l.curvatures)
	for first := 0; first < l.x.Rows; first += l.window {
		n := min(l.window, l.x.Rows-first)
		x, codes := widened(l.x.Slice(first, first+n), &l.wideX), widened(l.codes.Slice(first, first+n), &l.wideCodes)
		kernel.Gemm(false, false, n, d, k, 1, codes, k, p.b, d, 0, l.y, d)
		value, err := l.Evaluate(x, l.y[:n*d], l.cell, l.bend)
		if err != nil {
			return err
		}
		p.loss += value
		kernel.Gemm(true, false, k, d, n, 0.5, codes, k, l.cell, d, 1, p.slope, d)
		for row := range slices.Chunk(l.bend[:n*d], d) {
			kernel.Axpy(1, row, l.curvatures)
		}
	}
	return nil
}

// steepness returns how much more the most curved column bends than squared error does, at the last point measured.
// It is 1 for a loss that has no curvature to go by.
func (l *atomLoss) steepness() float64 {
	if ratio := kernel.Max(l.curvatures) / float64(2*l.x.Rows); ratio > 0 && !math.IsInf(ratio, 0) {
		return ratio
	}
	return 1
}
