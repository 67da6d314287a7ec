// Package assign solves the linear assignment problem by the Hungarian method.
package assign

import "math"

// Best matches rows to distinct columns so that the sum of their gains, which must be finite, is largest.
// It returns each row's column, or -1 for the rows left over when there are more rows than columns.
func Best(gain [][]float64) []int {
	if len(gain) == 0 {
		return nil
	}
	rows, cols := len(gain), len(gain[0])
	if rows > cols {
		return owners(cols, rows, func(i, j int) float64 { return -gain[j][i] })
	}
	match := make([]int, rows)
	for col, row := range owners(rows, cols, func(i, j int) float64 { return -gain[i][j] }) {
		if row >= 0 {
			match[row] = col
		}
	}
	return match
}

// owners returns the row of each column, or -1, in the cheapest matching of all rows ≤ cols rows.
// Each row enters along a shortest augmenting path; the potentials u and v keep reduced costs non-negative.
func owners(rows, cols int, cost func(i, j int) float64) []int {
	root := cols // a spare column that holds the entering row
	u, v := make([]float64, rows), make([]float64, cols+1)
	owner, previous := make([]int, cols+1), make([]int, cols+1)
	reach, seen := make([]float64, cols+1), make([]bool, cols+1)
	for j := range owner {
		owner[j] = -1
	}
	for row := range rows {
		for j := range reach {
			reach[j], seen[j] = math.Inf(1), false
		}
		owner[root] = row
		at := root
		for owner[at] >= 0 {
			seen[at] = true
			next := -1
			for j := range cols {
				if seen[j] {
					continue
				}
				if reduced := cost(owner[at], j) - u[owner[at]] - v[j]; reduced < reach[j] {
					reach[j], previous[j] = reduced, at
				}
				if next < 0 || reach[j] < reach[next] {
					next = j
				}
			}
			step := reach[next]
			for j := range reach {
				if seen[j] {
					u[owner[j]] += step
					v[j] -= step
				} else {
					reach[j] -= step
				}
			}
			at = next
		}
		for ; at != root; at = previous[at] {
			owner[at] = owner[previous[at]]
		}
	}
	return owner[:cols]
}
