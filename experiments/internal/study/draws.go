package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/harmonium/harmonium/experiments/internal/config"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/random"
)

const (
	defaultDraws = 27  // which halving by its default factor takes to 9, 3 and 1
	drawnDigits  = 3   // enough to tell draws apart, and few enough to copy into a config
	triesPerDraw = 100 // before the candidates that differ are taken to have run out
)

// draws returns how many candidates are drawn for some tuned axes, or 0 if every combination is tried.
func draws(axes []config.Axis, choose *config.Choose) int {
	if choose == nil {
		return 0
	}
	if slices.ContainsFunc(axes, config.Axis.Drawn) {
		return cmp.Or(choose.Draws, defaultDraws)
	}
	if gridSize(axes) <= float64(choose.Draws) {
		return 0
	}
	return choose.Draws
}

func gridSize(axes []config.Axis) float64 {
	size := 1.0
	for _, axis := range axes {
		size *= float64(len(axis.Texts()))
	}
	return size
}

// candidatesOf returns a variant's choices of the tuned values at one point of the sweep.
//
// A drawn value depends only on the config's seed, its key and the number of the draw. So every variant and seed tries
// the same values, and more draws leave the earlier ones as they were.
func (p *plan) candidatesOf(index int, variant config.Variant, point []setting) ([][]setting, error) {
	axes := slices.Concat(p.file.Tune, variant.Tune)
	n := draws(axes, p.file.Choose)
	if n == 0 {
		return cross(axes), nil
	}
	for _, axis := range axes {
		point = append(slices.Clone(point), setting{axis.Key, axis.Texts()[0]})
	}
	sketch, stream := p.file.Sketch(overrides(variant, point)...), random.New(uint64(p.file.Seed)).Fork("tune")
	var sources []func() setting
	for _, axis := range p.axesOf(index, variant)[len(p.file.Sweep):] {
		number, _ := sketch.NumberAt(axis.Key) // If it takes no number, each run's config will say so.
		quantile, err := quantileOf(axis.Axis, number.Whole)
		if err != nil {
			return nil, fault.At(axis.place, err)
		}
		generator := stream.Fork(axis.Key).Rand()
		sources = append(sources, func() setting { return setting{axis.Key, quantile(generator.Float64())} })
	}
	var candidates [][]setting
	seen := map[string]bool{}
	for try := 0; len(candidates) < n && try < triesPerDraw*n; try++ {
		var candidate []setting
		for _, source := range sources {
			candidate = append(candidate, source())
		}
		if text := fmt.Sprintf("%q", candidate); !seen[text] {
			seen[text], candidates = true, append(candidates, candidate)
		}
	}
	return candidates, nil
}

// quantileOf returns the function that turns a uniform number in [0, 1) into one of an axis's values.
func quantileOf(axis config.Axis, whole bool) (func(u float64) string, error) {
	if !axis.Drawn() {
		values := axis.Texts()
		return func(u float64) string { return values[int(u*float64(len(values)))] }, nil
	}
	between := func(low, high, u float64) float64 {
		if axis.LogUniform != nil {
			return math.Exp((1-u)*math.Log(low) + u*math.Log(high))
		}
		return (1-u)*low + u*high
	}
	ends := slices.Concat(axis.Uniform, axis.LogUniform)
	low, high := ends[0], ends[1]
	if !whole {
		return func(u float64) string { return shorten(between(low, high, u), low, high) }, nil
	}
	first, last := math.Ceil(low), math.Floor(high)
	if first > last {
		return nil, fault.Inputf("%s takes whole numbers, and there is none from %g to %g; widen the interval", axis.Key, low, high)
	}
	// Each number k stands for [k, k+1), so that the last gets its full share.
	return func(u float64) string {
		return strconv.FormatFloat(min(max(math.Floor(between(first, last+1, u)), first), last), 'f', 0, 64)
	}, nil
}

// shorten spells x with few digits. It takes more where the interval is narrow beside x, and wherever rounding
// would reach one of its ends, which the key may not allow.
func shorten(x, low, high float64) string {
	const exactDigits = 17
	for digits := drawnDigits + int(max(math.Log10(math.Abs(x)/(high-low)), 0)); ; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // It was just formatted.
		if low < rounded && rounded < high || digits >= exactDigits {
			return strconv.FormatFloat(rounded, 'g', -1, 64)
		}
	}
}
