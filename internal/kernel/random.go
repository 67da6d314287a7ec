package kernel

import (
	"math"
	"unsafe"
)

const (
	// pageLength is how many numbers are made at a time. Box–Muller pairs the two halves of a page.
	pageLength = 512
	// pagesPerPart is one thread's share of a fill.
	pagesPerPart = 16
)

// Uniform fills dst with independent numbers in the open interval (0, 1), which have 23 or 52
// random bits. Element i depends only on key, draw and i: it comes from a counter whose upper half
// is draw.
func Uniform[T Float](dst []T, key Key, draw uint64) { fillRandom(dst, key, draw, false) }

// Normal is like Uniform for standard normal numbers. In float32 none exceeds 5.8 in size.
func Normal[T Float](dst []T, key Key, draw uint64) { fillRandom(dst, key, draw, true) }

type randomJob[T Float] struct {
	dst      []T
	schedule [scheduleLength]uint32
	draw     uint64
	normal   bool
	lastPage [pageLength]T
}

var (
	randomJobs32 freeList[randomJob[float32]]
	randomJobs64 freeList[randomJob[float64]]
)

func fillRandom[T Float](dst []T, key Key, draw uint64, normal bool) {
	jobs := pick[T, freeList[randomJob[T]]](&randomJobs32, &randomJobs64)
	j := jobs.get()
	j.dst, j.schedule, j.draw, j.normal = dst, key.schedule(), draw, normal
	Do(ceilDiv(len(dst), pagesPerPart*pageLength), j)
	j.dst = nil
	jobs.put(j)
}

func (j *randomJob[T]) Run(_, part int) {
	start := part * pagesPerPart * pageLength
	for end := min(len(j.dst), start+pagesPerPart*pageLength); start < end; start += pageLength {
		if rest := j.dst[start:]; len(rest) >= pageLength {
			j.fillPage(rest[:pageLength], start)
		} else {
			j.fillPage(j.lastPage[:], start)
			copy(rest, j.lastPage[:])
		}
	}
}

func (j *randomJob[T]) fillPage(page []T, start int) {
	r, counter := current[T](), uint64(start)*uint64(sizeOf[T]())/16
	words := unsafe.Slice((*uint32)(unsafe.Pointer(&page[0])), pageLength*sizeOf[T]()/4)
	active.randomBits(words, &j.schedule, uint32(counter), uint32(counter>>32), uint32(j.draw), uint32(j.draw>>32))
	r.uniform(page)
	if j.normal {
		r.boxMuller(page[:pageLength/2], page[pageLength/2:])
	}
}

// uniformGo reads the upper bits of each element as a fraction, and moves it half a step off zero.
func uniformGo[T Float](x []T) {
	for i := range x {
		if p := unsafe.Pointer(&x[i]); sizeOf[T]() == 4 {
			x[i] = (T(*(*uint32)(p)>>9) + 0.5) * 0x1p-23
		} else {
			x[i] = (T(*(*uint64)(p)>>12) + 0.5) * 0x1p-52
		}
	}
}

func boxMullerGo[T Float](u, v []T) {
	for i := range u {
		radius := math.Sqrt(-2 * math.Log(float64(u[i])))
		sin, cos := math.Sincos(2 * math.Pi * (float64(v[i]) - 0.5))
		u[i], v[i] = T(radius*cos), T(radius*sin)
	}
}
