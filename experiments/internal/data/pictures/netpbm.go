package pictures

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
)

// PGM and PPM, as pgm(5) and ppm(5) define them: P2 and P3 hold decimal numbers, and P5 and P6 bytes.
func init() {
	for _, magic := range []string{"P2", "P3", "P5", "P6"} {
		image.RegisterFormat("netpbm", magic, decodeNetpbm, func(r io.Reader) (image.Config, error) {
			h, err := readNetpbmHeader(bufio.NewReader(r))
			return h.Config, err
		})
	}
}

type netpbmHeader struct {
	image.Config
	plain    bool
	channels int
	white    int
}

func readNetpbmHeader(r *bufio.Reader) (h netpbmHeader, err error) {
	var magic [2]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return h, err
	}
	h.plain, h.channels, h.ColorModel = magic[1] < '4', 1, color.Gray16Model
	if magic[1] == '3' || magic[1] == '6' {
		h.channels, h.ColorModel = 3, color.RGBA64Model
	}
	for _, field := range []*int{&h.Width, &h.Height, &h.white} {
		if *field, err = readDecimal(r); err != nil {
			return h, err
		}
	}
	if h.white < 1 || h.white > math.MaxUint16 {
		return h, fmt.Errorf("its white is %d", h.white)
	}
	return h, nil
}

// readDecimal passes over blanks and comments, and reads a number and the one blank after it.
func readDecimal(r *bufio.Reader) (n int, err error) {
	for digits := 0; ; {
		b, err := r.ReadByte()
		for comment := b == '#'; comment && err == nil && b != '\n' && b != '\r'; {
			b, err = r.ReadByte()
		}
		switch {
		case err == nil && b >= '0' && b <= '9' && n <= MaxPixels:
			n, digits = 10*n+int(b-'0'), digits+1
		case err == nil && b > ' ':
			return 0, errors.New("it has text where a number belongs")
		case digits > 0:
			return n, nil
		case err != nil:
			return 0, err
		}
	}
}

func (h netpbmHeader) readSample(r *bufio.Reader) (int, error) {
	if h.plain {
		return readDecimal(r)
	}
	high, err := r.ReadByte()
	if h.white <= math.MaxUint8 || err != nil {
		return int(high), err
	}
	low, err := r.ReadByte()
	return int(high)<<8 | int(low), err
}

func decodeNetpbm(source io.Reader) (image.Image, error) {
	r := bufio.NewReader(source)
	h, err := readNetpbmHeader(r)
	if err != nil {
		return nil, err
	}
	im := image.NewRGBA64(image.Rect(0, 0, h.Width, h.Height))
	for i := range h.Width * h.Height {
		var rgb [3]uint16
		for k := range h.channels {
			sample, err := h.readSample(r)
			if err != nil {
				return nil, err
			}
			rgb[k] = uint16(math.Round(float64(min(sample, h.white)) * math.MaxUint16 / float64(h.white)))
		}
		im.SetRGBA64(i%h.Width, i/h.Width, color.RGBA64{R: rgb[0], G: rgb[1%h.channels], B: rgb[2%h.channels], A: math.MaxUint16})
	}
	return im, nil
}
