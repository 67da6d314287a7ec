package schedule

import (
	"cmp"
	"slices"

	"github.com/harmonium/harmonium/graph/internal/ir"
)

// narrowestEpilogue is the fewest columns for which work on a product's tiles beats a pass of its own. The tiles
// are not contiguous, so each of their rows costs a call.
const narrowestEpilogue = 48

// An edge says that one node must run before another.
type edge struct {
	to *ir.Node
	// local is set if it is enough for each tile of the first to come before the same tile of the second.
	local bool
	// data is set if the second uses the first's value; otherwise it overwrites what the first reads.
	data bool
}

// A group is a set of nodes that will be one step.
type group struct {
	nodes            []*ir.Node
	product, reduces bool
	visit            int
}

type fusion struct {
	order   []*ir.Node // Without leaves and views, which need no work.
	edges   map[*ir.Node][]edge
	readers map[*ir.Node][]edge // Of each input.
	groups  map[*ir.Node]*group
	visit   int
	steady  map[*ir.Node]bool
}

// domain returns a node with the shape that n's step runs over.
func domain(n *ir.Node) *ir.Node {
	if n.Reduces() {
		return n.Args[0]
	}
	return n
}

func newFusion(stores []*ir.Node, steady map[*ir.Node]bool) *fusion {
	f := &fusion{edges: map[*ir.Node][]edge{}, readers: map[*ir.Node][]edge{}, groups: map[*ir.Node]*group{}, steady: steady}
	for _, n := range ir.Sorted(stores) {
		if n.Op > ir.View && n.Op != ir.Store {
			f.order = append(f.order, n)
		}
	}
	f.order = append(f.order, stores...)
	for _, n := range f.order {
		f.groups[n] = &group{nodes: []*ir.Node{n}, product: n.Op == ir.Product, reduces: n.Reduces()}
		for _, arg := range n.Args {
			base, _ := arg.Base()
			local := base == arg && (n.Elementwise() || n.Reduces()) && arg.SameShape(domain(n))
			switch {
			case base.Op == ir.Input:
				f.readers[base] = append(f.readers[base], edge{to: n, local: local})
			case base.Op != ir.Const:
				f.edges[base] = append(f.edges[base], edge{n, local && (base.Elementwise() || base.Op == ir.Product), true})
			}
		}
	}
	for _, store := range stores {
		for _, reader := range f.readers[store.Target] {
			f.edges[reader.to] = append(f.edges[reader.to], edge{to: store, local: reader.local})
		}
	}
	return f
}

// fuse merges groups, in the order of what saves most.
func (f *fusion) fuse() {
	// A value that only one group uses is computed there, and so never stored.
	for _, n := range slices.Backward(f.order) {
		if user := f.onlyUser(n); user != nil && n.Elementwise() {
			f.merge(f.groups[n], user)
		}
	}
	// The links of an update join before products do, since a group can have only one.
	f.mergeAlongEdges(func(from, to *group) bool { return !from.reduces && !to.reduces })
	for _, n := range slices.Backward(f.order) {
		stored := slices.ContainsFunc(f.edges[n], func(e edge) bool { return e.data && e.to.Op == ir.Store })
		if user := f.onlyUser(n); user != nil && n.Op == ir.Product && n.Cols >= narrowestEpilogue && !stored {
			f.merge(f.groups[n], user)
		}
	}
	f.mergeAlongEdges(func(_, _ *group) bool { return true })
}

func (f *fusion) mergeAlongEdges(wanted func(from, to *group) bool) {
	for _, n := range f.order {
		for _, e := range f.edges[n] {
			if from, to := f.groups[n], f.groups[e.to]; n.Elementwise() && e.local && e.data && wanted(from, to) {
				f.merge(from, to)
			}
		}
	}
}

// onlyUser returns the group that holds all uses of n's value, if there is one.
func (f *fusion) onlyUser(n *ir.Node) *group {
	var user *group
	for _, e := range f.edges[n] {
		if !e.data {
			continue
		}
		if user != nil && user != f.groups[e.to] {
			return nil
		}
		user = f.groups[e.to]
	}
	return user
}

// merge joins two groups, of which the first has an edge to the second, if they can run tile by tile together.
// A product's tiles vary with the number of threads, so no reduction may follow it.
func (f *fusion) merge(from, to *group) {
	product, reduces := from.product || to.product, from.reduces || to.reduces
	f.visit++
	if from == to || from.product && to.product || product && reduces || f.steady[from.nodes[0]] != f.steady[to.nodes[0]] || f.blocked(from, to, true) {
		return
	}
	if len(from.nodes) > len(to.nodes) {
		from, to = to, from
	}
	for _, n := range from.nodes {
		f.groups[n] = to
	}
	to.nodes, to.product, to.reduces = append(to.nodes, from.nodes...), product, reduces
}

// blocked reports whether from reaches to by any way but local edges straight from the start.
func (f *fusion) blocked(from, to *group, start bool) bool {
	from.visit = f.visit
	for _, n := range from.nodes {
		for _, e := range f.edges[n] {
			next := f.groups[e.to]
			if next == to && (!start || !e.local) || next != to && next.visit != f.visit && f.blocked(next, to, false) {
				return true
			}
		}
	}
	return false
}

// sequence returns each group's nodes in an order that can run. A group comes just before its first user, while
// its results are still in the cache.
func (f *fusion) sequence() [][]*ir.Node {
	position := map[*ir.Node]int{}
	before := map[*group][]*group{}
	for i, n := range f.order {
		position[n] = i
		if n.Op == ir.Product {
			position[n] = -1
		}
		for _, e := range f.edges[n] {
			before[f.groups[e.to]] = append(before[f.groups[e.to]], f.groups[n])
		}
	}
	var out [][]*ir.Node
	f.visit++
	var emit func(g *group)
	emit = func(g *group) {
		if g.visit == f.visit {
			return
		}
		g.visit = f.visit
		for _, earlier := range before[g] {
			emit(earlier)
		}
		slices.SortFunc(g.nodes, func(a, b *ir.Node) int { return cmp.Compare(position[a], position[b]) })
		out = append(out, g.nodes)
	}
	for _, n := range f.order {
		if n.Op == ir.Store {
			emit(f.groups[n])
		}
	}
	return out
}
