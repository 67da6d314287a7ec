package optim_test

import (
	"fmt"
	"log"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/objectives"
	"github.com/harmonium/harmonium/optim"
)

// Sparse coding in a plain Gorgonia program: its nodes, its TapeMachine, and our two solvers.
func ExampleFeatureSign() {
	g := gorgonia.NewGraph()
	matrix := func(name string, rows, cols int, values ...float64) *gorgonia.Node {
		value := tensor.New(tensor.WithShape(rows, cols), tensor.WithBacking(values))
		return gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithName(name), gorgonia.WithShape(rows, cols), gorgonia.WithValue(value))
	}
	problem := optim.SparseProblem{
		Objective: objectives.SparseCoding{Beta: 0.2},
		Data:      matrix("x", 3, 2, 3, 4, -6, -8, 4, -3),
		Codes:     matrix("a", 3, 2, 0, 0, 0, 0, 0, 0),
		Atoms:     matrix("B", 2, 2, 1, 0, 0, 1),
	}
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	rows, err := problem.Objective.Build(graph.On(g, tensor.Float64), problem.Data, problem.Codes, problem.Atoms)
	check(err)
	var objective gorgonia.Value
	gorgonia.Read(gorgonia.Must(gorgonia.Mean(rows)), &objective)

	codes, err := optim.FeatureSign{}.BindCodes(problem)
	check(err)
	atoms, err := optim.LagrangeDual{}.BindAtoms(problem)
	check(err)
	for range 200 {
		check(atoms.Step([]gorgonia.ValueGrad{problem.Atoms}))
		check(codes.Step([]gorgonia.ValueGrad{problem.Codes}))
	}

	machine := gorgonia.NewTapeMachine(g)
	defer machine.Close()
	check(machine.RunAll())
	fmt.Printf("atoms %.2f\n", problem.Atoms.Value().Data())
	fmt.Printf("objective %.3f, %v\n", objective.Data(), codes.Report().Termination)
	// Output:
	// atoms [0.80 -0.60 0.60 0.80]
	// objective 1.323, converged
}
