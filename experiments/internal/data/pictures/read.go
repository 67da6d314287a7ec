package pictures

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"
	"os"

	"github.com/harmonium/harmonium/experiments/internal/data/sheet"
	"github.com/harmonium/harmonium/experiments/internal/dataset"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/memory"
)

// MaxPixels is the size of the largest picture: 134 million pixels.
const MaxPixels = 1 << 27

// Read decodes files as 0 to 1. If they share a size they become the rows of a matrix, in which an empty
// path leaves a row of zeros. If any is in colour, all are.
func Read(paths []string, p dense.Precision) (dataset.Block, error) {
	sizes, channels, err := measure(paths)
	if err != nil {
		return dataset.Block{}, err
	}
	var common image.Point
	total, uniform := 0, true
	for i, size := range sizes {
		if paths[i] != "" {
			uniform = uniform && (total == 0 || size == common)
			common, total = size, total+size.X*size.Y*channels
		}
	}
	if !uniform {
		return readRagged(paths, sizes, channels, total)
	}
	block := dataset.Block{Shape: []int{common.Y, common.X}}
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
		if err := decode(path, common, channels, block.Matrix.Slice(i, i+1)); err != nil {
			return block, err
		}
	}
	return block, nil
}

func readRagged(paths []string, sizes []image.Point, channels, total int) (block dataset.Block, err error) {
	if err := memory.Need(memory.Bytes(4, total), fmt.Sprintf("a set of %d pictures", len(paths))); err != nil {
		return block, err
	}
	pixels := make([]float32, total)
	for i, size := range sizes {
		if paths[i] == "" {
			return block, errors.New("some ids have no picture, which can be marked only if all the pictures have one size")
		}
		n := size.X * size.Y * channels
		block.Images = append(block.Images, dataset.Image{Height: size.Y, Width: size.X, Channels: channels, Pixels: pixels[:n:n]})
		if err := decode(paths[i], size, channels, dense.Of(1, n, pixels[:n])); err != nil {
			return block, err
		}
		pixels = pixels[n:]
	}
	return block, nil
}

// measure reads only the headers, so that a file that claims a huge picture is refused at once.
func measure(paths []string) (sizes []image.Point, channels int, err error) {
	sizes, channels = make([]image.Point, len(paths)), 1
	for i, path := range paths {
		if path == "" {
			continue
		}
		err := withFile(path, func(r *bufio.Reader) error {
			grey := isGreyPNG(r)
			config, _, err := image.DecodeConfig(r)
			if err != nil {
				return unreadable(err)
			}
			if pixels := memory.Bytes(config.Width, config.Height); pixels == 0 || pixels > MaxPixels {
				return fmt.Errorf("it claims %d×%d pixels; a picture may have from 1 to %d", config.Width, config.Height, MaxPixels)
			}
			if sizes[i] = image.Pt(config.Width, config.Height); !grey && !isGrey(config.ColorModel) {
				channels = 3
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
	}
	return sizes, channels, nil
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

// decode writes a picture into the one row of dst. What is transparent is laid over white.
func decode(path string, size image.Point, channels int, dst *dense.Matrix) error {
	return withFile(path, func(r *bufio.Reader) error {
		const perPixel = 24 // the most that a decoder holds, for a progressive JPEG
		if err := memory.Need(memory.Bytes(perPixel, size.X, size.Y), "decoding it"); err != nil {
			return err
		}
		decoded, _, err := image.Decode(r)
		if err != nil {
			return unreadable(err)
		}
		im, ok := decoded.(image.RGBA64Image)
		if !ok || im.Bounds() != (image.Rectangle{Max: size}) {
			return unreadable(errors.New("its size is not the one in its header"))
		}
		const opaque = 0xffff
		for y := range size.Y {
			for x := range size.X {
				c := im.RGBA64At(x, y)
				rgb := [3]uint16{c.R, c.G, c.B}
				for k, value := range rgb[:channels] {
					dst.Set(0, (y*size.X+x)*channels+k, (float64(value)+float64(opaque-c.A))/opaque)
				}
			}
		}
		return nil
	})
}

func withFile(path string, use func(*bufio.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := use(bufio.NewReader(f)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func unreadable(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("it cannot be read as PNG or JPEG (%w); save it again, or move it away", err)
}
