package layers

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
)

// Declaration describes a parameter of an energy or a loss, and how it starts.
type Declaration struct {
	Name   string    `option:"name,required" help:"what formulas call it"`
	Shape  []string  `option:"shape,required" help:"rows and columns: each a number, a view's name or hidden"`
	Init   string    `option:"init" help:"normal draws, zeros, ones, or for a bias of shape [1, view], what gives that view the data's means" choices:"normal,zeros,ones,data"`
	Mean   float64   `option:"mean" help:"of the normal draws"`
	SD     *float64  `option:"sd" help:"of the normal draws; 0.01, or 0.1 if the energy is not affine in the parameters drawn around 0; in a loss, 1/√rows for a matrix" min:"0"`
	Values []float64 `option:"values" help:"the starting values, row by row, in place of init"`
	Fixed  bool      `option:"fixed" help:"keeps its starting values"`
}

// SetDefaults makes d start from normal draws.
func (d *Declaration) SetDefaults() { d.Init = "normal" }

// Size returns d's rows and columns, given the sizes that have names.
func (d *Declaration) Size(named map[string]int) (rows, cols int, err error) {
	if len(d.Shape) != 2 {
		return 0, 0, fault.Atf("shape", "the shape of %s has %d sizes, but every parameter is a matrix; write a vector as [1, n]", d.Name, len(d.Shape))
	}
	var sizes [2]int
	for i, word := range d.Shape {
		if sizes[i] = named[word]; sizes[i] > 0 {
			continue
		}
		if sizes[i], err = strconv.Atoi(word); err != nil || sizes[i] < 1 || sizes[i] > math.MaxInt32 {
			return 0, 0, fault.Atf("shape", "the size %q of %s is neither a positive whole number nor one of %s",
				word, d.Name, strings.Join(slices.Sorted(maps.Keys(named)), ", "))
		}
	}
	if len(d.Values) > 0 && len(d.Values) != sizes[0]*sizes[1] {
		return 0, 0, fault.Atf("values", "%s is %d×%d, but has %d values", d.Name, sizes[0], sizes[1], len(d.Values))
	}
	return sizes[0], sizes[1], nil
}

// Filled returns a parameter whose elements all equal value.
func Filled(name string, dtype tensor.Dtype, rows, cols int, value float64) *graph.Parameter {
	m := dense.New(dense.PrecisionOf(dtype), rows, cols)
	fill(m, value)
	return graph.NewParameter(name, m.Tensor())
}

// fill gives value to every element of a matrix of zeros.
func fill(zeros *dense.Matrix, value float64) {
	for i := 0; value != 0 && i < zeros.Rows*zeros.Cols; i++ {
		zeros.Set(0, i, value)
	}
}
