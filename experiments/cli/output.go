package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/harmonium/harmonium/experiments/internal/data"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/store"
)

// output is the file that -o names.
type output struct {
	path  *string
	force *bool

	pictures bool // it may be a PNG file or a folder
}

func outputFlags(flags *flag.FlagSet) output {
	return output{path: flags.String("o", "", "write to `FILE`: .npy, .npz or .csv"), force: forceFlag(flags)}
}

func forceFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("force", false, "replace the output file if it exists")
}

func (o output) kind() string { return strings.ToLower(filepath.Ext(*o.path)) }

// check refuses, before any work, an output that could not be written.
func (o output) check() error {
	switch kind := o.kind(); {
	case *o.path == "":
		return missingFlag("-o")
	case o.isFolder():
		return o.checkFolder()
	case kind == ".npy" || kind == ".npz" || kind == ".csv" || kind == pngKind && o.pictures:
		return mayWrite(*o.path, *o.force)
	case o.pictures:
		return fault.Inputf("-o %s: end the name with .npy, .npz or .csv; pictures can also go to a .png file or a folder", *o.path)
	}
	return fault.Inputf("-o %s: end the name with .npy, .npz or .csv", *o.path)
}

func mayWrite(path string, force bool) error {
	if exists(path) && !force {
		return fault.Inputf("%s already exists; name another file, or add -force to replace it", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fault.Inputf("cannot write %s: there is no folder %s; make it first", path, filepath.Dir(path))
	}
	return nil
}

// write saves x, under key in an .npz file. An .npy file has no room for ids, so they go in a file beside it.
// Any axes are those of a row in an .npy file.
func (o output) write(stdout io.Writer, key string, x *dense.Matrix, columns, ids []string, axes ...int) (err error) {
	switch o.kind() {
	case ".csv":
		err = store.WriteFile(*o.path, func(w io.Writer) error { return data.WriteCSV(w, data.Features{Matrix: x, Columns: columns, IDs: ids}) })
	case ".npz":
		a := store.New()
		a.Put(key, x)
		if ids != nil {
			a.PutStrings("ids", ids)
		}
		err = a.Write(*o.path)
	default:
		if err = o.writeIDs(stdout, ids); err == nil {
			err = store.WriteMatrix(*o.path, x, axes...)
		}
	}
	if err == nil {
		fmt.Fprintf(stdout, "%s: %d rows, %d columns\n", *o.path, x.Rows, x.Cols)
	}
	return err
}

func (o output) writeIDs(stdout io.Writer, ids []string) error {
	if ids == nil {
		return nil
	}
	path := strings.TrimSuffix(*o.path, filepath.Ext(*o.path)) + ".ids.csv"
	if err := mayWrite(path, *o.force); err != nil {
		return err
	}
	rows := make([][]any, len(ids))
	for i, id := range ids {
		rows[i] = []any{id}
	}
	fmt.Fprintf(stdout, "%s: the rows' ids\n", path)
	return store.WriteTable(path, []string{"id"}, rows)
}
