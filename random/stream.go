// Package random provides the reproducible stream of random numbers that every sampler takes as an
// argument.
//
// A stream is a key and a count of draws, and its numbers are the Threefry cipher of that count.
// So a matrix is filled in vectors and on many threads, with the same result at any number of them.
// Integers and uniform numbers are also the same on every processor; normal numbers may differ in
// their last bits between instruction sets. Streams are not for cryptography.
package random

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/internal/kernel"
)

// Stream is a sequence of random numbers. It is not safe for concurrent use: Fork one for each
// piece of parallel work.
type Stream struct {
	key   kernel.Key
	draws uint64
}

var (
	_ rand.Source                = (*Stream)(nil)
	_ encoding.BinaryMarshaler   = (*Stream)(nil)
	_ encoding.BinaryUnmarshaler = (*Stream)(nil)
)

// New returns the stream of a seed.
func New(seed uint64) *Stream {
	return hashed(binary.LittleEndian.AppendUint64(nil, seed))
}

// Fork returns an independent stream that depends only on the label and on how s was made. It does
// not advance s and ignores what s has drawn, so the same label gives the same stream again.
func (s *Stream) Fork(label string) *Stream {
	return hashed(append(s.appendKey(nil), label...))
}

func hashed(material []byte) *Stream {
	sum := sha256.Sum256(material)
	return &Stream{key: readKey(sum[:])}
}

// Uint64 returns 64 random bits.
func (s *Stream) Uint64() uint64 {
	draw := s.next()
	x := s.key.Threefry([4]uint32{math.MaxUint32, math.MaxUint32, uint32(draw), uint32(draw >> 32)})
	return uint64(x[0]) | uint64(x[1])<<32
}

// Rand returns a generator of integers, permutations and the like that draws from s.
func (s *Stream) Rand() *rand.Rand { return rand.New(s) }

// Uniform fills t with independent numbers in the open interval (0, 1). It panics unless t is
// contiguous and holds float32 or float64.
func (s *Stream) Uniform(t *tensor.Dense) { s.fill(t, FillUniform[float32], FillUniform[float64]) }

// Normal is like Uniform for standard normal numbers.
func (s *Stream) Normal(t *tensor.Dense) { s.fill(t, FillNormal[float32], FillNormal[float64]) }

// FillUniform is Stream.Uniform for a slice.
func FillUniform[T float32 | float64](s *Stream, dst []T) { kernel.Uniform(dst, s.key, s.next()) }

// FillNormal is Stream.Normal for a slice.
func FillNormal[T float32 | float64](s *Stream, dst []T) { kernel.Normal(dst, s.key, s.next()) }

func (s *Stream) fill(t *tensor.Dense, single func(*Stream, []float32), double func(*Stream, []float64)) {
	switch {
	case !t.DataOrder().IsContiguous():
		panic("random: cannot fill a view with gaps")
	case t.Dtype() == tensor.Float32:
		single(s, t.Float32s())
	case t.Dtype() == tensor.Float64:
		double(s, t.Float64s())
	default:
		panic(fmt.Sprintf("random: cannot fill a tensor of %v", t.Dtype()))
	}
}

func (s *Stream) next() uint64 {
	s.draws++
	return s.draws - 1
}

// A saved stream is this prefix, the key and the count of draws.
const (
	statePrefix = "threefry:"
	keySize     = 16
	stateSize   = len(statePrefix) + keySize + 8
)

// MarshalBinary returns the state of s, from which UnmarshalBinary continues it.
func (s *Stream) MarshalBinary() ([]byte, error) {
	return binary.LittleEndian.AppendUint64(s.appendKey([]byte(statePrefix)), s.draws), nil
}

// UnmarshalBinary restores a state that MarshalBinary returned.
func (s *Stream) UnmarshalBinary(data []byte) error {
	if len(data) != stateSize || string(data[:len(statePrefix)]) != statePrefix {
		return fmt.Errorf("random: these %d bytes are not a saved stream", len(data))
	}
	data = data[len(statePrefix):]
	s.key, s.draws = readKey(data), binary.LittleEndian.Uint64(data[keySize:])
	return nil
}

func (s *Stream) appendKey(b []byte) []byte {
	for _, word := range s.key {
		b = binary.LittleEndian.AppendUint32(b, word)
	}
	return b
}

func readKey(b []byte) (key kernel.Key) {
	for i := range key {
		key[i] = binary.LittleEndian.Uint32(b[4*i:])
	}
	return key
}
