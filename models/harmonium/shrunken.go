package harmonium

import (
	"cmp"
	"slices"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
)

// shrunken returns a copy of m with the same formula, a few units in each block, and parameters large enough for
// the blocks to sway each other. It takes the fewest units that the formula allows.
func (m *Model) shrunken() (small *Model, err error) {
	for _, units := range []int{2, 3, 4, 6} {
		if small, err = m.shrunkenTo(units); err == nil {
			break
		}
	}
	return small, err
}

// The sd of a shrunken model's parameters starts at mostSway, and is halved until the model is normalisable.
const leastSway, mostSway = 0.05, 0.6

func (m *Model) shrunkenTo(units int) (*Model, error) {
	e := m.energy
	blocks, sizes := slices.Clone(e.Blocks()), map[string]string{}
	for k := range blocks {
		block := &blocks[k]
		size := units
		switch support := block.Family.Support(); {
		case support.OneHot:
			size = cmp.Or(support.Group, units+1)
		case k == e.Hidden() && unbounded(*block):
			size = units - 1
		}
		size = min(size, block.Size)
		sizes[strconv.Itoa(block.Size)], block.Size = strconv.Itoa(size), size
	}
	spec := e.Spec()
	spec.Views = blocks[:len(spec.Views)]
	spec.States = slices.Clone(spec.States)
	for i, k := range e.States() { // A state is held still here, so any next value will do.
		spec.States[i].Size, spec.States[i].Next = blocks[k].Size, blocks[k].Name
	}
	if e.Hidden() >= 0 {
		spec.Hidden = &blocks[e.Hidden()]
	} else {
		spec.Sizes = map[string]int{"hidden": min(spec.Sizes["hidden"], 4*units)}
	}
	// A size written as a number may be a block's, or may just happen to equal one.
	var small *objectives.Energy
	var err error
	for _, renumbered := range [][2]bool{{false, false}, {false, true}, {true, true}} {
		spec.Parameters = shrinkParameters(e, sizes, renumbered)
		if small, err = objectives.NewEnergy(spec, tensor.Float64); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	for sd := mostSway; sd > leastSway; sd /= 2 {
		if err := small.Initialize(random.New(1), nil); err != nil {
			return nil, err
		}
		jitter(small, sd, random.New(2))
		if verdict, _, err := small.Normalizable(); err != nil || verdict != objectives.No {
			return &Model{options: m.options, energy: small, samplers: m.samplers}, err
		}
	}
	return nil, fault.Inputf("it is not normalisable")
}

// shrinkParameters returns e's declarations for smaller blocks. renumbered says whether a number of rows, and of
// columns, is looked up in sizes.
func shrinkParameters(e *objectives.Energy, sizes map[string]string, renumbered [2]bool) []layers.Declaration {
	declarations := slices.Clone(e.Spec().Parameters)
	for i := range declarations {
		d := &declarations[i]
		d.Shape = slices.Clone(d.Shape)
		kept := true
		for side, size := range d.Shape {
			if renumbered[side] {
				d.Shape[side] = cmp.Or(sizes[size], size)
			}
			_, err := strconv.Atoi(size)
			kept = kept && err == nil && d.Shape[side] == size
		}
		switch {
		case len(d.Values) > 0 && !kept: // Every element takes the value that is largest, which opens a mask.
			d.Init, d.Mean, d.SD, d.Values = "normal", slices.Max(d.Values), new(float64), nil
		case d.Init == "data":
			d.Init = "zeros"
		case d.Name == objectives.SwitchName:
			d.Mean = 0
		}
	}
	return declarations
}
