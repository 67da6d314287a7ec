package dataset_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/registry"
)

func Example() {
	heights := mat.NewDense(3, 1, []float64{1.5, math.NaN(), 1.9})
	pictures := tensor.New(tensor.WithShape(3, 2, 2), tensor.Of(tensor.Float32))
	data := dataset.Of(heights, pictures).Named("height", "face")

	means, _ := data.Views[0].Moments()
	fmt.Println(data.Validate(), data.Len(), means, data.Views[1].Shape)
	// Output: <nil> 3 [1.7] [2 2]
}

func TestSlicesAndTransposesAreReadByTheirIndices(t *testing.T) {
	whole := mat.NewDense(3, 4, []float64{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23})
	backing := func() *tensor.Dense {
		return tensor.New(tensor.WithShape(3, 4), tensor.WithBacking(slices.Clone(whole.RawMatrix().Data)))
	}
	transposed := backing()
	sliced, err := backing().Slice(tensor.S(1, 3), tensor.S(1, 3))
	if err = errors.Join(err, transposed.T()); err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		given any
		want  mat.Matrix
	}{{transposed, whole.T()}, {sliced, whole.Slice(1, 3, 1, 3)}, {whole.T(), whole.T()}, {whole.Slice(1, 3, 1, 3), whole.Slice(1, 3, 1, 3)}, {whole.ColView(2), whole.ColView(2)}} {
		if got := dense.From(dataset.Of(c.given).Views[0].Rows); !mat.Equal(got, c.want) {
			t.Errorf("case %d gives %v", i, got.F64)
		}
	}
}

func TestMomentsKeepTheirDigitsUnderAnOffset(t *testing.T) {
	means, variances := dataset.View{Rows: mat.NewDense(3, 3, []float64{1e12 + 1, 0.1, math.NaN(), 1e12 - 1, 0.1, math.NaN(), math.NaN(), 0.1, math.NaN()})}.Moments()
	if !slices.Equal(means, []float64{1e12, 0.1, 0}) || !slices.Equal(variances, []float64{1, 0, 0}) {
		t.Errorf("got %v and %v", means, variances)
	}
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	x := mat.NewDense(2, 4, nil)
	for want, data := range map[string]*dataset.Data{
		"no views":              nil,
		"is not a view":         dataset.Of([][]float64{{1}}),
		"view 2: it is nil":     dataset.Of(x, (*mat.Dense)(nil)),
		"float32 or float64":    dataset.Of(tensor.New(tensor.WithShape(2, 2), tensor.Of(tensor.Int))),
		"1 names were given":    dataset.Of(x, x).Named("a"),
		"two views are named a": dataset.Of(x, x).Named("a", "a"),
		"the same rows":         dataset.Of(x, x.T()),
		"name all of them":      dataset.Of(x, dataset.View{Name: "b", Rows: x}),
		"the shape [3 2]":       dataset.Of(dataset.View{Rows: x, Shape: []int{3, 2}}),
		"1 names for them":      dataset.Of(dataset.View{Rows: x, Columns: []string{"a"}}),
		"has 0 values":          dataset.Of([]dataset.Image{{Height: 1, Width: 1, Channels: 1}}),
		"an index in Classes":   {Views: dataset.Of(x).Views, Labels: []int{0, 1}},
	} {
		if err := data.Validate(); !errors.Is(err, registry.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
