// Package resample picks labelled rows: stratified draws, and folds for cross-validation.
package resample

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Order shuffles the rows so that every prefix is a stratified draw. A prefix holds one row of each
// class before it holds two of any; after that it follows the classes' shares or, if balanced, holds
// as many of each class as its rows allow.
func Order(labels []int, balanced bool, r *rand.Rand) []int {
	order := r.Perm(len(labels))
	sizes, seen := Counts(labels), map[int]int{}
	turn := make([]float64, len(labels))
	for _, row := range order {
		class := labels[row]
		switch rank := float64(seen[class]); {
		case balanced:
			turn[row] = rank
		case rank > 0:
			turn[row] = (rank + 0.5) / float64(sizes[class])
		}
		seen[class]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })
	return order
}

// Counts returns the number of rows with each label, up to the largest.
func Counts(labels []int) []int {
	counts := make([]int, slices.Max(labels)+1)
	for _, class := range labels {
		counts[class]++
	}
	return counts
}

// Fold is one round of cross-validation.
type Fold struct{ Fit, Held []int }

// Folds deals the rows of each class among at most n folds. The only row of a class is never held
// out, so every fold fits every class, and there are no folds if no class has two rows.
func Folds(labels []int, n int, r *rand.Rand) []Fold {
	order, sizes := r.Perm(len(labels)), Counts(labels)
	slices.SortStableFunc(order, func(a, b int) int { return labels[a] - labels[b] })
	heldIn, dealt := make([]int, len(labels)), 0
	for _, row := range order {
		heldIn[row] = -1
		if sizes[labels[row]] > 1 {
			heldIn[row] = dealt % n
			dealt++
		}
	}
	folds := make([]Fold, min(n, dealt))
	for f := range folds {
		for row, in := range heldIn {
			if in == f {
				folds[f].Held = append(folds[f].Held, row)
			} else {
				folds[f].Fit = append(folds[f].Fit, row)
			}
		}
	}
	return folds
}

// Take returns the listed elements of x.
func Take[T any](x []T, rows []int) []T {
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = x[row]
	}
	return out
}

// Agreed counts the places where two lists of labels agree.
func Agreed(a, b []int) int {
	n := 0
	for i := range a {
		if a[i] == b[i] {
			n++
		}
	}
	return n
}
