package pictures

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"
	"math"
	"os"
	"path/filepath"

	_ "golang.org/x/image/bmp"  // registers the format
	_ "golang.org/x/image/tiff" // registers the format
	_ "golang.org/x/image/webp" // registers the format

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

// MaxPixels is the size of the largest picture: 134 million pixels.
const MaxPixels = 1 << 27

// A header is what a file says of itself.
type header struct {
	stored      image.Point
	orientation orientation
	channels    int
	pages       bool // it is a TIFF of several pages
	holes       bool // its transparent pixels are to be read as missing
}

func (h header) size() image.Point { return h.orientation.size(h.stored) }

// Read decodes files as 0 to 1, upright. If they share a size they become the rows of a matrix, in which an
// empty path leaves a row of zeros. If any is in colour, all are. With holes, a pixel that is over half transparent is NaN.
func Read(paths []string, p dense.Precision, holes bool, warn func(format string, args ...any)) (block splits.Block, err error) {
	headers := make([]header, len(paths))
	var common image.Point
	var stacks []string
	pixels, channels, uniform := 0, 1, true
	for i, path := range paths {
		if path == "" {
			continue
		}
		if headers[i], err = readHeader(path); err != nil {
			return block, err
		}
		headers[i].holes = holes
		size := headers[i].size()
		uniform = uniform && (pixels == 0 || size == common)
		common, pixels, channels = size, pixels+size.X*size.Y, max(channels, headers[i].channels)
		if headers[i].pages {
			stacks = append(stacks, filepath.Base(path))
		}
	}
	if stacks != nil {
		warn("only the first page is read of %s", sheet.List(stacks))
	}
	if !uniform {
		return readRagged(paths, headers, channels, pixels*channels)
	}
	block.Shape = []int{common.Y, common.X}
	if channels > 1 {
		block.Shape = append(block.Shape, channels)
	}
	if block.Matrix, err = sheet.NewMatrix(p, len(paths), common.X*common.Y*channels); err != nil {
		return block, err
	}
	for i, path := range paths {
		if path == "" {
			continue
		}
		if err := decodeInto(block.Matrix.Slice(i, i+1), path, headers[i], channels); err != nil {
			return block, err
		}
	}
	return block, nil
}

func readRagged(paths []string, headers []header, channels, total int) (block splits.Block, err error) {
	if err := memory.Need(memory.Bytes(4, total), fmt.Sprintf("a set of %d pictures", len(paths))); err != nil {
		return block, err
	}
	pixels := make([]float32, total)
	for i, h := range headers {
		if paths[i] == "" {
			return block, errors.New("some ids have no picture, which can be marked only if all the pictures have one size")
		}
		size := h.size()
		n := size.X * size.Y * channels
		block.Images = append(block.Images, splits.Image{Height: size.Y, Width: size.X, Channels: channels, Pixels: pixels[:n:n]})
		if err := decodeInto(dense.Of(1, n, pixels[:n]), paths[i], h, channels); err != nil {
			return block, err
		}
		pixels = pixels[n:]
	}
	return block, nil
}

// IsUnreadable reports whether a file is no picture that can be decoded. That takes as long as reading it.
func IsUnreadable(path string) bool {
	h, err := readHeader(path)
	if err == nil {
		_, err = decode(path, h)
	}
	return errors.Is(err, errUnreadable)
}

// readHeader decodes no pixels, so that a file that claims a huge picture is refused at once.
func readHeader(path string) (h header, err error) {
	err = withFile(path, func(f *os.File) error {
		r := bufio.NewReader(f)
		grey := isGreyPNG(r)
		config, format, err := image.DecodeConfig(r)
		if err != nil {
			return unreadable(err)
		}
		if pixels := memory.Bytes(config.Width, config.Height); pixels == 0 || pixels > MaxPixels {
			return unreadable(fmt.Errorf("it claims %d×%d pixels, and a picture may have from 1 to %d", config.Width, config.Height, MaxPixels))
		}
		h = header{stored: image.Pt(config.Width, config.Height), orientation: readOrientation(f, format), channels: 3}
		if grey || isGrey(config.ColorModel) {
			h.channels = 1
		}
		h.pages = format == "tiff" && hasNextPage(f)
		return nil
	})
	return h, err
}

// hasNextPage reports whether the first directory of a TIFF file points to a second.
func hasNextPage(r io.ReaderAt) bool {
	const entrySize = 12
	read := func(offset int64) []byte {
		word := make([]byte, 4)
		_, _ = r.ReadAt(word, offset) // A short read leaves zeros, and so no page.
		return word
	}
	var order binary.ByteOrder = binary.LittleEndian
	if read(0)[0] == 'M' {
		order = binary.BigEndian
	}
	directory := int64(order.Uint32(read(4)))
	entries := int64(order.Uint16(read(directory)))
	return order.Uint32(read(directory+2+entrySize*entries)) != 0
}

// isGreyPNG recognises grey with transparency, which image/png reports as colour.
func isGreyPNG(r *bufio.Reader) bool {
	const colourType, greyAlpha = 25, 4
	head, err := r.Peek(colourType + 1)
	return err == nil && string(head[1:4]) == "PNG" && head[colourType] == greyAlpha
}

func isGrey(model color.Model) bool {
	palette, indexed := model.(color.Palette)
	for _, c := range palette {
		if r, g, b, _ := c.RGBA(); r != g || g != b {
			return false
		}
	}
	return indexed || model == color.GrayModel || model == color.Gray16Model
}

func decode(path string, h header) (im image.RGBA64Image, err error) {
	err = withFile(path, func(f *os.File) error {
		const perPixel = 24 // the most that a decoder holds, for a progressive JPEG
		if err := memory.Need(memory.Bytes(perPixel, h.stored.X, h.stored.Y), "decoding it"); err != nil {
			return err
		}
		decoded, _, err := image.Decode(f)
		if err != nil {
			return unreadable(err)
		}
		if im, _ = decoded.(image.RGBA64Image); im == nil || im.Bounds() != (image.Rectangle{Max: h.stored}) {
			return unreadable(errors.New("its size is not the one in its header"))
		}
		return nil
	})
	return im, err
}

// decodeInto writes a picture into the one row of dst. What is transparent is laid over white, unless it marks holes.
func decodeInto(dst *dense.Matrix, path string, h header, channels int) error {
	im, err := decode(path, h)
	if err != nil {
		return err
	}
	const opaque = 0xffff
	for y := range h.stored.Y {
		for x := range h.stored.X {
			c, pixel := im.RGBA64At(x, y), h.orientation.index(x, y, h.stored)
			rgb := [3]uint16{c.R, c.G, c.B}
			for k, value := range rgb[:channels] {
				level := (float64(value) + float64(opaque-c.A)) / opaque
				if h.holes { // The colours come multiplied by the opacity.
					if level = float64(value) / float64(c.A); c.A <= opaque/2 {
						level = math.NaN()
					}
				}
				dst.Set(0, pixel*channels+k, level)
			}
		}
	}
	return nil
}

func withFile(path string, use func(*os.File) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := use(f); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

var errUnreadable = errors.New("it cannot be read as a picture")

func unreadable(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("%w (%w); save it again, or set unreadable: skip", errUnreadable, err)
}
