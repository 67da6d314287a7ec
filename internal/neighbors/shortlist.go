package neighbors

import (
	"cmp"
	"math"
	"slices"
)

// candidate is a point whose score lies between low and high.
type candidate struct {
	low, high float64
	distance  float64 // negative until it is needed
	point     int
}

// shortlist holds the points that may yet be among one query's k nearest.
type shortlist struct {
	limit      float64   // no score above this can be among them
	highs      []float64 // a max-heap of the k lowest upper ends
	candidates []candidate
	slack      float64 // the query's share of each interval's width
	distance   func(point int) float64
}

func newShortlists(n, k int) []shortlist {
	room := 2*k + 32
	highs, candidates := make([]float64, n*k), make([]candidate, n*room)
	lists := make([]shortlist, n)
	for i := range lists {
		lists[i].highs = highs[i*k:][:k]
		lists[i].candidates = candidates[i*room : i*room : (i+1)*room]
	}
	return lists
}

func (s *shortlist) reset(slack float64, distance func(int) float64) {
	s.limit, s.slack, s.distance, s.candidates = math.Inf(1), slack, distance, s.candidates[:0]
	for i := range s.highs {
		s.highs[i] = s.limit
	}
}

// offer adds a point with the lower end of its interval, and its own share of the width.
func (s *shortlist) offer(point int, low, slack float64) {
	if len(s.candidates) == cap(s.candidates) {
		if s.prune(); 4*len(s.candidates) > 3*cap(s.candidates) {
			s.settle()
		}
	}
	high := low + slack + s.slack
	s.candidates = append(s.candidates, candidate{low, high, -1, point})
	if high < s.limit {
		replaceTop(s.highs, high)
		s.limit = s.highs[0]
	}
}

func (s *shortlist) prune() {
	kept := s.candidates[:0]
	for _, c := range s.candidates {
		if c.low <= s.limit {
			kept = append(kept, c)
		}
	}
	s.candidates = kept
}

// settle puts the candidates in their exact order and keeps the first k.
func (s *shortlist) settle() {
	slices.SortFunc(s.candidates, func(a, b candidate) int { return cmp.Compare(a.low, b.low) })
	for from := 0; from < len(s.highs); {
		to, reach := from+1, s.candidates[from].high
		for ; to < len(s.candidates) && s.candidates[to].low <= reach; to++ {
			reach = max(reach, s.candidates[to].high)
		}
		if to-from > 1 {
			s.sortByDistance(s.candidates[from:to])
		}
		from = to
	}
	s.candidates = s.candidates[:len(s.highs)]
}

func (s *shortlist) sortByDistance(overlapping []candidate) {
	for i, c := range overlapping {
		if c.distance < 0 {
			overlapping[i].distance = s.distance(c.point)
		}
	}
	slices.SortFunc(overlapping, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), a.point-b.point)
	})
}

func (s *shortlist) nearest() []int {
	s.prune()
	s.settle()
	points := make([]int, len(s.candidates))
	for i, c := range s.candidates {
		points[i] = c.point
	}
	return points
}

// replaceTop puts x in place of the largest value of a max-heap.
func replaceTop(heap []float64, x float64) {
	i := 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= x {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = x
}
