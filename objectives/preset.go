package objectives

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/layers"
)

// Preset writes the formula of a named harmonium. View x gets the weights W_x (columns × hidden) and the
// bias b_x, and the hidden units the bias c:
//
//	E = −Σₓ Σⱼ gateₓⱼ (x W_x)ⱼ hⱼ − Σₓ b_x·x − c·h.
//
// The zero Preset has no gates, which makes the dual-wing harmonium, and the exponential family harmonium
// of the views side by side.
type Preset struct {
	// Switches gates view k by σ(s[k]), a learned row that starts at SwitchStart: the structure-adapting
	// multi-view harmonium of Kang, Jang and Choi (eq. 14).
	Switches    bool
	SwitchStart float64

	// Specific gives this many hidden units to each view alone, by a fixed mask m_x: the multi-view harmonium.
	// The shared units come first, then each view's in turn.
	Specific int

	// StartSD is the standard deviation of the weights' and switches' starting values; 0 stands for 0.01.
	StartSD float64

	// ZeroBiases starts the views' biases at 0, and not from the data.
	ZeroBiases bool
}

// SwitchName is the name of the presets' switches, which have a row for each view and a column for each hidden unit.
const SwitchName = "s"

// Spec returns the preset's model of the given blocks. A block with a second statistic also gets the parameter z_x.
func (p Preset) Spec(views []layers.Block, hidden layers.Block) Spec {
	spec := Spec{Views: views, Hidden: &hidden, Symbols: symbolsAround(views)}
	declare := func(name, rows, cols, start string) *layers.Declaration {
		spec.Parameters = append(spec.Parameters, layers.Declaration{Name: name, Shape: []string{rows, cols}, Init: start})
		return &spec.Parameters[len(spec.Parameters)-1]
	}
	sd := cmp.Or(p.StartSD, smallSpread)
	var drives []string
	var own strings.Builder // the terms in one block each
	addOwn := func(block layers.Block, symbol, size, bias, start string) {
		declare(bias, "1", size, start)
		fmt.Fprintf(&own, " - sum(%s * %s, 1)", bias, symbol)
		if family, ok := block.Family.(layers.TwoStatistics); ok {
			z := "z_" + block.Name
			declare(z, "1", size, "zeros")
			fmt.Fprintf(&own, " - sum((%s) * stat(%s, 2), 1)", family.SecondNatural(z), symbol)
		}
	}
	for k, view := range views {
		symbol := cmp.Or(spec.Symbols[view.Name], view.Name)
		declare("W_"+view.Name, symbol, strconv.Itoa(hidden.Size), "normal").SD = &sd
		drive := fmt.Sprintf("(%s @ W_%s)", symbol, view.Name)
		if p.Switches {
			drive += fmt.Sprintf(" * sigmoid(row(s, %d))", k)
		}
		if p.Specific > 0 {
			mask := declare("m_"+view.Name, "1", "hidden", "")
			mask.Fixed, mask.Values = true, p.mask(k, len(views), hidden.Size)
			drive += " * " + mask.Name
		}
		drives = append(drives, drive)
		start := "data"
		if p.ZeroBiases {
			start = "zeros"
		}
		addOwn(view, symbol, symbol, "b_"+view.Name, start)
	}
	hidden.Name = HiddenName
	addOwn(hidden, HiddenName, "hidden", "c", "zeros")
	if p.Switches {
		s := declare(SwitchName, strconv.Itoa(len(views)), "hidden", "normal")
		s.Mean, s.SD = p.SwitchStart, &sd
	}
	spec.Formula = "-sum((" + strings.Join(drives, " + ") + ") * h, 1)" + own.String()
	return spec
}

func (p Preset) mask(view, views, hidden int) []float64 {
	mask, shared := make([]float64, hidden), hidden-views*p.Specific
	for j := range mask {
		if j < shared || (j-shared)/p.Specific == view {
			mask[j] = 1
		}
	}
	return mask
}

// symbolsAround renames, within the formula, the views whose names the presets use for something else.
func symbolsAround(views []layers.Block) map[string]string {
	reserved := []string{HiddenName, "hidden", "c", SwitchName, "z_h"}
	for _, view := range views {
		reserved = append(reserved, "W_"+view.Name, "b_"+view.Name, "m_"+view.Name, "z_"+view.Name)
	}
	symbols := map[string]string{}
	for _, view := range views {
		if !slices.Contains(reserved, view.Name) {
			continue
		}
		symbol := "view_" + view.Name
		for slices.ContainsFunc(views, func(other layers.Block) bool { return other.Name == symbol }) {
			symbol += "_"
		}
		symbols[view.Name] = symbol
	}
	return symbols
}
