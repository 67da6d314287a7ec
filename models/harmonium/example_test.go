package harmonium_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/harmonium"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

// SA-MVH, from two matrices to features.
func Example() {
	left, right := twoViews()
	ctx, data := context.Background(), dataset.Of(left, right)
	model, err := harmonium.SAMVH(6).Fit(ctx, data, random.New(1))
	if err != nil {
		log.Fatal(err)
	}
	features, _ := model.Encode(ctx, data)
	fmt.Println(features.Dims())
	// Output: 500 6
}

// A model knows its views by name, so it can tell which of them a unit reaches, and predict one from the others.
func ExampleModel_Predict() {
	left, right := twoViews()
	options := harmonium.SAMVH(6)
	options.Views = map[string]*harmonium.View{"right": {Unit: layers.Families.Default("gaussian")}}
	options.Solver.Part = &optim.CD{K: 2}

	ctx, data := context.Background(), dataset.Of(left, right).Named("left", "right")
	model, err := options.Fit(ctx, data, random.New(1))
	if err != nil {
		log.Fatal(err)
	}
	structure, _ := model.Structure()
	fmt.Println("a unit is shared:", slices.ContainsFunc(structure.Links, func(to []models.Link) bool { return to[0].Connected && to[1].Connected }))

	guess, _ := model.Predict(ctx, dataset.Of(left).Named("left"), "right")
	fmt.Println("right follows from left:", stat.Correlation(mat.Col(nil, 0, guess), mat.Col(nil, 0, right), nil) > 0.5)

	likelihood, _ := model.LogLikelihood(ctx, data, nil, random.New(1))
	fmt.Println("the likelihood is", likelihood.Method)
	// Output:
	// a unit is shared: true
	// right follows from left: true
	// the likelihood is exact, by summing over the 64 states of h
}

// twoViews returns 500 samples, in which one hidden sign enters both views and each view has another of its own.
func twoViews() (left, right *mat.Dense) {
	left, right = mat.NewDense(500, 10, nil), mat.NewDense(500, 8, nil)
	noise := random.New(7).Rand()
	sign := func() float64 { return float64(2*noise.IntN(2) - 1) }
	for i := range 500 {
		shared := sign()
		for _, view := range []*mat.Dense{left, right} {
			factors, row := [2]float64{shared, sign()}, view.RawRowView(i)
			for j := range row {
				row[j] = factors[j%2] + 0.5*noise.NormFloat64()
			}
		}
	}
	return left, right
}
