package anndata

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/packed"
	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/hdf5"
)

// A node is anything that a key can name: a group, a data set, or a field of a data set's records.
// Before anndata 0.7, obs, var and obsm were records where they are now groups.
type node struct {
	path   string
	parent *node
	object *hdf5.Object // for a field, an object with nothing in it
	array  *hdf5.Array  // nil for a group
}

func (n *node) names() (names []string) {
	if n.array == nil {
		return n.object.Names()
	}
	for _, field := range n.array.Type.Fields {
		names = append(names, field.Name)
	}
	return names
}

func (n *node) has(name string) bool {
	return n.object.Has(name) || n.array != nil && n.array.Field(name) != nil
}

func (n *node) member(name string) (*node, error) {
	member := &node{path: path.Join(n.path, name), parent: n, object: new(hdf5.Object)}
	switch {
	case !n.has(name):
		return nil, n.lacks(name)
	case n.array != nil:
		member.array = n.array.Field(name)
		return member, nil
	}
	o, err := n.object.Get(name)
	if err != nil {
		return nil, err
	}
	member.object, member.array = o, o.Array
	return member, nil
}

// lacks returns the error for a name that n does not have. It may be a slip, or lack the group that it lies in.
func (n *node) lacks(name string) error {
	key := path.Join(n.path, name)
	near := fault.Nearest(name, n.names())
	for _, usual := range []string{"mod", "obs", "obsm", "layers"} {
		if !n.has(usual) {
			continue
		}
		if group, err := n.member(usual); err == nil && group.has(name) {
			near = path.Join(usual, name)
			break
		}
	}
	if near != "" {
		return fmt.Errorf("it has no %q; did you mean %q?", key, path.Join(n.path, near))
	}
	return fmt.Errorf("it has no %q; %s holds %s", key, cmp.Or(n.path, "the file"), cmp.Or(sheet.List(n.names()), "nothing"))
}

func (n *node) isVector() bool {
	return n.array != nil && len(n.array.Shape) < 2 || n.isMasked() || n.isCategorical()
}

// choose returns the only array in a plain file, or else the only vector or the only matrix.
func (n *node) choose(wantVector bool) (*node, error) {
	const mostSearched = 1000 // objects; it also ends a search through groups that hold each other
	var arrays []*node
	var contents []string
	queue := []*node{n}
	for i := 0; i < len(queue) && len(queue) < mostSearched; i++ {
		switch next := queue[i]; {
		case next.array != nil:
			arrays, contents = append(arrays, next), append(contents, fmt.Sprintf("%s (%s)", next.path, next.array))
		case next.isSparse():
			arrays, contents = append(arrays, next), append(contents, next.path+" (sparse)")
		default:
			for _, name := range next.names() {
				member, err := next.member(name)
				if err != nil {
					return nil, err
				}
				queue = append(queue, member)
			}
		}
	}
	if len(queue) >= mostSearched {
		return nil, fmt.Errorf("it holds many objects, under %s; choose one with key", sheet.List(n.names()))
	}
	if len(arrays) > 1 {
		arrays = slices.DeleteFunc(arrays, func(a *node) bool {
			if a.array == nil {
				return wantVector
			}
			return a.array.Len() <= 1 || packed.IsVector(a.array.Shape) != wantVector
		})
	}
	if len(arrays) != 1 {
		return nil, fmt.Errorf("it holds %s; choose an array with key", cmp.Or(sheet.List(contents), "nothing"))
	}
	return arrays[0], nil
}
