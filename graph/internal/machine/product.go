package machine

import (
	"slices"

	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/graph/internal/schedule"
	"github.com/harmonium/harmonium/internal/kernel"
)

// leastPackedUses is how many products must share a right operand before packing it once pays. Without that,
// each task packs its part into its own cache, which is hardly slower than reading a packed copy.
const leastPackedUses = 3

// product is a step that multiplies matrices, and may go on to work on the result's tiles.
type product[T kernel.Float] struct {
	kernel.Product[T]
	args       []place[T] // Alpha, A and B of each term.
	into, beta place[T]
	companions []place[T] // What the epilogue reads or writes in memory, which the product fetches ahead.
}

type rightOperand struct {
	node  *ir.Node
	trans bool
}

// sharedPacks returns a place to keep each right operand that many products use, or that a repeated product uses while
// it stays the same.
func sharedPacks[T kernel.Float](plan *schedule.Plan) map[rightOperand]*kernel.Packed[T] {
	packs, uses := map[rightOperand]*kernel.Packed[T]{}, map[rightOperand]int{}
	for _, step := range plan.Steps {
		if step.Head == nil || step.Head.Op != ir.Product || step.Rows == 1 || step.Cols == 1 {
			continue
		}
		for _, t := range step.Head.Terms() {
			key := rightOperand{t.B, t.TransB}
			if uses[key]++; uses[key] >= leastPackedUses || plan.Steady[t.B] && !step.IsSteady {
				packs[key] = new(kernel.Packed[T])
			}
		}
	}
	return packs
}

func (m *Machine[T]) newProduct(step *schedule.Step) *product[T] {
	n := step.Head
	p := &product[T]{args: m.locateAll(n.Args)}
	p.M, p.N, p.Stride = n.Rows, n.Cols, n.Cols
	for _, t := range n.Terms() {
		p.Terms = append(p.Terms, kernel.Term[T]{
			K: t.K, SkipZeros: m.plan.Sparsity[t.A] != ir.Unlikely, TwoValued: m.plan.TwoValued[t.A] != ir.Unlikely,
			A: kernel.Operand[T]{Stride: t.A.Cols, Trans: t.TransA},
			B: kernel.Operand[T]{Stride: t.B.Cols, Trans: t.TransB}, Packed: m.packs[rightOperand{t.B, t.TransB}],
		})
	}
	if step.Accumulate != nil {
		p.into, p.beta = m.locate(step.Accumulate), m.locate(step.Beta)
	} else if m.plan.InMemory(n) {
		p.into = m.locate(n)
	}
	for _, later := range step.Body {
		for _, x := range append([]*ir.Node{later}, later.Args...) {
			if x == n || x == step.Accumulate || !x.SameShape(n) || !m.plan.InMemory(x) {
				continue
			}
			if at := m.locate(x); !slices.Contains(p.companions, at) {
				p.companions, p.Companions = append(p.companions, at), append(p.Companions, nil)
			}
		}
	}
	if len(step.Body) > 0 {
		epilogue := m.newPass(step)
		p.Epilogue = func(t kernel.Tile[T]) {
			w := m.workers[t.Worker]
			w.tile = t
			epilogue.sweep(w, block{row: t.Row, col: t.Col, rows: t.Rows, cols: t.Cols})
		}
	}
	return p
}

func (p *product[T]) run() error {
	for i := range p.Terms {
		t := &p.Terms[i]
		t.Alpha, t.A.Data, t.B.Data = p.args[3*i].slice()[0], p.args[3*i+1].slice(), p.args[3*i+2].slice()
	}
	if p.into.data != nil {
		p.C = p.into.slice()
	}
	for i, companion := range p.companions {
		p.Companions[i] = companion.slice()
	}
	if p.beta.data != nil {
		p.Beta = p.beta.slice()[0]
	}
	p.Run()
	return nil
}
