package hdf5

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/npy"
	"github.com/harmonium/harmonium/internal/testenv"
)

var written map[string][]byte

// fromH5py returns, by name, the files that testdata/write.py makes. It runs the script only once.
func fromH5py(t testing.TB) map[string][]byte {
	t.Helper()
	if written != nil {
		return written
	}
	dir := t.TempDir()
	if out, err := exec.Command(testenv.Python(t, "h5py"), "testdata/write.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	written = map[string][]byte{}
	for _, entry := range entries {
		if written[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name())); err != nil {
			t.Fatal(err)
		}
	}
	return written
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// A listing holds every array under an object, in the form that write.py gives them.
type listing struct {
	arrays  map[string]string
	objects int // how many more may be visited, as damage can make groups hold themselves
	bytes   int // the most that an array may take
}

func list(f *file) (map[string]string, error) {
	return listWithin(f, listing{objects: 1 << 12, bytes: 1 << 20})
}

func listWithin(f *file, l listing) (map[string]string, error) {
	root, err := f.open()
	if err != nil {
		return nil, err
	}
	l.arrays = map[string]string{}
	return l.arrays, l.addObject(root, "")
}

func (l *listing) addObject(o *Object, path string) error {
	for name, a := range o.Attributes {
		if err := l.addArray(o, a, path+"@"+name); err != nil {
			return err
		}
	}
	if o.Array != nil {
		return l.addArray(o, o.Array, path)
	}
	for _, name := range o.Names() {
		if l.objects--; l.objects < 0 {
			return fault.Inputf("too many objects for the test")
		}
		member, err := o.Get(name)
		if err == nil {
			err = l.addObject(member, path+"/"+name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) addArray(o *Object, a *Array, path string) error {
	if product(a.Len(), a.Type.size) > l.bytes {
		return fault.Inputf("too large an array for the test")
	}
	if a.Type.Kind == Records {
		for _, field := range a.Type.Fields {
			if err := l.addArray(o, a.Field(field.Name), path+"/"+field.Name); err != nil {
				return err
			}
		}
		return nil
	}
	cells, err := elementsOf(o, a)
	l.arrays[path] = fmt.Sprint(a.Shape, " ", strings.Join(cells, "|"))
	return err
}

func elementsOf(o *Object, a *Array) (cells []string, err error) {
	switch {
	case a.Type.Kind == Text:
		return a.Strings()
	case a.Type.Kind == References:
		references, err := a.References()
		for _, r := range references {
			target, err := o.Follow(r, "target")
			if err != nil || target.Array == nil {
				return nil, err
			}
			cells = append(cells, fmt.Sprint("->", target.Array.Shape))
		}
		return cells, err
	case a.Type.Labels != nil:
		codes, err := a.Ints()
		for _, code := range codes {
			cells = append(cells, a.Type.Labels[code])
		}
		return cells, err
	}
	r, err := a.Open()
	if err != nil {
		return nil, err
	}
	values := make([]float64, a.Len())
	err = npy.Numbers(npy.NewDecoder(r, a.Type.Number), values)
	for _, x := range values {
		cells = append(cells, fmt.Sprintf("%.17g", x))
	}
	return cells, err
}

func TestReadsWhatH5pyReads(t *testing.T) {
	files := fromH5py(t)
	for name, description := range files {
		name, described := strings.CutSuffix(name, ".json")
		if !described {
			continue
		}
		t.Run(name, func(t *testing.T) {
			var want map[string]string
			if err := json.Unmarshal(description, &want); err != nil {
				t.Fatal(err)
			}
			got, err := list(&file{r: section(files[name+".h5"])})
			if err != nil {
				t.Fatal(err)
			}
			if len(got) != len(want) || len(want) == 0 {
				t.Errorf("read %d arrays, and h5py %d", len(got), len(want))
			}
			for path := range want {
				if got[path] != want[path] {
					t.Errorf("%.50s is %.200s, and in h5py %.200s", path, got[path], want[path])
				}
			}
		})
	}
}

func TestAUserBlockMayBeAddedLater(t *testing.T) {
	for _, name := range []string{"types-earliest.h5", "types-latest.h5"} {
		content := fromH5py(t)[name]
		want, _ := list(&file{r: section(content)})
		got, err := list(&file{r: section(append(make([]byte, 1024), content...))})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s reads differently behind a user block: %v", name, err)
		}
		if Is(section(append(make([]byte, 1000), content...))) {
			t.Errorf("%s was found where no superblock may start", name)
		}
	}
}

// No release of h5py writes the oldest layouts, so one of version 3 is rewritten as version 2.
func TestOldLayouts(t *testing.T) {
	for _, name := range []string{"compact", "contiguous", "plain/fixed", "packed/rows"} {
		f := &file{r: section(fromH5py(t)["storage-earliest.h5"])}
		root, err := f.open()
		if err != nil {
			t.Fatal(err)
		}
		group, _ := root.Get(path.Dir(name))
		address := group.links[path.Base(name)].address
		want, _ := elementsOf(root, f.object(address, name).Array)

		h := f.newWalk().header(address)
		layout := &h[messageLayout][0].data
		class, rest := (*layout)[1], (*layout)[2:]
		switch class {
		case layoutCompact:
			rest = slices.Concat(make([]byte, 16), rest[:2], []byte{0, 0}, rest[2:])
		case layoutChunked:
			rest = rest[1:]
		}
		*layout = slices.Concat([]byte{2, 4, class, 0, 0, 0, 0, 0}, rest)
		if got, err := elementsOf(root, f.dataSet(h, name)); err != nil || !slices.Equal(got, want) || len(got) == 0 {
			t.Errorf("%s gives %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestRefusesTheRestByName(t *testing.T) {
	for _, name := range []string{"refused-earliest.h5", "refused-latest.h5"} {
		root, err := Open(section(fromH5py(t)[name]))
		if err != nil {
			t.Fatal(err)
		}
		for member, want := range map[string]string{
			"lzf": "filter lzf", "scaled": "filter scale-offset", "unknown": "filter number 40000",
			"outside": "external files", "link": "external link", "virtual": "virtual data set",
			"loop": "more than 16 soft links", "dangling": `"gone" is not in the file`,
			"ragged": "variable length", "opaque": "opaque", "regions": "region references",
			"committed": "committed data type", "vast": "3.6 TiB",
		} {
			o, err := root.Get(member)
			if err == nil {
				_, err = o.Array.Open()
			}
			if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), member+": ") || !strings.Contains(err.Error(), want) {
				t.Errorf("%s of %s gives %v, want an input error with %q", member, name, err, want)
			}
		}
	}
}
