package descriptor

// vote is the part of a sample that goes to one bin of a histogram.
type vote struct {
	index  int
	weight float64
}

// alongLine shares x, from 0 to n, between the two of n unit bins whose centres are nearest.
func alongLine(x float64, n int) [2]vote {
	i := int(x + 0.5)
	above := x + 0.5 - float64(i)
	return [2]vote{{max(i-1, 0), 1 - above}, {min(i, n-1), above}}
}

// aroundCircle is alongLine where the last bin lies next to the first.
func aroundCircle(x float64, n int) [2]vote {
	i := int(x + 0.5)
	above := x + 0.5 - float64(i)
	votes := [2]vote{{i - 1, 1 - above}, {i, above}}
	if i == 0 || i == n {
		votes[0].index, votes[1].index = n-1, 0
	}
	return votes
}
