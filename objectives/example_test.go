package objectives_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
)

// An energy is a formula over blocks of units. This one has a bit x and a hidden bit h, and makes the state in which both
// are on 7 times as likely as each of the other three. So Z is 10, and x is on with a probability of 0.8.
func Example() {
	energy, err := objectives.NewEnergy(objectives.Spec{
		Views:   []layers.Block{{Name: "x", Family: &layers.Bernoulli{}, Size: 1}},
		Hidden:  &layers.Block{Family: &layers.Bernoulli{}, Size: 1},
		Formula: "-log(7) * x * h",
	}, tensor.Float64)
	if err != nil {
		log.Fatal(err)
	}
	partition, err := objectives.NewPartition(energy)
	if err != nil {
		log.Fatal(err)
	}
	logZ, err := partition.Log(context.Background())
	if err != nil {
		log.Fatal(err)
	}

	b := graph.NewBuilder(tensor.Float64)
	field := energy.On(b)
	x := b.Constant("x", tensor.New(tensor.WithShape(2, 1), tensor.WithBacking([]float64{0, 1})))
	logP := b.Sub(b.Neg(field.FreeEnergy(field.Observe(x))), b.Scalar(logZ))
	p, err := layers.Evaluate(b, b.Exp(logP))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Z = %.1f, p(x) = %.2f\n", math.Exp(logZ), p[0].Float64s())
	// Output: Z = 10.0, p(x) = [0.20 0.80]
}
