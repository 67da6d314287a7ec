package machine

import (
	"math"
	"slices"

	"github.com/harmonium/harmonium/graph/internal/ir"
	"github.com/harmonium/harmonium/graph/internal/schedule"
	"github.com/harmonium/harmonium/internal/kernel"
	"github.com/harmonium/harmonium/internal/memory"
)

const (
	// tileSize is the most elements that go through a pass's instructions together: a few such tiles fit in L1.
	tileSize = 1024
	// taskSize is the fewest elements that are worth handing to another thread.
	taskSize = 8192
	// maxTasks bounds the partial results of a reduction.
	maxTasks = 64
	// spacing keeps the partial results of different tasks in different cache lines.
	spacing = 16
)

// pass runs a list of instructions over a matrix, a tile at a time. Its grid of tasks depends on the shape alone,
// and partial results are combined in order, so the number of threads cannot change a bit.
type pass[T kernel.Float] struct {
	machine     *Machine[T]
	code        []instruction[T]
	rows, cols  int
	down, along int
	reductions  []reduction[T]
}

type reduction[T kernel.Float] struct {
	into     place[T]
	size     int
	partials []T // Each takes size + spacing elements.
	combine  kernel.Binary
	identity T
}

// block is a rectangle of a pass, in the task at (down, along).
type block struct{ row, col, rows, cols, down, along int }

func (m *Machine[T]) newPass(step *schedule.Step) *pass[T] {
	p := &pass[T]{machine: m, rows: step.Rows, cols: step.Cols}
	flat := step.Head == nil && !slices.ContainsFunc(step.Body, func(n *ir.Node) bool {
		vector := func(x *ir.Node) bool { return x.Size() > 1 && x.Size() < step.Rows*step.Cols }
		return vector(n) || slices.ContainsFunc(n.Args, vector)
	})
	if flat {
		p.rows, p.cols = 1, step.Rows*step.Cols
	}
	tasks := 1 // A power of two, which divides among the usual numbers of threads.
	for 2*tasks <= min(maxTasks, p.rows*p.cols/taskSize) {
		tasks *= 2
	}
	p.down = min(tasks, p.rows)
	p.along = tasks / p.down

	file := newRegisterFile(step.Body)
	operandOf := func(n *ir.Node) operand[T] {
		o := operand[T]{rowStride: n.Cols * min(n.Rows-1, 1), colStride: min(n.Cols-1, 1)}
		if flat {
			o.rowStride, o.colStride = 0, min(n.Size()-1, 1)
		}
		switch {
		case m.plan.InMemory(n) || n.Op == ir.Store:
			o.place = m.locate(n)
		case n == step.Head:
			o.inTile = true
		default:
			o.register = file.registerOf(n)
		}
		return o
	}
	for i, n := range step.Body {
		in := instruction[T]{node: n, operands: make([]operand[T], 1, 1+len(n.Args))}
		for _, arg := range n.Args {
			in.operands = append(in.operands, operandOf(arg))
		}
		file.release(n.Args, i)
		if in.operands[0] = operandOf(n); n.Reduces() {
			p.addReduction(n, &in.operands[0])
		}
		p.code, m.arity = append(p.code, in), max(m.arity, len(in.operands))
	}
	m.registers = max(m.registers, file.count)
	return p
}

// addReduction points the destination of n's instruction at partial results, one for each task along the axes that
// n reduces.
func (p *pass[T]) addReduction(n *ir.Node, dst *operand[T]) {
	r := reduction[T]{into: dst.place, size: n.Size(), combine: kernel.Add}
	if n.Op == ir.Max {
		r.combine, r.identity = kernel.Maximum, T(math.Inf(-1))
	}
	length := r.size + spacing
	if dst.colStride == 0 {
		dst.alongStride, length = length, length*p.along
	}
	if dst.rowStride == 0 {
		dst.downStride, length = length, length*p.down
	}
	r.partials = memory.Aligned[T](length)
	dst.place = place[T]{data: &r.partials}
	p.reductions = append(p.reductions, r)
}

func (p *pass[T]) run() error {
	for _, r := range p.reductions {
		kernel.Fill(r.partials, r.identity)
	}
	kernel.Do(p.down*p.along, p)
	for _, r := range p.reductions {
		into := r.into.slice()[:r.size]
		copy(into, r.partials)
		for at := r.size + spacing; at < len(r.partials); at += r.size + spacing {
			kernel.Zip(r.combine, into, into, r.partials[at:])
		}
	}
	return nil
}

// Run does one task.
func (p *pass[T]) Run(worker, task int) {
	b := block{down: task / p.along, along: task % p.along}
	edge := func(along int) int {
		if along == p.along {
			return p.cols
		}
		return along * p.cols / p.along &^ (spacing - 1)
	}
	b.row, b.col = b.down*p.rows/p.down, edge(b.along)
	b.rows, b.cols = (b.down+1)*p.rows/p.down-b.row, edge(b.along+1)-b.col
	p.sweep(p.machine.workers[worker], b)
}

// sweep runs the code over a block, in tiles of whole rows where those fit.
func (p *pass[T]) sweep(w *worker[T], b block) {
	tile, width := b, min(b.cols, tileSize)
	for tile.row = b.row; tile.row < b.row+b.rows; tile.row += tile.rows {
		tile.rows = min(tileSize/width, b.row+b.rows-tile.row)
		for tile.col = b.col; tile.col < b.col+b.cols; tile.col += width {
			tile.cols = min(width, b.col+b.cols-tile.col)
			for i := range p.code {
				p.code[i].run(w, &tile)
			}
		}
	}
}

// registerFile hands out the tiles that hold a pass's intermediate values.
type registerFile struct {
	lastUse map[*ir.Node]int
	held    map[*ir.Node]int
	free    []int
	count   int
}

func newRegisterFile(body []*ir.Node) *registerFile {
	f := &registerFile{lastUse: map[*ir.Node]int{}, held: map[*ir.Node]int{}}
	for i, n := range body {
		for _, arg := range n.Args {
			f.lastUse[arg] = i
		}
	}
	return f
}

func (f *registerFile) registerOf(n *ir.Node) int {
	if _, ok := f.held[n]; !ok {
		if len(f.free) == 0 {
			f.free, f.count = append(f.free, f.count), f.count+1
		}
		f.held[n], f.free = f.free[len(f.free)-1], f.free[:len(f.free)-1]
	}
	return f.held[n]
}

// release frees the registers of the nodes that instruction i is the last to use.
func (f *registerFile) release(nodes []*ir.Node, i int) {
	for _, n := range nodes {
		if register, ok := f.held[n]; ok && f.lastUse[n] == i {
			f.free = append(f.free, register)
			delete(f.held, n)
		}
	}
}
