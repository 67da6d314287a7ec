package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/experiments/internal/report"
)

// warnOfLostOverrides names each override that a later one replaces, since whoever wrote it expects it to hold.
// A run's config is made in layers: the file, -set, the variant's set, and then each axis of sweep and tune.
func (p *plan) warnOfLostOverrides(variants []config.Variant) {
	for _, given := range p.file.Overrides {
		var deaf []string
		for _, variant := range variants {
			if slices.ContainsFunc(variant.Set, func(own string) bool { return p.file.Replaces(own, given) }) {
				deaf = append(deaf, variant.Name)
			}
		}
		if len(deaf) > 0 {
			p.warnf("-set %s has no effect on the variants that set this themselves: %s. To change those, edit their set", given, strings.Join(deaf, ", "))
		}
	}
	for v, variant := range variants {
		// The run's config has every list entry that the overrides reach into.
		c := p.cells[slices.IndexFunc(p.cells, func(c *cell) bool { return c.variant == variant.Name })]
		sample := c.seeds[0][0].file
		axes := p.axesOf(v, variant)
		for i, axis := range axes {
			for _, given := range p.file.Overrides {
				if axis.replaces(p.file, given) && (axis.Key != seedKey || !p.drawn) { // The draws follow the config's own seed.
					_, value, _ := strings.Cut(given, "=")
					p.warnf("-set %s has no effect, since the values of %s replace it; to use it, give -set '%[2]s={key: %s, values: [%s]}'",
						given, axis.place, axis.Key, value)
				}
			}
			for _, own := range variant.Set {
				if axis.replaces(sample, own) {
					p.warnf("the variant %s sets %s, but the values of %s replace that", variant.Name, own, axis.place)
				}
			}
			for _, earlier := range axes[:i] {
				if axis.replaces(sample, earlier.Key+"=null") {
					p.warnf("the values of %s have no effect, since those of %s replace them; put %s first", earlier.Key, axis.Key, axis.Key)
				}
			}
		}
	}
}

// warnOfIgnoredKeys passes on what the runs would say of keys that their models ignore, had their configs not been
// cleaned of those. A shared key is meant for some variants only, and so is no mistake unless all ignore it.
func (p *plan) warnOfIgnoredKeys(variants []config.Variant) {
	subject := func(warning string) string { return warning[:max(strings.LastIndex(warning, ": "), 0)] } // the place and the key
	ignorers := map[string]map[string]bool{}
	for _, r := range p.runs {
		for _, warning := range r.file.Warnings {
			if ignorers[subject(warning)] == nil {
				ignorers[subject(warning)] = map[string]bool{}
			}
			ignorers[subject(warning)][r.cell.variant] = true
		}
	}
	told := map[string]bool{}
	for _, r := range p.runs {
		variant := variants[slices.IndexFunc(variants, func(v config.Variant) bool { return v.Name == r.cell.variant })]
		for _, warning := range r.file.Warnings {
			own := slices.ContainsFunc(variant.Set, func(set string) bool { return strings.HasPrefix(warning, set+": ") }) ||
				slices.ContainsFunc(variant.Tune, func(axis config.Axis) bool { return strings.HasPrefix(warning, axis.Key+"=") })
			if gist := report.Gist(warning); !told[gist] && (own || len(ignorers[subject(warning)]) == len(variants)) {
				told[gist] = true
				p.warnf("%s", warning)
			}
		}
	}
}

// placedAxis is an axis with its own key in the config, such as sweep.0.
type placedAxis struct {
	config.Axis
	place string
}

// axesOf returns a variant's axes, in the order in which they are applied.
func (p *plan) axesOf(index int, variant config.Variant) (axes []placedAxis) {
	places := []string{"sweep", "tune", fmt.Sprintf("variants.%d.tune", index)}
	for l, list := range [][]config.Axis{p.file.Sweep, p.file.Tune, variant.Tune} {
		for i, axis := range list {
			axes = append(axes, placedAxis{axis, fmt.Sprint(places[l], ".", i)})
		}
	}
	return axes
}

// replaces reports whether an override is lost at some value of the axis. All its values go to the same key,
// so two different ones are enough to tell.
func (a placedAxis) replaces(file *config.File, override string) bool {
	values := a.Texts()
	return file.Replaces(a.Key+"="+values[0], override) || file.Replaces(a.Key+"="+values[len(values)-1], override)
}

func (p *plan) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}
