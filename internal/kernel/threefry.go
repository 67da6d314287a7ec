package kernel

import "math/bits"

// Key selects one of the 2¹²⁸ random functions of a counter.
type Key [4]uint32

const (
	threefryRounds = 13
	// scheduleLength is the number of key words added: four at the start and every fourth round.
	scheduleLength = 4 * (threefryRounds/4 + 1)
	// groupCounters is how many consecutive counters are encrypted side by side. Their first words
	// are stored first, then their second words, and so on, whatever the width of a vector.
	groupCounters = 16
	groupWords    = 4 * groupCounters
)

var threefryRotations = [8][2]int{{10, 26}, {11, 21}, {13, 27}, {23, 5}, {6, 20}, {17, 11}, {25, 10}, {18, 20}}

func (k Key) schedule() (s [scheduleLength]uint32) {
	const parity = 0x1BD11BDA
	extended := [5]uint32{k[0], k[1], k[2], k[3], parity ^ k[0] ^ k[1] ^ k[2] ^ k[3]}
	for i := range s {
		s[i] = extended[(i/4+i%4)%5]
		if i%4 == 3 {
			s[i] += uint32(i / 4)
		}
	}
	return s
}

// Threefry returns the random bits of one counter: Threefry-4×32 with 13 rounds (Salmon et al.,
// "Parallel random numbers: as easy as 1, 2, 3", 2011).
func (k Key) Threefry(counter [4]uint32) [4]uint32 {
	s := k.schedule()
	return threefry(&s, counter[0], counter[1], counter[2], counter[3])
}

func threefry(s *[scheduleLength]uint32, a, b, c, d uint32) [4]uint32 {
	for round := range threefryRounds {
		if round%4 == 0 {
			a, b, c, d = a+s[round], b+s[round+1], c+s[round+2], d+s[round+3]
		}
		r := threefryRotations[round%8]
		a, c = a+b, c+d
		b, d = bits.RotateLeft32(d, r[1])^c, bits.RotateLeft32(b, r[0])^a
	}
	if threefryRounds%2 == 1 {
		b, d = d, b
	}
	return [4]uint32{a, b, c, d}
}

// randomBitsGo fills whole groups, counting c0 up.
func randomBitsGo(dst []uint32, schedule *[scheduleLength]uint32, c0, c1, c2, c3 uint32) {
	for ; len(dst) > 0; dst = dst[groupWords:] {
		for i := range groupCounters {
			for w, word := range threefry(schedule, c0, c1, c2, c3) {
				dst[w*groupCounters+i] = word
			}
			c0++
		}
	}
}
