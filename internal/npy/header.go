package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/internal/memory"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeader     = 1 << 16 // bytes
	maxDimensions = 64      // NumPy's own limit
	maxTextBytes  = 1 << 28 // in one element
)

// Kind is a class of element, by NumPy's letter for it.
type Kind byte

// The kinds that can be read.
const (
	Bool    Kind = 'b'
	Int     Kind = 'i'
	Uint    Kind = 'u'
	Float   Kind = 'f'
	Unicode Kind = 'U'
	Bytes   Kind = 'S'
)

// Dtype is the stored form of one element.
type Dtype struct {
	Kind      Kind
	Size      int // in bytes
	BigEndian bool
}

// IsText reports whether the elements are strings.
func (t Dtype) IsText() bool { return t.Kind == Unicode || t.Kind == Bytes }

func (t Dtype) String() string {
	switch t.Kind {
	case Bool:
		return "bool"
	case Int:
		return fmt.Sprint("int", 8*t.Size)
	case Uint:
		return fmt.Sprint("uint", 8*t.Size)
	case Float:
		return fmt.Sprint("float", 8*t.Size)
	}
	return "text"
}

// Header describes the elements that follow it.
type Header struct {
	Dtype   Dtype
	Shape   []int
	Fortran bool // the first index changes fastest
}

// Len returns the number of elements.
func (h Header) Len() int { return int(memory.Bytes(h.Shape...)) }

// Size returns the bytes that the elements take, or math.MaxInt64 if that overflows.
func (h Header) Size() int64 { return memory.Bytes(h.Len(), h.Dtype.Size) }

// String gives the shape and type: 3×4 float32.
func (h Header) String() string { return FormatShape(h.Shape) + " " + h.Dtype.String() }

// FormatShape writes dimensions as 3×4.
func FormatShape(shape []int) string {
	if len(shape) == 0 {
		return "1"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "×")
}

var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:\[|['"]([<>|=]?)([a-zA-Z])(\d*)[^'"]*['"])`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// ReadHeader reads up to the first element, and no further.
func ReadHeader(r io.Reader) (Header, error) {
	var start [len(Magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(Magic)]) != Magic {
		return Header{}, errors.New("it is not a .npy array")
	}
	var length [4]byte
	field := length[:]
	switch version := start[len(Magic)]; version {
	case 1:
		field = length[:2]
	case 2, 3:
	default:
		return Header{}, fmt.Errorf("it has version %d of the .npy format; versions 1 to 3 can be read", version)
	}
	if err := readFull(r, field); err != nil {
		return Header{}, err
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxHeader {
		return Header{}, fmt.Errorf("its header claims to be %d bytes long; the limit is %d", n, maxHeader)
	}
	text := make([]byte, n)
	if err := readFull(r, text); err != nil {
		return Header{}, err
	}
	return parseHeader(string(text))
}

func parseHeader(text string) (Header, error) {
	descr, fortran, shape := descrField.FindStringSubmatch(text), fortranField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return Header{}, errors.New("its .npy header is damaged")
	}
	t, err := parseDtype(descr[1], descr[2], descr[3])
	if err != nil {
		return Header{}, err
	}
	h := Header{Dtype: t, Fortran: fortran[1] == "True"}
	for _, word := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(word, "L")) // Python 2 wrote 3L
		if err != nil || n < 0 || len(h.Shape) == maxDimensions {
			return Header{}, fmt.Errorf("its .npy header has the impossible shape (%.80s)", shape[1])
		}
		h.Shape = append(h.Shape, n)
	}
	if h.Size() == math.MaxInt64 {
		return Header{}, fmt.Errorf("its header claims an array of %s, more than any file holds", h)
	}
	return h, nil
}

func parseDtype(order, kind, digits string) (Dtype, error) {
	if kind == "" {
		return Dtype{}, errors.New("it holds records with named fields; save a plain array, such as numpy.lib.recfunctions.structured_to_unstructured(a)")
	}
	size, _ := strconv.Atoi(digits) // no digits give 0, and too many the largest int; no type has either size
	t := Dtype{Kind: Kind(kind[0]), Size: size, BigEndian: order == ">"}
	switch kind + digits {
	case "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16":
		return t, nil
	}
	switch {
	case t.IsText() && size > 0 && size <= maxTextBytes/4:
		if t.Kind == Unicode {
			t.Size *= 4
		}
		return t, nil
	case kind == "c":
		return t, errors.New("it holds complex numbers; save their real part or their magnitude")
	case kind == "O":
		return t, errors.New("it holds pickled Python objects; save a.astype(float) or a.astype(str)")
	case kind == "M" || kind == "m":
		return t, errors.New("it holds dates or durations; save a.astype('int64')")
	}
	return t, fmt.Errorf("it holds elements of the unknown type %.20q; save a.astype(float)", kind+digits)
}

// encode returns everything that comes before the elements, padded to 64 bytes as NumPy does.
func (h Header) encode() []byte {
	size := h.Dtype.Size
	if h.Dtype.Kind == Unicode {
		size /= 4
	}
	var shape strings.Builder
	for _, n := range h.Shape {
		fmt.Fprintf(&shape, "%d,", n)
	}
	text := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", h.Dtype.Kind, size, &shape)
	text += strings.Repeat(" ", 63-(len(Magic)+4+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text))), text...)
}

// ErrShort is the error for a file that holds less than its header promises.
var ErrShort = errors.New("the file ends too soon; copy or download it again")

func readFull(r io.Reader, p []byte) error {
	_, err := io.ReadFull(r, p)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrShort
	}
	return err
}
