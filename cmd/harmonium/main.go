// Harmonium learns features without labels, from a YAML file. See harmonium help.
package main

import "github.com/harmonium/harmonium/experiments/cli"

func main() { cli.Main() }
