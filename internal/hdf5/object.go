package hdf5

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/internal/fault"
)

// Object is a group or a data set.
type Object struct {
	Path       string // from the root, whose own path is empty
	Attributes map[string]*Array
	Array      *Array // nil unless the object is a data set

	file  *file
	links map[string]link
}

// Reference points to an object in the same file.
type Reference int

// object reads what the header at an address describes, but leaves a data set's elements on disk.
func (f *file) object(address int, path string) *Object {
	w := f.newWalk()
	h := w.header(address)
	o := &Object{Path: path, Attributes: w.attributes(h, path), file: f, links: w.links(h)}
	if h[messageLayout] != nil {
		o.Array = f.dataSet(h, path)
	}
	return o
}

// Text returns the string in an attribute, or "" if there is no such attribute or it holds something else.
func (o *Object) Text(attribute string) (string, error) {
	a := o.Attributes[attribute]
	if a == nil || a.Type.Kind != Text || a.Len() != 1 {
		return "", nil
	}
	text, err := a.Strings()
	return strings.Join(text, ""), err
}

// Names lists the members of a group, sorted.
func (o *Object) Names() []string { return slices.Sorted(maps.Keys(o.links)) }

// Has reports whether a group has a member of that name.
func (o *Object) Has(name string) bool {
	_, found := o.links[name]
	return found
}

// Get returns the object at a path, such as obs/_index, which starts from o unless it starts with a slash.
func (o *Object) Get(name string) (found *Object, err error) {
	defer catch(&err, path.Join(o.Path, name))
	softLinks := 0
	return o.get(name, &softLinks), nil
}

// DataSet is Get for an object that must be a data set.
func (o *Object) DataSet(name string) (*Array, error) {
	found, err := o.Get(name)
	if err != nil {
		return nil, err
	}
	if found.Array == nil {
		return nil, fault.Inputf("%s is a group where a data set belongs; save the file again", found.Path)
	}
	return found.Array, nil
}

func (o *Object) get(name string, softLinks *int) *Object {
	if strings.HasPrefix(name, "/") {
		o = o.file.root
	}
	for step := range strings.SplitSeq(name, "/") {
		if step == "" || step == "." {
			continue
		}
		l, found := o.links[step]
		switch {
		case !found:
			fail("%q is not in the file, which is incomplete; save it again", path.Join(o.Path, step))
		case l.kind == hardLink:
			o = o.file.object(l.address, path.Join(o.Path, step))
		case l.kind != softLink:
			refuse("an external link", "name the file that the link points to")
		case *softLinks == maxSoftLinks:
			fail("it leads through more than %d soft links; name the object that they point to", maxSoftLinks)
		default:
			*softLinks++
			o = o.get(l.target, softLinks)
		}
	}
	return o
}

// Follow returns the object that a reference from o's file points to. A reference does not know its
// object's path, so the caller gives it one.
func (o *Object) Follow(r Reference, path string) (found *Object, err error) {
	defer catch(&err, path)
	return o.file.object(int(r), path), nil
}
