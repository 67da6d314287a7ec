package experiments_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/experiments"
)

// This trains a model, and then encodes two rows of which only one view is known.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	ctx := context.Background()

	result, err := experiments.Run(ctx, "../configs/planted.yaml", experiments.Options{
		Out: filepath.Join(dir, "run"),
		Set: []string{"model.hidden=8", "train.epochs=5"},
	})
	check(err)
	fmt.Println("steps:", result.Metrics["steps"])

	model, err := experiments.Open(result.Dir)
	check(err)
	rows := tensor.New(tensor.WithShape(2, 20), tensor.Of(tensor.Float64))
	features, err := model.Encode(ctx, map[string]*tensor.Dense{"v1": rows})
	check(err)
	fmt.Println(model.Views(), features.Shape())
	// Output:
	// steps: 100
	// [v1 v2 v3] (2, 8)
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
