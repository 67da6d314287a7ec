// Run is harmonium run, for use in a checkout:
//
//	go run ./cmd/run -config configs/digits.yaml
package main

import (
	"os"
	"slices"

	"github.com/harmonium/harmonium/experiments/cli"
)

func main() {
	// A study starts its runs as "<this program> run ...".
	if len(os.Args) < 2 || os.Args[1] != "run" {
		os.Args = slices.Insert(os.Args, 1, "run")
	}
	cli.Main()
}
