package config

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Difference describes the first setting that changes a run's result between two configs, or returns "".
// Where files lie, how often checkpoints are saved and which outputs are written change nothing.
func Difference(old, now *Config) (string, error) {
	before, err := comparableTree(old)
	if err != nil {
		return "", err
	}
	after, err := comparableTree(now)
	if err != nil {
		return "", err
	}
	return difference(before, after, ""), nil
}

func comparableTree(c *Config) (*node, error) {
	copied, err := c.WithoutFolders()
	if err != nil {
		return nil, err
	}
	copied.Train.Checkpoint, copied.Output, copied.PathsFrom = 0, Output{}, ""
	return parseTree(Marshal(copied), lineOf(completedName))
}

func difference(before, after *node, path string) string {
	spell := func(n *node) string {
		if n == nil {
			return "not set"
		}
		return n.flow()
	}
	if spell(before) == spell(after) {
		return ""
	}
	if before != nil && after != nil && before.kind == after.kind {
		for _, side := range []*node{before, after} {
			for i, child := range side.children {
				key := child.key
				if side.kind == yaml.SequenceNode {
					key = strconv.Itoa(i)
				}
				if d := difference(before.child(key), after.child(key), join(path, key)); d != "" {
					return d
				}
			}
		}
	}
	return fmt.Sprintf("%s was %s, and is now %s", path, spell(before), spell(after))
}
