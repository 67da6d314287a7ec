package sparsecoding_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/sparsecoding"
	"github.com/harmonium/harmonium/random"
)

// Self-taught learning: atoms come from the patches of one picture, and describe pictures of another size.
func Example() {
	options := sparsecoding.New(16)
	options.Patches = models.NewPatches(4)
	options.Patches.Count = 500

	ctx := context.Background()
	model, err := options.Fit(ctx, dataset.Of(waves(1, 40)), random.New(1))
	if err != nil {
		log.Fatal(err)
	}
	features, _ := model.Encode(ctx, dataset.Of(waves(3, 12)))
	fmt.Println(model.Parameters()["B"].Dims())
	fmt.Println(features.Dims()) // 16 atoms in each of 2 × 2 regions
	// Output:
	// 16 16
	// 3 64
}

// waves returns square grey pictures as a tensor of count × size × size.
func waves(count, size int) *tensor.Dense {
	pixels := make([]float64, count*size*size)
	for i := range pixels {
		pixels[i] = math.Sin(float64(i%size)) * math.Cos(float64(i/size)/2)
	}
	return tensor.New(tensor.WithShape(count, size, size), tensor.WithBacking(pixels))
}
