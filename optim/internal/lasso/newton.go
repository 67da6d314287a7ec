package lasso

import (
	"cmp"
	"errors"
	"math"

	"github.com/harmonium/harmonium/internal/kernel"
)

// ErrLoss says that no descent can start from a code.
var ErrLoss = errors.New("the loss or its slope is not finite")

// Loss is a data term in place of ‖x − y‖², where y = aB.
type Loss interface {
	// Evaluate returns the loss, and writes its first and second derivatives in each cell of y. Where x is NaN, all three are 0.
	Evaluate(x, y, slope, curvature []float64) (float64, error)
}

// The damping is multiplied or divided by dampingFactor after each step, but stays above leastDamping of its first value.
const dampingFactor, leastDamping = 4, 1e-4

// newton approximates a Loss by weighted squared errors, so that a lasso solver takes a Newton step. That is the method of
// Lee, Raina, Teichman and Ng (2009).
type newton struct {
	// No cell's curvature is taken to be less than damping × |slope|, so none aims further than 1/damping from where it is.
	// That stands in for the curvature that Huber's loss lacks in its tails, and holds back an exponential.
	damping, floor   float64
	weights, targets []float64
	everyCell        []int32
}

// cells is what is known of the Loss at a point.
type cells struct {
	y, slope, curvature []float64
	loss                float64
}

func (p *Penalised) prepareNewton() {
	vector := func() []float64 { return make([]float64, p.gram.Columns) }
	p.newton = newton{weights: vector(), targets: vector()}
	for c := range p.gram.Columns {
		p.everyCell = append(p.everyCell, int32(c))
	}
	for _, at := range []*point{&p.at, &p.next} {
		at.cells = cells{y: vector(), slope: vector(), curvature: vector()}
	}
}

func (n *newton) start(x []float64) {
	largest := 0.0
	for _, value := range x {
		if math.Abs(value) > largest {
			largest = math.Abs(value)
		}
	}
	n.damping = 1 / cmp.Or(largest, 1)
	n.floor = leastDamping * n.damping
}

// adapt follows a step, which may have had to be shortened.
func (n *newton) adapt(shortened bool) {
	if shortened {
		n.damping *= dampingFactor
	} else {
		n.damping = max(n.damping/dampingFactor, n.floor)
	}
}

// evaluateLoss finds the Loss at a point, and its slope in each coefficient.
func (p *Penalised) evaluateLoss(at *point) (err error) {
	g, c := p.gram, &at.cells
	support := p.support[:kernel.NonZeros(p.support, at.code)]
	for i, j := range support {
		p.values[i] = -at.code[j]
	}
	kernel.SubtractRows(c.y, g.zeros[:g.Columns], g.source, g.Columns, support, p.values[:len(support)])
	if c.loss, err = p.Loss.Evaluate(p.row.X, c.y, c.slope, c.curvature); err != nil {
		return err
	}
	kernel.SubtractRows(p.pull, g.zeros[:g.Width], g.of.byColumn.values, g.Width, p.everyCell, c.slope)
	kernel.Map(kernel.Neg, at.slope, p.pull)
	return nil
}

// approximate makes the Gram and p.model describe the least-squares problem that stands for the data term at p.at.
func (p *Penalised) approximate() {
	if p.Loss == nil {
		p.model = p.row
		return
	}
	n, at := &p.newton, &p.at.cells
	for c, slope := range at.slope {
		curvature := max(nonNegativePart(at.curvature[c]), n.damping*math.Abs(slope))
		n.weights[c], n.targets[c] = curvature/2, at.y[c]-slope/curvature
	}
	p.model = p.gram.Weigh(n.weights, n.targets)
}
