package npy

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// chunkBytes is the most that reading or writing holds beside the array itself.
const chunkBytes = 1 << 16

// Decoder reads packed elements of one type from a stream.
type Decoder struct {
	r     io.Reader
	dtype Dtype
	chunk []byte
}

// NewDecoder returns a Decoder that reads no more of r than it is asked for.
func NewDecoder(r io.Reader, t Dtype) *Decoder { return &Decoder{r: r, dtype: t} }

// next reads up to n elements, and returns them in little-endian order.
func (d *Decoder) next(n int) ([]byte, error) {
	size := d.dtype.Size
	n = min(n, max(chunkBytes/size, 1))
	d.chunk = slices.Grow(d.chunk[:0], n*size)[:n*size]
	if err := readFull(d.r, d.chunk); err != nil {
		return nil, err
	}
	if d.dtype.Kind == Unicode {
		size = 4
	}
	if d.dtype.BigEndian && d.dtype.Kind != Bytes && size > 1 {
		for word := range slices.Chunk(d.chunk, size) {
			slices.Reverse(word)
		}
	}
	return d.chunk, nil
}

// Numbers fills dst with the next elements of d, which must be numeric.
func Numbers[T Number](d *Decoder, dst []T) error {
	for len(dst) > 0 {
		src, err := d.next(len(dst))
		if err != nil {
			return err
		}
		n := len(src) / d.dtype.Size
		Convert(dst[:n], src, d.dtype)
		dst = dst[n:]
	}
	return nil
}

// Strings fills dst with the next elements of d, which must be text.
func (d *Decoder) Strings(dst []string) error {
	for i := range dst {
		src, err := d.next(1)
		if err != nil {
			return err
		}
		if d.dtype.Kind == Unicode {
			var text []byte
			for char := range slices.Chunk(src, 4) {
				text = utf8.AppendRune(text, rune(le.Uint32(char)))
			}
			src = text
		}
		dst[i] = strings.Clone(strings.TrimRight(string(src), "\x00"))
	}
	return nil
}

var le = binary.LittleEndian

// Convert fills dst with the little-endian numbers at the start of src.
func Convert[T Number](dst []T, src []byte, t Dtype) {
	t.BigEndian = false
	switch t {
	case Dtype{Kind: Float, Size: 4}:
		for i := range dst {
			dst[i] = T(math.Float32frombits(le.Uint32(src[4*i:])))
		}
	case Dtype{Kind: Float, Size: 8}:
		for i := range dst {
			dst[i] = T(math.Float64frombits(le.Uint64(src[8*i:])))
		}
	case Dtype{Kind: Uint, Size: 1}:
		for i := range dst {
			dst[i] = T(src[i])
		}
	default:
		for i := range dst {
			dst[i] = element[T](src[i*t.Size:(i+1)*t.Size], t.Kind)
		}
	}
}

// element decodes one little-endian number of the rarer types.
func element[T Number](src []byte, kind Kind) T {
	var word [8]byte
	copy(word[:], src)
	bits := le.Uint64(word[:])
	switch {
	case kind == Bool:
		return T(min(bits, 1))
	case kind == Uint:
		return T(bits)
	case kind == Int:
		unused := 64 - 8*len(src)
		return T(int64(bits) << unused >> unused)
	case len(src) == 2:
		return T(half(uint16(bits)))
	}
	return T(longDouble(bits, le.Uint64(src[8:])))
}

// half decodes IEEE binary16.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// longDouble decodes NumPy's float128 as x86 stores it: 80 bits, with the leading 1 written out, and then
// padding. Other processors use the same name for IEEE binary128, which seldom has that bit set and
// so is mostly seen to be invalid; it comes out as an infinity, which no reader of data accepts.
func longDouble(mantissa, rest uint64) float64 {
	sign, exponent := 1-2*float64(rest>>15&1), int(rest&0x7fff)
	switch {
	case exponent == 0x7fff && mantissa<<1 != 0:
		return math.NaN()
	case exponent == 0x7fff, exponent != 0 && mantissa>>63 == 0:
		return math.Inf(int(sign))
	}
	return sign * math.Ldexp(float64(mantissa), exponent-16383-63)
}
