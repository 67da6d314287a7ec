// Package schedule groups the nodes of package ir into steps, orders the steps, and gives each value its memory.
package schedule

import (
	"slices"

	"github.com/harmonium/harmonium/graph/internal/ir"
)

// A Plan is all that is decided before a program runs.
type Plan struct {
	Steps []*Step
	// Homes holds the Input or Output that a node is computed straight into.
	Homes map[*ir.Node]*ir.Node
	// Buffers holds the buffer of each other node that outlives its tiles, and Sizes each buffer's elements.
	Buffers map[*ir.Node]int
	Sizes   []int
	// Sparsity and TwoValued say which left operands are worth a search for zeros, and for two values in each column.
	Sparsity, TwoValued map[*ir.Node]ir.Expectation
	// Steady holds the nodes that a repeated run need not compute again. No step has both kinds.
	Steady map[*ir.Node]bool
}

// A Step is one node that needs whole matrices, a pass over tiles, or a product and a pass over its tiles.
type Step struct {
	Head       *ir.Node   // Nil for a plain pass.
	Body       []*ir.Node // Elementwise nodes and reductions.
	Rows, Cols int        // Of the pass.
	IsSteady   bool

	// Accumulate, if set, is the node Beta·X + Head that overwrites the input X. The product computes it in place.
	Accumulate, Beta *ir.Node
}

// nodes lists what s computes.
func (s *Step) nodes() []*ir.Node {
	return slices.DeleteFunc(append([]*ir.Node{s.Head, s.Accumulate}, s.Body...), func(n *ir.Node) bool { return n == nil })
}

// New plans the work that stores need. steady may be nil.
func New(stores []*ir.Node, steady map[*ir.Node]bool) *Plan {
	f, order := newFusion(stores, steady), ir.Sorted(stores)
	f.fuse()
	p := &Plan{Homes: map[*ir.Node]*ir.Node{}, Buffers: map[*ir.Node]int{}, Sparsity: ir.Sparsities(order), TwoValued: ir.TwoValued(order), Steady: steady}
	groups := f.sequence()
	elided := p.findHomes(f, groups, stores)
	for _, nodes := range groups {
		if nodes = slices.DeleteFunc(nodes, func(n *ir.Node) bool { return elided[n] }); len(nodes) == 0 {
			continue
		}
		first := nodes[0]
		step := &Step{Body: nodes, Rows: domain(first).Rows, Cols: domain(first).Cols, IsSteady: steady[first]}
		if !first.Elementwise() && !first.Reduces() {
			step.Head, step.Body = first, nodes[1:]
			p.findAccumulation(f, step)
		}
		p.Steps = append(p.Steps, step)
	}
	p.assignBuffers()
	return p
}

// findHomes lets a value be computed in the place where it is to be stored, if nothing reads that place's old
// contents any later. It returns the stores that are then not needed.
func (p *Plan) findHomes(f *fusion, groups [][]*ir.Node, stores []*ir.Node) map[*ir.Node]bool {
	position := map[*ir.Node]int{}
	for i, n := range slices.Concat(groups...) {
		position[n] = i
	}
	elided := map[*ir.Node]bool{}
	for _, store := range slices.Backward(stores) { // Updates first, since an input can be accumulated into.
		value := store.Args[0]
		conflicts := func(reader edge) bool {
			together := f.groups[reader.to] == f.groups[value]
			return position[reader.to] > position[value] || together && (!reader.local || !value.Elementwise())
		}
		if value.Op > ir.View && !p.Steady[value] && p.Homes[value] == nil && !slices.ContainsFunc(f.readers[store.Target], conflicts) {
			p.Homes[value], elided[store] = store.Target, true
		}
	}
	return elided
}

func (p *Plan) findAccumulation(f *fusion, step *Step) {
	uses := slices.DeleteFunc(slices.Clone(f.edges[step.Head]), func(e edge) bool { return !e.data })
	if len(step.Body) == 0 || len(uses) != 1 || uses[0].to.Op != ir.Axpby {
		return
	}
	sum := uses[0].to
	side := slices.Index(sum.Args, step.Head)
	scale, old := sum.Args[2+side], sum.Args[1-side]
	alsoReads := func(n *ir.Node) bool { return n != sum && slices.Contains(n.Args, old) }
	if scale.Op == ir.Const && scale.Value == 1 && p.Homes[sum] == old && !slices.ContainsFunc(step.Body, alsoReads) {
		step.Accumulate, step.Beta = sum, sum.Args[3-side]
		step.Body = slices.DeleteFunc(step.Body, func(n *ir.Node) bool { return n == sum })
	}
}

// assignBuffers gives memory to the values that a later step reads, and takes it back after the last such step.
// A steady value that a repeated step reads has its buffer to itself.
func (p *Plan) assignBuffers() {
	lastRead, kept := map[*ir.Node]int{}, map[*ir.Node]bool{}
	for i, step := range p.Steps {
		for _, n := range step.nodes() {
			for _, arg := range n.Args {
				base, _ := arg.Base()
				lastRead[base], kept[base] = i, kept[base] || p.Steady[base] && !step.IsSteady
			}
		}
	}
	var free []int
	expiring := make([][]int, len(p.Steps))
	for i, step := range p.Steps {
		for _, n := range step.nodes() {
			if lastRead[n] <= i || p.Homes[n] != nil || n.Opaque {
				continue
			}
			// The buffer freed last is the likeliest to be in the cache. A far larger one is kept for its like.
			buffer := len(p.Sizes)
			for k, b := range slices.Backward(free) {
				if !kept[n] && n.Size() <= p.Sizes[b] && p.Sizes[b] <= 4*n.Size() {
					buffer, free = b, slices.Delete(free, k, k+1)
					break
				}
			}
			if buffer == len(p.Sizes) {
				p.Sizes = append(p.Sizes, n.Size())
			}
			if p.Buffers[n] = buffer; !kept[n] {
				expiring[lastRead[n]] = append(expiring[lastRead[n]], buffer)
			}
		}
		free = append(free, expiring[i]...)
	}
}

// InMemory reports whether n has memory of its own, and does not live in tiles alone.
func (p *Plan) InMemory(n *ir.Node) bool {
	_, buffered := p.Buffers[n]
	return buffered || n.Op <= ir.View || p.Homes[n] != nil
}

// MultiplyAdds returns the work of all matrix products in one run.
func (p *Plan) MultiplyAdds() (count int64) {
	for _, step := range p.Steps {
		if step.Head != nil && step.Head.Op == ir.Product {
			for _, term := range step.Head.Terms() {
				count += int64(step.Head.Size()) * int64(term.K)
			}
		}
	}
	return count
}
