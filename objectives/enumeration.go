package objectives

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/memory"
	"github.com/harmonium/harmonium/layers"
)

const (
	maxStates = 1 << 20
	// chunkElements is about how many values of units one chunk of states holds, so that it stays in the cache.
	chunkElements = 1 << 17
	// keptElements bounds the states that are kept between calls, since a solver lists them at every step.
	keptElements = 1 << 23
)

// enumeration lists every state of some blocks, a chunk at a time, and sums the others out in closed form.
type enumeration struct {
	energy         *Energy
	listed, summed []int
	states         float64

	chunks map[bool]*chunk // by whether they give the gradient
}

// planEnumeration sums out the blocks that leave the fewest states. It starts from each block in turn, and adds
// every other that it can, the largest first.
func planEnumeration(e *Energy) *enumeration {
	var order []int
	for k := range e.blocks {
		if !e.isGiven(k) {
			order = append(order, k)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(e.blocks[j].States(), e.blocks[i].States()) })
	var best *enumeration
	for at, first := range order {
		if best != nil && slices.Contains(best.summed, first) {
			continue
		}
		plan := &enumeration{energy: e, states: 1, chunks: map[bool]*chunk{}}
		for _, k := range slices.Concat([]int{first}, order[:at], order[at+1:]) {
			if e.Conjugate(k) == nil && e.Affine(append(slices.Clone(plan.summed), k)...) {
				plan.summed = append(plan.summed, k)
			} else {
				plan.listed, plan.states = append(plan.listed, k), plan.states*e.blocks[k].States()
			}
		}
		if best == nil || plan.states < best.states {
			best = plan
		}
	}
	slices.Sort(best.summed)
	slices.Sort(best.listed)
	return best
}

// within says why the plan cannot be followed, if it has more than the given states.
func (n *enumeration) within(states float64) error {
	switch listed := n.energy.names(n.listed); {
	case math.IsInf(n.states, 0):
		return fault.Inputf("the states of %s can neither be listed nor summed in closed form", listed)
	case n.states > states:
		return fault.Inputf("%s can take 2^%.4g states, and at most 2^%g are enumerated", listed, math.Log2(n.states), math.Log2(states))
	}
	return nil
}

func (e *Energy) names(blocks []int) string {
	var names []string
	for _, k := range blocks {
		names = append(names, e.blocks[k].Name)
	}
	return strings.Join(names, ", ")
}

func (n *enumeration) String() string {
	if n.listed == nil {
		return "in closed form, as the units are independent"
	}
	return fmt.Sprintf("by summing over the %.0f states of %s", n.states, n.energy.names(n.listed))
}

// chunk is the program that sums over some states.
type chunk struct {
	program   graph.Program
	rows      int
	values    [][]float64 // of each listed block
	given     [][]float64 // one row of each given block
	padding   []float64   // 0 for a real state, and −Inf for a row to spare
	logSum    []float64
	gradients [][]float64
	kept      [][]float64 // values as each chunk had them, if all fit in keptElements
}

func (n *enumeration) compile(gradient bool) (*chunk, error) {
	e, width := n.energy, 0
	for _, block := range e.blocks {
		width += block.Size
	}
	c := &chunk{rows: min(int(n.states), max(64, chunkElements/width))}
	b := graph.NewBuilder(tensor.Float64)
	f, s := e.On(b), make(State, len(e.blocks))
	padding := b.Input("padding", c.rows, 1)
	inputs, logMass := []*gorgonia.Node{padding}, padding
	for _, k := range n.listed {
		block := e.blocks[k]
		x := b.Input("states."+block.Name, c.rows, block.Size)
		s[k], inputs = block.Statistics(b, x), append(inputs, x)
		logMass = b.Add(logMass, b.Sum(block.Family.LogBase(b, x), 1))
	}
	for _, k := range e.Having(layers.Given) {
		x := b.Input("given."+e.blocks[k].Name, 1, e.blocks[k].Size)
		s[k], inputs = e.blocks[k].Statistics(b, b.Broadcast(x, padding)), append(inputs, x)
	}
	outputs := []*gorgonia.Node{b.LogSumExp(b.Add(logMass, f.LogWeight(s, n.summed...)), graph.All)}
	if gradient {
		outputs = append(outputs, b.Grad(outputs[0], e.trainableNodes(b)...)...)
	}
	var err error
	if c.program, err = b.Compile(graph.Fast, slices.Concat(outputs, inputs)); err != nil {
		return nil, err
	}
	in, out := storage(c.program, inputs), storage(c.program, outputs)
	c.padding, c.values, c.given, c.logSum, c.gradients = in[0], in[1:1+len(n.listed)], in[1+len(n.listed):], out[0], out[1:]
	return c, nil
}

func storage(p graph.Program, nodes []*gorgonia.Node) (values [][]float64) {
	for _, node := range nodes {
		values = append(values, p.Value(node).Float64s())
	}
	return values
}

// fill writes the states from number first on into c.
func (n *enumeration) fill(c *chunk, first int) {
	stride := 1
	for at, k := range n.listed {
		block := n.energy.blocks[k]
		states := int(block.States())
		if index := first/c.rows*len(n.listed) + at; index < len(c.kept) {
			copy(c.values[at], c.kept[index])
		} else {
			for i := range c.rows {
				block.State(c.values[at][i*block.Size:], (first+i)/stride%states)
			}
			if index == len(c.kept) && len(c.gradients) > 0 && n.states*float64(block.Size) <= keptElements {
				c.kept = append(c.kept, slices.Clone(c.values[at]))
			}
		}
		stride *= states
	}
	clear(c.padding)
	for i := int(n.states) - first; i < c.rows; i++ {
		c.padding[i] = math.Inf(-1)
	}
}

func (n *enumeration) evaluate(ctx context.Context, gradient bool) (logZ float64, gradients [][]float64, err error) {
	c := n.chunks[gradient]
	if c == nil {
		if c, err = n.compile(gradient); err != nil {
			return 0, nil, err
		}
		n.chunks[gradient] = c
	}
	for _, g := range c.gradients {
		gradients = append(gradients, memory.Make[float64](len(g)))
	}
	logZ = math.Inf(-1)
	for first := 0; first < int(n.states); first += c.rows {
		n.fill(c, first)
		if err := cmp.Or(ctx.Err(), c.program.RunAll()); err != nil {
			return 0, nil, err
		}
		// The gradient of log Z is the mean of the chunks', weighted by their masses.
		logZ = floats.LogSumExp([]float64{logZ, c.logSum[0]})
		share := math.Exp(c.logSum[0] - logZ)
		for i, g := range gradients {
			floats.Scale(1-share, g)
			floats.AddScaled(g, share, c.gradients[i])
		}
	}
	return logZ, gradients, nil
}
