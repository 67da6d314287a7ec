package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/harmonium/harmonium/experiments/internal/data/pictures"
	"github.com/harmonium/harmonium/experiments/internal/runner"
	"github.com/harmonium/harmonium/internal/fault"
)

const pngKind = ".png"

// allowPictures lets -o name a PNG file or a folder too, for a command that calls writeView.
func (o *output) allowPictures(flags *flag.FlagSet) {
	o.pictures = true
	flags.Lookup("o").Usage += "; for pictures, also .png or a folder"
}

func (o output) isFolder() bool {
	info, err := os.Stat(*o.path)
	return o.pictures && *o.path != "" && (o.kind() == "" || err == nil && info.IsDir())
}

// checkFolder accepts a folder that is new or empty.
func (o output) checkFolder() error {
	entries, err := os.ReadDir(*o.path)
	return mayWrite(filepath.Clean(*o.path), *o.force || err == nil && len(entries) == 0)
}

// writeView gives the warnings about some rows of a view, and saves them.
func (o output) writeView(stdout io.Writer, x runner.Values, in newRows) (err error) {
	if !x.Original {
		in.log.Warn(x.NoInverse())
	}
	warn(in.log, in.saved.Warnings())
	switch asPictures := o.isFolder() || o.kind() == pngKind; {
	case !asPictures && x.Matrix == nil:
		return fault.Inputf("-o %s: the pictures differ in size, so they make no array; name a folder", *o.path)
	case !asPictures:
		return o.write(stdout, x.Name, x.Matrix, x.Columns, in.ids, x.Axes()...)
	case !x.HoldsPictures():
		return fault.Inputf("-o %s: the view %s holds no pictures; end the name with .npy, .npz or .csv", *o.path, x.Name)
	case o.isFolder():
		err = pictures.WriteAll(*o.path, x.Block, in.files)
	case x.Len() > 1:
		return fault.Inputf("-o %s: a PNG file holds one picture, and there are %d; name a folder", *o.path, x.Len())
	default:
		err = pictures.Write(*o.path, x.Image(0), pictures.White(x.Block))
	}
	if err == nil {
		fmt.Fprintf(stdout, "%s: pictures of %s (%d), with %g as white\n", *o.path, x.Name, x.Len(), pictures.White(x.Block))
	}
	return err
}
