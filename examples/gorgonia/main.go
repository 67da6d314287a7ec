// Gorgonia uses contrastive divergence and feature-sign search as solvers of a plain Gorgonia program,
// with no config and no runner.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/layers"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
	"github.com/harmonium/harmonium/random"
)

func main() {
	if err := trainHarmonium(); err != nil {
		log.Fatal(err)
	}
	if err := findCodes(); err != nil {
		log.Fatal(err)
	}
}

func matrix(g *gorgonia.ExprGraph, name string, cols int, values ...float64) *gorgonia.Node {
	value := tensor.New(tensor.WithShape(len(values)/cols, cols), tensor.WithBacking(values))
	return gorgonia.NodeFromAny(g, value, gorgonia.WithName(name))
}

// trainHarmonium fits two patterns. CD finds the gradient, and Gorgonia's own Adam follows it.
func trainHarmonium() error {
	data := matrix(gorgonia.NewGraph(), "x", 6,
		1, 1, 1, 0, 0, 0,
		0, 0, 0, 1, 1, 1)
	view := layers.Block{Name: "x", Family: &layers.Bernoulli{}, Size: 6}
	spec := objectives.Preset{ZeroBiases: true}.Spec([]layers.Block{view}, layers.Block{Family: &layers.Bernoulli{}, Size: 2})
	energy, err := objectives.NewEnergy(spec, tensor.Float64)
	if err != nil {
		return err
	}
	stream := random.New(1)
	if err := energy.Initialize(stream, nil); err != nil {
		return err
	}
	solver, err := (&optim.CD{K: 5}).Bind(energy, gorgonia.NewAdamSolver(gorgonia.WithLearnRate(0.02)), stream, data)
	if err != nil {
		return err
	}
	for range 2000 {
		if err := solver.Step(nil); err != nil {
			return err
		}
	}

	b := graph.NewBuilder(tensor.Float64)
	field := energy.On(b)
	free, err := layers.Evaluate(b, field.FreeEnergy(field.Observe(b.Constant("x", data.Value().(*tensor.Dense)))))
	if err != nil {
		return err
	}
	partition, err := objectives.NewPartition(energy)
	if err != nil {
		return err
	}
	logZ, err := partition.Log(context.Background())
	share := math.Exp(-free[0].Float64s()[0]-logZ) + math.Exp(-free[0].Float64s()[1]-logZ)
	fmt.Printf("the two patterns, of 64, have over 80%% of the probability: %t\n", share > 0.8)
	return err
}

// findCodes solves for a node's value, and Gorgonia's own machine then reads it.
func findCodes() error {
	g := gorgonia.NewGraph()
	x := matrix(g, "x", 2, 3, 0.5)
	atoms := matrix(g, "B", 2, 1, 0, 0, 1, math.Sqrt2/2, math.Sqrt2/2)
	codes := matrix(g, "a", 3, 0, 0, 0)
	solver, err := optim.FeatureSign{}.BindCodes(optim.SparseProblem{Objective: objectives.SparseCoding{Beta: 0.2}, Data: x, Codes: codes, Atoms: atoms})
	if err != nil {
		return err
	}
	if err := solver.Step([]gorgonia.ValueGrad{codes}); err != nil {
		return err
	}

	var reconstruction gorgonia.Value
	gorgonia.Read(gorgonia.Must(gorgonia.Mul(codes, atoms)), &reconstruction)
	machine := gorgonia.NewTapeMachine(g)
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		return err
	}
	fmt.Printf("the code %.3f gives %.3f\n", codes.Value().Data(), reconstruction.Data())
	return nil
}
