package kernel

import "math/bits"

// Where a vector has sixteen lanes, a table of subset sums fits in one register, and one permutation looks it up for
// sixteen rows of A. That needs neither the cache nor a packed B, and is about half as fast again as tablePass.
//
// Write a two-valued element as its column's middle ± half its rise. The middles' share is the same for all rows.
// Of the rest, opposite signs give opposite sums, so sixteen entries serve a group of five columns. A row's selector
// for a group is ±1 with the entry's number in its lowest bits: it steers the permutation, and then multiplies the result.
// The lanes run down the rows, so the sums are made transposed. In float64 there are eight lanes, and groups of four.

// selectorBits returns the columns of A in a group.
func (r *routines[T]) selectorBits() int { return bits.Len(uint(r.lanes)) }

// registerPass adds the products of the first count segments to beta·C.
func (t *task[T]) registerPass(segments []segment[T], count int, beta T) {
	tile, height := &t.tile, (selectorVectors+1)*t.lanes
	fetch := fetcher[T]{row: tile.Row, col: tile.Col, rows: tile.Rows, cols: tile.Cols}
	whole := tile.Cols - tile.Cols%tableColumns
	sums, selectSums := t.memory.a.take((tile.Cols+t.lanes)*height), t.selectSums[(tile.Rows-1)/t.lanes]
	for i, s := range segments[:count] {
		fetch.ofB = t.nextBlock(segments[i+1 : count])
		recipe, b, middles := t.recipe(s), t.columnsOf(s), t.memory.bases.take(s.depth)
		t.axpby(middles, s.levels.base[s.start:], s.levels.rise[s.start:], s.Alpha, s.Alpha/2)
		follow := func(place, col, cols, stride int) {
			selectSums(sums[place*height:], recipe, middles, b.from(col, 0), fetch.lend(t), stride, s.depth/t.selectorBits(), cols, i)
			fetch.takeBack(t)
		}
		for col := 0; col < whole; col += fetchColumns {
			follow(col, col, min(fetchColumns, whole-col), b.Stride)
		}
		for left := range tile.Cols - whole { // There are at most two. With a stride of 0, each is done three times over.
			follow(whole+left*tableColumns, whole+left, tableColumns, 0)
		}
	}
	copy(sums[(whole+1)*height:][:height], sums[(whole+tableColumns)*height:])
	shared := t.memory.bases.take(tile.Cols)
	for col := range shared {
		shared[col] = t.sum(sums[(col+1)*height-t.lanes:][:t.lanes])
	}
	for top := 0; top < tile.Rows; top += t.lanes {
		rows := min(t.lanes, tile.Rows-top)
		t.mergeTransposed(t.rowsFrom(top), sums[top:], shared, tile.Stride, rows, tile.Cols, beta)
		if count == len(segments) {
			t.finish(top, rows)
		}
	}
}

// recipe returns what selectSums needs of a segment of A. For each group, that is a vector of signed half rises for each
// of its columns, and then the selectors of the task's rows.
func (t *task[T]) recipe(s segment[T]) []T {
	groupBits, rows := t.selectorBits(), ceilDiv(t.tile.Rows, t.lanes)*t.lanes
	stride, groups := groupBits*t.lanes+rows, s.depth/groupBits
	recipe, words := t.memory.b.take((groups+wordGroups)*stride), t.memory.tables.take(rows)
	t.writeSigns(recipe, s.levels.rise[s.start:], stride, groups, s.Alpha/2)
	for group := 0; group < groups; group += wordGroups {
		start := s.start + group*groupBits
		low, shift := s.levels.words(start, t.tile.Row, t.tile.Rows), uint(start)%markBits
		if shift+uint(wordGroups*groupBits) <= markBits || start/markBits == (s.K-1)/markBits {
			for i, word := range low {
				setBitsOf(&words[i], word>>shift)
			}
		} else {
			for i, high := range s.levels.words(start+markBits, t.tile.Row, len(low)) {
				setBitsOf(&words[i], low[i]>>shift|high<<(-shift%markBits))
			}
		}
		t.writeSelectors(recipe[group*stride+groupBits*t.lanes:], words, stride)
	}
	return recipe
}

// columnsOf returns the task's columns of a segment of B, each in one piece, and transposes them if need be.
func (t *task[T]) columnsOf(s segment[T]) Operand[T] {
	flipped := Operand[T]{Data: s.B.Data, Stride: s.B.Stride, Trans: !s.B.Trans}
	return flipped.plain(t.routines, t.tile.Col, s.start, t.tile.Cols, s.depth, t.memory.columns.take(t.tile.Cols*paddedStride[T](s.depth)))
}
