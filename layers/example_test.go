package layers_test

import (
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/random"
)

// A family builds its mean and its draws as nodes, from the natural parameters η. Here they are log 2 and log 30.
func Example() {
	c := layers.NewCircuit(tensor.Float64, nil)
	rates := c.Constant("rates", tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float64{2, 30})))
	eta := layers.Stats{c.Broadcast(c.Log(rates), c.Input("batch", 10000, 2))}

	family := &layers.Poisson{}
	mean := c.Mean(family.Mean(c.Builder, eta)[0], 0)
	average := c.Mean(family.Sample(c, eta), 0)

	machine, err := c.Compile(graph.Fast, mean, average)
	if err == nil {
		err = machine.Run(random.New(1))
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the means are %.0f, and the draws average %.0f\n", machine.Value(mean).Float64s(), machine.Value(average).Float64s())
	// Output: the means are [2 30], and the draws average [2 30]
}
