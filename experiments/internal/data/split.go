package data

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/harmonium/harmonium/experiments/internal/splits"
	"github.com/harmonium/harmonium/internal/dense"
	"github.com/harmonium/harmonium/internal/fault"
	"github.com/harmonium/harmonium/internal/indices"
	"github.com/harmonium/harmonium/models/dataset"
)

// Split moves rows of set.Train to set.Test and then to set.Validation. Each class gives its share and
// keeps a training row, and each split stays in the input's order. The rows are rearranged in place.
// Sequences are moved whole, and each counts as one row, of the class of its first.
func Split(set *splits.Set, o SplitOptions, source rand.Source) (err error) {
	if o.Test > 0 && set.Test != nil {
		return fault.Atf("test", "the data have test rows of their own; remove this key")
	}
	if o.Validation > 0 && set.Validation != nil {
		return fault.Atf("validation", "the data have validation rows of their own; remove this key, or the views' validation sources")
	}
	rng := rand.New(source)
	if o.Test > 0 {
		if set.Train, set.Test, err = divide(set.Train, o.Test, rng); err != nil {
			return fault.At("test", err)
		}
	}
	if o.Validation > 0 {
		set.Train, set.Validation, err = divide(set.Train, o.Validation, rng)
	}
	return fault.At("validation", err)
}

func divide(all *splits.Split, share float64, rng *rand.Rand) (rest, apart *splits.Split, err error) {
	n := all.Len()
	bounds, noun := indices.UpTo(n+1), "row" // of what is moved as one
	if all.Sequences != nil {
		bounds, noun = dataset.Bounds(all.Sequences, n), "sequence"
	}
	units := len(bounds) - 1
	chosen, total := make([]bool, n), 0
	classes := byClass(pick(all.Labels, bounds[:units]), units)
	for c, quota := range quotas(classes, max(1, int(math.Round(share*float64(units)))), share, rng) {
		members := classes[c]
		rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		for _, unit := range members[:quota] {
			for row := bounds[unit]; row < bounds[unit+1]; row++ {
				chosen[row] = true
				total++
			}
		}
	}
	switch {
	case units == 1 && all.Sequences != nil:
		return all, nil, fault.Inputf("the rows are one sequence, which a split keeps whole; give a source the key sequence, or give the views such rows of their own")
	case total == 0:
		return all, nil, fault.Inputf("no %s can be set apart, as none of the %s shares its class with another; remove this key", noun, count(units, noun))
	}
	order := make([]int, 0, n)
	for _, side := range []bool{false, true} {
		for row := range n {
			if chosen[row] == side {
				order = append(order, row)
			}
		}
	}
	for _, view := range all.Views {
		permute(view.Matrix, order)
	}
	permute(all.Latents, order)
	permute(all.Covariates, order)
	return section(all, order, 0, n-total), section(all, order, n-total, n), nil
}

// byClass returns the rows of each class. The rows without a label are one more class.
func byClass(labels []int, rows int) [][]int {
	if labels == nil {
		return [][]int{indices.UpTo(rows)}
	}
	classes := make([][]int, slices.Max(labels)+1)
	var unlabeled []int
	for row, label := range labels {
		if label == dataset.NoLabel {
			unlabeled = append(unlabeled, row)
		} else {
			classes[label] = append(classes[label], row)
		}
	}
	if unlabeled != nil {
		classes = append(classes, unlabeled)
	}
	return classes
}

// quotas shares out total rows by largest remainder, with ties broken at random. No class gives its last row.
func quotas(classes [][]int, total int, share float64, rng *rand.Rand) []int {
	quota, owed := make([]int, len(classes)), make([]float64, len(classes))
	for c, rows := range classes {
		exact := share * float64(len(rows))
		quota[c] = max(0, min(int(exact), len(rows)-1))
		owed[c], total = exact-float64(quota[c]), total-quota[c]
	}
	order := rng.Perm(len(classes))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(owed[b], owed[a]) })
	for _, c := range order {
		if total > 0 && quota[c] < len(classes[c])-1 {
			quota[c]++
			total--
		}
	}
	return quota
}

// permute makes row i of m what row order[i] was. It follows each cycle, and so needs one spare row.
func permute(m *dense.Matrix, order []int) {
	if m == nil {
		return
	}
	if m.IsLazy() {
		*m = *m.Pick(order)
		return
	}
	spare, done := dense.New(m.Precision(), 1, m.Cols), make([]bool, m.Rows)
	for start := range m.Rows {
		if done[start] {
			continue
		}
		spare.Gather(m, []int{start})
		i := start
		for ; order[i] != start; i = order[i] {
			m.Slice(i, i+1).Gather(m, order[i:i+1])
			done[i] = true
		}
		m.Slice(i, i+1).CopyFrom(spare)
		done[i] = true
	}
}

// section returns some rows of a split whose matrices, and nothing else, have been permuted.
func section(all *splits.Split, order []int, from, to int) *splits.Split {
	rows := order[from:to]
	s := &splits.Split{Labels: pick(all.Labels, rows), IDs: pick(all.IDs, rows), Files: pick(all.Files, rows), Sequences: pick(all.Sequences, rows), Origins: rows}
	if all.Origins != nil {
		s.Origins = pick(all.Origins, rows)
	}
	for _, view := range all.Views {
		if view.Images = pick(view.Images, rows); view.Matrix != nil {
			view.Matrix = view.Matrix.Slice(from, to)
		}
		s.Views = append(s.Views, view)
	}
	if all.Latents != nil {
		s.Latents = all.Latents.Slice(from, to)
	}
	if all.Covariates != nil {
		s.Covariates = all.Covariates.Slice(from, to)
	}
	return s
}
