package linear_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/harmonium/harmonium/models/dataset"
	"github.com/harmonium/harmonium/models/linear"
	"github.com/harmonium/harmonium/random"
)

func Example() {
	data := dataset.Of(mat.NewDense(3, 2, []float64{0, 0, 3, 4, 6, 8}))
	model, err := linear.PCA(1).Fit(context.Background(), data, random.New(1))
	if err != nil {
		log.Fatal(err)
	}
	features, _ := model.Encode(context.Background(), data)
	fmt.Printf("%.1f\n", mat.Col(nil, 0, features))
	fmt.Println(model.Training.Summary[0])
	// Output:
	// [-5.0 0.0 5.0]
	// 1 principal components hold 100.0% of the variance.
}
