package pictures

import (
	"fmt"
	"image"
	"io"
	"strconv"

	"github.com/bep/imagemeta"
)

// An orientation is the value of EXIF's tag 274, which says how a stored picture is to be turned upright.
type orientation uint16

const upright orientation = 1

var exifFormats = map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP}

// readOrientation takes a picture as upright unless it has a valid tag, as viewers do.
func readOrientation(r io.ReadSeeker, format string) orientation {
	o := upright
	if _, err := r.Seek(0, io.SeekStart); err != nil || exifFormats[format] == 0 {
		return o
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: r, ImageFormat: exifFormats[format], Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			// The standard asks for 16 bits, but some phones write 32.
			if value, err := strconv.Atoi(fmt.Sprint(tag.Value)); err == nil && value > 0 && value < len(turns) {
				o = orientation(value)
			}
			return imagemeta.ErrStopWalking
		},
	})
	return o
}

// turns gives, for each orientation, what is done to the stored picture: its mirrorings, and then the
// exchange of rows and columns.
var turns = [...]struct{ mirrorX, mirrorY, exchange bool }{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {exchange: true},
	6: {mirrorY: true, exchange: true},
	7: {mirrorX: true, mirrorY: true, exchange: true},
	8: {mirrorX: true, exchange: true},
}

// size returns the size of a stored picture once it is upright.
func (o orientation) size(stored image.Point) image.Point {
	if turns[o].exchange {
		return image.Pt(stored.Y, stored.X)
	}
	return stored
}

// index returns the position, row by row in the upright picture, of a stored pixel.
func (o orientation) index(x, y int, stored image.Point) int {
	turn := turns[o]
	if turn.mirrorX {
		x = stored.X - 1 - x
	}
	if turn.mirrorY {
		y = stored.Y - 1 - y
	}
	if turn.exchange {
		return x*stored.Y + y
	}
	return y*stored.X + x
}
