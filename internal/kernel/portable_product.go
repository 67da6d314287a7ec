package kernel

import "math/bits"

// stripGo returns the strip routine for a number of rows. It works on 2×4 tiles, whose sums fit in
// the registers of any 64-bit processor.
func stripGo[T Float](rows int) func(c, a, b []T, _ *[5]int, ldc, lda, ldb, panelStride, depth, cols int, alpha, beta T) {
	return func(c, a, b []T, _ *[5]int, ldc, lda, ldb, panelStride, depth, cols int, alpha, beta T) {
		for j := 0; j < cols; j += portablePanelWidth {
			panel, width := b[j/portablePanelWidth*panelStride:], min(portablePanelWidth, cols-j)
			for i := 0; i < rows; i += 2 {
				next := min(i+1, rows-1)
				upper, lower := tileGo(a[i*lda:][:depth], a[next*lda:][:depth], panel, ldb, width)
				mergeGo(c[i*ldc+j:][:width], upper[:], alpha, beta)
				if next > i {
					mergeGo(c[next*ldc+j:][:width], lower[:], alpha, beta)
				}
			}
		}
	}
}

// tileGo multiplies the rows x and y by a panel.
func tileGo[T Float](x, y, panel []T, ldb, width int) (upper, lower [portablePanelWidth]T) {
	y = y[:len(x)]
	if width < portablePanelWidth {
		for p := range x {
			for j, v := range panel[p*ldb:][:width] {
				upper[j] += x[p] * v
				lower[j] += y[p] * v
			}
		}
		return upper, lower
	}
	var u0, u1, u2, u3, l0, l1, l2, l3 T
	for p, s := range x {
		t, row := y[p], panel[p*ldb:p*ldb+portablePanelWidth]
		u0, l0 = u0+s*row[0], l0+t*row[0]
		u1, l1 = u1+s*row[1], l1+t*row[1]
		u2, l2 = u2+s*row[2], l2+t*row[2]
		u3, l3 = u3+s*row[3], l3+t*row[3]
	}
	return [...]T{u0, u1, u2, u3}, [...]T{l0, l1, l2, l3}
}

// mergeGo sets c = alpha·sums + beta·c, without reading c if beta is zero.
func mergeGo[T Float](c, sums []T, alpha, beta T) {
	for j := range c {
		v := alpha * sums[j]
		if beta != 0 {
			v += beta * c[j]
		}
		c[j] = v
	}
}

func markNonzerosGo[T Float](marks []uint64, a []T, lda, cols int) {
	for i := range marks {
		var word uint64
		for j, x := range a[i*lda:][:cols] {
			if x != 0 {
				word |= 1 << j
			}
		}
		marks[i] = word
	}
}

func sparseGo[T Float](c, a, b, _ []T, marks []uint64, ldc, lda, _, cols int, alpha, beta T) {
	for i, word := range marks {
		var buffer [portableSparseColumns]T
		sums := buffer[:cols]
		for ; word != 0; word &= word - 1 {
			p := bits.TrailingZeros64(word)
			addScaledGo(sums, sums, b[p*portableSparseColumns:], a[i*lda+p])
		}
		mergeGo(c[i*ldc:][:cols], sums, alpha, beta)
	}
}

func packGo[T Float](dst, src []T, lds, rows, cols, width, panelStride int) {
	for p := range rows {
		row := src[p*lds:][:cols]
		for j, at := 0, p*width; j < cols; j, at = j+width, at+panelStride {
			copy(dst[at:at+width], row[j:])
		}
	}
}

func transposeGo[T Float](dst, src []T, ldd, lds, rows, cols int) {
	for j := range cols {
		for i := range rows {
			dst[j*ldd+i] = src[i*lds+j]
		}
	}
}
