package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
)

// PictureOptions say how all the sources of a view give their pictures.
type PictureOptions struct {
	OnePicture  bool   `option:"one_picture" help:"an array of height × width, or height × width × 3, is one picture and not a row for each line of it"`
	Transparent string `option:"transparent" help:"what a picture file's transparent pixels are: laid over white, as by default, or missing" choices:"white,missing"`
}

// asOnePicture makes a single row of an array whose rows are the lines of a picture. It leaves a stack of pictures as it is.
func (p *part) asOnePicture(src *Source) error {
	isArray := slices.Contains([]format{formatNPY, formatNPZ, formatMAT, formatHDF5}, p.format)
	shape := []int{p.Rows, p.Cols}
	switch {
	case !isArray || p.Rows == 1 || src.Columns != nil || src.Shape != nil || src.ID != "":
		return nil
	case len(p.Shape) == 2 && p.Shape[1] == 3:
		shape = append(shape[:1], p.Shape...)
	case p.Shape != nil && !slices.Equal(p.Shape, []int{p.Cols, 1}):
		return nil
	}
	lines := p.Sheet
	p.Sheet = &sheet.Sheet{Rows: 1, Cols: lines.Rows * lines.Cols, Shape: shape, Notes: lines.Notes, Warnings: lines.Warnings, Scan: func(sink *sheet.Sink) error {
		pixels, err := lines.Matrix(indices.UpTo(lines.Cols))
		for at := 0; err == nil && at < len(pixels.F64); at++ {
			sink.Set(0, at, pixels.F64[at])
		}
		return err
	}}
	return sheet.CheckSize(1, p.Cols)
}

// applyMask makes the pixels of a block missing where its source's mask is bright.
func (l *loader) applyMask(in *input, block splits.Block) error {
	key := in.key + ".mask"
	if !block.HoldsPictures() {
		return fault.Atf(key, "a mask is for pictures, and these rows are plain columns; give the view a shape, or write NaN in the missing cells")
	}
	masks, err := l.readMasks(key, in.src.Mask)
	if err != nil {
		return err
	}
	if masks.Len() != 1 && masks.Len() != in.rows() {
		return fault.Atf(key, "there are %s for %s; give one for each, in the same order, or one for all", count(masks.Len(), "mask"), count(in.rows(), "picture"))
	}
	for i, row := range in.place {
		if row == sheet.Dropped {
			continue
		}
		mask, im := masks.Image(i%masks.Len()), block.Image(row)
		if mask.Height != im.Height || mask.Width != im.Width {
			return fault.Atf(key, "picture %d is %d×%d, and its mask is %d×%d; give them one size", i+1, im.Height, im.Width, mask.Height, mask.Width)
		}
		// Half the brightest value leaves out the faint halo that compression or smoothing puts around a stroke.
		pixels, threshold := block.Row(row), slices.Max(mask.Pixels)/2
		for at := range pixels.Cols {
			if slices.Max(mask.Pixels[at/im.Channels*mask.Channels:][:mask.Channels]) > threshold {
				pixels.Set(0, at, math.NaN())
			}
		}
	}
	return nil
}

func (l *loader) readMasks(key, path string) (masks splits.Block, err error) {
	l.pictures = PictureOptions{OnePicture: true}
	in, err := l.openSource(key, File(path), nil)
	if err != nil {
		return masks, err
	}
	if err := in.settleColumns(nil, nil); err != nil {
		return masks, err
	}
	in.place = indices.UpTo(in.rows())
	if masks, err = l.fill(in, in.rows()); err == nil && (!masks.HoldsPictures() || slices.ContainsFunc(masks.Matrices(), (*dense.Matrix).HasMissing)) {
		err = fault.At(key, fmt.Errorf("%s is no mask; give a picture or an array that is bright where pixels are missing, and 0 elsewhere", path))
	}
	return masks, err
}
