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

	// Recurrent adds the state r, which is the hidden means of the row before: the recurrent temporal RBM of Sutskever,
	// Hinton and Taylor (2009). It is coupled as a given view is, but has no gate.
	Recurrent bool
}

// RecurrentName is the name of the presets' state.
const RecurrentName = "r"

// HiddenBiasName is the name of the presets' bias of the hidden units.
const HiddenBiasName = "c"

// SwitchName is the name of the presets' switches, which have a row for each view and a column for each hidden unit.
const SwitchName = "s"

// Spec returns the preset's model of the given blocks. A block with further statistics also gets the parameter z_x.
// A given view p has no bias, and reaches each observed view x through A_p_x. Latent blocks come last, and each is
// coupled to the one below it, the first to the hidden units.
func (p Preset) Spec(views []layers.Block, hidden layers.Block) Spec {
	spec := Spec{Views: views, Hidden: &hidden, Symbols: symbolsAround(views)}
	declare := func(name, rows, cols, start string) *layers.Declaration {
		spec.Parameters = append(spec.Parameters, layers.Declaration{Name: name, Shape: []string{rows, cols}, Init: start})
		return &spec.Parameters[len(spec.Parameters)-1]
	}
	symbolOf := func(view layers.Block) string { return cmp.Or(spec.Symbols[view.Name], view.Name) }
	sd := cmp.Or(p.StartSD, smallSpread)
	var drives []string
	var own strings.Builder // the terms without h
	addOwn := func(block layers.Block, symbol, size, bias, start string) {
		declare(bias, "1", size, start)
		fmt.Fprintf(&own, " - sum(%s * %s, 1)", bias, symbol)
		z := "z_" + block.Name
		further := block.FurtherNaturals(z)
		if further != nil {
			declare(z, strconv.Itoa(len(further)), size, "zeros")
		}
		for i, natural := range further {
			fmt.Fprintf(&own, " - sum((%s) * stat(%s, %d), 1)", natural, symbol, i+2)
		}
	}
	drive := func(view layers.Block) string {
		declare("W_"+view.Name, symbolOf(view), strconv.Itoa(hidden.Size), "normal").SD = &sd
		return fmt.Sprintf("(%s @ W_%s)", symbolOf(view), view.Name)
	}
	addGiven := func(given layers.Block) {
		for _, view := range views {
			if view.Role == layers.Observed {
				A := declare("A_"+given.Name+"_"+view.Name, symbolOf(given), symbolOf(view), "zeros")
				fmt.Fprintf(&own, " - sum((%s @ %s) * %s, 1)", symbolOf(given), A.Name, symbolOf(view))
			}
		}
	}
	gated := slices.DeleteFunc(slices.Clone(views), func(view layers.Block) bool { return view.Role == layers.Latent })
	for k, view := range gated {
		drives = append(drives, drive(view))
		if p.Switches {
			drives[k] += fmt.Sprintf(" * sigmoid(row(s, %d))", k)
		}
		if p.Specific > 0 {
			mask := declare("m_"+view.Name, "1", "hidden", "")
			mask.Fixed, mask.Values = true, p.mask(k, len(gated), hidden.Size)
			drives[k] += " * " + mask.Name
		}
		switch {
		case view.Role == layers.Given:
			addGiven(view)
		case p.ZeroBiases:
			addOwn(view, symbolOf(view), symbolOf(view), "b_"+view.Name, "zeros")
		default:
			addOwn(view, symbolOf(view), symbolOf(view), "b_"+view.Name, "data")
		}
	}
	for i, latent := range views[len(gated):] {
		if i == 0 {
			drives = append(drives, drive(latent))
		} else {
			below := views[len(gated)+i-1].Name
			declare("W_"+latent.Name, latent.Name, below, "normal").SD = &sd
			fmt.Fprintf(&own, " - sum((%s @ W_%[1]s) * %s, 1)", latent.Name, below)
		}
		addOwn(latent, latent.Name, latent.Name, "b_"+latent.Name, "zeros")
	}
	if p.Recurrent {
		state := layers.Block{Name: RecurrentName, Size: hidden.Size}
		spec.States, drives = []Recurrence{{Name: state.Name, Size: state.Size, Next: HiddenName}}, append(drives, drive(state))
		addGiven(state)
	}
	hidden.Name = HiddenName
	addOwn(hidden, HiddenName, "hidden", HiddenBiasName, "zeros")
	if p.Switches {
		s := declare(SwitchName, strconv.Itoa(len(gated)), "hidden", "normal")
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
	reserved := []string{HiddenName, "hidden", HiddenBiasName, SwitchName, "z_h"}
	for _, view := range views {
		reserved = append(reserved, "W_"+view.Name, "b_"+view.Name, "m_"+view.Name, "z_"+view.Name)
	}
	symbols := map[string]string{}
	for _, view := range views {
		if view.Role == layers.Latent || !slices.Contains(reserved, view.Name) {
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
