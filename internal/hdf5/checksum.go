package hdf5

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// lookup3 is Bob Jenkins's hash of that name, with a seed of 0. It guards the newer structures.
//
// Its state is three words, and it adds the data to them twelve bytes at a time. Between blocks it
// stirs the state in six rounds, and after the last block, which is padded with zeros, in seven others.
// Each round gives the three words their roles in turn.
func lookup3(data []byte) uint32 {
	const blockSize = 12
	seed := 0xdeadbeef + uint32(len(data))
	state := [3]uint32{seed, seed, seed}
	for len(data) > 0 {
		var block [blockSize]byte
		data = data[copy(block[:], data):]
		for i := range state {
			state[i] += binary.LittleEndian.Uint32(block[4*i:])
		}
		if len(data) == 0 {
			break
		}
		for round, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := &state[round%3], &state[(round+1)%3], &state[(round+2)%3]
			*x = (*x - *z) ^ bits.RotateLeft32(*z, turn)
			*z += *y
		}
	}
	for round, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := &state[(round+2)%3], state[(round+1)%3]
		*x = (*x ^ y) - bits.RotateLeft32(y, turn)
	}
	return state[2]
}

// matchesFletcher32 reports whether stored is the Fletcher checksum of data, read as big-endian
// 16-bit words. Its low half is their sum, and its high half the sum of the running sums, both
// modulo 65535. A half may be written as 65535 where it is 0.
func matchesFletcher32(data []byte, stored uint32) bool {
	const modulus = 1<<16 - 1
	var sum, sumOfSums uint32
	for pair := range slices.Chunk(data, 2) {
		var word [2]byte
		copy(word[:], pair)
		sum = (sum + uint32(binary.BigEndian.Uint16(word[:]))) % modulus
		sumOfSums = (sumOfSums + sum) % modulus
	}
	return sum == stored&0xffff%modulus && sumOfSums == stored>>16%modulus
}
