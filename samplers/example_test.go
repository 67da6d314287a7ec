package samplers_test

import (
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/random"
	"github.com/harmonium/harmonium/samplers"
)

// One sweep of many chains is built once, and each run goes on from the last. The energy is affine in both blocks, so both
// are drawn by Gibbs sampling. Its four states have the weights 1, 1, 1 and 7, so x is on with a probability of 0.8.
func Example() {
	energy, err := objectives.NewEnergy(objectives.Spec{
		Views:   []layers.Block{{Name: "x", Family: &layers.Bernoulli{}, Size: 1}},
		Hidden:  &layers.Block{Family: &layers.Bernoulli{}, Size: 1},
		Formula: "-log(7) * x * h",
	}, tensor.Float64)
	if err != nil {
		log.Fatal(err)
	}
	chain := samplers.NewChain(layers.NewCircuit(tensor.Float64, nil), energy, nil)
	state := chain.Sweep(chain.RecallState("chains", 100000, nil))
	chain.RememberState("chains", state)
	share := chain.Mean(state[0][0], graph.All)

	machine, err := chain.Compile(graph.Fast, share)
	stream := random.New(1)
	for sweep := 0; sweep < 10 && err == nil; sweep++ {
		err = machine.Run(stream)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("x is on in %.2f of the chains\n", machine.Value(share).Float64s()[0])
	// Output: x is on in 0.80 of the chains
}
