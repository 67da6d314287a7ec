package options

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Difference describes the first setting that differs between two texts that Encode wrote, or returns "".
func Difference(before, after []byte) string {
	parse := func(text []byte) *Node {
		tree, _ := Parse(text, LineOf("")) // The text is our own.
		return tree
	}
	return difference(parse(before), parse(after), "")
}

func difference(before, after *Node, path string) string {
	spell := func(n *Node) string {
		if n == nil {
			return "not set"
		}
		return n.Flow()
	}
	if spell(before) == spell(after) {
		return ""
	}
	if before != nil && after != nil && before.Kind == after.Kind {
		for _, side := range []*Node{before, after} {
			for i, child := range side.Children {
				key := child.Key
				if side.Kind == yaml.SequenceNode {
					key = strconv.Itoa(i)
				}
				if d := difference(before.Child(key), after.Child(key), Join(path, key)); d != "" {
					return d
				}
			}
		}
	}
	return fmt.Sprintf("%s was %s, and is now %s", path, spell(before), spell(after))
}
